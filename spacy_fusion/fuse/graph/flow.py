"""Graph flow attention (Eqs. 6 and 8). Every distribution here is [rows, beams, nodes] and sums to one."""

import torch

_EPSILON = 1e-6


def node_tendency(attention: torch.Tensor, membership: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
    """Eq. 6: each node's most attended token. The paper's softmax of these would be nearly uniform.

    Args:
        attention: [rows, beams, tokens].
        membership: [rows, nodes, tokens], True where a node holds a token.
        uniform: [rows, 1, nodes], for when no attended token lies in a node.
    """
    return _normalised((attention.unsqueeze(2) * membership.unsqueeze(1)).amax(-1), uniform)


def transition_matrix(edges: torch.Tensor) -> torch.Tensor:
    """[rows, from, to]. A node's outgoing edges share its weight; a sink's row is zero."""
    return edges / edges.sum(-1, keepdim=True).clamp(min=1)


def flow_attention(tendency: torch.Tensor, transitions: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
    """Eq. 8: stay, move one edge or move two, as `gate` [rows, beams, 3] weighs them. What cannot move stays."""
    flows = [tendency]
    for _ in range(2):
        # Not a matrix product, which autocast would round to half precision.
        moved = (flows[-1].unsqueeze(-1) * transitions.unsqueeze(1)).sum(-2)
        flows.append(_normalised(moved, flows[-1]))
    return (torch.stack(flows, dim=-1) * gate.unsqueeze(2)).sum(-1)


def _normalised(weights: torch.Tensor, fallback: torch.Tensor) -> torch.Tensor:
    """Becomes `fallback` as the weights vanish."""
    return (weights + _EPSILON * fallback) / (weights.sum(-1, keepdim=True) + _EPSILON)
