"""Mixing what a decoder would write with what it would copy (See et al. 2017)."""

import torch
from torch import nn

from spacy_fusion.fuse.batching import NO_LABEL

_SMALLEST_PROBABILITY = 1e-12


def copying_losses(
    logits: torch.Tensor,
    attention: torch.Tensor,
    generates: torch.Tensor,
    source_ids: torch.Tensor,
    labels: torch.Tensor,
) -> torch.Tensor:
    """Each label's negative log-probability, as [labelled steps].

    Args:
        logits: [labelled steps, vocabulary].
        attention: [batch, steps, source length].
        generates: [batch, steps, 1], the probability of not copying.
        source_ids: [batch, source length].
        labels: [batch, steps], padded with -100.
    """
    has_label = labels != NO_LABEL
    # Only the label's probability is needed, which spares a copy distribution over the whole vocabulary.
    copied = (attention * (source_ids.unsqueeze(1) == labels.unsqueeze(-1))).sum(-1)[has_label]
    generated = (-nn.functional.cross_entropy(logits, labels[has_label], reduction="none")).exp()
    probability = torch.lerp(copied.float(), generated.float(), generates[has_label][:, 0].float())
    return -probability.clamp(min=_SMALLEST_PROBABILITY).log()


def copying_log_probs(
    logits: torch.Tensor, attention: torch.Tensor, generates: torch.Tensor, source_ids: torch.Tensor
) -> torch.Tensor:
    """[rows, beams, vocabulary], as `logits` are; the other shapes are as above, with beams for steps."""
    mixed = generates * logits.float().softmax(-1)
    mixed.scatter_add_(-1, source_ids.unsqueeze(1).expand_as(attention), ((1 - generates) * attention).float())
    return mixed.clamp(min=_SMALLEST_PROBABILITY).log()
