"""What a face looks like, coarsely: enough to notice that a track has changed person."""

from dataclasses import dataclass

import numpy as np

from streamface.arrays import F32
from streamface.detection.crop import Crop
from streamface.picture import Picture

_CELLS, _CELL = 4, 6
_HEAD = 0.8  # of the mesh's crop
# From frame to frame, the `best_half` of a face keeps above this. That of two people stays below.
UNCHANGED = 0.88


@dataclass(frozen=True, eq=False)
class Look:
    """The face in 4 × 4 cells, each with no mean and of unit length."""

    cells: F32

    @classmethod
    def of(cls, picture: Picture, crop: Crop) -> "Look":
        luma = crop.scaled(_HEAD).luma(picture, _CELLS * _CELL)
        cells = luma.reshape(_CELLS, _CELL, _CELLS, _CELL).swapaxes(1, 2).reshape(_CELLS**2, -1)
        cells -= cells.sum(axis=1, keepdims=True) / _CELL**2
        return cls(cells / np.sqrt(np.vecdot(cells, cells) + 1e-7)[:, None])

    def likeness(self, other: "Look") -> float:
        """The cells' mean correlation."""
        return float(np.vdot(self.cells, other.cells)) / len(self.cells)

    def best_half(self, other: "Look") -> float:
        """The same over the half of the cells that agree best, so that the rest may be covered."""
        half = len(self.cells) // 2
        return float(np.sort(np.vecdot(self.cells, other.cells))[half:].sum()) / half
