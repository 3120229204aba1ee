"""Paragraphs, headings and list items, which no sentence crosses."""

import re
from collections.abc import Iterator
from itertools import pairwise

from spacy_fusion.words import STOP_WORDS

_LINE = re.compile(r"[^\r\n\f\u2028\u2029]+")
_ONE_LINE_BREAK = re.compile(r"\r\n|[\r\n\u2028]")
_HEADING_MARK = re.compile(r"\s*#{1,6}\s+")
_ITEM_MARK = re.compile(r"\s*(?:[-*+•‣◦▪]|\d{1,2}[.)])\s+")
_RULE = re.compile(r"\s*([-=*_])\1{2,}\s*")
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
_FULL_LINE_SHARE = 0.7
_SENTENCE_OPENERS = frozenset({"A", "An", "The", "It", "In", "On", "He", "She", "They", "We", "This", "There"})


def find_blocks(text: str) -> Iterator[tuple[int, int]]:
    """The offsets of each block, without its list mark, heading mark or dateline."""
    for lines in _paragraphs(text):
        width = max(len(line[0]) for line in lines)
        start = lines[0].start()
        for line, following in pairwise(lines):
            in_list = bool(_ITEM_MARK.match(text, start))
            if not _is_wrapped(line[0], following[0], width, in_list=in_list):
                yield _skip_marks(text, start, line.end()), line.end()
                start = following.start()
        yield _skip_marks(text, start, lines[-1].end()), lines[-1].end()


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
