"""Bending one face to another's shape: its pose, its jaw, the place of its nose."""

from collections.abc import Sequence

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.face import Face
from streamface.stages.deocclusion.grid import GRID, SHAPE
from streamface.stages.motion import follow

OUTLINE = [10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67]
# Eyelids and the lower lip are left out: under an occluder, the mesh's guess at them trembles.
_POINTS = [
    *OUTLINE,
    70,
    105,
    107,
    336,
    334,
    300,
    33,
    133,
    362,
    263,
    168,
    195,
    4,
    2,
    129,
    358,
    61,
    0,
    291,
    50,
    280,
]
_CELL = 4
_CELLS = np.stack(np.meshgrid(*(np.arange((_CELL - 1) / 2, side, _CELL) for side in GRID.size)), -1)
_PLACES = (_CELLS[..., 0] + 1j * _CELLS[..., 1]).astype(np.complex64)[..., None]
_REACH = 40  # squared pixels, within which a point's pull is level


def shape_of(face: Face) -> F32 | None:
    """(count, 2) points of the face's mesh, on the grid. None where the four points were typed."""
    if face.landmarks.mesh is None:
        return None
    return (face.layout.to(GRID) @ face.transform.inverse)(face.landmarks.mesh[_POINTS]).astype(np.float32)


def bend(old: F32, new: F32) -> F32:
    """The field with which `motion.follow` moves a face from one shape to another."""
    offsets = _PLACES - new.view(np.complex64)[:, 0]
    pull = 1 / (offsets.real**2 + offsets.imag**2 + _REACH)
    pull *= pull * pull
    field: F32 = (pull @ ((old - new) / np.array(GRID.size, np.float32))) / pull.sum(axis=2, keepdims=True)
    return field


def bent(planes: F32 | Sequence[F32], field: F32) -> F32:
    """Move up to four planes by a field."""
    moved = follow(np.asarray(cv2.merge(list(planes)), np.float32), field, cv2.INTER_LINEAR)
    return np.ascontiguousarray(moved.transpose(2, 0, 1))


def inside(shape: F32) -> F32:
    """On the grid: 1 within the face's outline, and 0 beyond it."""
    plane = np.zeros(SHAPE, np.float32)
    cv2.fillPoly(plane, [shape[: len(OUTLINE)].round().astype(np.int32)], 1)
    return plane


def turn(shape: F32) -> float:
    """How far the head is turned aside: 0 from the front, and ±1 where the nose meets the cheek's outline."""
    left, nose, right = (shape[_POINTS.index(point), 0] for point in (234, 4, 454))
    return float((2 * nose - left - right) / max(right - left, 1))
