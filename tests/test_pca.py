"""The fast code against the papers' equations, written out plainly."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamface.pca.basis import Basis
from streamface.pca.local import Eigentransform, LocalPCA, blend_where_alike, shrink
from streamface.pca.recursive import Recursion, blend, weights_from

seeds = st.integers(0, 2**16)


def noise(seed, *shape):
    return np.random.default_rng(seed).random(shape, np.float32)


def eigentransform(low, lows, highs, count):
    """He, Su and Chen's eqs. (1) to (8), with a training sample in each column."""
    m_l, m_h = lows.mean(axis=1, dtype=float), highs.mean(axis=1, dtype=float)
    centred = lows - m_l[:, None]
    values, vectors = np.linalg.eigh(centred.T @ centred)  # (2)
    mix = vectors[:, -count:] @ np.diag(values[-count:] ** -0.5)
    w = (centred @ mix).T @ (low - m_l)  # (5), (1)
    return (highs - m_h[:, None]) @ (mix @ w) + m_h  # (6), (8)


def local_pca(low, lows, highs, count):
    factor = highs.shape[1] // lows.shape[1]
    sums, overlaps = np.zeros(highs.shape[1:]), np.zeros(highs.shape[1:])
    for top in {min(i, low.shape[0] - 3) for i in range(0, low.shape[0] - 1, 2)}:
        for left in {min(j, low.shape[1] - 3) for j in range(0, low.shape[1] - 1, 2)}:
            small = np.s_[..., top : top + 3, left : left + 3]
            large = np.s_[..., top * factor : (top + 3) * factor, left * factor : (left + 3) * factor]
            columns = (patches.reshape(len(lows), -1).T for patches in (lows[small], highs[large]))
            sums[large] += eigentransform(low[small].ravel(), *columns, count).reshape(3 * factor, -1)
            overlaps[large] += 1
    return sums / overlaps


def recursive_pca(basis, x0, w, alpha, steps):
    """Wang and Tao's eqs. (10), (14) and (4)."""
    m, v, x, ys = basis.mean.astype(float), basis.components.astype(float), x0, []
    for _ in range(steps):
        ys.append(v.T @ (x - m))
        y = ys[-1] + alpha * (ys[-1] - ys[-2]) if len(ys) > 1 else ys[-1]
        x = w * x0 + (1 - w) * (m + v @ y)
    return ys


@given(seeds, st.integers(3, 9), st.integers(3, 8), st.sampled_from([4, 8, 16]), st.sampled_from([4, 9]))
def test_local_pca_follows_its_equations(seed, height, width, factor, count):
    highs = noise(seed, 31, height * factor, width * factor)
    lows = shrink(highs, factor)
    fast = LocalPCA.fit(lows[1:], highs[1:], count).hallucinate(lows[0])
    np.testing.assert_allclose(fast, local_pca(lows[0], lows[1:], highs[1:], count), atol=2e-3)


@given(seeds)
def test_the_global_eigentransform_follows_its_equations(seed):
    highs = noise(seed, 13, 16, 12)
    lows = shrink(highs, 2)
    model = Eigentransform.fit(lows[1:], highs[1:], 7)
    plain = eigentransform(lows[0].ravel(), lows[1:].reshape(12, -1).T, highs[1:].reshape(12, -1).T, 7)
    np.testing.assert_allclose(model.hallucinate(lows[0], bound=1e6).ravel(), plain, atol=1e-3)
    np.testing.assert_allclose(model.hallucinate(lows[0], bound=0), highs[1:].mean(axis=0), atol=1e-5)


@given(seeds, st.integers(1, 12), st.integers(2, 12))
def test_a_full_basis_is_orthonormal_and_holds_its_samples(seed, count, size):
    samples = noise(seed, count, size)
    basis = Basis.fit(samples, 100)
    rank = len(basis.variances)
    assert rank <= min(count - 1, size)
    np.testing.assert_allclose(basis.components.T @ basis.components, np.eye(rank), atol=2e-2)
    np.testing.assert_allclose(basis.reconstruct(samples), samples, atol=5e-3)
    np.testing.assert_allclose(basis.project(samples).var(axis=0), basis.variances, atol=1e-4)


def test_identical_samples_span_nothing():
    assert Basis.fit(np.full((5, 40), 0.3, np.float32), 3).components.shape == (40, 0)


@given(seeds, st.sampled_from([0, 0.3, 0.5]), st.booleans())
def test_the_recursion_follows_its_equations(seed, alpha, is_soft):
    basis, face, weights = Basis.fit(noise(seed, 20, 60), 8), noise(seed + 1, 60), noise(seed + 2, 60)
    weights = weights if is_soft else weights.round()
    fast = list(islice(Recursion(alpha).steps(basis, face, weights), 12))
    np.testing.assert_allclose(fast, recursive_pca(basis, face, weights, alpha, 12), atol=1e-5)


def test_the_recursion_stops_by_the_papers_rule_or_at_its_cap():
    basis, face, weights = Basis.fit(noise(0, 20, 60), 8), noise(1, 60), noise(2, 60).round()
    changes = np.abs(np.diff(recursive_pca(basis, face, weights, 0.5, 60), axis=0)).max(axis=1)
    assert Recursion(epsilon=1e-3).solve(basis, face, weights)[1] == 1 + np.argmax(changes < 1e-3)
    assert Recursion(epsilon=0, cap=5).solve(basis, face, weights)[1] == 5


@pytest.mark.parametrize("prior", [0, 0.2])
def test_the_fixed_point_is_the_likeliest_face_and_a_warm_start_stays_there(prior):
    basis, face, weights = Basis.fit(noise(0, 20, 60), 8), noise(1, 60), noise(2, 60).round()
    seen = basis.components * weights[:, None]
    likeliest = np.linalg.solve(seen.T @ seen + np.diag(prior / basis.variances), (face - basis.mean) @ seen)
    recursion = Recursion(epsilon=1e-5, noise=prior)
    found, cold_steps = recursion.solve(basis, face, weights)
    np.testing.assert_allclose(found, likeliest, atol=1e-3)
    assert recursion.solve(basis, face, weights, found)[1] <= 2 < cold_steps


def test_a_hidden_part_of_a_face_in_the_space_comes_back():
    samples, weights = noise(0, 6, 200), (np.arange(200) >= 50).astype(np.float32)
    basis, covered = Basis.fit(samples, 5), samples[0] * weights
    found, _ = Recursion(epsilon=1e-6).solve(basis, covered, weights)
    np.testing.assert_allclose(blend(covered, basis.instance(found), weights), samples[0], atol=1e-4)


def test_weights_fall_with_the_distance_from_face_space():
    assert weights_from(np.float32([0, 1, 2, 3, 9]), 1, 3).tolist() == [1, 1, 0.5, 0, 0]


def test_a_patch_keeps_its_past_only_where_it_agrees():
    previous = np.float32([[0.001] * 9, [0.5] * 9])
    blended = blend_where_alike(np.zeros_like(previous), previous, tolerance=0.01, memory=0.5)
    np.testing.assert_allclose(blended[:, 0], [0.0005, 0], atol=1e-5)
