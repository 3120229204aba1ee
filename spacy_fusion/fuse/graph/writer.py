"""The LSTM decoder and its three attentions (Eqs. 2 to 11). Training runs it with one beam."""

from typing import NamedTuple

import torch
from torch import nn

from spacy_fusion.fuse.graph.config import EventGraphConfig
from spacy_fusion.fuse.graph.flow import flow_attention, node_tendency, transition_matrix


class Memory(NamedTuple):
    ids: torch.Tensor  # [rows, tokens]
    is_token: torch.Tensor  # [rows, tokens], False on padding
    tokens: torch.Tensor  # [rows, tokens, width]
    token_keys: torch.Tensor  # [rows, tokens, attention size]
    is_node: torch.Tensor  # [rows, nodes]
    nodes: torch.Tensor  # [rows, nodes, width]
    node_keys: torch.Tensor  # [rows, nodes, attention size]
    membership: torch.Tensor  # [rows, nodes, tokens]
    transitions: torch.Tensor  # [rows, nodes, nodes]
    uniform: torch.Tensor  # [rows, 1, nodes]


class State(NamedTuple):
    """Each [rows, beams, ...]."""

    hidden: torch.Tensor
    cell: torch.Tensor
    features: torch.Tensor  # what the last piece was predicted from
    attention: torch.Tensor  # the last, over the tokens
    coverage: torch.Tensor  # the sum of all so far, at most 1


class Step(NamedTuple):
    """Each [rows, beams, ...]. An attention that is turned off is uniform."""

    features: torch.Tensor
    generates: torch.Tensor  # the probability of not copying
    attention: torch.Tensor
    graph_attention: torch.Tensor
    flow_attention: torch.Tensor
    repeated: torch.Tensor  # attention spent where some has been before


class ZeroLinear(nn.Linear):
    """The model initialises this to zero."""


class GraphWriter(nn.Module):
    def __init__(self, config: EventGraphConfig) -> None:
        super().__init__()
        width, hidden, inner = config.hidden_size, config.decoder_size, config.attention_size
        self.config = config
        self.lstm = nn.LSTMCell(2 * width, hidden)
        self.queries = nn.Linear(2 * hidden, 3 * inner)  # for the tokens, the nodes and the flow gate
        self.token_keys = nn.Linear(width, inner, bias=False)
        self.covered = nn.Linear(1, inner, bias=False)
        self.token_energy = nn.Linear(inner, 1, bias=False)
        self.node_keys = nn.Linear(width, inner, bias=False)
        self.node_energy = nn.Linear(inner, 1, bias=False)
        self.flow_keys = nn.Linear(width, inner, bias=False)
        self.flow_gate = nn.Linear(inner, 3)
        self.salience = nn.Linear(width, 1)
        # Eq. 10's matrix would have a row for every piece, so this projects down to BERT's own output head.
        self.project = nn.Linear(hidden + width, width)
        self.copy_gate = nn.Linear(width + hidden + width, 1)
        # Those two's columns for the graph and flow contexts. They exist in every ablation and start at zero, so that
        # an attention can be turned on in a model that was trained without it.
        self.graph_columns = ZeroLinear(width, width + 1, bias=False)
        self.flow_columns = ZeroLinear(width, width + 1, bias=False)

    def start(
        self,
        ids: torch.Tensor,
        states: torch.Tensor,
        is_token: torch.Tensor,
        is_node: torch.Tensor,
        membership: torch.Tensor,
        edges: torch.Tensor,
    ) -> tuple[Memory, State]:
        """`states` [rows, tokens + nodes, width] are the encoder's."""
        tokens, nodes = states.tensor_split([ids.size(1)], dim=1)
        uniform = (is_node / is_node.sum(-1, keepdim=True)).unsqueeze(1)
        token_keys, node_keys, transitions = self.token_keys(tokens), self.node_keys(nodes), transition_matrix(edges)
        memory = Memory(ids, is_token, tokens, token_keys, is_node, nodes, node_keys, membership, transitions, uniform)
        hidden = states.new_zeros(len(ids), 1, self.config.decoder_size)
        unattended = torch.zeros_like(is_token, dtype=torch.float32).unsqueeze(1)  # so the first flow is uniform
        return memory, State(hidden, hidden, torch.zeros_like(states[:, :1]), unattended, unattended)

    def forward(self, memory: Memory, state: State, embedded: torch.Tensor) -> tuple[State, Step]:
        """One step after the piece `embedded` [rows, beams, width]."""
        inputs = torch.cat([embedded, state.features], dim=-1).flatten(0, 1)
        stepped = self.lstm(inputs, (state.hidden.flatten(0, 1), state.cell.flatten(0, 1)))
        hidden, cell = (part.unflatten(0, embedded.shape[:2]) for part in stepped)
        token_query, node_query, flow_query = self.queries(torch.cat([hidden, cell], dim=-1)).chunk(3, dim=-1)

        covered = self.covered(state.coverage.unsqueeze(-1).to(hidden.dtype))
        attention = _attend(self.token_energy, token_query, memory.token_keys.unsqueeze(1) + covered, memory.is_token)
        context = self._context(attention, memory.tokens)
        projected = self.project(torch.cat([hidden, context], dim=-1))
        outputs = torch.cat([projected, self.copy_gate(torch.cat([embedded, hidden, context], dim=-1))], dim=-1)
        on_nodes = flow = memory.uniform
        if self.config.graph_attention:
            on_nodes = _attend(self.node_energy, node_query, memory.node_keys.unsqueeze(1), memory.is_node)
            outputs = outputs + self.graph_columns(self._context(on_nodes, memory.nodes))
        if self.config.flow_attention:
            tendency = node_tendency(state.attention, memory.membership, memory.uniform)
            gate = self.flow_gate((flow_query + self.flow_keys(_weighted(tendency, memory.nodes))).tanh())
            flow = flow_attention(tendency, memory.transitions, gate.float().softmax(-1))
            outputs = outputs + self.flow_columns(self._context(flow, memory.nodes))

        features, generates = outputs[..., :-1], outputs[..., -1:].float().sigmoid()
        repeated = torch.minimum(attention, state.coverage).sum(-1)
        state = State(hidden, cell, features, attention, (state.coverage + attention).clamp(max=1))
        return state, Step(features, generates, attention, on_nodes, flow, repeated)

    def _context(self, attention: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        return nn.functional.dropout(_weighted(attention, states), self.config.context_dropout, self.training)


def _attend(energy: nn.Module, query: torch.Tensor, keys: torch.Tensor, is_real: torch.Tensor) -> torch.Tensor:
    """Additive attention [rows, beams, keys], of `query` [rows, beams, size] on [rows, 1 or beams, keys, size]."""
    energies: torch.Tensor = energy((keys + query.unsqueeze(2)).tanh()).squeeze(-1)
    return energies.float().masked_fill(~is_real.unsqueeze(1), -torch.inf).softmax(-1)


def _weighted(attention: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
    return attention.to(states.dtype) @ states
