"""Sources that must not be fused at all, since they have nothing in common or cannot both be true."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise

from spacy_fusion.numerals import DIGITS_FOR, is_number
from spacy_fusion.words import content_stems, fact_terms, stem, words

_POINTING_BACK = re.compile(
    r"\b(?:he|she|it|they|him|them|his|her|its|their)\b|^(?:this|that|these|those|but|however|so|then)\b", re.IGNORECASE
)
# A cosine. It is low because a group that is wrongly held unrelated gets no second try.
_MIN_SIMILARITY = 0.1
MIN_CONTRADICTION = 0.5
_MOSTLY = 0.5


def find_unrelated(sources: Sequence[str], similarity: Callable[[str, str], float]) -> str | None:
    """A reason if some source has no link to the rest."""
    for index, source in enumerate(sources):
        others = [(min(index, at), max(index, at)) for at in range(len(sources)) if at != index]
        if others and not any(_are_related(sources[first], sources[second], similarity) for first, second in others):
            return "the sources are unrelated" if len(sources) == 2 else f'"{source}" is unrelated to the rest'
    return None


def find_contradiction(sources: Sequence[str], contradiction: Callable[[str, str], float]) -> str | None:
    """The model calls any two different events a contradiction, so it is asked only about one event told twice."""
    for first, second in combinations(sources, 2):
        if _differ_on_one_event(first, second) and all(
            contradiction(*pair) >= MIN_CONTRADICTION for pair in ((first, second), (second, first))
        ):
            return "the sources contradict each other"
    return None


def _are_related(first: str, second: str, similarity: Callable[[str, str], float]) -> bool:
    if content_stems(first) & content_stems(second) - {"said"} or _POINTING_BACK.search(second):
        return True
    return similarity(first, second) >= _MIN_SIMILARITY


def _differ_on_one_event(first: str, second: str) -> bool:
    if fact_terms(first) == fact_terms(second):
        return False
    one, other = (frozenset(word for word in content_stems(text) if not is_number(word)) for text in (first, second))
    counts, other_counts = dict(_counts(first)), dict(_counts(second))
    is_recounted = any(other_counts.get(noun, count) != count for noun, count in counts.items())
    return len(one & other) > _MOSTLY * min(len(one), len(other)) or (is_recounted and len(one & other) > 1)


def _counts(text: str) -> Iterator[tuple[str, str]]:
    """Each word that follows a number, with that number."""
    for number, noun in pairwise(words(text)):
        if is_number(number) and content_stems(noun):
            yield stem(noun), DIGITS_FOR.get(number, number)
