"""Sources and claims as a checker's tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import PreTrainedTokenizerBase

from spacy_fusion.fuse.batching import padded
from spacy_fusion.words import encodable, straighten_quotes

Ids = Sequence[int]


def tokenise(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str], *, with_offsets: bool = False) -> Any:
    """The same pieces as the fusers read, for many texts at once."""
    return tokenizer(
        [straighten_quotes(encodable(text)) for text in texts],
        add_special_tokens=False,
        split_special_tokens=True,  # a literal "[SEP]" stays text
        return_offsets_mapping=with_offsets,
        return_attention_mask=False,
        return_token_type_ids=False,
        verbose=False,
    )


def lay_out(
    tokenizer: PreTrainedTokenizerBase, sources: Sequence[Ids], claims: Sequence[Ids], device: torch.device
) -> dict[str, torch.Tensor]:
    """The arguments of a checker's `forward`, but for the edits."""
    start, end = tokenizer.cls_token_id, tokenizer.sep_token_id
    rows = [[start, *source, end, *claim, end] for source, claim in zip(sources, claims, strict=True)]
    return {
        "input_ids": padded(rows, tokenizer.pad_token_id, device),
        "source_lengths": torch.tensor([len(source) + 2 for source in sources], device=device),
        "lengths": torch.tensor([len(row) for row in rows], device=device),
    }
