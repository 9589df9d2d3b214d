"""Hallucination by local PCA (He, Su and Chen), and by its baseline, the global eigentransform.

Faces are (height, width) luma in 0..1. P is the number of patch positions, K of components,
and d and D are the pixels in a low- and a high-resolution patch, row by row.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from streamface.arrays import F32, Array
from streamface.pca.basis import Basis, decompose

PATCH = 3  # n_l
STEP = (PATCH + 1) // 2  # Delta


@dataclass(frozen=True, eq=False)
class LocalPCA:
    """One PCA for each position of an overlapping patch."""

    mean_low: F32  # (height, width): every patch's m_l
    basis_low: F32  # (P, d, K) E. Columns past a position's rank are 0
    mean_high: F32  # (height, width), larger by a whole factor: every patch's m_h
    basis_high: F32  # (P, D, K) H V_K Lambda_K^(-1/2), which joins eqs. (6) and (8)

    @classmethod
    def fit(cls, low: F32, high: F32, count: int = PATCH**2) -> "LocalPCA":
        """Learn from (N, height, width) stacks of the same faces at two sizes."""
        mean_high = high.mean(axis=0)
        small = _patches(low.shape[1:], 1)
        large = _patches(low.shape[1:], high.shape[1] // low.shape[1])
        basis_low, basis_high = (np.zeros((*index.shape, count), np.float32) for index in (small, large))
        lows, highs = low.reshape(len(low), -1), (high - mean_high).reshape(len(high), -1)
        for position in range(len(small)):
            basis, mix = decompose(lows[:, small[position]], count)
            basis_low[position, :, : mix.shape[1]] = basis.components
            basis_high[position, :, : mix.shape[1]] = highs[:, large[position]].T @ mix
        return cls(low.mean(axis=0), basis_low, mean_high, basis_high)

    @property
    def factor(self) -> int:
        return len(self.mean_high) // len(self.mean_low)

    def project(self, low: F32) -> F32:
        """Eq. (1) at every position: (P, K) coefficients."""
        patches = (low - self.mean_low).ravel()[_patches(low.shape, 1)]
        coefficients: F32 = (patches[:, None] @ self.basis_low)[:, 0]
        return coefficients

    def instance(self, coefficients: F32) -> F32:
        """Eqs. (6) and (8) at every position, with the overlaps averaged. Not clipped."""
        patches = self.basis_high @ coefficients[..., None]
        shape = self.mean_low.shape
        sums = np.bincount(_patches(shape, self.factor).ravel(), patches.ravel())
        return self.mean_high + (sums / _overlaps(shape, self.factor)).astype(np.float32).reshape(
            self.mean_high.shape
        )

    def hallucinate(self, low: F32) -> F32:
        return self.instance(self.project(low))


@dataclass(frozen=True, eq=False)
class Eigentransform:
    """Wang and Tang's method: the same equations on the whole face, then a bound on the result."""

    low: Basis
    basis_high: F32  # (D, K)
    high: Basis
    shape: tuple[int, ...]

    @classmethod
    def fit(cls, low: F32, high: F32, count: int) -> "Eigentransform":
        """Learn from (N, height, width) stacks of the same faces at two sizes."""
        basis_low, mix = decompose(low.reshape(len(low), -1), count)
        highs = high.reshape(len(high), -1)
        basis = Basis.fit(highs, len(high))
        return cls(basis_low, (highs - basis.mean).T @ mix, basis, high.shape[1:])

    def hallucinate(self, low: F32, bound: float = 3) -> F32:
        """`bound` limits each high-resolution coefficient, in standard deviations."""
        coefficients = (self.basis_high @ self.low.project(low.ravel())) @ self.high.components
        limit = bound * np.sqrt(self.high.variances)
        return self.high.instance(coefficients.clip(-limit, limit)).reshape(self.shape)


def blend_where_alike(coefficients: F32, previous: F32, tolerance: float, memory: float) -> F32:
    """Local PCA's warm start: each patch keeps up to `memory` of its previous (P, K) coefficients.

    It keeps less as the two differ by `tolerance` a pixel and more, so that a blink does not smear.
    """
    change = previous - coefficients
    kept = memory * np.exp(-np.square(change).sum(axis=1, keepdims=True) / (PATCH * tolerance) ** 2)
    blended: F32 = coefficients + kept * change
    return blended


def shrink(high: F32, factor: int) -> F32:
    """Average each factor × factor square of (..., height, width) faces."""
    *stack, height, width = high.shape
    low: F32 = high.reshape(*stack, height // factor, factor, width // factor, factor).mean(axis=(-3, -1))
    return low


@cache
def _patches(shape: tuple[int, ...], factor: int) -> Array:
    """(P, pixels) flat indices. A side of even length gets one more patch, flush with its end."""
    tops, lefts = ([*range(0, side - PATCH, STEP), side - PATCH] for side in shape)
    index = np.arange(shape[0] * shape[1] * factor**2).reshape(shape[0] * factor, -1)
    windows = np.lib.stride_tricks.sliding_window_view(index, (PATCH * factor,) * 2)[::factor, ::factor]
    return windows[np.ix_(tops, lefts)].reshape(len(tops) * len(lefts), -1)


@cache
def _overlaps(shape: tuple[int, ...], factor: int) -> Array:
    return np.bincount(_patches(shape, factor).ravel())
