"""Principal component analysis, in the one vocabulary that both restorers use."""

from dataclasses import dataclass

import numpy as np

from streamface.arrays import F32

_NEGLIGIBLE = 1e-6  # of the largest eigenvalue: below it lies the rounding of float32
_FLAT = 1e-9  # an eigenvalue that samples in 0..1 reach by rounding alone


@dataclass(frozen=True, eq=False)
class Basis:
    """A mean and K orthonormal components of D values each."""

    mean: F32  # (D,)
    components: F32  # (D, K), the strongest first
    variances: F32  # (K,) of the training samples along each

    @classmethod
    def fit(cls, samples: F32, count: int) -> "Basis":
        """Find up to `count` components of (N, D) samples: fewer where they span fewer."""
        return decompose(samples, count)[0]

    def project(self, sample: F32) -> F32:
        """Analysis: from (..., D) values to (..., K) coefficients."""
        return (sample - self.mean) @ self.components

    def instance(self, coefficients: F32) -> F32:
        """Synthesis: from (..., K) coefficients to (..., D) values."""
        return self.mean + coefficients @ self.components.T

    def reconstruct(self, sample: F32) -> F32:
        return self.instance(self.project(sample))


def decompose(samples: F32, count: int) -> tuple[Basis, F32]:
    """Return the basis of (N, D) samples, and the (N, K) mix of centred samples that makes each component.

    He, Su and Chen, eqs. (2) to (5): the mix is V_K Lambda_K^(-1/2), and E is L times the mix.
    Of L^T L and L L^T, whichever is smaller is decomposed.
    """
    mean = samples.mean(axis=0)
    centred = samples - mean
    is_wide = len(samples) <= samples.shape[1]
    values, vectors = np.linalg.eigh((centred @ centred.T if is_wide else centred.T @ centred).astype(float))
    count = min(count, int((values > max(values[-1] * _NEGLIGIBLE, _FLAT)).sum()))
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    mix = (vectors / np.sqrt(values) if is_wide else centred @ vectors / values).astype(np.float32)
    components = centred.T @ mix if is_wide else vectors.astype(np.float32)
    return Basis(mean, components, (values / len(samples)).astype(np.float32)), mix
