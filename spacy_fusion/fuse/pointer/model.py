"""The Pointer-Generator with coverage (See et al. 2017).

It reads BERT's word pieces where the original read words, so every source token is in the vocabulary and copying
needs no extended one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers import PreTrainedConfig

from spacy_fusion.fuse.batching import NO_LABEL, padded
from spacy_fusion.fuse.search import Decoder, follow
from spacy_fusion.fuse.uncased.copying import copying_log_probs, copying_losses
from spacy_fusion.fuse.uncased.model import FusionOutput, PieceModel
from spacy_fusion.fuse.uncased.pieces import Pieces


class PointerConfig(PreTrainedConfig):
    model_type = "spacy-fusion-pointer"

    vocab_size: int = 30522
    embedding_size: int = 128
    hidden_size: int = 256
    coverage_weight: float = 1.0
    pad_token_id: int = 0
    bos_token_id: int = 101
    eos_token_id: int = 102


class Encoded(NamedTuple):
    ids: torch.Tensor  # [rows, source length]
    is_real: torch.Tensor  # [rows, source length], False on padding
    states: torch.Tensor  # [rows, source length, 2 * hidden]
    keys: torch.Tensor  # [rows, source length, hidden]


class State(NamedTuple):
    """Each [rows, beams, ...]; training has one beam."""

    hidden: torch.Tensor
    cell: torch.Tensor
    context: torch.Tensor
    coverage: torch.Tensor  # the sum of all earlier attention over the source


class PointerGenerator(PieceModel):
    config: PointerConfig

    def __init__(self, config: PointerConfig) -> None:
        super().__init__(config)
        width, hidden = config.embedding_size, config.hidden_size
        self.embeddings = nn.Embedding(config.vocab_size, width)
        self.encoder = nn.LSTM(width, hidden, batch_first=True, bidirectional=True)
        self.reduce_hidden = nn.Linear(2 * hidden, hidden)
        self.reduce_cell = nn.Linear(2 * hidden, hidden)
        self.decoder = nn.LSTMCell(width + 2 * hidden, hidden)
        self.key = nn.Linear(2 * hidden, hidden, bias=False)
        self.query = nn.Linear(2 * hidden, hidden)
        self.covered = nn.Linear(1, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)
        self.gate = nn.Linear(4 * hidden + width, 1)
        self.output = nn.Sequential(nn.Linear(3 * hidden, width), nn.Linear(width, config.vocab_size))
        self.post_init()  # type: ignore[no-untyped-call]

    def _init_weights(self, module: nn.Module) -> None:
        # transformers' small initial weights suit layer-normalised networks; an LSTM learns faster from torch's own.
        if isinstance(module, nn.Linear | nn.Embedding | nn.LSTM | nn.LSTMCell):
            module.reset_parameters()

    def forward(self, input_ids: torch.Tensor, source_lengths: torch.Tensor, labels: torch.Tensor) -> FusionOutput:
        """Teacher forcing. `labels` [batch, steps] end with the end token, and are padded with -100."""
        source, state = self.encode(input_ids, source_lengths)
        previous = nn.functional.pad(labels[:, :-1].clamp(min=0), (1, 0), value=self.config.bos_token_id)
        steps = []
        for tokens in previous.split(1, dim=1):
            coverage = state.coverage
            state, *outputs = self.advance(source, state, tokens)
            steps.append((*outputs, torch.minimum(outputs[0], coverage).sum(-1)))
        has_label = labels != NO_LABEL
        attention, features, generates, repeated = (torch.cat(parts, dim=1) for parts in zip(*steps, strict=True))

        logits = self.output(features[has_label])
        losses = copying_losses(logits, attention, generates, input_ids, labels)
        losses = losses + self.config.coverage_weight * repeated[has_label]
        return FusionOutput(losses.mean(), logits, (attention,))

    def training_inputs(self, sources: Sequence[Pieces], targets: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        labels = padded(([*target, self.config.eos_token_id] for target in targets), NO_LABEL, self.device)
        return self._source_inputs(sources) | {"labels": labels}

    def start_decoding(self, sources: Sequence[Pieces]) -> Decoder:
        return _PointerDecoder(self, *self.encode(**self._source_inputs(sources)))

    def encode(self, input_ids: torch.Tensor, source_lengths: torch.Tensor) -> tuple[Encoded, State]:
        packed = pack_padded_sequence(self.embeddings(input_ids), source_lengths.cpu(), True, enforce_sorted=False)
        packed, last = self.encoder(packed)
        states, _ = pad_packed_sequence(packed, batch_first=True)
        hidden, cell = (torch.cat(list(directions), dim=-1).unsqueeze(1) for directions in last)
        is_real = torch.arange(input_ids.size(1), device=input_ids.device) < source_lengths.unsqueeze(1)
        start = State(
            self.reduce_hidden(hidden).relu(),
            self.reduce_cell(cell).relu(),
            torch.zeros_like(hidden),
            torch.zeros_like(is_real, dtype=states.dtype).unsqueeze(1),
        )
        return Encoded(input_ids, is_real, states, self.key(states)), start

    def advance(
        self, source: Encoded, state: State, tokens: torch.Tensor
    ) -> tuple[State, torch.Tensor, torch.Tensor, torch.Tensor]:
        """One step after `tokens` [rows, beams].

        Returns:
            The new state, the attention [rows, beams, source length], what the vocabulary is predicted from
            [rows, beams, 3 * hidden], and the probability of generating instead of copying [rows, beams, 1].
        """
        embedded = self.embeddings(tokens)
        inputs = torch.cat([embedded, state.context], dim=-1).flatten(0, 1)
        stepped = self.decoder(inputs, (state.hidden.flatten(0, 1), state.cell.flatten(0, 1)))
        hidden, cell = (part.unflatten(0, tokens.shape) for part in stepped)
        query = self.query(torch.cat([hidden, cell], dim=-1))
        features = source.keys.unsqueeze(1) + query.unsqueeze(2) + self.covered(state.coverage.unsqueeze(-1))
        energies = self.energy(features.tanh()).squeeze(-1)
        attention = energies.masked_fill(~source.is_real.unsqueeze(1), -torch.inf).softmax(-1)
        context = attention @ source.states
        generates = self.gate(torch.cat([context, hidden, cell, embedded], dim=-1)).sigmoid()
        state = State(hidden, cell, context, state.coverage + attention)
        return state, attention, torch.cat([hidden, context], dim=-1), generates

    def _source_inputs(self, sources: Sequence[Pieces]) -> dict[str, torch.Tensor]:
        rows = [[*source.ids, self.config.eos_token_id] for source in sources]
        return {
            "input_ids": padded(rows, self.config.pad_token_id, self.device),
            "source_lengths": torch.tensor([len(row) for row in rows], device=self.device),
        }


class _PointerDecoder:
    def __init__(self, model: Any, source: Encoded, state: State) -> None:
        self._model = model
        self._source = source
        self._state = state

    def step(self, prefixes: torch.Tensor) -> torch.Tensor:
        tokens = nn.functional.pad(prefixes, (1, 0), value=self._model.config.bos_token_id)[..., -1]
        self._state, attention, features, generates = self._model.advance(self._source, self._state, tokens)
        return copying_log_probs(self._model.output(features), attention, generates, self._source.ids)

    def keep(self, rows: torch.Tensor, parents: torch.Tensor) -> None:
        self._source = Encoded(*(part[rows] for part in self._source))
        self._state = State(*(follow(part, rows, parents) for part in self._state))
