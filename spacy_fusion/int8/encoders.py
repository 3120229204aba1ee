"""The checks' two models as graphs. Each takes rows of one length, so neither needs a mask."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from spacy_fusion.int8.calibration import calibrate_encoder
from spacy_fusion.int8.graph import Graph, Value
from spacy_fusion.int8.table import write_table
from spacy_fusion.models.pieces import Pieces


@torch.no_grad()
def write_bert(model: Any, pieces: Pieces, folder: Path) -> None:
    """From `tokens` [rows, length, width] and `positions` [length] to `last_hidden_state`, shaped as `tokens`."""
    graph, embeddings = Graph(calibrate_encoder(model, pieces)), model.embeddings
    places = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
    write_table(embeddings.word_embeddings.weight, folder)
    states = graph.op("Add", graph.embeddings("tokens"), graph.op("Gather", places, graph.input("positions", np.int64)))
    states = graph.norm(states, embeddings.LayerNorm)
    for layer in model.encoder.layer:
        own = layer.attention.self
        scale = own.attention_head_size**-0.5
        queries, keys, values = graph.project(states, own.query, own.key, own.value, own.num_attention_heads, scale)
        states = _rest_of_layer(graph, states, graph.attend(graph.scores(queries, keys), values), layer)
    graph.output("last_hidden_state", states)
    graph.write(folder / "model.onnx")


@torch.no_grad()
def write_deberta(model: Any, pieces: Pieces, folder: Path, *, window: int) -> None:
    """From `tokens` [1, length, width] and `positions` [length] to `logits` [1, labels]."""
    graph, body = Graph(calibrate_encoder(model.deberta, pieces)), model.deberta
    write_table(body.embeddings.word_embeddings.weight, folder)
    states = graph.norm(graph.embeddings("tokens"), body.embeddings.LayerNorm)
    relative = body.encoder.get_rel_embedding()  # [2 * buckets, width]
    position_scores = _position_scores(graph, body.encoder, window)
    for layer in body.encoder.layer:
        own = layer.attention.self
        heads, scale = own.num_attention_heads, (3 * own.attention_head_size) ** -0.5
        queries, keys, values = graph.project(states, own.query_proj, own.key_proj, own.value_proj, heads, scale)
        of_places = position_scores(
            queries, keys, _applied(own.query_proj, relative) * scale, _applied(own.key_proj, relative), heads
        )
        scores = graph.op("Add", graph.scores(queries, keys), of_places)
        states = _rest_of_layer(graph, states, graph.attend(scores, values), layer)
    first, dense = graph.op("Gather", states, 0, axis=1), model.pooler.dense
    pooled = graph.op("Gelu", graph.op("Gemm", first, dense.weight, dense.bias, transB=1))
    graph.output("logits", graph.op("Gemm", pooled, model.classifier.weight, model.classifier.bias, transB=1))
    graph.write(folder / "model.onnx")


def _applied(layer: Any, states: torch.Tensor) -> torch.Tensor:
    """In double, so that the number of threads leaves no trace in the weights."""
    return torch.nn.functional.linear(states.double(), layer.weight.double(), layer.bias.double())


def _position_scores(graph: Graph, encoder: Any, window: int) -> Callable[..., Value]:
    """DeBERTa also scores each token against its distance from the other. Only the distances that occur are scored."""
    buckets = encoder.position_buckets
    bucket_of = make_log_bucket_position(torch.arange(-window, window + 1), buckets, encoder.max_relative_positions)
    table = (bucket_of.long() + buckets).clamp(0, 2 * buckets - 1).numpy()
    positions = graph.input("positions", np.int64)
    distances = graph.op("Sub", graph.op("Unsqueeze", positions, [1]), positions)  # [queries, keys]
    chosen = graph.op("Gather", table, graph.op("Add", distances, window))
    first, last = (graph.op(kind, chosen, keepdims=0) for kind in ("ReduceMin", "ReduceMax"))
    used = graph.op("Range", first, graph.op("Add", last, 1), 1)
    shape = [1, encoder.layer[0].attention.self.num_attention_heads, 1, 1]
    places = graph.op("Expand", graph.op("Sub", chosen, first), shape)  # [1, heads, queries, keys]

    def scores(queries: Value, keys: Value, place_queries: torch.Tensor, place_keys: torch.Tensor, heads: int) -> Value:
        def in_use(vectors: torch.Tensor) -> Value:
            """[heads, distances, head width]."""
            return graph.op("Gather", vectors.unflatten(1, (heads, -1)).transpose(0, 1).contiguous(), used, axis=1)

        to_places = graph.scores(queries, in_use(place_keys))  # [1, heads, queries, distances]
        from_places = graph.scores(in_use(place_queries), keys)  # [1, heads, distances, keys]
        return graph.op(
            "Add",
            graph.op("GatherElements", to_places, places, axis=3),
            graph.op("GatherElements", from_places, places, axis=2),
        )

    return scores


def _rest_of_layer(graph: Graph, states: Value, attended: Value, layer: Any) -> Value:
    states = graph.residual(states, attended, layer.attention.output.dense, layer.attention.output.LayerNorm)
    return graph.feed_forward(states, layer.intermediate.dense, layer.output.dense, layer.output.LayerNorm)
