"""One system in a process of its own. This module imports no model library, since its process would pay for it."""

import multiprocessing
import os
import re
import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from unittest import mock

from spacy_fusion.records import Summary

Result = TypeVar("Result")
Output = Summary | list[str] | str  # ours, whole sentences, or running text
Summarize = Callable[[Sequence[str]], list[Output]]

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
# Long enough that we rewrite and check something, and so load those models.
_FIRST_TEXT = (
    "The harbour bridge in Velsen closed on Tuesday after engineers found rust in two of its main cables. The "
    "bridge carries about 30,000 cars a day between the old town and the port. Repairs are expected to take five "
    "months and to cost $12 million, the transport ministry said in a statement. The ministry has hired two ferries "
    "to carry commuters until the work is done. Shop owners fear that they will lose their summer trade."
)


@dataclass(frozen=True)
class Cost:
    start_up: float  # seconds from launching the process to a first, short summary
    seconds_alone: float  # for an article
    seconds_batched: float
    gigabytes_alone: float  # at the peak
    gigabytes_batched: float
    stages: dict[str, float] = field(default_factory=dict)  # seconds for a batched article


def in_own_process(function: Callable[..., Result], *arguments: object, threads: int | None = None) -> Result:
    limits = {} if threads is None else dict.fromkeys(_THREAD_VARIABLES, str(threads))
    with mock.patch.dict(os.environ, limits), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_gigabytes() -> float:
    if (status := Path("/proc/self/status")).is_file():  # there, `getrusage` starts from the parent's size
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def measure(
    load: Callable[[], Summarize], texts: Sequence[str], singles: int, launched: float
) -> tuple[Cost, list[Output]]:
    """All `texts` in batches, after the last `singles` of them one at a time."""
    summarize = load()
    summarize([_FIRST_TEXT])
    start_up = time.time() - launched

    started = time.perf_counter()
    for text in (alone := texts[-singles:]):
        summarize([text])
    seconds_alone, gigabytes_alone = (time.perf_counter() - started) / len(alone), peak_gigabytes()

    getattr(summarize, "prepare_for_batches", lambda: None)()
    started = time.perf_counter()
    outputs = summarize(texts)
    seconds = (time.perf_counter() - started) / len(texts)
    stages = {stage: total / len(texts) for stage, total in getattr(summarize, "stages", {}).items()}
    return Cost(start_up, seconds_alone, seconds, gigabytes_alone, peak_gigabytes(), stages), outputs
