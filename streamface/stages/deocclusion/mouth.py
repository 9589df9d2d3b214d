"""A half-hidden mouth. Half of one mouth beside half of another looks worse than the occluder did."""

import numpy as np

from streamface.arrays import F32
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.general import brightness
from streamface.stages.deocclusion.view import Fill, View
from streamface.stages.ramp import toward

_LIPS = grid.blob((0, 1.05), (0.46, 0.22))
WHOLE = grid.blob((0, 1.1), (0.6, 0.36), 2.5, edge=0.2)
# The hidden share of the lips from which the rest may go, and under which it returns.
_CUT, _FREED = 0.3, 0.15
_WORST_FIT = 0.1  # the RMS gap between that rest and the fill, over the face's brightness
_RISE, _FALL = 0.5, 0.2  # in one frame


def hidden_share(hidden: F32) -> float:
    return float(np.vdot(hidden, _LIPS) / _LIPS.sum())


def repainted(view: View, fill: Fill, hidden: F32, last: float | None) -> float:
    """How far to paint out the visible part too, 0..1, because the fill does not go on from it."""
    if last:  # to change back and forth would flicker
        goal = float(hidden_share(hidden) > _FREED)
    else:
        goal = float(hidden_share(hidden) > _CUT and _misfit(view, fill, 1 - hidden) > _WORST_FIT)
    return goal if last is None else toward(last, goal, _RISE if goal else _FALL)


def _misfit(view: View, fill: Fill, seen: F32) -> float:
    weight, gap = seen * _LIPS, view.planes[0] - fill.planes[0]
    weight /= weight.sum() + 1
    return float(
        np.vdot(weight, np.square(gap - np.vdot(weight, gap))) ** 0.5 / brightness(view.planes, seen)
    )
