"""The turned squares of a picture that the networks look at."""

import cmath
from dataclasses import dataclass

from streamface.geometry import Affine


@dataclass(frozen=True)
class Crop:
    """A square, in source pixels. Points are complex here, x + iy, so that turning is a product."""

    centre: complex
    across: complex  # its top edge, from left to right

    @classmethod
    def of(cls, x: float, y: float, side: float, angle: float = 0) -> "Crop":
        return cls(complex(x, y), cmath.rect(side, angle))

    @property
    def side(self) -> float:
        return abs(self.across)

    def from_grid(self, pixels: int) -> Affine:
        """The map to the source from a grid of pixels × pixels that fills this square."""
        step = self.across / pixels
        corner = self.centre - step * (1 + 1j) * (pixels - 1) / 2
        return Affine.of(step.real, -step.imag, corner.real, step.imag, step.real, corner.imag)
