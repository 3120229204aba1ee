"""What the models that put a new decoder on BERT have in common."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from transformers import BertConfig, BertModel
from transformers.models.bert.modeling_bert import BertOnlyMLMHead, BertPreTrainedModel

from spacy_fusion.fuse.batching import NO_LABEL, padded
from spacy_fusion.fuse.uncased.model import PieceModel


class BertEncoderFuser(PieceModel, BertPreTrainedModel):
    """A subclass keeps all its new weights in `writer`, which embeds and predicts with BERT's own tables."""

    _tied_weights_keys = {  # noqa: RUF012
        "cls.predictions.decoder.weight": "bert.embeddings.word_embeddings.weight",
        "cls.predictions.decoder.bias": "cls.predictions.bias",
    }
    # What sets a pretrained BERT's file apart from ours.
    _keys_to_ignore_on_load_unexpected = ["pooler", "seq_relationship"]  # noqa: RUF012
    _keys_to_ignore_on_load_missing = ["writer"]  # noqa: RUF012

    def __init__(self, config: BertConfig, writer: nn.Module) -> None:
        super().__init__(config)
        self.bert: Any = BertModel(config, add_pooling_layer=False)
        self.cls = BertOnlyMLMHead(config)
        self.writer: Any = writer
        self.post_init()  # type: ignore[no-untyped-call]

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.LSTMCell):
            module.reset_parameters()
        else:
            super()._init_weights(module)  # type: ignore[no-untyped-call]

    def get_output_embeddings(self) -> nn.Module:
        return self.cls.predictions.decoder

    def labels_of(self, targets: Sequence[Sequence[int]]) -> torch.Tensor:
        """[batch, steps], ending with the end token and padded with -100."""
        return padded(([*target, self.end_id] for target in targets), NO_LABEL, self.device)

    def embed_previous(self, written: torch.Tensor) -> torch.Tensor:
        """[..., steps + 1, width]: the start token, then the pieces [..., steps]."""
        tables = self.bert.embeddings
        ids = nn.functional.pad(written.clamp(min=0), (1, 0), value=self.start_id)
        embedded: torch.Tensor = tables.LayerNorm(tables.word_embeddings(ids))
        return embedded
