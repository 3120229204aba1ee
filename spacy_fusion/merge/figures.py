"""The numbers and dates that a sentence states, in a form that compares across wordings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from spacy_fusion.numerals import DIGITS_FOR
from spacy_fusion.words import STOP_WORDS, stem

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "(?P<month>" + "|".join(f"{name.title()}|{name.title()[:3]}\\.?" for name in _MONTHS) + r"|Sept\.?)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(pattern)
    for pattern in (
        r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)\b",
        rf"\b{_DAY} (?:of )?{_MONTH}(?!\w)",
        rf"\b{_MONTH} {_DAY}\b(?![,.]\d)",
        rf"\b(?:[Ii]n|[Bb]y|[Uu]ntil|[Ss]ince|[Ff]rom|of|next|last|early|late|before|after) {_MONTH}(?!\w)",
        r"(?i)\b(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)",
        r"(?i)\b(?P<hour>1?\d)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap])\.?m\b\.?",
        r"(?<![$£€¥\d,.])\b(?P<year>1[5-9]\d\d|20\d\d)\b(?![,.]\d| (?:people|\w+[^s\W]s\b(?<!was)(?<!has)))",
    )
]
_TOKEN = re.compile(r"[$£€¥%]|\d+(?:[.,]\d+)*|[^\W\d_]+|[,;:.()]")
_NO_QUANTITY = re.compile(r"\b\d{3}[-.]\d{3,4}\b[-.\w]*|\b\d+(?::\d\d)+\b|\S+://\S+")  # telephones, clocks and links
_SMALL = {word: int(digits) for word, digits in DIGITS_FOR.items()}
_TENS = {word: 10 * n for n, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)}  # noqa: SIM905
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
_MONEY_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}
_UNITS = {"dollars": "$", "pounds": "£", "euros": "€", "percent": "%", "per": "%", "km": "kilomet", "kg": "kilogram"}
_ROUGHLY = frozenset({"about", "around", "nearly", "almost", "some", "roughly", "approximately", "estimated", "close"})
_AT_LEAST = frozenset({"than", "over", "topping"})
# Reports count the same things under many verbs, and different things under one noun.
_FATES = {
    stem(word): fate
    for fate, listed in {
        "dead": "killed died dead deaths fatalities lives",
        "hurt": "injured hurt wounded injuries",
        "missing": "missing unaccounted",
        "held": "arrested detained arrests",
        "moved": "evacuated displaced",
        "saved": "rescued survived",
    }.items()
    for word in listed.split()
}
_FATE_REACH = 4  # words
_ROUNDING = 0.1


@dataclass(frozen=True)
class Quantity:
    value: float
    measures: frozenset[str]  # its unit, what it counts, or else the word that leads to it
    fate: str | None = None
    qualifier: str = ""
    precision: float = 0.0  # "5.6 million" is good to 50,000 either way

    def is_of(self, other: "Quantity") -> bool:
        """Whether both measure the same thing."""
        return self.fate == other.fate if self.fate and other.fate else not self.measures.isdisjoint(other.measures)

    def allows(self, other: "Quantity") -> bool:
        """Whether this could be a rounding of the other."""
        gap = (other.value - self.value) / (self.value or 1)
        if self.qualifier in _ROUGHLY:
            return abs(gap) <= _ROUNDING
        return (
            0 <= gap <= 5 * _ROUNDING
            if self.qualifier in _AT_LEAST
            else abs(other.value - self.value) <= self.precision + 1e-6
        )


def read_figures(text: str) -> tuple[dict[str, set[str]], list[Quantity]]:
    """The values of each part of a date ("weekday", "month", ...), and every other number."""
    dates: dict[str, set[str]] = {}
    for pattern in _DATES:
        for found in pattern.finditer(text):
            leading = [
                word for word in text[max(0, found.start() - 20) : found.start()].lower().split()[-3:] if word != "on"
            ]
            # Two outlets may well have been told on different days.
            if not (leading and leading[-1] in ("said", "says")):
                for part, value in _date_parts(found):
                    dates.setdefault(part, set()).add(value)
        text = pattern.sub(lambda found: ";" * len(found[0]), text)
    return dates, list(_quantities(_TOKEN.findall(_NO_QUANTITY.sub(";", text).lower())))


def _date_parts(found: re.Match[str]) -> Iterator[tuple[str, str]]:
    parts = {name: value.lower() for name, value in found.groupdict().items() if value}
    if "hour" in parts:
        yield "time", f"{int(parts['hour'])}:{parts.get('minute', '00')}{parts['half']}"
        return
    for name, value in parts.items():
        if name == "month":
            value = _MONTHS[(int(value) - 1) % 12] if value.isdigit() else value
        yield name, value[:3] if name == "month" else value.lstrip("0")


def _quantities(tokens: list[str]) -> Iterator[Quantity]:
    end = 0
    for start in range(len(tokens)):
        if start < end or (read := _number(tokens, start)) is None:
            continue
        value, end = read
        before = tokens[max(0, start - _FATE_REACH) : start]
        after = tokens[end : end + _FATE_REACH]
        if tokens[start] == "one" and (before[-1:] == ["no"] or not after or after[0] in STOP_WORDS - {"was", "is"}):
            continue  # "no one", "one of them"
        qualifier = next((word for word in before[-2:] if word in _ROUGHLY | _AT_LEAST), "")
        yield Quantity(
            value, _measures(before, after), _fate(before, after), qualifier, _precision(tokens[start], value)
        )


def _precision(written: str, value: float) -> float:
    """Only decimals are taken as rounded: 120 dead and 121 dead disagree."""
    whole, _, decimals = written.replace(",", "").partition(".")
    return value / (2 * int(whole + decimals)) if decimals.isdecimal() and value else 0.0


def _number(tokens: list[str], start: int) -> tuple[float, int] | None:
    """The value that starts at `start`, and where it ends."""
    word, end = tokens[start], start + 1
    try:
        value = float(word.replace(",", "")) if word[0].isdigit() else (_SMALL | _TENS | {"dozen": 12})[word]
    except (KeyError, ValueError):
        return None
    if word in _TENS and 0 < _SMALL.get("".join(tokens[end : end + 1]), 0) < 10:
        value, end = value + _SMALL[tokens[end]], end + 1
    scales = _SCALES | _MONEY_SCALES if start and tokens[start - 1] in "$£€¥" else _SCALES
    while end < len(tokens) and tokens[end] in scales:
        value, end = value * scales[tokens[end]], end + 1
    return value, end


def _measures(before: list[str], after: list[str]) -> frozenset[str]:
    if before and before[-1] in "$£€¥":
        return frozenset(before[-1:])
    if after and (after[0] == "%" or after[0] in _UNITS):
        return frozenset({_UNITS.get(after[0], "%")})
    counted = []
    for word in after[:2]:
        if word in STOP_WORDS or not word.isalpha():
            break
        counted.append(stem(word))
    leading = [f"after {stem(word)}" for word in before if word.isalpha() and word not in STOP_WORDS]
    return frozenset(counted or leading[-1:])


def _fate(before: list[str], after: list[str]) -> str | None:
    """In "killed 2 and injured 4" the verb comes first, and in "2 died and 4 were hurt" it follows."""
    for side in (after, before[::-1]):
        for word in side:
            if word in ("and", "but", "while", "with") or not word.isalpha():
                break
            if stem(word) in _FATES:
                return _FATES[stem(word)]
    return None
