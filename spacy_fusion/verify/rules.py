"""Rules that catch a rewrite saying what its sources do not. They are a check, not a guarantee."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from spacy_fusion.numerals import DIGITS_FOR, OTHER_NUMBER_WORDS, SCALES
from spacy_fusion.words import STOP_WORDS, cased_words, content_stems, exclusive_stems, stem, straighten_quotes, words

# A number with all that sets its value: "<5", "up to 3", "3-5", "$2.4 million", "12%", "10 m²".
_NUMBER = re.compile(
    r"(?P<sign>(?:\b(?:(?:fewer|less) than|up to|at most|minus) |[<>≤≥±~$£€¥₹−]\s?|(?<![^\s(])-)*)"
    rf"(?P<value>(?<!\d)\.?\d+(?:[.,:/–-]\d+)*|\b(?:{'|'.join(DIGITS_FOR)}|{OTHER_NUMBER_WORDS}|{SCALES})s?\b)"
    rf"(?P<scale>(?:[\s-](?:{SCALES})\b)*(?:\s?%|\s?per\s?cent\b| [^\W\d_]+[²³]|[^\W\d_]+)?)"
)
_SPACE_OR_PUNCTUATION = re.compile(r"[\s\"'()\[\],;:!?–—-]+|\.(?!\w)")
_NAME_BREAK = re.compile(r"[,;:()\"]|'s\b")
_OPENING_QUOTE = re.compile(r"(?<!\S)'(?!(?:em|til|tis|n|cause)\b)[^\W\d]")
_CLOSING_QUOTE = re.compile(r"\S'(?!\w)")
_SINGLY_QUOTED = re.compile(rf"(?={_OPENING_QUOTE.pattern})'(.*?\S)'(?!\w)")
_NEARBY_WORDS = 4
# Prepositions in one group may stand for each other before a name.
_PREPOSITION_ROLES = {"in": "place", "at": "place", "on": "place"} | {
    word: word for word in ("from", "to", "with", "against", "by", "for")
}
_NEGATION = re.compile(
    r"\b(?:not|no(?!\.)|never|cannot|neither|nor|without|nobody|nothing|none)\b|n't\b", re.IGNORECASE
)
_HEDGE = re.compile(
    r"\b(?:may|might|could|[Aa]lleged(?:ly)?|[Rr]eportedly|[Ss]uspected|[Pp]ossibl[ey]|[Aa]pparently)\b"
)
_FREQUENCY = re.compile(r"\b(?:often|sometimes|usually|occasionally|rarely|seldom|hardly|barely)\b", re.IGNORECASE)
_FORMER = re.compile(r"\b(?:former|ex(?=-))\b", re.IGNORECASE)
# A label that says whose view the sentence is, or that it is false.
_LABEL = re.compile(
    r"(myth|claim|rumou?r|false|fiction|allegation|misconception|hypothesis|prediction|opinion|report|study|police)s?:",
    re.IGNORECASE,
)


def find_fault(rewrite: str, sources: Sequence[str], *, is_uncased: bool = False) -> str | None:
    """Why `rewrite` must be refused, or None."""
    rewrite, sources = straighten_quotes(rewrite), [straighten_quotes(source) for source in sources]
    if not words(rewrite):
        return "the rewrite is empty"
    rules = (_numbers, _names, _symbols, _quotations, _prepositions, _qualifiers, _labels, *[_new_words] * is_uncased)
    return next((fault for rule in rules for fault in rule(rewrite, sources)), None)


def _numbers(rewrite: str, sources: Sequence[str]) -> Iterator[str]:
    neighbours: dict[str, set[str]] = {}
    for source in map(str.lower, sources):
        for number in _NUMBER.finditer(source):
            nearby = words(source[: number.start()])[-_NEARBY_WORDS:] + words(source[number.end() :])[:_NEARBY_WORDS]
            neighbours.setdefault(_quantity(number), set()).update(map(stem, nearby))
    lowered = rewrite.lower()
    for number in _NUMBER.finditer(lowered):
        if _quantity(number) not in neighbours:
            yield f'the rewrite has the number "{number[0]}", which its sources lack'
            continue
        counted = re.match(r"[ -]((?:[^\W\d_]\.){2,}|[^\W\d_]+)", lowered[number.end() :])
        if counted and counted[1] not in STOP_WORDS and stem(counted[1]) not in neighbours[_quantity(number)]:
            yield f'the rewrite has "{number[0]}{counted[0]}", but that number counts something else'


def _quantity(number: re.Match[str]) -> str:
    value = DIGITS_FOR.get(number["value"], re.sub(r",(?=\d{3}\b)", "", number["value"]))
    scale = re.sub(r"[\s-]", "", number["scale"]).replace("percent", "%")
    return f"{number['sign'].replace(' ', '')}{value.replace('–', '-')}{scale}"


def _names(rewrite: str, sources: Sequence[str]) -> Iterator[str]:
    cased = {word for source in sources for word in cased_words(source)}
    known = {word.lower() for word in cased}
    for position, word in enumerate(cased_words(rewrite)):
        is_name_like = not word.isascii() or (word != word.lower() and not word[0].isdigit())
        # Only the first word has a capital for no reason of its own. "May" is not "may", nor "US" "us".
        is_common = word.lower() in known or word.lower() in STOP_WORDS or word.lower() in DIGITS_FOR
        is_ordinary = position == 0 and word.istitle() and is_common
        if is_name_like and not is_ordinary and word not in cased and word.upper() not in cased:
            yield f'the rewrite has the name "{word}", which its sources lack'

    # Known words can still make a new name: Dana Orwick and Teo Brandt are not Dana Brandt.
    together = {
        (first, second)
        for run in (words(part) for source in sources for part in _NAME_BREAK.split(source))
        for index, first in enumerate(run)
        for second in run[index + 1 : index + 1 + _NEARBY_WORDS]
    }
    for part in _NAME_BREAK.split(rewrite):
        for first, second in pairwise(cased_words(part)):
            is_name = first[0].isupper() and second[0].isupper() and first.lower() not in STOP_WORDS
            if is_name and (first.lower(), second.lower()) not in together:
                yield f'the rewrite has the name "{first} {second}", which its sources lack'


def _new_words(rewrite: str, sources: Sequence[str]) -> Iterator[str]:
    """With no capitals to go by, any new word may be a name."""
    known = content_stems(" ".join([*sources, "says said"]))
    for word in words(rewrite):
        if not content_stems(word) <= known:
            yield f'the rewrite has "{word}", which its sources lack and which may be a name'


def _symbols(rewrite: str, sources: Sequence[str]) -> Iterator[str]:
    """Tags, addresses and formulae must be copied whole."""
    known = {piece for source in sources for piece in _SPACE_OR_PUNCTUATION.split(source)}
    for piece in _SPACE_OR_PUNCTUATION.split(rewrite):
        has_symbol = any(unicodedata.category(mark)[0] in "SC" or mark in "./\\_@#" for mark in piece)
        if has_symbol and piece not in known:
            yield f'the rewrite has "{piece}", which its sources lack'


def _quotations(rewrite: str, sources: Sequence[str]) -> Iterator[str]:
    if rewrite.count('"') % 2 or rewrite.count("(") != rewrite.count(")"):
        yield "the rewrite leaves a quotation or bracket open"
    if len(_OPENING_QUOTE.findall(rewrite)) > len(_CLOSING_QUOTE.findall(rewrite)) and rewrite not in sources:
        yield "the rewrite leaves a quotation open"
    spoken = [f" {' '.join(words(source))} " for source in sources]
    for quotation in [*rewrite.split('"')[1::2], *_SINGLY_QUOTED.findall(rewrite)]:
        if not any(f" {' '.join(words(quotation))} " in source for source in spoken):
            yield "the rewrite alters a quotation"


def _prepositions(rewrite: str, sources: Sequence[str]) -> Iterator[str]:
    """Splicing two sentences easily turns "flown from Tarn" into "treated in Tarn"."""
    roles: dict[str, set[str]] = {}
    for tokens in map(words, sources):
        for index, token in enumerate(tokens):
            before = tokens[max(0, index - _NEARBY_WORDS) : index]
            roles.setdefault(token, set()).update(filter(None, map(_PREPOSITION_ROLES.get, before)))
    tokens = [word for word in cased_words(rewrite) if word != "the"]
    for preposition, name in pairwise(tokens):
        role, known = _PREPOSITION_ROLES.get(preposition), roles.get(name.lower())
        if role and name[0].isupper() and known and role not in known:
            yield f'the rewrite has "{preposition} {name}", which its sources do not say'


def _qualifiers(rewrite: str, sources: Sequence[str]) -> Iterator[str]:
    """A word that the sources only ever negate or hedge must stay so, and no negation may be added."""
    if (added := _NEGATION.search(rewrite)) and not any(map(_NEGATION.search, sources)):
        yield f'the rewrite adds "{added[0]}"'
    kept = content_stems(rewrite)
    occurrences = Counter(stem(word) for source in sources for word in words(source))
    for qualifier in (_NEGATION, _HEDGE, _FREQUENCY, _FORMER):
        if qualifier.search(rewrite):
            continue
        qualified = [
            (found[0], word)
            for source in sources
            for found in qualifier.finditer(source)
            for word in [word for word in words(source[found.end() :]) if word not in STOP_WORDS][:1]
        ]
        times_qualified = Counter(stem(word) for _, word in qualified)
        for mark, word in qualified:
            if stem(word) in kept and times_qualified[stem(word)] >= occurrences[stem(word)]:
                yield f'the rewrite drops "{mark}" before "{word}"'


def _labels(rewrite: str, sources: Sequence[str]) -> Iterator[str]:
    kept = content_stems(rewrite)
    for source, own in zip(sources, exclusive_stems(sources), strict=True):
        if (label := _LABEL.match(source)) and own & kept and not content_stems(label[1]) <= kept:
            yield f'the rewrite drops "{label[0]}"'
