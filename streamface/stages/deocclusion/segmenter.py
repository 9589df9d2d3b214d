"""The network that tells what covers a face, from the face and its distance from the track's face space."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamface import weights
from streamface.arrays import F32, Array
from streamface.network.graph import Graph
from streamface.network.ops import Ops, Tensor
from streamface.stages.deocclusion.grid import FACE, HALF

MODEL = "segmenter"
INPUT = (*HALF.size[::-1], 13)

_CHROMA_GAIN = 3
_DISTANCE_GAIN = 2


def network(ops: Ops, x: Tensor) -> Tensor:
    """A U-Net from `features` to two logits for each pixel of the grid: occluder, and glasses' frame."""
    fine = ops.conv("fine", x, 16, 3, relu=True)
    middle = ops.conv("middle", ops.conv("down", ops.fold(fine, 2), 32, relu=True), 32, 3, relu=True)
    coarse = ops.conv("coarse", ops.fold(middle, 2), 64)
    coarse = coarse + ops.learned("position", (1, *coarse.shape[1:]))
    for block in "abc":
        inner = ops.conv(f"{block}.in", coarse, 32, 3, relu=True)
        whole = ops.conv(f"{block}.whole", ops.mean(inner), 64, gain=0.5)
        coarse = coarse + ops.conv(f"{block}.out", inner, 64, 3, gain=0.5) + whole
    middle = ops.conv("middle.up", middle + ops.unfold(ops.conv("rise", coarse, 128), 2), 32, 3, relu=True)
    fine = ops.conv("fine.up", fine + ops.unfold(ops.conv("rise.again", middle, 64), 2), 16, 3, relu=True)
    return ops.unfold(ops.conv("logits", fine, 8, gain=0.1), 2)


def features(face: F32, expected: F32 | None) -> F32:
    """The network's input, of the shape `INPUT`.

    face: a vector of the grid. expected: the nearest one in the track's face space, if it has one.
    """
    level = np.vdot(face[: FACE.size], FACE) / FACE.sum()
    gain = np.float32(2 / (level + 0.15))
    planes = np.zeros(INPUT, np.float32)
    _lay(planes[..., :6], np.concatenate([face[: FACE.size] - level, face[FACE.size :] - 0.5]) * gain)
    if expected is not None:
        _lay(planes[..., 6:12], (face - expected) * (gain * _DISTANCE_GAIN))
        planes[..., 12] = 1
    return planes


def _lay(planes: F32, vector: F32) -> None:
    height, width = INPUT[:2]
    luma = vector[: FACE.size].reshape(height, 2, width, 2)
    for index in range(4):
        planes[..., index] = luma[:, index // 2, :, index % 2]
    planes[..., 4], planes[..., 5] = _CHROMA_GAIN * vector[FACE.size :].reshape(2, height, width)


@dataclass(frozen=True, eq=False)
class Segmenter:
    """The trained network. One thread may call it at a time."""

    graph: Graph

    @classmethod
    def load(cls, folder: Path | None) -> "Segmenter":
        return cls.of(weights.load(folder, MODEL))

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> "Segmenter":
        return cls(Graph(lambda ops, x: [ops.sigmoid(network(ops, x))], arrays, [(1, *INPUT)]))

    def __call__(self, face: F32, expected: F32 | None = None) -> tuple[F32, F32]:
        """For each pixel of the grid, the chance that it shows an occluder, and a frame of glasses."""
        occluder, frames = self.graph(features(face, expected)[None])[0][0].transpose(2, 0, 1).copy()
        return occluder, frames
