"""What users see of the default method, on a person and photographs that it was not trained on."""

import pickle
import shutil
from itertools import groupby

import cv2
import numpy as np
import pytest
from footage import faces, psnr
from hypothesis import given
from hypothesis import strategies as st

import streamface
import streamface_models
from streamface import weights
from streamface.network.graph import Graph
from streamface.network.patch_map import MARGIN, PatchMap
from streamface.picture import Picture
from streamface.stages import motion
from streamface.stages.hallucinator import CLOSE, LARGE, layout_for

HELLO_FACE = np.s_[62:125, 88:150]
HEAD, FACE = np.s_[32:224, 128:320], np.s_[45:135, 60:135]  # of the astronaut, and within that
POINTS = np.array([[76.0, 68], [119, 71], [73, 107], [117, 110]])


def resized(picture, factor):
    kernel = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return cv2.resize(picture, None, fx=factor, fy=factor, interpolation=kernel)


def noisy(picture, level, seed):
    return (
        (picture + np.random.default_rng(seed).normal(0, level, picture.shape)).clip(0, 255).astype(np.uint8)
    )


def restored(frames, **options):
    pipeline = streamface.Pipeline(**options)
    return [pipeline.process(frame, number / 30).image for number, frame in enumerate(frames)]


def gain(ours, plain, truth, where):
    return psnr(ours[where], truth[where]) - psnr(plain[where], truth[where])


@pytest.fixture
def head(astronaut):
    return astronaut[HEAD]


def test_a_small_talking_face_gains_true_detail_and_does_not_flicker():
    truth = np.array(faces(40)[::2])  # the clip shows each picture twice
    small = [resized(frame, 1 / 4) for frame in truth]
    ours, plain = np.array(restored(small, scale=4)), np.array([resized(frame, 4) for frame in small])
    truth, ours, plain = (clip @ (0.299, 0.587, 0.114) for clip in (truth, ours, plain))
    where = np.s_[:, *HELLO_FACE]
    assert gain(ours, plain, truth, where) > 0.8
    flicker = [np.abs(np.diff((clip - truth)[where], axis=0)).mean() for clip in (ours, plain)]
    assert flicker[0] < 1.05 * flicker[1]


@pytest.mark.parametrize("scale", [2, 4, 8])
def test_a_still_gains_at_any_scale(head, scale):
    small = resized(head, 1 / scale)
    assert gain(restored([small], scale=scale)[0], resized(small, scale), head, FACE) > 0.3


def test_a_blown_up_face_is_sharpened(head):
    soft = resized(resized(head, 1 / 3), 3)
    assert gain(restored([soft], scale=1)[0], soft, head, FACE) > 0.4


@pytest.mark.parametrize("size", [0.5, 1, 2, 5])
def test_noise_is_cleaned_at_every_size_and_the_skin_keeps_its_tone(head, size):
    truth = resized(head, size)
    frames = [noisy(truth, 10, seed) for seed in range(8)]
    ours = restored(frames, scale=1)[-1]
    where = tuple(slice(int(side.start * size), int(side.stop * size)) for side in FACE)
    assert gain(ours, frames[-1], truth, where) > 2.5
    assert np.abs((ours[where] - frames[-1][where].astype(float)).mean(axis=(0, 1))).max() < 1


def test_a_soft_close_up_takes_a_coarser_grid_until_it_is_sharp_again(head):
    sharp = resized(head, 2.3)
    sharp = cv2.add(sharp, np.random.default_rng(0).normal(0, 9, (*sharp.shape[:2], 1)).repeat(3, 2), dtype=0)
    soft = cv2.GaussianBlur(sharp, (0, 0), 2.5)
    frames = [noisy(truth, 10, seed) for seed, truth in enumerate([soft] * 25 + [sharp] * 25)]
    pipeline = streamface.Pipeline(scale=1)
    results = [pipeline.process(frame, number / 30) for number, frame in enumerate(frames)]
    grids = [result.faces[0].layout.eyes for result in results]
    assert [grid for grid, _ in groupby(grids)] == [96, 64, 96]
    where, change = np.s_[105:310, 140:310], grids.index(64)
    before, after = (gain(results[n].image, frames[n], soft, where) for n in (change - 1, change))
    assert after > before - 1 > 5


def test_a_folder_without_a_model_for_close_ups_serves_them_with_its_large_one(head, tmp_path):
    for name in "small", "large":
        shutil.copy(streamface_models.FOLDER / f"hallucinator-{name}.npz", tmp_path)
    frames = [noisy(resized(head, 2.3), 10, seed) for seed in range(2)]
    without = restored(frames, scale=1, models=tmp_path)
    shutil.copy(tmp_path / "hallucinator-large.npz", tmp_path / "hallucinator-close.npz")
    assert np.array_equal(without, restored(frames, scale=1, models=tmp_path))
    assert not np.array_equal(without, restored(frames, scale=1))


@pytest.mark.parametrize("model", [LARGE, CLOSE])
def test_patches_lose_nothing_between_analysis_and_synthesis(model):
    network = PatchMap.read(weights.load(None, model))
    luma = np.random.default_rng(0).random((1, 32, 32, 1), np.float32)
    graph = Graph(lambda ops, x: [network.synthesize(ops, network.analyse(ops, x))], {}, [luma.shape])
    inner = np.s_[0, 2:-2, 2:-2]
    assert np.allclose(graph(luma)[0][:, MARGIN:-MARGIN, MARGIN:-MARGIN][inner], luma[inner], atol=1e-4)


def test_a_sharp_face_is_left_as_it_was(head):
    assert psnr(restored([head] * 5, scale=1)[-1][FACE], head[FACE]) > 42


def test_a_face_that_was_left_alone_is_cleaned_soon_after_noise_sets_in():
    (clean,) = faces(1)
    frames = [clean] * 5 + [noisy(clean, 10, seed) for seed in range(35)]
    ours = restored(frames, scale=1)
    assert np.array_equal(ours[4], clean)
    assert gain(ours[-1], frames[-1], clean, HELLO_FACE) > 2.5


def test_a_face_that_was_left_alone_keeps_its_pixels_when_the_frame_is_reused():
    (frame,) = faces(1)
    frame, pipeline = frame.copy(), streamface.Pipeline(scale=1)
    *_, result = (pipeline.process(frame, number / 30) for number in range(3))
    (face,) = result.faces
    expected = Picture.of(frame).yuv(face.transform, face.layout.size)
    assert np.array_equal(result.image, frame)
    frame[...] = 0
    assert np.array_equal(pickle.loads(pickle.dumps(face)).pixels, expected)
    assert np.array_equal(face.pixels, expected)
    assert face.pixels is face.pixels


def test_grey_stays_grey(head):
    grey = resized(head, 1 / 4)[..., [1, 1, 1]].copy()
    assert np.ptp(restored([grey] * 3, scale=4)[-1], axis=2).max() <= 1


def test_strength_keeps_its_share_of_the_change(head):
    small = resized(head, 1 / 4)
    none, half, full = (restored([small], scale=4, strength=s)[0].astype(float) for s in (0, 0.5, 1))
    assert np.array_equal(none, resized(small, 4))
    assert np.abs(full - none).max() > 10
    assert np.abs((none + full) / 2 - half)[FACE].mean() < 0.5


def test_a_sudden_change_leaves_no_trail_and_is_not_painted_over(head):
    covered = head.copy()
    covered[95:125, 70:125] = (60, 90, 160)
    frames = [
        noisy(resized(frame, 1 / 2), 4, seed) for seed, frame in enumerate([head] * 6 + [covered, head])
    ]
    *_, during, after = restored(frames, scale=2, points=(POINTS / 2).tolist())
    inner = np.s_[101:119, 76:119]
    assert np.abs(during[inner] - covered[inner].astype(float)).mean() < 5
    assert psnr(after[inner], head[inner]) > psnr(resized(frames[-1], 2)[inner], head[inner]) - 0.5


def test_after_a_cut_nothing_of_the_last_person_remains(head):
    other = resized(faces(1)[0][:, 30:214], 1 / 2)
    small = cv2.resize(head, other.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert np.array_equal(restored([other] * 4 + [small], scale=2)[-1], restored([small], scale=2)[0])


def test_a_change_of_grid_makes_no_jump(head):
    pipeline = streamface.Pipeline(scale=4)
    small = resized(head, 0.42)
    scenes = [pipeline.find(small, number / 30) for number in range(7)]
    results = [
        pipeline.restore(scene, finest=32 if number < 6 else None) for number, scene in enumerate(scenes)
    ]
    before, after = results[-2:]
    assert (before.faces[0].layout.eyes, after.faces[0].layout.eyes) == (32, 64)
    assert psnr(before.image, after.image) > psnr(before.image, resized(small, 4)) + 3


def test_a_misnamed_model_is_refused(head, tmp_path):
    for name in "small", "large":
        shutil.copy(
            streamface_models.FOLDER / "hallucinator-small.npz", tmp_path / f"hallucinator-{name}.npz"
        )
    with pytest.raises(streamface.StreamfaceError, match="damaged or misnamed"):
        restored([head], scale=2, models=tmp_path)


@given(st.floats(2, 400), st.sampled_from([1, 2, 3, 4, 8]), st.floats(0.95, 1.05))
def test_a_wavering_size_keeps_its_grid(eyes, scale, waver):
    layout = layout_for(eyes, scale)
    assert layout_for(eyes * waver, scale, layout) == layout


@given(st.floats(-2, 2), st.floats(-2, 2))
def test_motion_is_found_to_a_fraction_of_a_pixel(astronaut, x, y):
    luma = cv2.GaussianBlur(astronaut[..., 1].astype(np.float32) / 255, (0, 0), 1)
    last, now = (cv2.getRectSubPix(luma, (88, 104), (224 + dx, 120 + dy)) for dx, dy in ((0, 0), (x, y)))
    field = motion.estimate(last, now)[2:-2, 2:-2] * (88, 104)
    assert np.abs(field - (x, y)).mean() < 0.15
