"""Which documents tell one story, and which are copies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from spacy_fusion.merge.claims import names_in
from spacy_fusion.records import Sentence

_MIN_COSINE = 0.4
_OPENING = 3  # sentences


@dataclass(frozen=True, eq=False)
class Report:
    """A document's sentences that a summary could use."""

    sentences: Sequence[Sentence]
    vectors: NDArray[np.float32]  # [sentences, width]
    salience: Sequence[float]  # the selector's scores, the best being 1

    @cached_property
    def gist(self) -> NDArray[np.float32]:
        """[width], of unit length."""
        total: NDArray[np.float32] = np.array(self.salience, np.float32) ** 2 @ self.vectors
        return total / (np.linalg.norm(total) or 1)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset().union(*(sentence.stems for sentence in self.sentences))

    @cached_property
    def opening_names(self) -> frozenset[str]:
        return frozenset().union(*(names_in(sentence.text) for sentence in self.sentences[:_OPENING]))


def find_stories(reports: Sequence[Report]) -> list[list[Report]]:
    pairs = (pair for pair in combinations(range(len(reports)), 2) if _are_one_story(*(reports[at] for at in pair)))
    return [[reports[at] for at in group] for group in connected(len(reports), pairs)]


def without_copies(story: Sequence[Report]) -> list[Report]:
    """A copy lends a story no weight."""
    return list({report.stems: report for report in story}.values())


def connected(size: int, pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The numbers below `size`, in the groups that `pairs` join."""
    groups = {number: [number] for number in range(size)}
    for first, second in pairs:
        smaller, larger = sorted((groups[first], groups[second]), key=len)
        if smaller is not larger:
            larger += smaller
            groups.update(dict.fromkeys(smaller, larger))
    return sorted(sorted(group) for number, group in groups.items() if group[0] == number)


def _are_one_story(first: Report, second: Report) -> bool:
    """Two fires in two towns are alike in meaning, and differ in every name."""
    have_names = first.opening_names and second.opening_names
    if have_names and first.opening_names.isdisjoint(second.stems) and second.opening_names.isdisjoint(first.stems):
        return False
    return float(first.gist @ second.gist) >= _MIN_COSINE
