"""Filling in one covered frame: from the track's own face space where that fits, or else by a guess."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamface.arrays import F32
from streamface.stages.deocclusion import grid, seam
from streamface.stages.deocclusion.general import GeneralModel, Guess
from streamface.stages.deocclusion.recollection import Recollection
from streamface.stages.deocclusion.view import View

_MOST_HIDDEN = 0.85  # of the face
_MOST_TURNED = 0.62  # for a guess: a face cannot be bent further
_WORST_FIT = 0.55  # for a guess: beyond it, the landmarks have missed the face
_LEEWAY = 1.12  # on these limits, once filling has begun
_MOUTH = grid.blob((0, 1.1), (0.5, 0.35))
_DRAG = 0.09  # measured on the training photographs under drawn masks: 0.06 at the mouth, 0.11 at the chin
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
        recollection = recollection.solved(view, seen) if last else recollection.fitted(view, seen)
        fill = recollection.fill(view)
        trust = recollection.trust(view, seen)
        trust = _toward(last.trust, trust) if last else trust
    else:
        view = _undragged(view, hidden, references)
    if fill is None or trust < 1:
        likenesses = recollection.gallery.views if recollection else references
        guess = general.guess(view, seen, likenesses, last.guess if last else None)
        fill = guess.fill if fill is None else guess.fill.mixed(fill, trust)

    leeway = _LEEWAY if last and last.strength == 1 else 1
    strain = grid.share(hidden) / _MOST_HIDDEN
    if guess and trust < 0.5:
        # The less there is to go by, the better a guess must fit it.
        worst_fit = float(np.clip(grid.share(seen), 1 - _MOST_HIDDEN, _WORST_FIT))
        strain = max(strain, guess.turned / _MOST_TURNED, view.misfit(fill.planes[0], seen) / worst_fit)
    strength = float(strain < leeway)
    strength = _toward(last.strength, strength) if last else strength
    return Mending(hidden, seam.matched(fill, view, seen), strength, trust, fill.steps, recollection, guess)


def _undragged(view: View, hidden: F32, references: Sequence[View]) -> View:
    """Lengthen a face whose lower half the mesh has never seen: it draws such a face too short."""
    if view.shape is None:
        return view
    drag = np.median([known.length for known in references]) / view.length - 1 if references else _DRAG
    covered = np.vdot(hidden, _MOUTH) / _MOUTH.sum()
    shape = view.shape.copy()
    shape[:, 1] += np.clip(drag, 0, 2 * _DRAG) * covered * (shape[:, 1] - grid.GRID.origin[1]).clip(0)
    return replace(view, shape=shape)


def _toward(now: float, goal: float) -> float:
    return min(max(goal, now - _FADE), now + _FADE)
