"""Trace a network into a LiteRT model, which runs it in one call and without the GIL."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from streamface.arrays import F32, Array
from streamface.errors import StreamfaceError
from streamface.network.runtime import open_interpreter

Shape = tuple[int, ...]
_CODES = schema.BuiltinOperator


class Graph:
    """A network with its weights, for inputs of fixed shapes. One thread may call it at a time."""

    def __init__(
        self, network: Callable[..., Sequence[Any]], weights: Mapping[str, Array], shapes: Sequence[Shape]
    ) -> None:
        tracer = _Tracer(weights)
        inputs = [tracer.node(shape) for shape in shapes]
        try:
            outputs = network(tracer, *inputs)
        except ValueError:
            raise StreamfaceError(
                "a model is damaged or misnamed: its weights do not fit its network"
            ) from None
        self._inputs, self._outputs = [x.index for x in inputs], [x.index for x in outputs]
        self._interpreter = open_interpreter(tracer.serialize(self._inputs, self._outputs))

    def __call__(self, *inputs: F32) -> list[F32]:
        for index, value in zip(self._inputs, inputs, strict=True):
            self._interpreter.set_tensor(index, value)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


@dataclass(frozen=True)
class _Node:
    tracer: "_Tracer"
    index: int
    shape: Shape

    def __add__(self, other: "_Node") -> "_Node":
        return self._combine(_CODES.ADD, other)

    def __sub__(self, other: "_Node") -> "_Node":
        return self._combine(_CODES.SUB, other)

    def __mul__(self, other: "_Node") -> "_Node":
        return self._combine(_CODES.MUL, other)

    def _combine(self, code: int, other: "_Node") -> "_Node":
        options = {_CODES.ADD: "AddOptions", _CODES.SUB: "SubOptions", _CODES.MUL: "MulOptions"}[code]
        return self.tracer.emit(code, [self, other], np.broadcast_shapes(self.shape, other.shape), options)


class _Tracer:
    """The `Ops` that writes each operation into a LiteRT flatbuffer."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        self._tensors: list[schema.TensorT] = []
        self._operators: list[schema.OperatorT] = []
        self._buffers = [schema.BufferT()]
        self._codes: list[int] = []
        self._bytes = 2**16  # room for all but the constants

    def conv(
        self, name: str, x: _Node, channels: int, kernel: int = 1, *, relu: bool = False, gain: float = 1
    ) -> _Node:
        weight = self._weights[f"{name}.weight"].reshape(channels, kernel, kernel, x.shape[3])
        return self._convolve(x, weight, self._weights[f"{name}.bias"], schema.Padding.SAME, relu)

    def mix(self, name: str, tensors: Sequence[_Node], channels: int) -> _Node:
        # Summing the parts spares a joined tensor, which is larger than the processor's cache.
        ends = np.cumsum([x.shape[3] for x in tensors])
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        parts = np.split(weight.reshape(channels, 1, 1, ends[-1]), ends[:-1], axis=3)
        first = self._convolve(tensors[0], parts[0], bias, schema.Padding.VALID, False)
        return sum(map(self.filter, tensors[1:], parts[1:]), first)

    def filter(self, x: _Node, kernel: F32) -> _Node:
        return self._convolve(x, kernel, np.zeros(len(kernel), np.float32), schema.Padding.VALID, False)

    def learned(self, name: str, shape: Shape) -> _Node:
        return self.constant(self._weights[name].reshape(shape))

    def constant(self, value: Array) -> _Node:
        self._buffers.append(schema.BufferT(np.frombuffer(value.tobytes(), np.uint8)))
        self._bytes += value.nbytes
        kind = {"float32": schema.TensorType.FLOAT32, "int32": schema.TensorType.INT32}[value.dtype.name]
        return self.node(value.shape, kind, len(self._buffers) - 1)

    def fold(self, x: _Node, block: int) -> _Node:
        batch, height, width, channels = x.shape
        shape = batch, height // block, width // block, channels * block**2
        return self.emit(_CODES.SPACE_TO_DEPTH, [x], shape, "SpaceToDepthOptions", blockSize=block)

    def unfold(self, x: _Node, block: int) -> _Node:
        batch, height, width, channels = x.shape
        shape = batch, height * block, width * block, channels // block**2
        return self.emit(_CODES.DEPTH_TO_SPACE, [x], shape, "DepthToSpaceOptions", blockSize=block)

    def pad(self, x: _Node, margin: int) -> _Node:
        # LiteRT copies one innermost run at a time, so pad whole rows: for one channel, 20 times faster.
        batch, height, width, channels = x.shape
        rows = self._reshape(x, (batch, height, width * channels))
        height, width = height + 2 * margin, width + 2 * margin
        margins = self.constant(np.array([[0, 0], [margin] * 2, [margin * channels] * 2], np.int32))
        padded = self.emit(_CODES.PAD, [rows, margins], (batch, height, width * channels))
        return self._reshape(padded, (batch, height, width, channels))

    def mean(self, x: _Node) -> _Node:
        axes, shape = self.constant(np.array([1, 2], np.int32)), (x.shape[0], 1, 1, x.shape[3])
        return self.emit(_CODES.MEAN, [x, axes], shape, "ReducerOptions", keepDims=True)

    def abs(self, x: _Node) -> _Node:
        return self.emit(_CODES.ABS, [x], x.shape)

    def sigmoid(self, x: _Node) -> _Node:
        return self.emit(_CODES.LOGISTIC, [x], x.shape)

    def node(self, shape: Shape, kind: int = schema.TensorType.FLOAT32, buffer: int = 0) -> _Node:
        self._tensors.append(schema.TensorT(list(shape), kind, buffer))
        return _Node(self, len(self._tensors) - 1, shape)

    def emit(
        self, code: int, inputs: Sequence[_Node], shape: Shape, options: str = "", **fields: Any
    ) -> _Node:
        if code not in self._codes:
            self._codes.append(code)
        output = self.node(shape)
        operator = schema.OperatorT(self._codes.index(code), [x.index for x in inputs], [output.index])
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = getattr(schema, f"{options}T")(**fields)
        self._operators.append(operator)
        return output

    def serialize(self, inputs: list[int], outputs: list[int]) -> bytes:
        graph = schema.SubGraphT(self._tensors, inputs, outputs, self._operators)
        codes = [schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code) for code in self._codes]
        model = schema.ModelT(version=3, operatorCodes=codes, subgraphs=[graph], buffers=self._buffers)
        builder = flatbuffers.Builder(self._bytes)
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _reshape(self, x: _Node, shape: Shape) -> _Node:
        return self.emit(_CODES.RESHAPE, [x, self.constant(np.array(shape, np.int32))], shape)

    def _convolve(self, x: _Node, weight: F32, bias: F32, padding: int, relu: bool) -> _Node:
        lost = weight.shape[1] - 1 if padding == schema.Padding.VALID else 0
        shape = x.shape[0], x.shape[1] - lost, x.shape[2] - lost, len(weight)
        activation = schema.ActivationFunctionType.RELU if relu else schema.ActivationFunctionType.NONE
        fields = {"padding": padding, "strideW": 1, "strideH": 1, "fusedActivationFunction": activation}
        inputs = [x, self.constant(weight), self.constant(bias)]
        return self.emit(_CODES.CONV_2D, inputs, shape, "Conv2DOptions", **fields)
