"""Plain text for a terminal."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from spacy_fusion.records import ConflictKind, Source, Summary, SummarySentence
from spacy_fusion.words import tidy

# Control codes, line separators, the marks that reorder text on screen, and surrogates, which UTF-8 lacks.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

CONFLICT_TITLES: dict[ConflictKind, str] = {
    "number": "The numbers differ",
    "date": "The dates differ",
    "negation": "One denies what another says",
    "contradiction": "The accounts contradict each other",
}


def printable(line: str) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def render_text(summary: Summary, *, cite: bool, labelled: bool) -> str:
    """A line for each section, or with `cite` each sentence above its sources; then the conflicts.

    If `labelled` and not `cite`, just one line, led by the id and a tab.
    """
    if labelled and not cite:
        return f"{printable(summary.id)}\t{printable(summary.text)}"
    are_named = cite and _is_merge(summary)
    paragraphs = []
    for heading, section in groupby(summary.sentences, key=lambda sentence: sentence.section):
        sentences = list(section)
        lines = _cited_lines(sentences, are_named) if cite else [" ".join(one.text for one in sentences)]
        paragraphs.append([f"## {heading}", *lines] if heading else list(lines))
    for conflict in summary.conflicts:
        sides = (f"  {_cited(side, True)}" if cite else f"  {side.doc}: {tidy(side.text)}" for side in conflict.sides)
        paragraphs.append([f"Conflict: {CONFLICT_TITLES[conflict.kind].lower()}", *sides])
    body = "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs)
    return f"== {printable(summary.id)}\n{body}".removesuffix("\n") if labelled else body


def _cited_lines(sentences: Iterable[SummarySentence], are_named: bool) -> Iterator[str]:
    for sentence in sentences:
        yield sentence.text
        label: str = sentence.method
        for source in sentence.sources:
            yield f"  {label:<10} {_cited(source, are_named)}"
            label = ""
        if sentence.fallback:
            yield f"  {'since':<10} {sentence.fallback}"


def _cited(source: Source, is_named: bool) -> str:
    place = f"[{source.start}:{source.end}] {tidy(source.text)}"
    return f"{source.doc} {place}" if is_named else place


def _is_merge(summary: Summary) -> bool:
    """`fuse` has several documents too, but each is named by its position and is cited whole."""
    sources = [source for sentence in summary.sentences for source in sentence.sources]

    def is_whole(source: Source) -> bool:
        text = summary.documents.get(source.doc)
        return source.doc.isdecimal() and (source.start == 0 if text is None else text.strip() == source.text)

    return len({*summary.documents, *(source.doc for source in sources)}) > 1 and not all(map(is_whole, sources))
