"""Lining a remembered face up with what is visible of it, since an occluder drags landmarks away."""

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.geometry import Affine, warp
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.grid import GRID, HALF

_X, _Y = (np.broadcast_to(place, grid.SHAPE)[::2, ::2].ravel() for place in (grid.ACROSS, grid.DOWN - 0.4))
_HEAD = grid.resized(grid.blob((0, 0.35), (0.9, 1.2), 2.5, edge=0.25), HALF.size)
_CENTRE = Affine.shift(GRID.origin[0], GRID.origin[1] + 0.4 * GRID.eyes) @ Affine.of(
    GRID.eyes, 0, 0, 0, GRID.eyes, 0
)
_TO_GRID, _TO_HALF = HALF.to(GRID), GRID.to(HALF)
_MOST_STEPS = 6
_SETTLED = 0.008  # eye distances
_OUTLIER = 0.03  # of luma
_ROUGH = 2  # times the typical gap
# Resistance to a shift, a turn and a zoom, which are well seen, and to a stretch and a shear, which are not.
_STIFFNESS = np.diag([0.05, 0.05, 0.2, 0.2, 20, 20])


def register(remembered: F32, luma: F32, seen: F32, starts: list[Affine]) -> Affine:
    """Return the map from the remembered luma's pixels to this one's, by Lucas and Kanade's method.

    All three planes are on the grid. The search begins at the best of `starts`.
    """
    template = _detail(remembered)
    picture = np.dstack([_detail(luma), grid.resized(seen, HALF.size)])
    down, across = (slope.ravel() * HALF.eyes for slope in np.gradient(template))
    slopes = np.stack(
        [across, down, down * _X - across * _Y, across * _X + down * _Y, down * _Y, across * _Y]
    )

    def compare(placement: Affine) -> tuple[Affine, F32, F32]:
        to_picture = _TO_HALF @ placement @ _TO_GRID
        moved = warp(picture, to_picture, HALF.size, cv2.INTER_LINEAR, extend=False)
        return placement, (moved[..., 0] - template).ravel(), (moved[..., 1] * _HEAD).ravel()

    placement, gap, weight = min(map(compare, starts), key=lambda found: _typical(*found[1:]))
    for _ in range(_MOST_STEPS):
        # While the fit is rough, a large gap is an edge out of place, and no outlier.
        weighted = slopes * (weight / (1 + np.square(gap / max(_OUTLIER, _ROUGH * _typical(gap, weight)))))
        step = -np.linalg.solve(weighted @ slopes.T + _STIFFNESS, weighted @ gap)
        x, y, turn, zoom, stretch, shear = step
        nudge = Affine.of(1 + zoom, shear - turn, x, turn, 1 + zoom + stretch, y)
        placement = placement @ _CENTRE @ nudge @ _CENTRE.inverse
        if np.abs(step).max() < _SETTLED:
            break
        _, gap, weight = compare(placement)
    return placement


def _typical(gap: F32, weight: F32) -> float:
    return float(np.abs(gap) @ weight / (weight.sum() + 1e-3)) if weight.any() else np.inf


def _detail(luma: F32) -> F32:
    return grid.blurred(grid.resized(luma, HALF.size), 0.6)
