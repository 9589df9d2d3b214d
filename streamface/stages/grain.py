"""A restored face's finest detail: how much was noise, and whether enough is left to need a fine grid."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.stages.recall import Memory

COARSER = {96: 64, 128: 96}  # the next grid down, for a soft close-up
# RMS curvature at the usual contrast: under the first a grid is too fine, and over the second too coarse.
_EMPTY, _FULL = 0.038, 0.06
_FRAMES = 8  # in a row that must agree


def noise_share(memory: Memory) -> float:
    """How much of the finest detail the network took for noise, 0..1.

    The frame may hold detail finer than the grid, which the network never saw. It is judged the same.
    """
    old, new = (cv2.Sobel(_middle(luma), -1, 2, 2) for luma in (memory.seen, memory.luma))
    kept = float(np.vdot(old, new)) / (float(np.vdot(old, old)) + 1e-6)
    return float(np.clip(1.15 - 1.3 * kept, 0, 1))


@dataclass(frozen=True)
class Softness:
    """Whether a close-up has no fine detail under its noise, as in many webcams, and needs half the work."""

    eyes: int  # of the grid that it was last judged on
    curvatures: tuple[float, ...]  # there, in the last frames
    enough: int | None  # see `Face.enough`

    @classmethod
    def of(cls, memory: Memory, gain: float, last: "Softness | None") -> "Softness":
        eyes, enough = memory.layout.eyes, last.enough if last else None
        earlier = last.curvatures[1 - _FRAMES :] if last and last.eyes == eyes else ()
        curvature = cv2.Laplacian(_middle(memory.luma), -1)
        recent = (*earlier, gain * cv2.norm(curvature) / curvature.size**0.5)
        if len(recent) == _FRAMES and max(recent) < _EMPTY:
            enough = COARSER.get(eyes, enough)
        elif len(recent) == _FRAMES and min(recent) > _FULL:
            enough = None
        return cls(eyes, recent, enough)


def _middle(luma: F32) -> F32:
    rows, columns = (slice(side // 4, -side // 4) for side in luma.shape)
    return luma[rows, columns]
