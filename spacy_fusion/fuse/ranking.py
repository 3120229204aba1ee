"""Putting a group's candidates in order, by signals that need no further pass through a model."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Literal

from spacy_fusion.words import content_stems, exclusive_stems, repeated_words, stem, words

Signal = Literal[
    "word_agreement",
    "pair_agreement",
    "model_score",
    "is_graft",
    "least_coverage",
    "first_coverage",
    "last_coverage",
    "shared_coverage",
    "new_words",
    "repeated_words",
    "log_length",
    "length",
]


@dataclass(frozen=True)
class Entry:
    text: str
    log_probability: float | None = None  # for each token; None for a graft


def signals_of(entries: Sequence[Entry], sources: Sequence[str]) -> list[dict[Signal, float]]:
    """Agreement is with the model's entries, since grafts agree with one another by construction."""
    tokens = [[stem(word) for word in words(entry.text)] for entry in entries]
    singles, pairs = [Counter(one) for one in tokens], [Counter(map(" ".join, pairwise(one))) for one in tokens]
    written = [at for at, entry in enumerate(entries) if entry.log_probability is not None] or range(len(entries))
    exclusive, known = exclusive_stems(sources), content_stems(" ".join(sources))
    shared = known.difference(*exclusive)

    def signals(at: int) -> dict[Signal, float]:
        entry, used = entries[at], content_stems(entries[at].text)
        coverage = [len(own & used) / (len(own) or 1) for own in exclusive]
        return {
            "word_agreement": fmean(_overlap(singles[at], singles[other]) for other in written),
            "pair_agreement": fmean(_overlap(pairs[at], pairs[other]) for other in written),
            "model_score": entry.log_probability or 0.0,
            "is_graft": float(entry.log_probability is None),
            "least_coverage": min(coverage),
            "first_coverage": coverage[0],
            "last_coverage": coverage[-1],
            "shared_coverage": len(shared & used) / (len(shared) or 1),
            "new_words": len(used - known),
            "repeated_words": repeated_words(entry.text),
            "log_length": math.log1p(len(tokens[at])),
            "length": len(tokens[at]) / 10,
        }

    return list(map(signals, range(len(entries))))


def by_merit(entries: Sequence[Entry], sources: Sequence[str], weights: Mapping[Signal, float]) -> list[Entry]:
    """With no weights, the order stands."""
    merits = [sum(weight * one[name] for name, weight in weights.items()) for one in signals_of(entries, sources)]
    return [entries[at] for at in sorted(range(len(entries)), key=lambda at: -merits[at])]


def by_completeness(entries: Sequence[Entry], sources: Sequence[str]) -> list[Entry]:
    """First those that leave out and repeat the fewest words. Ties keep their order."""
    known = content_stems(" ".join(sources))
    return sorted(entries, key=lambda entry: len(known ^ content_stems(entry.text)) + repeated_words(entry.text))


def _overlap(first: Counter[str], second: Counter[str]) -> float:
    """F1."""
    return 2 * (first & second).total() / (first.total() + second.total() or 1)
