"""Sources and their graphs as tensors, and the joint encoder's mask."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
import torch

from spacy_fusion.fuse.batching import padded
from spacy_fusion.fuse.uncased.pieces import PieceGraph, PieceNode, Pieces


def graph_inputs(sources: Sequence[Pieces], *, end_id: int, has_nodes: bool) -> dict[str, torch.Tensor]:
    """`EventGraphForFusion.forward`'s arguments but for the labels. Each source is followed by the end token."""
    rows = [[piece for sentence in source.sentences for piece in (*sentence, end_id)] for source in sources]
    graphs = [graph_of(source) if has_nodes else PieceGraph() for source in sources]
    nodes = max(len(graph.nodes) for graph in graphs)
    membership = np.zeros((len(rows), nodes, max(map(len, rows))), dtype=bool)
    edges = np.zeros((len(rows), nodes, nodes), dtype=bool)
    for row, graph in enumerate(graphs):
        for number, node in enumerate(graph.nodes):
            for _, start, end in node.spans:
                shift = bisect_right(sources[row].breaks, start)  # the end tokens before it
                membership[row, number, start + shift : end + shift] = True
        for start, end in graph.edges:
            edges[row, start, end] = start != end
    return {
        "input_ids": padded(rows, 0, torch.device("cpu")),
        "source_lengths": torch.tensor([len(row) for row in rows]),
        "node_counts": torch.tensor([len(graph.nodes) for graph in graphs]),
        "membership": torch.from_numpy(membership),
        "edges": torch.from_numpy(edges),
    }


def graph_of(source: Pieces) -> PieceGraph:
    """Attention needs something to attend to, so an empty graph gets one node that holds every source."""
    return source.graph if source.graph.nodes else PieceGraph((PieceNode(source.spans),))


def salience_labels(source: Pieces, target: Sequence[int]) -> list[int]:
    """For each node, 1 if the target has one of its content words (Eq. 14)."""
    written = f",{','.join(map(str, target))},"
    return [
        any(f",{','.join(map(str, word))}," in written for word in node.content_words)
        for node in graph_of(source).nodes
    ]


def joint_mask(is_token: torch.Tensor, membership: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
    """[batch, 1, queries, keys] over the tokens and then the nodes; True lets a query see a key.

    A token sees the tokens. A node sees its own tokens, itself and its neighbours, whichever way their edge runs.
    The paper's text has tokens see nodes instead, which would leave a node knowing nothing of its words.
    """
    _, nodes, tokens = membership.shape
    of_tokens = torch.nn.functional.pad(is_token, (0, nodes)).unsqueeze(1).expand(-1, tokens, -1)
    neighbours = edges | edges.mT | torch.eye(nodes, dtype=torch.bool, device=edges.device)
    return torch.cat([of_tokens, torch.cat([membership, neighbours], dim=-1)], dim=1).unsqueeze(1)
