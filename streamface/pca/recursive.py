"""Fast recursive PCA (Wang and Tao): filling in the hidden part of a face.

The paper has two slips here. Its text gives the weights backwards: w is 0 on the occluder. And
eq. (12) blends with the last estimate, which erases the picture under soft weights: the blend is
with the input, as in eq. (4).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from streamface.arrays import F32, Array
from streamface.pca.basis import Basis


@dataclass(frozen=True)
class Recursion:
    """The cycle of analysis and synthesis. With no `noise` it is exactly the paper's."""

    alpha: float = 0.5  # eq. (14); 0 gives the classic recursion
    epsilon: float = 1e-3  # eq. (13)
    cap: int = 200  # steps
    # The variance of what the basis cannot explain. It makes the eigenvalues a prior: analysis
    # shrinks each coefficient by lambda / (lambda + noise), and the fixed point is the likeliest face.
    noise: float = 0

    def solve(self, basis: Basis, face: F32, weights: F32, start: F32 | None = None) -> tuple[F32, int]:
        """Return the coefficients at which eq. (13) or the cap stops `steps`, and the steps taken."""
        steps = self.steps(basis, face, weights, start)
        last, taken = next(steps), 0
        for coefficients in islice(steps, self.cap):
            change, last, taken = np.abs(coefficients - last).max(initial=0), coefficients, taken + 1
            if change < self.epsilon:
                break
        return last, taken

    def steps(self, basis: Basis, face: F32, weights: F32, start: F32 | None = None) -> Iterator[F32]:
        """Yield the (K,) coefficients y^0, y^1, ... without end.

        face: (D,) x^0. weights: (D,) w in 0..1, with 1 where the face is seen.
        start: y^0 for a warm start; without it, eq. (2) gives y^0.
        What is seen is analysed once, so that a step touches only the hidden pixels.
        """
        shrinkage = basis.variances / (basis.variances + np.float32(self.noise))
        seen = (weights * (face - basis.mean)) @ basis.components
        hidden = np.flatnonzero(weights < 1)
        components, hiddenness = basis.components[hidden], 1 - weights[hidden]
        now: Array = shrinkage * basis.project(face) if start is None else start
        before = now
        while True:
            yield now
            guess = components @ (now + np.float32(self.alpha) * (now - before))  # eq. (14)
            before, now = now, shrinkage * (seen + (hiddenness * guess) @ components)  # eqs. (12), (10)


def blend(face: F32, synthesis: F32, weights: F32) -> F32:
    """Eq. (4): the face where it is seen, and the synthesis where it is hidden."""
    return face + (1 - weights) * (synthesis - face)


def weights_from(distance: F32, near: float, far: float) -> F32:
    """Normalize each pixel's distance from face space to a weight: 1 up to `near`, 0 from `far`."""
    return ((far - distance) / np.float32(far - near)).clip(0, 1)
