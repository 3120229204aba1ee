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

Value = str  # a tensor's name

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
_OPSETS = {"": 21, _RUNTIME: 1}
_IR_VERSION = 10
_LEVELS = 127
_GELU_DIP = 0.17  # it is never further below zero
_ZERO = 128  # activations are unsigned, which is what x86 multiplies quickly


@dataclass(frozen=True)
class Channels:
    """Of a layer norm's output on ordinary text, each [width]."""

    spread: torch.Tensor
    mean: torch.Tensor


Calibration = Mapping[torch.nn.Module, Channels]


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

    def output(self, name: str, value: Value) -> Value:
        """Rename a result that nothing has used yet, and return its new name. An alias would be a copy."""
        (results,) = (node.output for node in self._graph.node if value in node.output)
        results[list(results).index(value)] = name
        self._graph.output.append(onnx.helper.make_empty_tensor_value_info(name))
        return name

    def model(self) -> onnx.ModelProto:
        opsets = [onnx.helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        return onnx.helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def write(self, path: Path) -> None:
        """The weights go in a second file, so that the runtime never holds two copies of them."""
        onnx.save_model(self.model(), path, save_as_external_data=True, location=f"{path.stem}.int8-weights")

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

    def linear(self, states: Value, *layers: Any) -> Value:
        """[..., outputs], with the outputs of several `torch.nn.Linear` side by side."""
        return self.product(states, torch.cat([one.weight for one in layers]), torch.cat([one.bias for one in layers]))

    def product(self, states: Value, weight: torch.Tensor, bias: torch.Tensor) -> Value:
        """`states` [..., inputs] times `weight` [outputs, inputs], in int8."""
        if states in self._norms:
            states, weight, bias = self._evened(*self._norms[states], weight.double(), bias)
        matrix = as_array(weight)
        steps = np.maximum(np.abs(matrix).max(1), np.float32(1e-12)) / _LEVELS  # [outputs]
        levels = np.ascontiguousarray(np.rint(matrix / steps[:, None]).astype(np.int8).T)
        sizes, least = (states, _GELU_DIP) if states.startswith("Gelu") else (self.op("Abs", states), 1e-12)
        peaks = self.op("Max", self.op("ReduceMax", sizes, [-1]), least)  # [..., 1]
        zero = self.constant(np.uint8(_ZERO))
        rounded = self.op("QuantizeLinear", self.op("Mul", states, self.op("Div", float(_LEVELS), peaks)), 1.0, zero)
        products = self.op("MatMulIntegerToFloat", rounded, levels, 1 / _LEVELS, steps, zero, domain=_RUNTIME)
        return self.op("Add", self.op("Mul", products, peaks), bias)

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

    def heads(self, states: Value, count: int, *, transposed: bool = False) -> Value:
        """[rows, length, width] as [rows, heads, length, head width], or with the last two swapped."""
        order = [0, 2, 3, 1] if transposed else [0, 2, 1, 3]
        return self.op("Transpose", self.op("Reshape", states, [0, 0, count, -1]), perm=order)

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


def as_array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return tensor.detach().float().cpu().numpy()
