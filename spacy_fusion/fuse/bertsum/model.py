"""BERT over `[CLS] sentence [SEP]` for each source, in alternating segments, and a new Transformer decoder."""

from collections.abc import Sequence

import torch
from torch import nn
from transformers import BertConfig

from spacy_fusion.errors import OptionError
from spacy_fusion.fuse.batching import NO_LABEL, padded
from spacy_fusion.fuse.bertsum.writer import KeysAndValues, TransformerWriter
from spacy_fusion.fuse.search import Decoder, follow
from spacy_fusion.fuse.uncased.encoder import BertEncoderFuser
from spacy_fusion.fuse.uncased.model import FusionOutput
from spacy_fusion.fuse.uncased.pieces import Pieces


class BertSumConfig(BertConfig):
    model_type = "spacy-fusion-bertsum"

    decoder_layers: int = 6
    decoder_heads: int = 8
    decoder_inner_size: int = 2048
    label_smoothing: float = 0.1


class BertSumAbs(BertEncoderFuser):
    config: BertSumConfig

    def __init__(self, config: BertSumConfig) -> None:
        width, heads = config.hidden_size, config.decoder_heads
        if heads < 1 or width % heads:
            raise OptionError(f"decoder_heads must divide the model's width of {width}.")
        super().__init__(config, TransformerWriter(width, heads, config.decoder_inner_size, config.decoder_layers))

    def forward(self, labels: torch.Tensor, **source: torch.Tensor) -> FusionOutput:
        """Teacher forcing. `labels` [batch, steps] are padded with -100."""
        states, _ = self.writer(self.embed_previous(labels[:, :-1]).unsqueeze(1), [], *self.encode(**source))
        has_label = labels != NO_LABEL
        logits = self.cls(states[:, 0][has_label])
        smoothing = self.config.label_smoothing if self.training else 0.0
        return FusionOutput(nn.functional.cross_entropy(logits, labels[has_label], label_smoothing=smoothing), logits)

    def encode(self, input_ids: torch.Tensor, segments: torch.Tensor) -> tuple[list[KeysAndValues], torch.Tensor]:
        """Each layer's view of the source, and where it is not padding. Both are [batch, tokens], padded with -100."""
        is_token = input_ids != NO_LABEL
        encoded = self.bert(input_ids.clamp(min=0), attention_mask=is_token, token_type_ids=segments.clamp(min=0))
        return self.writer.remember(encoded.last_hidden_state), is_token

    def training_inputs(self, sources: Sequence[Pieces], targets: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        return self._source_inputs(sources) | {"labels": self.labels_of(targets)}

    def start_decoding(self, sources: Sequence[Pieces]) -> Decoder:
        return _BertSumDecoder(self, *self.encode(**self._source_inputs(sources)))

    def _source_inputs(self, sources: Sequence[Pieces]) -> dict[str, torch.Tensor]:
        rows = [[(self.start_id, *sentence, self.end_id) for sentence in source.sentences] for source in sources]
        ids = ([piece for sentence in row for piece in sentence] for row in rows)
        segments = ([number % 2 for number, sentence in enumerate(row) for _ in sentence] for row in rows)
        return {"input_ids": padded(ids, NO_LABEL, self.device), "segments": padded(segments, NO_LABEL, self.device)}


class _BertSumDecoder:
    def __init__(self, model: BertSumAbs, source: list[KeysAndValues], is_token: torch.Tensor) -> None:
        self._model = model
        self._source = source
        self._is_token = is_token
        self._past: list[KeysAndValues] = []

    def step(self, prefixes: torch.Tensor) -> torch.Tensor:
        embedded = self._model.embed_previous(prefixes[..., -1:])[:, :, -1:]
        states, self._past = self._model.writer(embedded, self._past, self._source, self._is_token)
        log_probs: torch.Tensor = self._model.cls(states[:, :, 0]).float().log_softmax(-1)
        return log_probs

    def keep(self, rows: torch.Tensor, parents: torch.Tensor) -> None:
        if len(rows) < len(self._is_token):
            self._is_token = self._is_token[rows]
            self._source = [(keys[rows], values[rows]) for keys, values in self._source]
        self._past = [(follow(keys, rows, parents), follow(values, rows, parents)) for keys, values in self._past]
