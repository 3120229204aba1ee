"""Using the cores. A graph's operators are too small to share out well, so each thread runs a batch of its own."""

from collections import deque
from collections.abc import Callable, Sequence
from threading import Thread
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_LANES = 8  # part of each step holds Python's lock, so more would mostly wait


def lane_count() -> int:
    """It follows torch's, which OMP_NUM_THREADS and `torch.set_num_threads` set."""
    return min(torch.get_num_threads(), _MAX_LANES)


def in_lanes(function: Callable[[Item], Result], items: Sequence[Item], lanes: int) -> list[Result]:
    """Plain threads, since a lasting pool would not survive a fork, and no pool starts once `main` has returned."""
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def work() -> None:
        while not errors:
            try:
                at, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[at] = function(item)
            except BaseException as error:
                errors.append(error)

    helpers = [Thread(target=work) for _ in range(min(lanes, len(items)) - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]
    return [results[at] for at in range(len(items))]
