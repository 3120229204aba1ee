"""The two checkers. Both are BERT over `[CLS] sources [SEP] claim [SEP]`."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from transformers import BertConfig, BertModel
from transformers.models.bert.modeling_bert import BertPreTrainedModel
from transformers.utils.generic import ModelOutput

from spacy_fusion.fuse.factcc.manifest import CheckerKind
from spacy_fusion.fuse.unilm.attention import finish_layer, project, seq2seq_mask
from spacy_fusion.fuse.unilm.decoder import Memory

# Added to every piece's logit, so that an untrained model gives a claim of twenty pieces about even odds.
_PIECE_PRIOR = 3.5
_NEARLY_CERTAIN = -1e-6  # a log-probability of 0 has no complement


@dataclass
class CheckerOutput(ModelOutput):
    log_support: torch.Tensor  # [batch], the log-probability that the whole claim is faithful
    loss: torch.Tensor | None = None


class CheckerModel(BertPreTrainedModel):
    """Each piece of the claim gives the chance that it keeps the claim faithful, and support is their product.

    So the model need only find an error, not carry it to [CLS], which briefly trained models fail to learn.
    """

    # What sets a pretrained BERT's file apart from ours.
    _keys_to_ignore_on_load_unexpected = ["pooler", r"^cls\.", r"^classifier\."]  # noqa: RUF012
    _keys_to_ignore_on_load_missing = ["verdict"]  # noqa: RUF012

    def __init__(self, config: BertConfig) -> None:
        super().__init__(config)
        self.bert: Any = BertModel(config, add_pooling_layer=False)
        self.verdict = nn.Linear(config.hidden_size, 1)
        self.post_init()  # type: ignore[no-untyped-call]

    @abstractmethod
    def read(self, input_ids: torch.Tensor, source_lengths: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """The last states, [batch, length, width]."""

    def forward(
        self,
        input_ids: torch.Tensor,
        source_lengths: torch.Tensor,
        lengths: torch.Tensor,
        edits: torch.Tensor | None = None,
    ) -> CheckerOutput:
        """Judge each claim, and with `edits` give a loss.

        Args:
            input_ids: [batch, length], padded on the right.
            source_lengths: [batch], counting [CLS] and the first [SEP].
            lengths: [batch], without the padding.
            edits: [batch, 2], the first piece of the claim that is not known to be faithful and the first that is
                known to be wrong. For a faithful claim both lie past its [SEP].
        """
        so_far = self.prefix_log_support(input_ids, source_lengths, lengths)
        last = (lengths - 1).unsqueeze(1)
        whole = so_far.gather(1, last).squeeze(1)
        if edits is None:
            return CheckerOutput(whole)
        positions = torch.arange(input_ids.size(1), device=input_ids.device)
        pieces = positions - source_lengths.unsqueeze(1)  # [batch, length], counted from the claim's start
        is_wrong = pieces >= edits[:, 1:]
        has_label = (pieces >= 0) & (positions <= last) & (is_wrong | (pieces < edits[:, :1]))
        losses = -torch.where(is_wrong, (-so_far.clamp(max=_NEARLY_CERTAIN).expm1()).log(), so_far)
        # Most prefixes are faithful, and class weights would make support fall with length alone. Whole claims are
        # balanced, so they get half of the loss instead.
        over_prefixes = (losses * has_label).sum() / has_label.sum()
        return CheckerOutput(whole, (over_prefixes + losses.gather(1, last).mean()) / 2)

    def prefix_log_support(
        self, input_ids: torch.Tensor, source_lengths: torch.Tensor, lengths: torch.Tensor
    ) -> torch.Tensor:
        """[batch, length]: the log-probability that the claim is faithful up to and with each position."""
        states = self.read(input_ids, source_lengths, lengths)
        in_claim = torch.arange(input_ids.size(1), device=input_ids.device) >= source_lengths.unsqueeze(1)
        return (self.piece_log_support(states) * in_claim).cumsum(1)

    def piece_log_support(self, states: torch.Tensor) -> torch.Tensor:
        """[...], of last states [..., width]."""
        return nn.functional.logsigmoid(self.verdict(states).squeeze(-1).float() + _PIECE_PRIOR)


class SentenceChecker(CheckerModel):
    """Reads in both directions, as FactCC does, so only its verdict on the whole claim counts."""

    def read(self, input_ids: torch.Tensor, source_lengths: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        positions = torch.arange(input_ids.size(1), device=input_ids.device)
        states: torch.Tensor = self.bert(
            input_ids,
            attention_mask=positions < lengths.unsqueeze(1),
            token_type_ids=(positions >= source_lengths.unsqueeze(1)).long(),
        ).last_hidden_state
        return states


class PrefixChecker(CheckerModel):
    """Causal over the claim, so that one pass judges all its prefixes, and no later piece can redeem an error."""

    def read(self, input_ids: torch.Tensor, source_lengths: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.encode(input_ids, source_lengths)[0]

    def embed(self, ids: torch.Tensor, positions: torch.Tensor, in_claim: torch.Tensor) -> torch.Tensor:
        """[..., width], for three tensors that broadcast to [...]."""
        tables = self.bert.embeddings
        states = tables.word_embeddings(ids) + tables.position_embeddings(positions)
        embedded: torch.Tensor = tables.dropout(
            tables.LayerNorm(states + tables.token_type_embeddings(in_claim.long()))
        )
        return embedded

    def encode(self, input_ids: torch.Tensor, source_lengths: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        """The last states [batch, length, width], and each layer's keys and values."""
        positions = torch.arange(input_ids.size(1), device=input_ids.device)
        states = self.embed(input_ids, positions, positions >= source_lengths.unsqueeze(1))
        mask = seq2seq_mask(source_lengths, len(positions))
        memory = []
        for layer in self.bert.encoder.layer:
            query, key, value = project(layer, states)
            dropout = layer.attention.self.dropout.p if self.training else 0.0
            context = nn.functional.scaled_dot_product_attention(query, key, value, mask, dropout, scale=1.0)
            states = finish_layer(layer, states, context)
            memory.append((key, value))
        return states, memory


CHECKER_MODELS: Mapping[CheckerKind, type[CheckerModel]] = {"sentence": SentenceChecker, "prefix": PrefixChecker}
