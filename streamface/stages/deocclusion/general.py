"""Filling in from the general model: eigenfaces of bare faces, all bent to one shape.

The fill is one view of a face, bent to the covered face's shape and adapted by the eigenfaces to what
is visible. That view is of the person if there is one, and otherwise of the mean face.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from streamface import weights
from streamface.arrays import F32
from streamface.face import Layout
from streamface.geometry import Affine
from streamface.pca.basis import Basis
from streamface.pca.recursive import Recursion
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.shape import bend, bent, turn
from streamface.stages.deocclusion.view import Fill, View, relaid
from streamface.stages.motion import follow

MODEL = "deoccluder"
DETAILED = Layout.tight(64)  # of the mean face's luma

_BLACK = np.array([0, 0.5, 0.5], np.float32)[:, None, None]
_WARM = Recursion(epsilon=0.02, cap=6, noise=0.3)
_COLD = replace(_WARM, cap=30)
_PERSONAL_NOISE = 3  # times the usual: a person differs far less from themself than from the mean
_AGILITY = 0.4  # the share of a change of shape that is followed in one frame
_LOYALTY = 0.6  # another view of the person takes over only if its shape is this much nearer


@dataclass(frozen=True, eq=False)
class Guess:
    """A fill, and what the next frame's starts from."""

    fill: Fill
    coefficients: F32
    shape: F32
    person: View

    @property
    def turned(self) -> float:
        """How far the face is turned from the view that was bent to it."""
        return abs(turn(self.shape) - (0 if self.person.shape is None else turn(self.person.shape)))


@dataclass(frozen=True, eq=False)
class GeneralModel:
    basis: Basis  # of differences between faces, so its mean is 0
    everyone: View  # the mean face
    shape: F32  # the mean shape

    @classmethod
    def load(cls, folder: Path | None) -> "GeneralModel":
        arrays = weights.load(folder, MODEL)
        mean, shape = (arrays["mean"] / grid.FOCUS).astype(np.float32), arrays["shape"]
        everyone = View(grid.from_vector(mean), mean, arrays["luma"], DETAILED, shape, Affine.shift(0, 0))
        return cls(Basis(np.zeros_like(mean), arrays["components"], arrays["variances"]), everyone, shape)

    def guess(self, view: View, seen: F32, likenesses: Sequence[View], last: Guess | None) -> Guess:
        """seen: on the grid, 1 where the view shows the face. likenesses: clear views of the person."""
        shape, recursion, start = self._shape_of(view), _COLD, np.zeros_like(self.basis.variances)
        if last:
            shape, recursion, start = last.shape + _AGILITY * (shape - last.shape), _WARM, last.coefficients
        if likenesses:
            recursion = replace(recursion, noise=recursion.noise * _PERSONAL_NOISE)
        person = self._nearest(likenesses, shape, last.person if last else None)
        from_mean = bend(self.shape, shape)
        from_person = bend(self._shape_of(person), shape) if likenesses else from_mean
        likeness = bent(person.planes, from_person)

        gain = brightness(view.planes, seen) / brightness(likeness, seen)
        *difference, weight = bent(
            [*(exposed(view.planes, 1 / gain) - likeness), seen], bend(shape, self.shape)
        )
        vector = grid.to_vector(difference) * grid.FOCUS
        coefficients, steps = recursion.solve(self.basis, vector, grid.to_vector([weight] * 3), start)
        change = bent(grid.from_vector(self.basis.instance(coefficients) / grid.FOCUS), from_mean)

        luma = follow(relaid(person.luma, person.layout, view.layout), from_person, cv2.INTER_CUBIC)
        fill = Fill(
            exposed(likeness + change, gain), gain * (luma + grid.resized(change[0], view.layout.size)), steps
        )
        return Guess(fill, coefficients, shape, person)

    def _shape_of(self, view: View) -> F32:
        return self.shape if view.shape is None else view.shape

    def _nearest(self, likenesses: Sequence[View], shape: F32, last: View | None) -> View:
        def distance(view: View) -> float:
            return float(np.linalg.norm(self._shape_of(view) - shape)) * (_LOYALTY if view is last else 1)

        return min(likenesses, key=distance, default=self.everyone)


def brightness(planes: F32, seen: F32) -> float:
    weight = seen * grid.FACE + np.float32(1e-3)
    return float(np.vdot(planes[0], weight) / weight.sum()) + 0.02


def exposed(planes: F32, gain: float) -> F32:
    """The same face in other light. Light multiplies and eigenfaces only add, so it is matched first."""
    return (planes - _BLACK) * np.float32(gain) + _BLACK
