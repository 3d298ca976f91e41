"""Turns dlib's face ResNet into an ONNX graph, which OpenCV runs ten times as fast as dlib.

The reader knows one file, dlib_face_recognition_resnet_model_v1.dat, so check its hash first.
"""

import math

import numpy as np
import onnx
from onnx import helper, numpy_helper

_SIDE, _LENGTH = 150, 128  # of the input picture, and of the output vector
_STEM_CHANNELS = 32
# After the stem: (channels, residual blocks). Each stage but the first opens by halving the image.
_STAGES = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))


def to_onnx(dat: bytes) -> bytes:
    """Convert the file to a graph from centred images (n, 3, 150, 150) to vectors (n, 128)."""
    weights, graph = _Weights(dat), _Graph()

    def convolve(x: str, channels: int, size: int, stride: int) -> str:
        kernel, bias = map(graph.constant, weights.convolution(channels, size))
        pads = [size // 2 if stride == 1 else 0] * 4
        return graph.add(
            "Conv", x, kernel, bias, kernel_shape=[size] * 2, strides=[stride] * 2, pads=pads
        )

    x = graph.add("Relu", convolve("chips", _STEM_CHANNELS, 7, 2))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2])
    width, side = _STEM_CHANNELS, _strided(_strided(_SIDE, 7), 3)
    for stage, (channels, blocks) in enumerate(_STAGES):
        for block in range(blocks):
            halves = stage > 0 and block == 0
            branch = graph.add("Relu", convolve(x, channels, 3, 2 if halves else 1))
            branch = convolve(branch, channels, 3, 1)
            if halves:  # dlib adds tensors of unequal shape as if both were padded with zeros
                x = graph.add("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2])
                x = graph.padded(x, channels=channels - width)
                branch = graph.padded(branch, pixels=_strided(side, 2) - _strided(side, 3))
                width, side = channels, _strided(side, 2)
            x = graph.add("Relu", graph.add("Add", x, branch))
    x = graph.add("Flatten", graph.add("GlobalAveragePool", x))
    return graph.serialised(graph.add("MatMul", x, graph.constant(weights.projection())))


def _strided(side: int, window: int) -> int:
    """The side of an image after an unpadded window has crossed it in steps of two."""
    return (side - window) // 2 + 1


class _Weights:
    """Reads dlib's serialisation from input to output. A layer's numbers follow its name."""

    def __init__(self, dat: bytes) -> None:
        self._dat, self._at = dat, 0

    def convolution(self, channels: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The next kernel (out, in, size, size) and bias, with the affine layer folded in."""
        self._seek(b"con_4")
        kernel, bias = np.split(self._tensor(), [-channels])
        self._seek(b"affine_")
        gain, shift = np.split(self._tensor(), 2)
        kernel = kernel.reshape(channels, -1, size, size) * gain.reshape(-1, 1, 1, 1)
        return kernel, bias * gain + shift

    def projection(self) -> np.ndarray:
        self._seek(b"fc_2")
        outputs, inputs = self._integer(), self._integer()
        return self._tensor().reshape(inputs, outputs)

    def _seek(self, name: bytes) -> None:
        stored = bytes([1, len(name)]) + name
        self._at = self._dat.index(stored, self._at) + len(stored)

    def _integer(self) -> int:
        """Read a non-negative integer: one byte for its length, then its little-endian bytes."""
        start = self._at + 1
        self._at = start + self._dat[self._at]
        return int.from_bytes(self._dat[start : self._at], "little")

    def _tensor(self) -> np.ndarray:
        _version, *shape = (self._integer() for _ in range(5))
        values = np.frombuffer(self._dat, "<f4", math.prod(shape), self._at)
        self._at += values.nbytes
        return values


class _Graph:
    """Collects nodes. Each method returns the name of the value that it adds."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str, **attributes: list[int]) -> str:
        name = f"{operator}_{len(self._nodes)}"
        node = helper.make_node(operator, inputs, [name])
        node.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
        self._nodes.append(node)
        return name

    def constant(self, values: np.ndarray) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

    def padded(self, x: str, *, channels: int = 0, pixels: int = 0) -> str:
        if not channels and not pixels:
            return x
        before, after = [0, 0, 0, 0], [0, channels, pixels, pixels]
        return self.add("Pad", x, self.constant(np.array(before + after, np.int64)))

    def serialised(self, output: str) -> bytes:
        real = onnx.TensorProto.FLOAT
        chips = helper.make_tensor_value_info("chips", real, ["n", 3, _SIDE, _SIDE])
        vectors = helper.make_tensor_value_info(output, real, ["n", _LENGTH])
        graph = helper.make_graph(self._nodes, "dlib_resnet", [chips], [vectors], self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        return model.SerializeToString()
