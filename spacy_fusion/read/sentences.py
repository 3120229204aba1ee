"""A text's sentences, each in its section, with offsets into the text as given."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from spacy_fusion.read.boundaries import CHUNK, Referee, is_closed, split_block, split_run_on
from spacy_fusion.read.layout import Block, find_blocks
from spacy_fusion.read.markdown import hide_markdown
from spacy_fusion.records import Section, Sentence
from spacy_fusion.words import HIDDEN, INVISIBLE, has_words, straighten_quotes, tidy, words

_UNSEEN = re.compile(f"[{INVISIBLE}]+")
_BROKEN_WORD = re.compile(r"\b(\w{1,40})-([ \t]*(?:\r\n|[\r\n])[ \t]*)(?!(?:and|or|to)\b)(?=(\w{1,40}))")
_MAX_HEADING_WORDS = 14
# Past these lengths a run of words is a transcript or a table, not a sentence.
_MAX_UNPUNCTUATED_WORDS = 100
_MAX_SENTENCE_WORDS = 300


@dataclass(frozen=True)
class _Piece:
    """A sentence in the making. Its offsets are in the text as given."""

    start: int
    end: int
    block: Block
    is_line: bool  # short, and with no full stop
    is_run_on: bool = False
    is_speech: bool = False


class _View:
    """A text as its reader sees it, without markup or invisible characters, and the way back to its offsets."""

    def __init__(self, text: str) -> None:
        self._unmarked, self._listings = hide_markdown(text)
        self.text = straighten_quotes(_UNSEEN.sub("", self._unmarked))
        gaps = [found.span() for found in _UNSEEN.finditer(self._unmarked)]
        self._gap_ends = [end for _, end in gaps]
        self._skipped = [0, *accumulate(end - start for start, end in gaps)]  # before each gap, and after the last
        self._gap_places = [start - skipped for (start, _), skipped in zip(gaps, self._skipped, strict=False)]

    def given(self, seen: int) -> int:
        return seen + self._skipped[bisect_right(self._gap_places, seen)]

    def seen(self, given: int) -> int:
        return given - self._skipped[bisect_right(self._gap_ends, given)]

    def is_listing(self, block: Block) -> bool:
        """Whether it is code or part of a table."""
        start = self.given(block.start)
        at = bisect_left(self._listings, (start + 1, 0))
        return block.kind == "row" or (at > 0 and start < self._listings[at - 1][1])

    def unmarked(self, start: int, end: int) -> str:
        return _BROKEN_WORD.sub(self._mended, self._unmarked[start:end])

    def _mended(self, broken: re.Match[str]) -> str:
        """A hyphen at the end of a line stays, unless the text has the word without it."""
        head, line_break, tail = broken.groups()
        is_one_word = not head.isdigit() and (head + tail).lower() in self._words
        return head + (HIDDEN if is_one_word else "-") + HIDDEN * len(line_break)

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(words(self.text))


def split_sentences(
    text: str, doc: str = "0", *, referee: Referee | None = None, fixed_starts: Collection[int] = ()
) -> list[Sentence]:
    """Split `text`, leaving out whatever has no letter or digit, and code and tables unless there is nothing else.

    Args:
        referee: A parser's opinion, asked where punctuation is ambiguous.
        fixed_starts: Offsets where the user's own component starts a sentence; always used.
    """
    view = _View(text)
    blocks = [block for block in find_blocks(view.text) if has_words(view.text[block.start : block.end])]
    blocks = [block for block in blocks if not view.is_listing(block)] or blocks
    fixed = frozenset(map(view.seen, fixed_starts))
    pieces = [piece for block in blocks for piece in _pieces(view, block, referee, fixed)]
    is_marked = sum(block.kind == "heading" for block in blocks) > 1

    sentences: list[Sentence] = []
    section = Section()
    for index, piece in enumerate(pieces):
        original, unmarked = text[piece.start : piece.end], view.unmarked(piece.start, piece.end)
        seen = tidy(unmarked)
        if piece.block.kind == "heading" or (not is_marked and _is_unmarked_title(seen, pieces, index)):
            section = Section(piece.start, seen)
        sentences.append(
            Sentence(
                *(doc, index, piece.start, piece.end, original, seen, piece.is_line, piece.is_run_on),
                section=section,
                is_speech=piece.is_speech,
                unmarked=None if unmarked == original else unmarked,
            )
        )
    return sentences


def whole_sentence(text: str, doc: str) -> Sentence:
    """All of `text` as one sentence, for a caller who has done the splitting."""
    original = text.strip()
    start = text.index(original)
    return Sentence(doc, 0, start, start + len(original), original, tidy(original))


def _pieces(view: _View, block: Block, referee: Referee | None, fixed_starts: Collection[int]) -> Iterator[_Piece]:
    chunks = list(CHUNK.finditer(view.text, block.start, block.end))
    # A line of prose that starts with "#" is no heading.
    is_title = block.kind == "heading" and len(chunks) <= 2 * _MAX_HEADING_WORDS
    block = block if is_title or block.kind != "heading" else Block(block.start, block.end, "text")
    for run, is_speech in [(chunks, False)] if is_title else split_block(chunks, referee, fixed_starts):
        is_run_on = len(run) > (_MAX_SENTENCE_WORDS if is_closed(run) else _MAX_UNPUNCTUATED_WORDS)
        is_line = is_title or (not is_closed(run) and len(run) <= _MAX_HEADING_WORDS)
        for part in split_run_on(run) if is_run_on else [run]:
            if any(has_words(chunk[0]) for chunk in part):
                start, end = view.given(part[0].start()), view.given(part[-1].end() - 1) + 1
                yield _Piece(start, end, block, is_line, is_run_on, is_speech)


def _is_unmarked_title(text: str, pieces: Sequence[_Piece], index: int) -> bool:
    """A short line of its own above prose or a list. "1. Costs" is one too, unless it is in a list."""
    piece, before, after = pieces[index], pieces[max(0, index - 1) : index], pieces[index + 1 : index + 2]
    if not (piece.is_line and after) or any(one.block == piece.block for one in [*before, *after]):
        return False
    if text[0].islower() or text.endswith((",", ";", ":")) or ": " in text[:20] or text.startswith("By "):
        return False
    if piece.block.kind == "item":
        return all(one.block.kind != "item" for one in [*before, *after])
    return True
