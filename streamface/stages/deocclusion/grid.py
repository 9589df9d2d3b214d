"""The one grid on which faces are de-occluded, whatever their size, and faces as vectors on it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from streamface.arrays import F32, Array
from streamface.face import Face, Layout
from streamface.geometry import Affine, Size, resize, sample

GRID = Layout.tight(32)
HALF = Layout.tight(16)
SHAPE = GRID.size[::-1]

# Each pixel's place, in eye distances from the point between the eyes.
ACROSS = ((np.arange(GRID.size[0]) - GRID.origin[0]) / GRID.eyes).astype(np.float32)[None]
DOWN = ((np.arange(GRID.size[1]) - GRID.origin[1]) / GRID.eyes).astype(np.float32)[:, None]


def blob(centre: tuple[float, float], radii: tuple[float, float], power: float = 2, edge: float = 0.1) -> F32:
    """A superellipse on the grid: 1 inside, fading to 0 over `edge` beyond. All in eye distances."""
    x, y = np.abs(ACROSS - centre[0]) / radii[0], np.abs(DOWN - centre[1]) / radii[1]
    beyond = ((x**power + y**power) ** (1 / power) - 1) * min(radii)
    inside: F32 = (1 - beyond / edge).clip(0, 1).astype(np.float32)
    return inside


FACE = blob((0, 0.5), (0.92, 1.12), 2.3)  # brows to chin: what the share filled in is a share of
_RIM = blob((0, 0.5), (1.23, 1.47), 6, edge=0.12)  # a fill fades out before the grid ends


def share(mask: Array) -> float:
    return float(np.vdot(mask, FACE) / FACE.sum())


def moved(planes: F32, to_planes: Affine, size: Size, interpolation: int = cv2.INTER_LINEAR) -> F32:
    """Resample (count, height, width) planes onto another grid."""
    return np.stack([sample(plane, to_planes, size, interpolation) for plane in planes])


def on_grid(face: Face) -> F32:
    """The face's (3, height, width) pixels on the grid."""
    return face.pixels if face.layout == GRID else moved(face.pixels, GRID.to(face.layout), GRID.size)


def resized(plane: Array, size: Size) -> F32:
    return resize(plane, size, cv2.INTER_AREA if size[0] < plane.shape[1] else cv2.INTER_LINEAR)


def blurred(plane: F32, sigma: float) -> F32:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)


def to_vector(planes: F32 | Sequence[F32]) -> F32:
    """Luma, then both chroma planes at half the size, as video stores them."""
    return np.concatenate([planes[0].ravel(), *(resized(plane, HALF.size).ravel() for plane in planes[1:])])


# Faces are multiplied by this before PCA, so that a basis spends itself on them and not on scenery.
FOCUS = to_vector([0.25 + 0.75 * blob((0, 0.5), (0.85, 1.05), 2.3, edge=0.3)] * 3)


def luma_of(vector: F32) -> F32:
    return vector[: FACE.size].reshape(SHAPE)


def from_vector(vector: F32) -> F32:
    planes = (resized(plane, GRID.size) for plane in vector[FACE.size :].reshape(2, *HALF.size[::-1]))
    return np.stack([luma_of(vector), *planes])


def filled_in(face: Face, fill: F32, mask: F32, **done: float) -> Face:
    """Lay a fill, on the face's layout, over the face. mask: on the grid, 1 where the fill shows."""
    cover = sample(mask * _RIM, face.layout.to(GRID), face.layout.size, cv2.INTER_LINEAR)
    return replace(
        face,
        pixels=face.pixels + cover * (fill.clip(0, 1) - face.pixels),
        filled=cover,
        replaced=cover if face.replaced is None else np.maximum(cover, face.replaced),
        done={**face.done, "filled": round(share(mask), 3), **done},
    )
