"""Filling in one covered frame: from the track's own face space where that fits, or else by a guess."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamface.arrays import F32
from streamface.stages.deocclusion import grid, mouth, seam
from streamface.stages.deocclusion.general import GeneralModel, Guess
from streamface.stages.deocclusion.recollection import Recollection
from streamface.stages.deocclusion.view import View
from streamface.stages.ramp import toward

_MOST_HIDDEN = 0.85  # of the face
_MOST_TURNED = 0.85, 0.62  # that a guess can be bent, with the mouth in sight and with it hidden
# The misfit beyond which the landmarks have missed the face, by the share of it that there is to go by.
_SEEN, _WORST_FIT = (0.15, 0.45), (0.2, 0.55)
_LEEWAY = 1.12  # on these limits, once filling has begun
_DRAG = 0.09  # measured on the training photographs under drawn masks: 0.06 at the mouth, 0.11 at the chin
_FADE = 0.34  # the most that trust and strength move in one frame
_WARY = 0.1  # and that trust rises, or a blink that happens to fit the memory would make the fill pulse


@dataclass(frozen=True, eq=False)
class Mending:
    """One frame's fill, and what the next starts from."""

    hidden: F32  # the mask
    painted: F32  # that, and perhaps the rest of a half-hidden mouth
    repainted: float  # 0..1: how far the latter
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
    *,
    is_exact: bool,
) -> Mending:
    """`is_exact` says that the user chose the mask, so that nothing beyond it may be painted."""
    seen = 1 - hidden
    fill, guess, trust = None, None, 0.0
    if recollection:
        recollection = recollection.solved(view, seen) if last else recollection.fitted(view, seen)
        fill = recollection.fill(view)
        trust = recollection.trust(view, seen)
        trust = toward(last.trust, trust, _FADE if trust < last.trust else _WARY) if last else trust
    else:
        view = _undragged(view, hidden, references)
    if fill is None or trust < 1:
        likenesses = recollection.gallery.views if recollection else references
        guess = general.guess(view, seen, likenesses, last.guess if last else None)
        fill = guess.fill if fill is None else guess.fill.mixed(fill, trust)

    leeway = _LEEWAY if last and last.strength == 1 else 1
    strain = grid.share(hidden) / _MOST_HIDDEN
    if guess and trust < 0.5:
        worst_fit = float(np.interp(grid.share(seen), _SEEN, _WORST_FIT))
        most_turned = float(np.interp(mouth.hidden_share(hidden), (0, 1), _MOST_TURNED))
        strain = max(strain, guess.turned / most_turned, view.misfit(fill.planes[0], seen) / worst_fit)
    strength = float(strain < leeway)
    strength = toward(last.strength, strength, _FADE) if last else strength
    repainted = 0 if is_exact else mouth.repainted(view, fill, hidden, last.repainted if last else None)
    painted = np.maximum(hidden, repainted * mouth.WHOLE)
    pixels = seam.matched(fill, view, 1 - painted)
    return Mending(hidden, painted, repainted, pixels, strength, trust, fill.steps, recollection, guess)


def _undragged(view: View, hidden: F32, references: Sequence[View]) -> View:
    """Lengthen a face whose lower half the mesh has never seen: it draws such a face too short."""
    if view.shape is None:
        return view
    drag = np.median([known.length for known in references]) / view.length - 1 if references else _DRAG
    covered = mouth.hidden_share(hidden)
    shape = view.shape.copy()
    shape[:, 1] += np.clip(drag, 0, 2 * _DRAG) * covered * (shape[:, 1] - grid.GRID.origin[1]).clip(0)
    return replace(view, shape=shape)
