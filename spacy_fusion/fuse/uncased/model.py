"""What training and search need from a model that this project defines."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from transformers import PreTrainedModel
from transformers.utils.generic import ModelOutput

from spacy_fusion.fuse.search import Decoder
from spacy_fusion.fuse.uncased.pieces import Pieces


@dataclass
class FusionOutput(ModelOutput):
    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None  # [predicted positions, vocabulary]
    attentions: tuple[torch.Tensor, ...] | None = None


class PieceModel(PreTrainedModel, ABC):
    """Its config has `bos_token_id`, `eos_token_id` and `pad_token_id`: BERT's [CLS], [SEP] and [PAD]."""

    @property
    def reads_chains(self) -> bool:
        return False

    @property
    def reads_graph(self) -> bool:
        return False

    @property
    def start_id(self) -> int:
        assert isinstance(self.config.bos_token_id, int)
        return self.config.bos_token_id

    @property
    def end_id(self) -> int:
        assert isinstance(self.config.eos_token_id, int)
        return self.config.eos_token_id

    def window_length(self, source: Pieces) -> int:
        """What counts towards `max_source_tokens`."""
        return len(source.ids)

    @abstractmethod
    def training_inputs(self, sources: Sequence[Pieces], targets: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        """The arguments with which `forward` gives a loss. The targets have no special tokens."""

    @abstractmethod
    def start_decoding(self, sources: Sequence[Pieces]) -> Decoder: ...
