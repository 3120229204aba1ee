"""BART as two graphs: one reads prompts of one length, and one takes a step of beam search."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from spacy_fusion.int8.calibration import calibrate_bart
from spacy_fusion.int8.graph import Graph, Value
from spacy_fusion.int8.shortlist import Shortlist
from spacy_fusion.int8.table import write_table
from spacy_fusion.models.pieces import Pieces

_POSITION_OFFSET = 2  # BART never uses its first two position embeddings


@torch.no_grad()
def write_bart(model: Any, pieces: Pieces, folder: Path, *, keeps_wording: bool, candidates: int) -> None:
    """Each step gives the best `candidates` tokens of each beam."""
    shortlist = Shortlist.of(pieces, model.config.vocab_size, keeps_wording=keeps_wording)
    calibration = calibrate_bart(model, pieces)
    _encoder(Graph(calibration), model).write(folder / "encoder.onnx")
    decoder = _decoder(Graph(calibration), model, shortlist.common, min(candidates, shortlist.common))
    decoder.write(folder / "decoder.onnx")
    write_table(model.lm_head.weight, folder)
    shortlist.write(folder)
    pieces.write(folder)
    config, heads = model.config, model.config.decoder_attention_heads
    shape = {"layers": config.decoder_layers, "heads": heads, "head_width": config.d_model // heads}
    (folder / "decoder.json").write_text(json.dumps(shape | {"start_id": config.decoder_start_token_id}), "utf-8")


def _encoder(graph: Graph, model: Any) -> Graph:
    stack = model.get_encoder()
    states = _embedded(graph, stack)  # [rows, length, width]
    for layer in stack.layers:
        queries, keys, values = _projected(graph, states, layer.self_attn)
        attended = graph.attend(graph.scores(queries, keys), values)
        states = graph.residual(states, attended, layer.self_attn.out_proj, layer.self_attn_layer_norm)
        states = graph.feed_forward(states, layer.fc1, layer.fc2, layer.final_layer_norm)
    for at, layer in enumerate(model.get_decoder().layers):
        attention = layer.encoder_attn
        key, value = attention.k_proj, attention.v_proj
        both = graph.product(states, torch.cat([key.weight, value.weight]), torch.cat([key.bias, value.bias]))
        keys, values = graph.ops("Split", 2, both, axis=-1, num_outputs=2)
        _remember(graph, f"source{at}", *(graph.heads(one, attention.num_heads) for one in (keys, values)))
    return graph


def _decoder(graph: Graph, model: Any, common: int, candidates: int) -> Graph:
    stack = model.get_decoder()
    states = _embedded(graph, stack)  # [rows, beams, width]
    history_mask = graph.input("history_mask", np.float32)  # [rows, 1, beams, places]
    source_mask = graph.input("source_mask", np.float32)  # [rows, 1, 1, source]
    for at, layer in enumerate(stack.layers):
        attended = _attend_to_history(graph, states, layer.self_attn, at, history_mask)
        states = graph.residual(states, attended, layer.self_attn.out_proj, layer.self_attn_layer_norm)

        cross = layer.encoder_attn
        scaled = graph.product(states, cross.q_proj.weight * cross.scaling, cross.q_proj.bias * cross.scaling)
        scores = _scores(graph, f"source{at}", graph.heads(scaled, cross.num_heads), source_mask)
        attended = graph.joined(_mixed(graph, f"source{at}", graph.op("Softmax", scores, axis=-1)))
        states = graph.residual(states, attended, cross.out_proj, layer.encoder_attn_layer_norm)
        states = graph.feed_forward(states, layer.fc1, layer.fc2, layer.final_layer_norm)

    shared = graph.product(states, model.lm_head.weight[:common], model.final_logits_bias[0, :common])
    # This way round, the order of the sums does not change with the padding of `own_vectors` [rows, own, width].
    own = graph.op("MatMul", graph.input("own_vectors", np.float32), graph.op("Transpose", states, perm=[0, 2, 1]))
    own = graph.op("Transpose", own, perm=[0, 2, 1])  # [rows, beams, own]
    own_biases = graph.op("Gather", model.final_logits_bias[0], graph.input("own_ids", np.int64))  # [rows, 1, own]
    own = graph.op("Add", own, graph.op("Add", own_biases, graph.input("own_mask", np.float32)))
    logits = graph.op("Concat", shared, own, axis=-1)
    scores, places = graph.ops("TopK", 2, graph.op("LogSoftmax", logits, axis=-1), [candidates])
    graph.output("scores", scores)
    graph.output("places", places)
    return graph


def _attend_to_history(graph: Graph, states: Value, attention: Any, at: int, mask: Value) -> Value:
    """The step's own token is weighed apart, since joining it to the history would copy all of that."""
    queries, keys, values = _projected(graph, states, attention)  # [rows, heads, beams, head width]
    _remember(graph, f"new_history{at}", keys, values)
    past = _scores(graph, f"history{at}", queries, mask)
    itself = graph.op("ReduceSum", graph.op("Mul", queries, keys), [-1])
    weights = graph.op("Softmax", graph.op("Concat", itself, past, axis=-1), axis=-1)
    own, others = (graph.op("Slice", weights, [start], [end], [-1]) for start, end in ((0, 1), (1, sys.maxsize)))
    return graph.joined(graph.op("Add", _mixed(graph, f"history{at}", others), graph.op("Mul", own, values)))


def _remember(graph: Graph, name: str, keys: Value, values: Value) -> None:
    """Output the four arrays of a `Memory`, each [rows, heads, tokens, _]."""
    for kind, states in (("key", keys), ("value", values)):
        rounded = graph.rounded(states)
        graph.output(f"{name}_{kind}s", rounded.levels)
        graph.output(f"{name}_{kind}_peaks", rounded.peaks)


def _scores(graph: Graph, name: str, queries: Value, mask: Value) -> Value:
    """[rows, heads, beams, places] for `queries` [rows, heads, beams, head width]."""
    products = graph.rounded_product(graph.rounded(queries), graph.input(f"{name}_keys", np.uint8))
    return graph.op("Add", graph.op("Mul", products, graph.input(f"{name}_key_peaks", np.float32)), mask)


def _mixed(graph: Graph, name: str, weights: Value) -> Value:
    """[rows, heads, beams, head width] for `weights` [rows, heads, beams, places]."""
    scaled = graph.op("Mul", weights, graph.input(f"{name}_value_peaks", np.float32))
    return graph.rounded_product(graph.rounded(scaled, is_positive=True), graph.input(f"{name}_values", np.uint8))


def _embedded(graph: Graph, stack: Any) -> Value:
    tokens = graph.op("Mul", graph.embeddings("tokens"), float(stack.embed_tokens.embed_scale))
    places = graph.op("Gather", stack.embed_positions.weight[_POSITION_OFFSET:], graph.input("positions", np.int64))
    return graph.norm(graph.op("Add", tokens, places), stack.layernorm_embedding)


def _projected(graph: Graph, states: Value, attention: Any) -> list[Value]:
    layers = attention.q_proj, attention.k_proj, attention.v_proj
    return graph.project(states, *layers, attention.num_heads, attention.scaling)
