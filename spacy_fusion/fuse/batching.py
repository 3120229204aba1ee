"""Running a model over requests of like length."""

import math
from collections.abc import Callable, Iterable, Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

from spacy_fusion.int8.lanes import in_lanes
from spacy_fusion.records import Proposal

NO_LABEL = -100  # the label that torch's cross-entropy ignores


def length_cap_defect(max_tokens: int) -> str:
    return f"the rewrite hit the length cap of {max_tokens} tokens"


def padded(rows: Iterable[Sequence[int]], padding: int, device: torch.device) -> torch.Tensor:
    """[rows, longest]."""
    return pad_sequence([torch.tensor(row, dtype=torch.long) for row in rows], True, padding).to(device)


def propose_in_batches(
    lengths: Sequence[int],
    generate: Callable[[Sequence[int]], list[list[Proposal]]],
    *,
    window: int,
    batch_size: int,
    max_tokens: float = math.inf,
    lanes: int = 1,
) -> list[list[Proposal]]:
    """`generate` takes indices. A request past the window is refused, never cut."""
    too_long = Proposal("", f"the sources exceed the fuser's window of {window} tokens")
    proposals = [[too_long] for _ in lengths]
    fitting = sorted((index for index, length in enumerate(lengths) if length <= window), key=lengths.__getitem__)
    batch_size = min(batch_size, math.ceil(len(fitting) / lanes))
    batches: list[list[int]] = []
    for index in fitting:
        if not batches or len(batches[-1]) == batch_size or (len(batches[-1]) + 1) * lengths[index] > max_tokens:
            batches.append([])
        batches[-1].append(index)
    batches.reverse()  # with the longest first, the lanes finish closer together
    for batch, generated in zip(batches, in_lanes(generate, batches, lanes), strict=True):
        for index, proposed in zip(batch, generated, strict=True):
            proposals[index] = proposed
    return proposals
