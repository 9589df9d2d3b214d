"""Affine maps between pixel grids. Pixel centres lie on whole numbers, as in OpenCV."""

from dataclasses import dataclass
from math import ceil, floor, hypot

import cv2
import numpy as np

from streamface.arrays import F32, F64, Array

Size = tuple[int, int]  # width, height
Box = tuple[int, int, int, int]  # left, top, right, bottom; the last two excluded
_Row = tuple[float, float, float]

_KERNEL_REACH = 3
_ALIASING_STEP = 1.35  # a shorter one does not alias much
_ENLARGING_STEP = 0.7
_TAPS = np.arange(-_KERNEL_REACH, _KERNEL_REACH + 1)


@dataclass(frozen=True, eq=False)
class Affine:
    """A map of points. `a @ b` applies b, then a."""

    rows: tuple[_Row, _Row]  # plain numbers: each face takes dozens of maps, and NumPy is slow at so few

    @classmethod
    def of(cls, xx: float, xy: float, x: float, yx: float, yy: float, y: float) -> "Affine":
        return cls(((float(xx), float(xy), float(x)), (float(yx), float(yy), float(y))))

    @classmethod
    def shift(cls, x: float, y: float) -> "Affine":
        return cls.of(1, 0, x, 0, 1, y)

    @classmethod
    def zoom(cls, across: float, down: float) -> "Affine":
        """From a picture's pixels to those of the same picture resized by these factors."""
        return cls.of(across, 0, (across - 1) / 2, 0, down, (down - 1) / 2)

    def __call__(self, points: Array) -> F64:
        """Map (..., 2) points."""
        matrix = self.matrix
        mapped: F64 = points @ matrix[:, :2].T + matrix[:, 2]
        return mapped

    def __matmul__(self, first: "Affine") -> "Affine":
        (xx, xy, x), (yx, yy, y) = first.rows
        top, bottom = ((a * xx + b * yx, a * xy + b * yy, a * x + b * y + c) for a, b, c in self.rows)
        return Affine((top, bottom))

    @property
    def matrix(self) -> F64:
        """(2, 3)"""
        return np.array(self.rows)

    @property
    def inverse(self) -> "Affine":
        return Affine.of(*cv2.invertAffineTransform(self.matrix).ravel().tolist())

    @property
    def step(self) -> float:
        """How far apart neighbouring pixels land, along the axis where that is less."""
        (xx, xy, _), (yx, yy, _) = self.rows
        return min(hypot(xx, yx), hypot(xy, yy))

    def bounds(self, size: Size, within: Size, margin: int = 0) -> Box:
        """The box that a grid of `size` lands in, cut to `within` and never empty."""
        (xx, xy, x), (yx, yy, y) = self.rows
        i, j = size[0] - 1, size[1] - 1
        xs = x, xx * i + x, xy * j + x, xx * i + xy * j + x
        ys = y, yx * i + y, yy * j + y, yx * i + yy * j + y
        left = min(max(floor(min(xs)) - margin, 0), within[0] - 1)
        top = min(max(floor(min(ys)) - margin, 0), within[1] - 1)
        right = max(min(ceil(max(xs)) + margin + 1, within[0]), left + 1)
        bottom = max(min(ceil(max(ys)) + margin + 1, within[1]), top + 1)
        return left, top, right, bottom


def resize(plane: Array, size: Size, interpolation: int) -> F32:
    return np.asarray(cv2.resize(plane, size, interpolation=interpolation), np.float32)


def warp(plane: Array, to_plane: Affine, size: Size, interpolation: int, *, extend: bool = True) -> F32:
    """Fill a grid of `size` with the plane's values. Past the plane's edge, extend it or give 0."""
    border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(plane, to_plane.matrix, size, None, flags, border), np.float32)


def spread(plane: F32, to_plane: Affine, size: Size, interpolation: int) -> F32:
    """Like `warp`. To enlarge cubically, it doubles the plane and goes on linearly, in half the time."""
    if interpolation != cv2.INTER_CUBIC or to_plane.step > _ENLARGING_STEP:
        return warp(plane, to_plane, size, interpolation)
    doubled = resize(plane, (2 * plane.shape[1], 2 * plane.shape[0]), cv2.INTER_CUBIC)
    return warp(doubled, Affine.zoom(2, 2) @ to_plane, size, cv2.INTER_LINEAR)


def sample(plane: Array, to_plane: Affine, size: Size, interpolation: int) -> F32:
    """Like `warp`, but touch only the pixels needed, of any type, and shrink without aliasing."""
    return resample(*cut_out(plane, to_plane, size), size, interpolation)


def cut_out(plane: Array, to_plane: Affine, size: Size) -> tuple[Array, Affine]:
    """The first half of `sample`: a view of the pixels needed, and the map to them."""
    margin = ceil(_KERNEL_REACH * max(to_plane.step, 1))
    left, top, right, bottom = to_plane.bounds(size, (plane.shape[1], plane.shape[0]), margin)
    return plane[top:bottom, left:right], Affine.shift(-left, -top) @ to_plane


def resample(cut: Array, to_cut: Affine, size: Size, interpolation: int) -> F32:
    """The second half of `sample`."""
    cut, step = cut.astype(np.float32, copy=False), to_cut.step
    while step >= 2 and min(cut.shape) > 1:
        cut, to_cut, step = halved(cut), Affine.zoom(0.5, 0.5) @ to_cut, step / 2
    if step >= _ALIASING_STEP and interpolation == cv2.INTER_CUBIC:
        lanczos = np.sinc(_TAPS / step) * np.sinc(_TAPS / (_KERNEL_REACH + 1))
        lanczos /= lanczos.sum()
        cut = np.asarray(cv2.sepFilter2D(cut, -1, lanczos, lanczos), np.float32)
    return warp(cut, to_cut, size, interpolation)


def halved(plane: Array) -> Array:
    """Average each 2 × 2 square, which OpenCV does far faster than any other shrinking."""
    even = plane[: plane.shape[0] // 2 * 2, : plane.shape[1] // 2 * 2]
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
