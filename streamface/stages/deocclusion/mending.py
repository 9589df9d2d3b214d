"""Filling in one covered frame: from the track's own face space where that fits, or else by a guess."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamface.arrays import F32
from streamface.stages.deocclusion import grid, seam
from streamface.stages.deocclusion.general import GeneralModel, Guess
from streamface.stages.deocclusion.recollection import Recollection
from streamface.stages.deocclusion.shape import turn, undragged
from streamface.stages.deocclusion.view import Fill, View

_GOOD_FIT, _BAD_FIT = 0.25, 0.4  # `_misfit`s, between which the guess takes over
_MOST_HIDDEN = 0.85  # of the face
_MOST_TURNED = 0.62  # for a guess: beyond it, the mesh's nose and jaw are too far from the real ones
_LEEWAY = 1.08  # on both limits, once filling has begun
_FADE = 0.34  # the most that trust and strength move in one frame


@dataclass(frozen=True, eq=False)
class Mending:
    """One frame's fill, and what the next starts from."""

    hidden: F32  # the mask
    pixels: F32  # the fill, on the view's layout
    strength: float  # 0..1: falls where a fill would look worse than the occluder
    trust: float  # 0..1: the recollection's share of the fill
    steps: int
    recollection: Recollection | None
    guess: Guess | None


def mend(
    view: View,
    hidden: F32,
    recollection: Recollection | None,
    general: GeneralModel,
    references: Sequence[View],
    last: Mending | None,
) -> Mending:
    seen = 1 - hidden
    fill, guess, trust = None, None, 0.0
    if recollection:
        recollection = recollection.fitted(view, seen)
        fill = recollection.fill(view)
        trust = float(np.interp(_misfit(view, fill, seen), (_GOOD_FIT, _BAD_FIT), (1, 0)))
        trust = _toward(last.trust, trust) if last else trust
    elif view.shape is not None:
        view = replace(view, shape=undragged(view.shape, hidden))
    if fill is None or trust < 1:
        likenesses = recollection.gallery.views if recollection else references
        guess = general.guess(view, seen, likenesses, last.guess if last else None)
        fill = guess.fill if fill is None else guess.fill.mixed(fill, trust)

    leeway = _LEEWAY if last and last.strength == 1 else 1
    is_lost = guess is not None and trust < 0.5 and turn(guess.shape) > leeway * _MOST_TURNED
    strength = float(grid.share(hidden) < leeway * _MOST_HIDDEN and not is_lost)
    strength = _toward(last.strength, strength) if last else strength
    return Mending(hidden, seam.matched(fill, view, seen), strength, trust, fill.steps, recollection, guess)


def _misfit(view: View, fill: Fill, seen: F32) -> float:
    """How far a fill's pattern is from what is seen of the face: 0 if the same, about 1 if unrelated."""
    real, other = (grid.resized(luma, grid.HALF.size) for luma in (view.planes[0], fill.planes[0]))
    real, other = (luma - grid.blurred(luma, 3) for luma in (real, other))
    weight = grid.resized(seen * grid.FACE, grid.HALF.size)
    return float(np.vdot(weight, np.square(real - other)) / (np.vdot(weight, real**2 + other**2) + 1e-3))


def _toward(now: float, goal: float) -> float:
    return min(max(goal, now - _FADE), now + _FADE)
