"""95% intervals by resampling rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000

Counts = Sequence[Sequence[float]]  # [rows, counts]
# A corpus's figure, from its rows' counts added up.
Statistic = Callable[[NDArray[np.float64]], float]
Measured = Sequence[Mapping[str, tuple[float, int]]]  # for each example, a tally by metric


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float


def ratio(sums: NDArray[np.float64]) -> float:
    """The statistic of a `Tally`."""
    return float(sums[0] / max(sums[1], 1))


def estimate(counts: Counts, seed: int, statistic: Statistic = ratio) -> Estimate:
    table = np.array(counts, dtype=float)
    generator = np.random.default_rng(seed)
    draws = (generator.integers(len(table), size=len(table)) for _ in range(RESAMPLES))
    low, high = np.percentile([statistic(table[rows].sum(0)) for rows in draws], [2.5, 97.5])
    return Estimate(statistic(table.sum(0)), float(low), float(high))


def paired_difference(first: Counts, second: Counts, seed: int, statistic: Statistic = ratio) -> Estimate:
    """How far one system's figure lies above another's on the same rows."""
    width = len(first[0])
    both = [(*one, *other) for one, other in zip(first, second, strict=True)]
    return estimate(both, seed, lambda sums: statistic(sums[:width]) - statistic(sums[width:]))


def estimates(measured: Measured, seed: int) -> dict[str, dict[str, float]]:
    """Each metric's mean and interval, as reports hold them."""
    return {metric: asdict(estimate([one[metric] for one in measured], seed)) for metric in measured[0]}


def gains(first: Measured, second: Measured, seed: int) -> dict[str, dict[str, float]]:
    """The paired difference in each metric that both have."""
    return {
        metric: asdict(paired_difference([one[metric] for one in first], [one[metric] for one in second], seed))
        for metric in second[0]
        if metric in first[0]
    }
