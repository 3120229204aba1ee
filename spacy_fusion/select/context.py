"""Whether a summary reads alone: no sentence of it may lean on one that was left out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from spacy_fusion.records import Mentions, Sentence, SummarySentence
from spacy_fusion.vocabulary import CONNECTIVE
from spacy_fusion.words import content_stems

_PRONOUN = re.compile(r"\b(?:[Hh]e|[Ss]he|[Hh]im|[Hh]is|[Hh]er|[Tt]hey|[Tt]hem|[Tt]heir)\b")
_POSSESSIVES = frozenset({"his", "her", "their"})
_NAMEABLE = re.compile(r"(?:He|She)(?= )")
_BYLINE_OR_CAPTION = re.compile(
    r"^(?:By|Reporting by|Editing by|Written by)(?:,? (?:and |for |in )?[A-Z][\w.'’-]*){2,}(?:[.,;|]? *$| *[;|])"
    r"|^(?:Photo(?:graph)?|Image|Picture|Caption|Credit|Video|Watch|Read more|Related)(?: credit)?:"
    r"|\((?:Photo(?:graph)?|Image|Picture|Credit)\b[^)]*\)\.?$"
    r"|\bcontributed (?:reporting|to this (?:report|story|article))\b"
)
LOOK_BACK = 20  # sentences


@dataclass(frozen=True)
class Line:
    """A sentence of the summary, or one that is planned for it."""

    text: str
    sentences: tuple[Sentence, ...]


def is_byline_or_caption(sentence: Sentence) -> bool:
    return _BYLINE_OR_CAPTION.search(sentence.text) is not None


class Context:
    def __init__(self, documents: Sequence[Sequence[Sentence]]) -> None:
        self._documents = {document[0].doc: document for document in documents if document}

    def mends(self, line: Line) -> Iterator[Line]:
        """The line with no connective, and then also with a name for its pronoun."""
        if connective := CONNECTIVE.match(line.text):
            rest = line.text[connective.end() :]
            line = replace(line, text=rest[0].upper() + rest[1:] if rest.split()[0].islower() else rest)
            yield line
        previous = self._before(line)[-1:]
        opening = _NAMEABLE.match(line.text)
        if opening and previous and previous[0].mentions.name and line.sentences[0].mentions.pronoun_subject:
            yield Line(previous[0].mentions.name + line.text[opening.end() :], (*previous, *line.sentences))

    def leans(self, line: Line, earlier: Sequence[Line]) -> bool:
        """A pronoun must lead back to whom it does in the document; a "But" or a bare quotation, to its sentence."""
        before = self._before(line)
        has_speaker = line.sentences[0].is_speech and not all(sentence.is_speech for sentence in before)
        goes_on = has_speaker or CONNECTIVE.match(line.text.capitalize() if line.text.isupper() else line.text)
        if before and goes_on and not (earlier and before[-1] in earlier[-1].sentences):
            return True
        for is_plural in _free_pronouns(line):
            meant = _referent([Line(sentence.text, (sentence,)) for sentence in before], is_plural)
            # Where the document never says who is meant, no summary of it can.
            if meant and meant.isdisjoint(_referent(earlier, is_plural)):
                return True
        return False

    def _before(self, line: Line) -> Sequence[Sentence]:
        first = line.sentences[0]
        before = self._documents[first.doc][max(0, first.index - LOOK_BACK) : first.index]
        return [sentence for sentence in before if not sentence.is_title]


def as_written(line: Line, written: SummarySentence) -> SummarySentence:
    """A mended sentence cites where its name came from, and has no score, since the model saw another text."""
    if line.text == written.text:
        return written
    sources = tuple(sentence.source for sentence in line.sentences)
    return replace(
        written, text=line.text, method="fused" if sources[1:] else "compressed", sources=sources, support=None
    )


def _free_pronouns(line: Line) -> Iterator[bool]:
    """For each pronoun with nothing to stand for in its own sentence, whether it is plural."""
    for found in _PRONOUN.finditer(line.text):
        pronoun = found[0].lower()
        is_plural = pronoun.startswith("the")
        reach = content_stems(line.text[: found.start()])
        if pronoun in _POSSESSIVES:  # "In her speech, Orwick said"
            reach |= _subjects(line)
        if reach.isdisjoint(_candidates(line, is_plural)):
            yield is_plural


def _referent(earlier: Sequence[Line], is_plural: bool) -> frozenset[str]:
    """The nearest words that a pronoun could stand for, a subject before any other."""
    for line in reversed(earlier):
        candidates = _candidates(line, is_plural)
        subject = line.sentences[0].mentions.pronoun_subject
        is_carried_on = subject in (("they",) if is_plural else ("he", "she")) and len(line.sentences) == 1
        if candidates and not is_carried_on:
            return candidates & _subjects(line) or candidates
    return frozenset()


def _candidates(line: Line, is_plural: bool) -> frozenset[str]:
    def of(mentions: Mentions) -> frozenset[str]:
        return mentions.groups if is_plural else mentions.people

    return content_stems(line.text) & frozenset().union(*(of(sentence.mentions) for sentence in line.sentences))


def _subjects(line: Line) -> frozenset[str]:
    free = (sentence.mentions for sentence in line.sentences if not sentence.mentions.pronoun_subject)
    return content_stems(line.text) & frozenset().union(*(mentions.subjects for mentions in free))
