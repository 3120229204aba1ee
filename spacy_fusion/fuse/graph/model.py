"""BERT over the tokens and the nodes together, and the losses of the decoder on it (Eqs. 12 to 14)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn
from transformers import initialization

from spacy_fusion.errors import OptionError
from spacy_fusion.fuse.batching import NO_LABEL, padded
from spacy_fusion.fuse.graph.config import EventGraphConfig
from spacy_fusion.fuse.graph.inputs import graph_inputs, joint_mask, salience_labels
from spacy_fusion.fuse.graph.writer import GraphWriter, Memory, State, Step, ZeroLinear
from spacy_fusion.fuse.search import Decoder, follow
from spacy_fusion.fuse.uncased.copying import copying_log_probs, copying_losses
from spacy_fusion.fuse.uncased.encoder import BertEncoderFuser
from spacy_fusion.fuse.uncased.model import FusionOutput
from spacy_fusion.fuse.uncased.pieces import Pieces

_KL_EPSILON = 1e-10


@dataclass
class EventGraphOutput(FusionOutput):
    """`attentions` are the sequence, graph and flow attentions, each [batch, steps, tokens or nodes]."""

    losses: dict[str, torch.Tensor] | None = None  # the terms of `loss`, by name


class EventGraphForFusion(BertEncoderFuser):
    config: EventGraphConfig

    def __init__(self, config: EventGraphConfig) -> None:
        if not 0 <= config.node_position < config.max_position_embeddings:
            raise OptionError(f"node_position must be from 0 to {config.max_position_embeddings - 1}.")
        super().__init__(config, GraphWriter(config))

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, ZeroLinear):
            initialization.zeros_(module.weight)  # which leaves loaded weights alone
        else:
            super()._init_weights(module)

    @property
    def reads_chains(self) -> bool:
        return self.reads_graph  # they are its coreference edges

    @property
    def reads_graph(self) -> bool:
        return self.config.has_nodes

    def forward(self, labels: torch.Tensor, salience: torch.Tensor, **source: torch.Tensor) -> EventGraphOutput:
        """Teacher forcing. `labels` [batch, steps] and `salience` [batch, nodes] are padded with -100."""
        config = self.config
        memory, state = self.encode(**source)
        taken = []
        for embedded in self.embed_previous(labels[:, :-1]).split(1, dim=1):
            state, step = self.writer(memory, state, embedded)
            taken.append(step)
        steps = Step(*(torch.cat(parts, dim=1) for parts in zip(*taken, strict=True)))

        has_label = labels != NO_LABEL
        logits = self.cls(steps.features[has_label])
        losses = {
            "generation": copying_losses(logits, steps.attention, steps.generates, memory.ids, labels).mean(),
            "coverage": config.coverage_weight * steps.repeated[has_label].mean(),
        }
        if config.has_nodes:
            scores = self.writer.salience(memory.nodes[memory.is_node])[:, 0].float()
            losses["salience"] = nn.functional.binary_cross_entropy_with_logits(
                scores, salience[memory.is_node].float()
            )
        if config.kl_loss and config.graph_attention and config.flow_attention:
            # Added, not subtracted: Eq. 13's sign would reward the two for disagreeing.
            graph, flow = steps.graph_attention[has_label], steps.flow_attention[has_label]
            losses["kl"] = (graph * ((graph + _KL_EPSILON).log() - (flow + _KL_EPSILON).log())).sum(-1).mean()
        attentions = steps.attention, steps.graph_attention, steps.flow_attention
        return EventGraphOutput(torch.stack(list(losses.values())).sum(), logits, attentions, losses)

    def encode(
        self,
        input_ids: torch.Tensor,
        source_lengths: torch.Tensor,
        node_counts: torch.Tensor,
        membership: torch.Tensor,
        edges: torch.Tensor,
    ) -> tuple[Memory, State]:
        """Run BERT. Tokens and nodes are each padded on the right.

        Args:
            input_ids: [batch, tokens].
            source_lengths, node_counts: [batch].
            membership: [batch, nodes, tokens], True where a node holds a token.
            edges: [batch, nodes, nodes], True from the first node to the second.
        """
        _, nodes, tokens = membership.shape
        places = torch.arange(tokens + nodes, device=input_ids.device).unsqueeze(0)
        is_token, is_node = places[:, :tokens] < source_lengths[:, None], places[:, :nodes] < node_counts[:, None]
        sees = joint_mask(is_token, membership, edges)
        states = self.bert(
            input_ids=nn.functional.pad(input_ids, (0, nodes), value=self.config.bos_token_id),
            attention_mask=torch.where(sees, 0, -torch.inf).to(self.dtype),
            token_type_ids=(places >= tokens).long().expand(len(input_ids), -1),
            position_ids=places.masked_fill(places >= tokens, self.config.node_position),
        ).last_hidden_state
        started: tuple[Memory, State] = self.writer.start(input_ids, states, is_token, is_node, membership, edges)
        return started

    def training_inputs(self, sources: Sequence[Pieces], targets: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        salience = padded(map(salience_labels, sources, targets), NO_LABEL, self.device)
        return self.source_inputs(sources) | {"labels": self.labels_of(targets), "salience": salience}

    def start_decoding(self, sources: Sequence[Pieces]) -> Decoder:
        return _GraphDecoder(self, *self.encode(**self.source_inputs(sources)))

    def source_inputs(self, sources: Sequence[Pieces]) -> dict[str, torch.Tensor]:
        inputs = graph_inputs(sources, end_id=self.end_id, has_nodes=self.config.has_nodes)
        return {name: tensor.to(self.device) for name, tensor in inputs.items()}


class _GraphDecoder:
    def __init__(self, model: EventGraphForFusion, memory: Memory, state: State) -> None:
        self._model = model
        self._memory = memory
        self._state = state

    def step(self, prefixes: torch.Tensor) -> torch.Tensor:
        embedded = self._model.embed_previous(prefixes[..., -1:])[:, :, -1]
        self._state, step = self._model.writer(self._memory, self._state, embedded)
        return copying_log_probs(self._model.cls(step.features), step.attention, step.generates, self._memory.ids)

    def keep(self, rows: torch.Tensor, parents: torch.Tensor) -> None:
        if len(rows) < len(self._memory.ids):
            self._memory = Memory(*(part[rows] for part in self._memory))
        self._state = State(*(follow(part, rows, parents) for part in self._state))
