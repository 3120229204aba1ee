"""From a network's scores to candidates: sentences first, then the linked pairs of a shortlist."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from spacy_fusion.records import Candidate, Sentence
from spacy_fusion.select.pairs import SHORTLIST, are_linked, shortlist_pairs
from spacy_fusion.select.similarity import Similarity

MANIFEST = "selector.json"
WEIGHTS = "selector.safetensors"

Pairs = Sequence[tuple[int, int]]


class Selection(BaseModel):
    """Settings tuned on validation summaries, in units of the best singleton's score."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Taken off a pair's score: lower it for more fusion.
    pair_cost: float = 0.0
    redundancy_weight: NonNegativeFloat = 0.7


def candidates_of(
    sentences: Sequence[Sentence],
    values: Sequence[float],
    pair_values: Callable[[Pairs], Sequence[float]] | None,
    selection: Selection,
    expected: int,
) -> list[Candidate]:
    """`values` are the sentences' own. With no `pair_values`, there are only singletons."""
    best = max(values)
    candidates = [Candidate((one,), value / best) for one, value in zip(sentences, values, strict=True)]
    if pair_values is None:
        return candidates
    similarity = Similarity(sentences)
    linked = [
        (first, second)
        for first, second in shortlist_pairs(values, max(SHORTLIST, 2 * expected))
        if are_linked(sentences[first], sentences[second], similarity)
    ]
    for (first, second), value in zip(linked, pair_values(linked), strict=True):
        candidates.append(Candidate((sentences[first], sentences[second]), value / best - selection.pair_cost))
    return candidates
