"""Summaries beside their documents, as one HTML page."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files

from markupsafe import Markup, escape

from spacy_fusion.records import Chain, Source, Summary, SummarySentence
from spacy_fusion.render.marking import Fold, Piece, Span, blocks, laid_out, pieces
from spacy_fusion.render.templating import hue, templates
from spacy_fusion.render.text import CONFLICT_TITLES
from spacy_fusion.words import content_stems, tidy

# A sentence's chains, indexing the `text` of its sources; None if they could not be looked for.
ChainsOf = Callable[[SummarySentence], Sequence[Chain] | None]

_ARTICLE = re.compile(r"^(?:the|an?) ", re.IGNORECASE)


@dataclass(frozen=True)
class _Document:
    name: str
    is_whole: bool  # or only the cited passages are at hand
    blocks: Iterable[list[Piece] | Fold]
    anchors: dict[int, str]  # the id of the piece that starts at each offset, if a source starts there


@dataclass(frozen=True)
class _Result:
    summary: Summary
    sentences: list[tuple[SummarySentence, list[Piece]]]
    documents: list[_Document]
    anchors: dict[Source, str]
    lacks_chains: bool


def render_evidence(summaries: Iterable[Summary], chains_of: ChainsOf) -> str:
    script = (files("spacy_fusion.render") / "templates" / "evidence.js").read_text(encoding="utf-8")
    template = templates().get_template("evidence.html")
    return template.render(
        results=[_result(summary, f"r{number}", chains_of) for number, summary in enumerate(summaries)],
        script=Markup(script),
        script_hash=Markup(b64encode(sha256(script.encode()).digest()).decode()),
        conflict_titles=CONFLICT_TITLES,
        laid_out=lambda text: escape(laid_out(text)),
        owners=_owners,
        ends_paragraph=_ends_paragraph,
        tidy=tidy,
    )


def _result(summary: Summary, prefix: str, chains_of: ChainsOf) -> _Result:
    chains = [chains_of(sentence) for sentence in summary.sentences]
    cited: dict[str, list[tuple[Source, Span]]] = {name: [] for name in summary.documents}
    for source, span in _spans(summary, [found or () for found in chains]):
        cited.setdefault(source.doc, []).append((source, span))
    documents, anchors = [], {}
    for number, (name, spans) in enumerate(cited.items()):
        starts = {source: source.start for source, _ in spans}
        text = summary.documents.get(name, "")
        is_whole = all(text[source.start : source.end] == source.text for source in starts)
        if not is_whole:
            text, starts = _passages_alone(starts)
        ids = {start: f"{prefix}-d{number}-{start}" for start in starts.values()}
        anchors.update({source: ids[start] for source, start in starts.items()})
        moved = [
            Span(starts[source] + one.start, starts[source] + one.end, one.owner, one.chain) for source, one in spans
        ]
        documents.append(_Document(name, is_whole, blocks(text, moved), ids))
    sentences = [
        (sentence, _coloured(sentence, found or ())) for sentence, found in zip(summary.sentences, chains, strict=True)
    ]
    return _Result(summary, sentences, documents, anchors, lacks_chains=None in chains)


def _spans(summary: Summary, chains: Sequence[Sequence[Chain]]) -> Iterator[tuple[Source, Span]]:
    """What can be lit, in characters of each source. The template names the owners in the same way."""
    for number, sentence in enumerate(summary.sentences):
        for position, source in enumerate(sentence.sources):
            yield source, Span(0, len(source.text), f"s{number}")
            for at, chain in enumerate(chains[number]):
                mentions = [(one.start, one.end) for one in chain.mentions if one.source == position]
                for start, end in mentions or _echoes(source.text, chain, sentence.sources):
                    yield source, Span(start, end, f"s{number}", at)
    for number, conflict in enumerate(summary.conflicts):
        for at, side in enumerate(conflict.sides):
            yield side, Span(0, len(side.text), f"c{number}")
            yield side, Span(0, len(side.text), f"c{number}-{at}")


def _passages_alone(sources: Iterable[Source]) -> tuple[str, dict[Source, int]]:
    """A stand-in for a document that is not at hand, and where each source starts in it."""
    passages: dict[str, int] = {}
    starts, length = {}, 0
    for source in sorted(sources, key=lambda source: source.start):
        if source.text not in passages:
            passages[source.text] = length
            length += len(source.text) + 2
        starts[source] = passages[source.text]
    return "\n\n".join(passages), starts


def _echoes(text: str, chain: Chain, sources: Sequence[Source]) -> Iterator[tuple[int, int]]:
    """Where the words of a mention recur in `text`. A pronoun there may stand for anything, so it is left."""
    mentions = {tidy(sources[one.source].text[one.start : one.end]) for one in chain.mentions}
    forms = filter(content_stems, mentions | {_ARTICLE.sub("", mention) for mention in mentions})
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    if pattern := "|".join(r"\s+".join(map(re.escape, form.split())) for form in longest_first):
        yield from (found.span() for found in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", text, re.IGNORECASE))


def _coloured(sentence: SummarySentence, chains: Sequence[Chain]) -> list[Piece]:
    spans = (
        Span(start, end, "", at)
        for at, chain in enumerate(chains)
        for start, end in _echoes(sentence.text, chain, sentence.sources)
    )
    return list(pieces(sentence.text, spans))


def _ends_paragraph(line: Sequence[Piece]) -> bool:
    return not line[-1].owners and laid_out(line[-1].text[-4:]).endswith("\n\n")


def _owners(piece: Piece) -> str:
    """As the script reads them: "s0 s2:45" is lit by two sentences, and by the second in hue 45."""
    return " ".join(owner if chain is None else f"{owner}:{hue(chain)}" for owner, chain in piece.owners.items())
