"""Maximal marginal relevance: the best candidate, less what it repeats."""

import heapq
from collections.abc import Iterable, Mapping, Sequence, Set

from spacy_fusion.records import Candidate, Sentence
from spacy_fusion.select.similarity import Similarity


def repeats(facts: Set[str], earlier: Set[str]) -> bool:
    """Whether a sentence adds nothing. One differing word may be "fell" for "rose", so it never counts."""
    return bool(facts) and facts <= earlier and ("not" in facts) == ("not" in earlier)


class MarginalQueue:
    """Candidates, best first. A score only falls as more is chosen, so it is updated when it surfaces."""

    def __init__(
        self,
        candidates: Iterable[Candidate],
        chosen: Sequence[Sentence],
        weight: float,
        similarity: Similarity,
        rivals: Mapping[Sentence, Set[Sentence]] | None = None,
    ) -> None:
        self._rivals = rivals or {}
        self._weight = weight
        self._similarity = similarity
        self._heap = [(-candidate.score, order, candidate) for order, candidate in enumerate(candidates)]
        heapq.heapify(self._heap)
        self._chosen: set[Sentence] = set()
        self._covered: set[str] = set()
        self.choose(chosen)

    def choose(self, sentences: Sequence[Sentence]) -> None:
        self._chosen.update(sentences)
        self._covered.update(*(sentence.stems for sentence in sentences))

    def pop(self) -> Candidate | None:
        while self._heap:
            _, order, candidate = heapq.heappop(self._heap)
            if any(map(self._is_spent, candidate.sentences)):
                continue
            redundancy = sum(map(self._redundancy, candidate.sentences)) / len(candidate.sentences)
            entry = (self._weight * redundancy - candidate.score, order, candidate)
            if not self._heap or entry <= self._heap[0]:
                return candidate
            heapq.heappush(self._heap, entry)
        return None

    def _is_spent(self, sentence: Sentence) -> bool:
        if sentence in self._chosen:
            return True
        if not self._weight or not sentence.stems <= self._covered or self._is_other_side(sentence):
            return False
        return any(repeats(sentence.facts, chosen.facts) for chosen in self._chosen)

    def _is_other_side(self, sentence: Sentence) -> bool:
        """A conflict is told by two of its sides; a third is a repeat."""
        return len(self._chosen.intersection(self._rivals.get(sentence, ()))) == 1

    def _redundancy(self, sentence: Sentence) -> float:
        if self._is_other_side(sentence):
            return 0.0
        by_words = len(sentence.stems & self._covered) / (len(sentence.stems) or 1)
        if sentence.vector is None:
            return by_words
        return max([by_words, *(self._similarity(sentence, chosen) for chosen in self._chosen)])
