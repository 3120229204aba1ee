"""Whether a hyphen at a line's end broke a word or belongs to it, judged by how the document spells elsewhere."""

import re
from collections.abc import Sequence
from itertools import pairwise

_LETTERS = r"[^\W\d_]+"
_BROKEN = re.compile(rf"\b({_LETTERS})[-‐]$")
_START = re.compile(_LETTERS)
# Words that nearly always take a hyphen when they open or close a compound, and are seldom a mere syllable.
_OPENERS = re.compile(
    "all|cross|eight|five|four|full|half|high|large|long|low|nine|non|one|self|seven|short|six|small|third|three|two"
    "|well|year|(twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_CLOSERS = re.compile("based|class|free|hour|known|level|month|old|owned|related|scale|term|up|week|wide|year")
_SYLLABLES = re.compile(r"\w{0,2}(?:[ts]ion|ment|ture|[ae]nce|ity|ous|tive|[ae]r|or|al|ly|ing|ness|teen|ty|ed|est)s?")


class LineJoiner:
    def __init__(self, lines: Sequence[str]) -> None:
        self._words: set[str] = set()
        for before, line in pairwise(["", *lines]):
            words = re.findall(rf"{_LETTERS}(?:-{_LETTERS})*", line.lower())
            for word in words[int(before.endswith("-")) : len(words) - line.endswith("-")]:
                parts = word.split("-")
                self._words.update(parts, map("-".join, pairwise(parts)))
        verdicts = [self._is_compound(*halves) for pair in pairwise(lines) if (halves := _halves(*pair))]
        # Word processors and browsers break no words unless asked to; typesetters break many.
        self._breaks_words = 3 * verdicts.count(False) + 1 >= verdicts.count(True)

    def join(self, lines: Sequence[str]) -> str:
        pieces = []
        for line, following in pairwise(lines):
            if line.endswith("\u00ad"):
                pieces.append(line[:-1])
            elif re.search(r"\w[-‐–—/]$", line) and not re.match(r"(and|or) ", following):
                pieces.append(line[:-1] if self._is_broken(line, following) else line)
            else:
                pieces.append(line + " ")
        return "".join([*pieces, lines[-1]])

    def _is_broken(self, line: str, following: str) -> bool:
        halves = _halves(line, following)
        if halves is None or "-" in line.split()[-1][:-1]:
            return False
        verdict = self._is_compound(*halves)
        return self._breaks_words if verdict is None else not verdict

    def _is_compound(self, first: str, second: str) -> bool | None:
        if first + second in self._words:
            return False
        if f"{first}-{second}" in self._words or _CLOSERS.fullmatch(second):
            return True
        is_word = len(second) > 2 and second in self._words
        if is_word and len(first) > 3 and first in self._words:
            return True
        if _OPENERS.fullmatch(first):
            return is_word or len(second) > 4 or not _SYLLABLES.fullmatch(second)
        return False if not is_word and _SYLLABLES.fullmatch(second) else None


def _halves(line: str, following: str) -> tuple[str, str] | None:
    first, second = _BROKEN.search(line), _START.match(following)
    if first and second and (second[0].islower() or (first[1] + second[0]).isupper()):
        return first[1].lower(), second[0].lower()
    return None
