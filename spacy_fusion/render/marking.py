"""A text cut into the pieces that can be lit, the lines that can be hidden, and the stretches that are folded."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from spacy_fusion.render.text import printable

# In characters.
_CONTEXT = 500  # stays unfolded on each side of a cited passage
_MIN_FOLD = 2_500  # so that an ordinary article is shown whole
_FOLD_PART = 20_000  # a browser lays out only the parts of an open fold that are on screen

_BREAK = re.compile("\r\n|[\n\r\x0b\x0c\x85\u2028\u2029]")
_BREAKS = re.compile(f"(?:{_BREAK.pattern})+")
_SPACE = re.compile(r"\s+")
_NOT_LAYOUT = re.compile("[^\n\t]+")


@dataclass(frozen=True)
class Span:
    """Characters that `owner`, a sentence or a side of a conflict, lights; with `chain`, in that chain's colour."""

    start: int
    end: int
    owner: str
    chain: int | None = None


@dataclass(frozen=True)
class Piece:
    start: int
    text: str
    owners: dict[str, int | None]  # each with the chain of its shortest mention here


@dataclass(frozen=True)
class Fold:
    parts: list[str]
    word_count: int


def pieces(text: str, spans: Iterable[Span]) -> Iterator[Piece]:
    """All of the text, cut wherever a span starts or ends."""
    starting: defaultdict[int, list[Span]] = defaultdict(list)
    cuts = {0, len(text)}
    for span in spans:
        starting[span.start].append(span)
        cuts.update((span.start, span.end))
    covering: list[Span] = []
    for start, end in pairwise(sorted(cuts)):
        covering = [span for span in (*covering, *starting[start]) if span.end > start]
        shortest_last = sorted(covering, key=lambda span: (span.chain is not None, span.start - span.end))
        # A cut inside a CRLF must not make two line breaks of it.
        kept = end - 1 if text[end - 1 : end + 1] == "\r\n" else end
        yield Piece(start, text[start:kept], {span.owner: span.chain for span in shortest_last})


def blocks(text: str, spans: Iterable[Span]) -> Iterator[list[Piece] | Fold]:
    """All of the text, as lines and folds. A span is never split between two."""
    line: list[Piece] = []
    for piece in pieces(text, spans):
        if piece.owners:
            line.append(piece)
            continue
        start = piece.start
        for part, is_folded in _uncited_parts(piece.text):
            if part and not is_folded:
                line.append(Piece(start, part, {}))
            if line and (is_folded or _BREAK.match(part[-1:])):
                yield line
                line = []
            if is_folded:
                yield _fold(part)
            start += len(part)
    if line:
        yield line


def laid_out(text: str) -> str:
    """`printable`, but for line breaks and tabs."""
    return _NOT_LAYOUT.sub(lambda found: printable(found[0]), _BREAK.sub("\n", text))


def _uncited_parts(text: str) -> Iterator[tuple[str, bool]]:
    if len(text) < _MIN_FOLD + 2 * _CONTEXT:
        yield from _lines(text)
        return
    start, end = _cut_after(text, _CONTEXT // 2), _cut_after(text, len(text) - _CONTEXT * 3 // 2)
    yield from _lines(text[:start])
    yield text[start:end], True
    yield from _lines(text[end:])


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    for start, end in pairwise([0, *(found.end() for found in _BREAKS.finditer(text)), len(text)]):
        yield text[start:end], False


def _fold(text: str) -> Fold:
    cuts = [0, *(_cut_after(text, at) for at in range(_FOLD_PART, len(text) - _CONTEXT, _FOLD_PART)), len(text)]
    parts = [text[start:end] for start, end in pairwise(cuts)]
    return Fold(parts, sum(len(part.split()) for part in parts))


def _cut_after(text: str, position: int) -> int:
    """The start of a line soon after `position`, or failing that of a word."""
    for gap in (_BREAKS, _SPACE):
        if found := gap.search(text, position, position + _CONTEXT):
            return found.end() + (text[found.end() - 1 : found.end() + 1] == "\r\n")
    return position
