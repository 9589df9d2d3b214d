"""The recursive-PCA paper's de-occluder, as a stage."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamface import weights
from streamface.arrays import F32
from streamface.face import Face
from streamface.pca.basis import Basis
from streamface.pca.recursive import Recursion, weights_from
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.known import KnownMask, known_mask

MODEL = "paper-deoccluder"

_RECURSION = Recursion(alpha=0.5, epsilon=2e-3, cap=100)
_NEAR, _FAR = 2.5, 4.0  # distances from face space, over the face's own median
_LEAST_MEDIAN = 0.02
_FIRST_EIGENFACES = 8  # measure the first distance: all of them would fit the occluder too
_ROUNDS = 4  # of weighing and recursion, from a cold start


@dataclass(frozen=True, eq=False)
class PaperDeoccluder:
    """Fills in a known mask or, with none, what lies far from face space. Its state is the coefficients."""

    basis: Basis
    known: KnownMask | None

    @classmethod
    def load(cls, folder: Path | None, what: str | Path) -> "PaperDeoccluder":
        arrays = weights.load(folder, MODEL)
        basis = Basis(arrays["mean"], arrays["components"], arrays["variances"])
        return cls(basis, None if what == "auto" else known_mask(what))

    def apply(self, face: Face, previous: F32 | None) -> tuple[Face, F32 | None]:
        vector = grid.to_vector(grid.on_grid(face))
        coefficients, steps = previous, 0
        for _ in range(1 if self.known or previous is not None else _ROUNDS):
            mask = self.known(face) if self.known else self._far_from_face_space(vector, coefficients)
            seen = grid.to_vector((1 - mask,) * 3)
            coefficients, taken = _RECURSION.solve(self.basis, vector, seen, coefficients)
            steps += taken
        assert coefficients is not None
        synthesis = grid.from_vector(self.basis.instance(coefficients))
        fill = grid.moved(synthesis, face.layout.to(grid.GRID), face.layout.size)
        return grid.filled_in(face, fill, mask, steps=steps), coefficients

    def _far_from_face_space(self, vector: F32, coefficients: F32 | None) -> F32:
        if coefficients is None:
            coefficients = self.basis.project(vector)
            coefficients[_FIRST_EIGENFACES:] = 0
        nearest = self.basis.instance(coefficients)
        distance = grid.blurred(np.linalg.norm(grid.from_vector(vector - nearest), axis=0), 1.5)
        usual = max(float(np.median(distance[grid.FACE == 1])), _LEAST_MEDIAN)
        return grid.FACE * (1 - weights_from(distance / usual, _NEAR, _FAR))
