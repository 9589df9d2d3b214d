"""The turned squares of a picture that the networks look at.

Points in this package are complex, x + iy, so that turning and scaling is a product.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from streamface.arrays import F32, F64, Array
from streamface.geometry import Affine, Size
from streamface.picture import Picture

Points = NDArray[np.complex128]


@dataclass(frozen=True)
class Crop:
    """A square, in source pixels."""

    centre: complex
    across: complex  # its top edge, from left to right

    @classmethod
    def around(cls, size: Size, side: float) -> "Crop":
        """An upright square in the middle of a picture."""
        return cls(complex(size[0] - 1, size[1] - 1) / 2, side)

    @property
    def side(self) -> float:
        return abs(self.across)

    def scaled(self, factor: float) -> "Crop":
        return Crop(self.centre, self.across * factor)

    def gap(self, other: "Crop") -> float:
        """How far apart the centres are, in sides of the larger."""
        return abs(self.centre - other.centre) / max(self.side, other.side)

    def ratio(self, other: "Crop") -> float:
        """The larger side over the smaller."""
        return max(self.side / other.side, other.side / self.side)

    def to_source(self, points: Array, pixels: int) -> Points:
        """Map points from a grid of pixels × pixels that fills this square."""
        return self.centre + (points - _middle(pixels)) * (self.across / pixels)

    def to_grid(self, points: Array, pixels: int) -> Points:
        return _middle(pixels) + (points - self.centre) * (pixels / self.across)

    def rgb(self, picture: Picture, pixels: int) -> F32:
        """(pixels, pixels, 3) near 0..1."""
        thinned, to_thinned = self._thinned(picture, pixels)
        return thinned.rgb(to_thinned, (pixels, pixels))

    def yuv(self, picture: Picture, pixels: int) -> F32:
        """(3, pixels, pixels) in 0..1."""
        thinned, to_thinned = self._thinned(picture, pixels)
        return thinned.yuv(to_thinned, (pixels, pixels))

    def luma(self, picture: Picture, pixels: int) -> F32:
        """(pixels, pixels) in 0..1."""
        thinned, to_thinned = self._thinned(picture, pixels)
        return thinned.luma(to_thinned, (pixels, pixels))

    def _thinned(self, picture: Picture, pixels: int) -> tuple[Picture, Affine]:
        """Skip rows and columns of a large square, so that its cost does not grow with its size."""
        step = self.across / pixels
        corner = self.centre - step * _middle(pixels)
        stride = max(min(int(abs(step) / 2), min(picture.size) // 8), 1)
        if stride > 1:
            picture = replace(
                picture, channels=tuple(plane[::stride, ::stride] for plane in picture.channels)
            )
            step, corner = step / stride, corner / stride
        return picture, Affine.of(step.real, -step.imag, corner.real, step.imag, step.real, corner.imag)


def as_points(pairs: Array) -> Points:
    """From (..., 2) real to (...) complex."""
    return np.ascontiguousarray(pairs, np.float64).view(np.complex128)[..., 0]


def as_pairs(points: Points) -> F64:
    """From (...) complex to (..., 2) real."""
    return points[..., None].view(np.float64)


def are_inside(points: Points, size: Size) -> NDArray[np.bool_]:
    return (abs(points.real - (size[0] - 1) / 2) < size[0] / 2) & (
        abs(points.imag - (size[1] - 1) / 2) < size[1] / 2
    )


def _middle(pixels: int) -> complex:
    return (1 + 1j) * (pixels - 1) / 2
