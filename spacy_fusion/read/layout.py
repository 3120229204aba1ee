"""Paragraphs, headings and list items, which no sentence crosses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from spacy_fusion.words import STOP_WORDS

_LINE = re.compile(r"[^\r\n\f\u2028\u2029]+")
_ONE_LINE_BREAK = re.compile(r"\r\n|[\r\n\u2028]")
_HEADING_MARK = re.compile(r"\s*#{1,6}\s+")
_ITEM_MARK = re.compile(r"\s*(?:[-*+•‣◦▪]|\d{1,2}[.)])\s+")
_RULE = re.compile(r"\s*([-=*_])\1{2,}\s*")
_UNDERLINE = re.compile(r"(?:\r\n|[\r\n]) {0,3}(?:={3,}|-{3,})[ \t]*(?![^\r\n])")
_CELL_BREAK = re.compile(r"(?<=\S)(?: *[\t|│] *| {3,})(?=\S)")
# "LEEDS, England (Wire) -- ", "(WIRE)The ferry", "LEEDS, England — "
_DATELINE = re.compile(
    r"(?:(?:[A-Z][\w.'’-]*,? ){0,5}\((?:[A-Z][\w.&'’]* ?){1,4}\)\s*(?:--?|[–—])\s*"
    r"|(?:[A-Z][\w.'’-]*,? ){0,5}\([A-Z]{2,6}\)"
    r"|\([A-Z]{2,6}\)\s+"
    r"|(?:[A-Z][\w.'’-]*,? ){1,3}\((?:AFP|AP|CNN|Reuters|UPI)\)\s+"
    r"|[A-Z]{3,}(?: [A-Z]+){0,2}, [A-Z][\w.]*(?: \w+)?\s+(?:--|[–—])\s+)"
    r"(?=[A-Z\d\"'])"  # a new sentence, not the rest of one about "Tarn Mills (TM) -- the largest firm --"
)
_LEADING_SPACE = re.compile(r"[\s\ufeff]*")
_SPEAKER = re.compile(r"\s*[A-Z]\w*(?: [A-Z]\w*)?: ")
_LATER_NUMBER = re.compile(r"\s*(?!1[.)])\d")
_MAX_WRAP_WIDTH = 132
_MAX_ROW_WIDTH = 300
_FULL_LINE_SHARE = 0.7
_SENTENCE_OPENERS = frozenset({"A", "An", "The", "It", "In", "On", "He", "She", "They", "We", "This", "There"})


@dataclass(frozen=True)
class Block:
    """Without its list mark, heading mark or dateline. Only a marked or underlined line is a "heading" here."""

    start: int
    end: int
    kind: Literal["text", "heading", "item", "row"]


def find_blocks(text: str) -> Iterator[Block]:
    for lines in _paragraphs(text):
        width = max(len(line[0]) for line in lines)
        rows = _table_rows(lines)
        first = lines[0]
        for line, following in pairwise(lines):
            in_list = bool(_ITEM_MARK.match(first[0]))
            if line in rows or following in rows or not _is_wrapped(line[0], following[0], width, in_list=in_list):
                yield _block(text, first, line, is_row=line in rows)
                first = following
        yield _block(text, first, lines[-1], is_row=lines[-1] in rows)


def _block(text: str, first: re.Match[str], last: re.Match[str], *, is_row: bool) -> Block:
    bounds = _skip_marks(text, first.start(), last.end()), last.end()
    is_underlined = first is last and not last[0].rstrip().endswith(".") and _UNDERLINE.match(text, last.end())
    if is_row:
        return Block(*bounds, "row")
    if _HEADING_MARK.match(first[0]) or is_underlined:
        return Block(*bounds, "heading")
    return Block(*bounds, "item" if _ITEM_MARK.match(first[0]) else "text")


def _table_rows(lines: list[re.Match[str]]) -> set[re.Match[str]]:
    """Lines of three or more cells, one under another. Justified prose has wide gaps too, but also small words."""

    def is_row(line: str) -> bool:
        chunks = line.split()
        return len(_CELL_BREAK.findall(line)) >= 2 and sum(one in STOP_WORDS for one in chunks) < len(chunks) / 5

    are_rows = [len(line[0]) < _MAX_ROW_WIDTH and is_row(line[0]) for line in lines]
    return {lines[at + step] for at, both in enumerate(pairwise(are_rows)) if all(both) for step in (0, 1)}


def _paragraphs(text: str) -> Iterator[list[re.Match[str]]]:
    lines: list[re.Match[str]] = []
    for line in _LINE.finditer(text):
        if line[0].isspace() or _RULE.fullmatch(line[0]):
            continue
        if lines and not _ONE_LINE_BREAK.fullmatch(text, lines[-1].end(), line.start()):
            yield lines
            lines = []
        lines.append(line)
    if lines:
        yield lines


def _is_wrapped(line: str, following: str, width: int, *, in_list: bool) -> bool:
    """Whether the break after `line` came from wrapping, not from the writer."""
    last_word, next_word = line.split()[-1], following.split()[0]
    is_full = width <= _MAX_WRAP_WIDTH and len(line) + 1 + len(next_word) >= _FULL_LINE_SHARE * width
    if _HEADING_MARK.match(line) or _HEADING_MARK.match(following):
        return False
    if _ITEM_MARK.match(following):  # unless it is "…had reached / 45. Rescue work…"
        return is_full and not in_list and last_word[-1].isalpha() and bool(_LATER_NUMBER.match(following))
    if next_word[0].islower() or last_word.endswith(",") or last_word in STOP_WORDS:
        return True
    opens_sentence = next_word in _SENTENCE_OPENERS or _SPEAKER.match(following)
    return is_full and not (opens_sentence and last_word[-1].isalnum())


def _skip_marks(text: str, start: int, end: int) -> int:
    for mark in (_LEADING_SPACE, _HEADING_MARK, _ITEM_MARK, _DATELINE):
        if found := mark.match(text, start, end):
            start = found.end()
    return start
