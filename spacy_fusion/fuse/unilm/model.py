"""BERT as a sequence-to-sequence model in the manner of UniLM: `[CLS] sources [SEP] target [SEP]`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from transformers import BertConfig, BertModel
from transformers.models.bert.modeling_bert import BertOnlyMLMHead, BertPreTrainedModel

from spacy_fusion.errors import OptionError
from spacy_fusion.fuse.batching import NO_LABEL, padded
from spacy_fusion.fuse.search import Decoder
from spacy_fusion.fuse.uncased.model import FusionOutput, PieceModel
from spacy_fusion.fuse.uncased.pieces import Pieces, PieceSpan
from spacy_fusion.fuse.unilm.attention import (
    attention_weights,
    chain_membership,
    finish_layer,
    project,
    seq2seq_mask,
    shared_head_mask,
)
from spacy_fusion.fuse.unilm.decoder import UniLMDecoder
from spacy_fusion.fuse.unilm.markers import insert_markers, limited_chains

VARIANTS = ("plain", "linking", "shared")


class UniLMConfig(BertConfig):
    """BERT's settings, and these.

    Attributes:
        variant: "plain" is the paper's Transformer, "linking" Trans-Linking, and "shared" Trans-ShareRepr.
        max_chains: Later chains are not shown to the model.
        first_mentions_only: Show only a chain's first mention in each source, as the authors' recipe does.
        shared_layer, shared_head: The head that Trans-ShareRepr restricts, counted from 0.
        mask_rate: The share of target pieces that training hides and predicts.
    """

    model_type = "spacy-fusion-unilm"

    variant: str = "plain"
    max_chains: int = 3
    first_mentions_only: bool = False
    shared_layer: int = 4
    shared_head: int = 0
    mask_rate: float = 0.7
    mask_token_id: int = 103


class UniLMForFusion(PieceModel, BertPreTrainedModel):
    config: UniLMConfig
    _tied_weights_keys = {  # noqa: RUF012
        "cls.predictions.decoder.weight": "bert.embeddings.word_embeddings.weight",
        "cls.predictions.decoder.bias": "cls.predictions.bias",
    }
    # What sets a pretrained BERT's file apart from ours.
    _keys_to_ignore_on_load_unexpected = ["pooler", "seq_relationship"]  # noqa: RUF012
    _keys_to_ignore_on_load_missing = ["markers"]  # noqa: RUF012

    def __init__(self, config: UniLMConfig) -> None:
        super().__init__(config)
        _check(config)
        self.bert: Any = BertModel(config, add_pooling_layer=False)
        self.cls = BertOnlyMLMHead(config)
        # Their ids follow the vocabulary's, so the output head can never write one.
        self.markers = nn.Embedding(2 * config.max_chains, config.hidden_size)
        self.post_init()  # type: ignore[no-untyped-call]

    @property
    def reads_chains(self) -> bool:
        return self.config.variant != "plain"

    def window_length(self, source: Pieces) -> int:
        return len(self._marked(source))

    def get_output_embeddings(self) -> nn.Module:
        return self.cls.predictions.decoder

    def embed(self, ids: torch.Tensor, positions: torch.Tensor, is_target: torch.Tensor) -> torch.Tensor:
        """[..., width], for three tensors that broadcast to [...]."""
        tables, vocabulary = self.bert.embeddings, self.config.vocab_size
        words = tables.word_embeddings(ids.clamp(max=vocabulary - 1))
        words = torch.where((ids >= vocabulary).unsqueeze(-1), self.markers((ids - vocabulary).clamp(min=0)), words)
        states = words + tables.position_embeddings(positions) + tables.token_type_embeddings(is_target.long())
        embedded: torch.Tensor = tables.dropout(tables.LayerNorm(states))
        return embedded

    def forward(
        self,
        input_ids: torch.Tensor,
        source_lengths: torch.Tensor,
        membership: torch.Tensor,
        labels: torch.Tensor,
    ) -> FusionOutput:
        """Predict the positions that have a label.

        Args:
            input_ids: [batch, length], padded on the right.
            source_lengths: [batch], counting [CLS] and the first [SEP].
            membership: [batch, length, max_chains], True where a token lies in a chain.
            labels: [batch, length], the hidden piece at each [MASK] and -100 elsewhere.
        """
        states, attentions, _ = self._encode(input_ids, source_lengths, membership)
        has_label = labels != NO_LABEL
        logits = self.cls(states[has_label])
        return FusionOutput(nn.functional.cross_entropy(logits, labels[has_label]), logits, tuple(attentions))

    def training_inputs(self, sources: Sequence[Pieces], targets: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        inputs = self.lay_out(sources, [[*target, self.end_id] for target in targets])
        ids, starts = inputs["input_ids"], inputs["source_lengths"].unsqueeze(1)
        ends = starts + torch.tensor([[len(target)] for target in targets], device=ids.device)
        positions = torch.arange(ids.size(1), device=ids.device)
        # Validation hides the same pieces every time, so that its losses can be compared.
        draws = torch.rand(ids.shape, generator=None if self.training else torch.Generator().manual_seed(0))
        is_drawn = (draws.to(ids.device) < self.config.mask_rate) & (starts <= positions) & (positions < ends)
        is_hidden = is_drawn | (positions == ends)
        return inputs | {
            "input_ids": ids.masked_fill(is_hidden, self.config.mask_token_id),
            "labels": ids.masked_fill(~is_hidden, NO_LABEL),
        }

    def start_decoding(self, sources: Sequence[Pieces]) -> Decoder:
        inputs = self.lay_out(sources, [()] * len(sources))
        _, _, memory = self._encode(**inputs)
        return UniLMDecoder(self, memory, inputs["source_lengths"])

    def lay_out(self, sources: Sequence[Pieces], targets: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        """`forward`'s arguments but for the labels, with nothing hidden."""
        config = self.config
        prompts: list[list[Any]] = []
        shared: list[Sequence[Sequence[PieceSpan]]] = []
        for source in sources:
            prompts.append([config.bos_token_id, *self._marked(source), self.end_id])
            shared.append(self._shown_chains(source) if config.variant == "shared" else ())
        rows = ([*prompt, *target] for prompt, target in zip(prompts, targets, strict=True))
        ids = padded(rows, config.pad_token_id or 0, self.device)
        return {
            "input_ids": ids,
            "source_lengths": torch.tensor([len(prompt) for prompt in prompts], device=self.device),
            "membership": chain_membership(shared, config.max_chains, ids.size(1)).to(self.device),
        }

    def _shown_chains(self, source: Pieces) -> list[list[PieceSpan]]:
        config = self.config
        return limited_chains(source.chains, config.max_chains, first_mentions_only=config.first_mentions_only)

    def _marked(self, source: Pieces) -> list[int]:
        chains = self._shown_chains(source) if self.config.variant == "linking" else ()
        return insert_markers(source.ids, chains, self.config.vocab_size)

    def _encode(
        self, input_ids: torch.Tensor, source_lengths: torch.Tensor, membership: torch.Tensor
    ) -> tuple[torch.Tensor, list[torch.Tensor], list[tuple[torch.Tensor, torch.Tensor]]]:
        """The last states [batch, length, width], and each layer's attention weights, and keys and values."""
        config = self.config
        positions = torch.arange(input_ids.size(1), device=input_ids.device)
        states = self.embed(input_ids, positions, positions >= source_lengths.unsqueeze(1))
        usual_mask = seq2seq_mask(source_lengths, len(positions))
        attentions, memory = [], []
        for number, layer in enumerate(self.bert.encoder.layer):
            mask = usual_mask
            if config.variant == "shared" and number == config.shared_layer:
                mask = shared_head_mask(mask, membership, config.shared_head, config.num_attention_heads)
            query, key, value = project(layer, states)
            weights = attention_weights(query @ key.mT, mask)
            states = finish_layer(layer, states, layer.attention.self.dropout(weights) @ value)
            attentions.append(weights)
            memory.append((key, value))
        return states, attentions, memory


def _check(config: UniLMConfig) -> None:
    if config.variant not in VARIANTS:
        raise OptionError(f"variant must be one of {', '.join(VARIANTS)}, not {config.variant!r}.")
    if config.max_chains < 1 or not 0 < config.mask_rate <= 1:
        raise OptionError("max_chains must be at least 1, and mask_rate above 0 and at most 1.")
    layers, heads = config.num_hidden_layers, config.num_attention_heads
    if config.variant == "shared" and not (0 <= config.shared_layer < layers and 0 <= config.shared_head < heads):
        raise OptionError(f"shared_layer must be from 0 to {layers - 1}, and shared_head from 0 to {heads - 1}.")
