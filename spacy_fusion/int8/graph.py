"""Writing a transformer as an ONNX graph.

The stock quantizers give a whole batch one scale, so a sentence's result would change with its neighbours.
Here each token has its own, and the products are of integers, which sum alike in any order.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from spacy_fusion.int8.session import PROBE, PROBE_SIZE

Value = str  # a tensor's name

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
_OPSETS = {"": 21, _RUNTIME: 1}
_IR_VERSION = 10
_LEVELS = 127
_GELU_DIP = 0.17  # it is never further below zero
_TOP = 255  # activations are unsigned, which is what x86 multiplies quickly
_ZERO = 128
_GELU_ZERO = 24  # its outputs need few levels below zero


@dataclass(frozen=True)
class Channels:
    """Of a layer norm's output or a linear layer's input on ordinary text, each [width]."""

    spread: torch.Tensor
    mean: torch.Tensor


Calibration = Mapping[torch.nn.Module, Channels]


@dataclass(frozen=True)
class Rounded:
    levels: Value  # [..., width], uint8
    peaks: Value  # [..., 1]: what the top level stands for
    zero: int  # the level that stands for 0


class Graph:
    def __init__(self, calibration: Calibration | None = None) -> None:
        self._calibration = calibration or {}
        self._norms: dict[Value, tuple[Value, Any]] = {}  # by its output, a calibrated norm's input and layer
        self._graph = onnx.GraphProto(name="spacy-fusion")
        self._numbers = count()

    def input(self, name: str, dtype: type) -> Value:
        kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(onnx.helper.make_tensor_value_info(name, kind, None))
        return name

    def output(self, name: str, value: Value) -> None:
        """Rename a result; `value` is of no use afterwards. An alias would be a copy."""
        for names in (names for node in self._graph.node for names in (node.input, node.output)):
            names[:] = [name if one == value else one for one in names]
        self._graph.output.append(onnx.helper.make_empty_tensor_value_info(name))

    def model(self) -> onnx.ModelProto:
        opsets = [onnx.helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        return onnx.helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def write(self, path: Path) -> None:
        """The weights go in a second file, so that the runtime never holds two copies of them."""
        onnx.save_model(self.model(), path, save_as_external_data=True, location=f"{path.stem}.int8-weights")
        onnx.save_model(_probe().model(), path.with_name(PROBE))

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, outputs: int, *inputs: Any, **attributes: Any) -> list[Value]:
        """An input that is no `Value` becomes a constant."""
        names = [f"{kind}{next(self._numbers)}" for _ in range(outputs)]
        values = [one if isinstance(one, Value) else self.constant(one) for one in inputs]
        self._graph.node.append(onnx.helper.make_node(kind, values, names, **attributes))
        return names

    def constant(self, value: Any) -> Value:
        array = as_array(value) if isinstance(value, torch.Tensor) else np.asarray(value)
        name = f"constant{next(self._numbers)}"
        narrow = array.astype(np.float32) if array.dtype == np.float64 else array
        self._graph.initializer.append(onnx.numpy_helper.from_array(narrow, name))
        return name

    def embeddings(self, name: str) -> Value:
        """An input of rows from a `Table`."""
        return self.op("Cast", self.input(name, np.float16), to=onnx.TensorProto.FLOAT)

    def norm(self, states: Value, layer: Any) -> Value:
        normed = self.op("LayerNormalization", states, layer.weight, layer.bias, epsilon=layer.eps)
        if layer in self._calibration:
            self._norms[normed] = states, layer
        return normed

    def linear(self, states: Value, layer: Any) -> Value:
        channels = self._calibration.get(layer)
        return self.product(states, layer.weight, layer.bias, None if channels is None else channels.mean)

    def product(
        self, states: Value, weight: torch.Tensor, bias: torch.Tensor, mean: torch.Tensor | None = None
    ) -> Value:
        """`states` [..., inputs] times `weight` [outputs, inputs], in int8.

        Given the `mean` [inputs] of the states, the bias makes up for what rounding the weights does to it.
        """
        if states in self._norms:
            states, weight, bias = self._evened(*self._norms[states], weight.double(), bias)
            mean = None  # they are centred now
        matrix = as_array(weight)
        steps = np.maximum(np.abs(matrix).max(1), np.float32(1e-12)) / _LEVELS  # [outputs]
        levels = np.rint(matrix / steps[:, None])
        if mean is not None:
            bias = bias + torch.from_numpy(matrix - levels * steps[:, None]).double() @ mean.double()
        rounded_weight = np.ascontiguousarray(levels.astype(np.int8).T)
        return self.op("Add", self._times(self.rounded(states), rounded_weight, steps), bias)

    def rounded(self, states: Value, *, is_positive: bool = False) -> Rounded:
        """Each vector along the last axis has its own scale."""
        if states.startswith("Gelu"):
            sizes, zero, least = states, _GELU_ZERO, _GELU_DIP * (_TOP / _GELU_ZERO - 1)
        else:
            sizes, zero, least = (states, 0, 1e-12) if is_positive else (self.op("Abs", states), _ZERO, 1e-12)
        peaks = self.op("Max", self.op("ReduceMax", sizes, [-1]), least)
        scaled = self.op("Mul", states, self.op("Div", float(_TOP - zero), peaks))
        return Rounded(self.op("QuantizeLinear", scaled, 1.0, np.uint8(zero)), peaks, zero)

    def rounded_product(self, rounded: Rounded, levels: Value) -> Value:
        """Times the `levels` [..., width, outputs] of another `Rounded`, whose peaks the caller applies.

        They are unsigned too, since only constants are spared the overflow that `session.py` describes.
        """
        return self._times(rounded, levels, 1 / _LEVELS, np.uint8(_ZERO))

    def _times(self, rounded: Rounded, levels: Any, steps: Any, *zero: np.uint8) -> Value:
        operands = rounded.levels, levels, 1 / (_TOP - rounded.zero), steps, np.uint8(rounded.zero), *zero
        return self.op("Mul", self.op("MatMulIntegerToFloat", *operands, domain=_RUNTIME), rounded.peaks)

    def _evened(
        self, unnormed: Value, layer: Any, weight: torch.Tensor, bias: torch.Tensor
    ) -> tuple[Value, torch.Tensor, torch.Tensor]:
        """The same product, from a norm whose channels are centred and nearer one size."""
        channels = self._calibration[layer]
        # The floor allows for channels that the few examples happened to leave quiet.
        spread = channels.spread + channels.spread.mean() / 2
        scale = (spread / weight.square().mean(0).sqrt()).sqrt().nan_to_num(1, posinf=1).clamp(1e-3, 1e3)
        affine = layer.weight / scale, (layer.bias - channels.mean) / scale
        states = self.op("LayerNormalization", unnormed, *affine, epsilon=layer.eps)
        return states, weight * scale, bias + weight @ channels.mean

    def heads(self, states: Value, count: int) -> Value:
        """[rows, length, width] as [rows, heads, length, head width]."""
        return self.op("Transpose", self.op("Reshape", states, [0, 0, count, -1]), perm=[0, 2, 1, 3])

    def attend(self, scores: Value, values: Value) -> Value:
        """[rows, queries, width] from `scores` [rows, heads, queries, keys] and `values` [rows, heads, keys, _]."""
        return self.joined(self.op("MatMul", self.op("Softmax", scores, axis=-1), values))

    def joined(self, heads: Value) -> Value:
        return self.op("Reshape", self.op("Transpose", heads, perm=[0, 2, 1, 3]), [0, 0, -1])

    def scores(self, queries: Value, keys: Value) -> Value:
        """[..., queries, keys]."""
        return self.op("FusedMatMul", queries, keys, transB=1, domain=_RUNTIME)

    def project(self, states: Value, query: Any, key: Any, value: Any, heads: int, scale: float) -> list[Value]:
        """Scaled queries, keys and values, each split into `heads`."""
        weight = torch.cat([query.weight * scale, key.weight, value.weight])
        together = self.product(states, weight, torch.cat([query.bias * scale, key.bias, value.bias]))
        parts = self.ops("Split", 3, together, axis=-1, num_outputs=3)
        return [self.heads(part, heads) for part in parts]

    def residual(self, states: Value, change: Value, layer: Any, norm: Any) -> Value:
        return self.norm(self.op("Add", self.linear(change, layer), states), norm)

    def feed_forward(self, states: Value, widen: Any, narrow: Any, norm: Any) -> Value:
        return self.residual(states, self.op("Gelu", self.linear(states, widen)), narrow, norm)


def _probe() -> Graph:
    graph, weight = Graph(), np.full((PROBE_SIZE, PROBE_SIZE), _LEVELS, np.int8)
    graph.output("sums", graph.op("MatMulInteger", graph.input("rows", np.uint8), weight))
    return graph


def as_array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return tensor.detach().float().cpu().numpy()
