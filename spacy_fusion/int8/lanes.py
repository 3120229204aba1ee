"""Using the cores. A graph's operators are too small to share out well, so each thread runs a batch of its own."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_LANES = 8  # a tenth of the work holds Python's lock, so more would mostly wait


def lane_count() -> int:
    """It follows torch's, which OMP_NUM_THREADS and `torch.set_num_threads` set."""
    return min(torch.get_num_threads(), _MAX_LANES)


def in_lanes(function: Callable[[Item], Result], items: Sequence[Item], lanes: int) -> list[Result]:
    if min(lanes, len(items)) <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(lanes) as pool:  # a lasting pool would not survive a fork
        return list(pool.map(function, items))
