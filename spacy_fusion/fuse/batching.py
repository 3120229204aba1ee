"""Running a model over requests of like length."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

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
    fitting = {index: length for index, length in enumerate(lengths) if length <= window}
    batches = _batches(fitting, batch_size, max_tokens, 1)
    if lanes > 1:  # like shares of the tokens, so that the lanes end at about the same time
        batches = _batches(fitting, batch_size, max_tokens, lanes * math.ceil(len(batches) / lanes))
    for batch, generated in zip(batches, in_lanes(generate, batches, lanes), strict=True):
        for index, proposed in zip(batch, generated, strict=True):
            proposals[index] = proposed
    return proposals


def _batches(lengths: Mapping[int, int], batch_size: int, max_tokens: float, parts: int) -> list[list[int]]:
    """About `parts` of them, or more if the limits ask it. The longest come first, so one left small is quick."""
    waiting, tokens = sorted(lengths, key=lengths.__getitem__), sum(lengths.values())
    batches: list[list[int]] = []
    while waiting:
        batch = [waiting.pop()]
        longest = taken = lengths[batch[0]]
        rows, share = min(batch_size, max_tokens / max(1, longest)), tokens / max(1, parts - len(batches))
        while waiting and len(batch) + 1 <= rows and taken + lengths[waiting[-1]] / 2 <= share:
            batch.append(waiting.pop())
            taken += lengths[batch[-1]]
        tokens -= taken
        batches.append(batch[::-1])
    return batches
