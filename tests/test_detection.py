"""Finding faces in one picture."""

import hashlib
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from staging import place, staged, still, wall

from streamface.detection.detector import MODELS, Model
from streamface.detection.portrait import PortraitFinder
from streamface.detection.tiles import tiles_for
from streamface.errors import StreamfaceError
from streamface.picture import Picture


def error(sighting, truth):
    """The points' mean error, in eye distances."""
    return np.hypot(*(sighting.landmarks.points - truth).T).mean() / np.hypot(*(truth[1] - truth[0]))


def test_a_portrait_gives_its_eyes_and_mouth(astronaut):
    landmarks = PortraitFinder().find(Picture.of(astronaut))
    assert landmarks.points == pytest.approx(
        np.array([[203, 101], [247, 104], [202, 140], [246, 142]]), abs=3
    )
    assert landmarks.mesh.shape == (468, 2)


def test_a_wall_is_no_portrait():
    assert PortraitFinder().find(Picture.of(wall())) is None


def test_a_still_is_searched_at_every_size():
    frame = wall(960, 540)
    heads = [(40, 40, 6), (900, 490, 8), (480, 60, 14), (700, 250, 28), (250, 300, 44)]
    truths = [place(frame, "astronaut", *head) for head in heads]
    found = still(frame)
    assert len(found) == len(heads)
    for truth in truths:
        assert min(error(sighting, truth) for sighting in found) < 0.15
    assert {sighting.weight for sighting in found} == {1}


@pytest.mark.parametrize("others", [[], [20]], ids=["alone", "beside a smallish one"])
def test_a_large_photograph_is_searched_finely_unless_all_its_faces_are_large(others):
    frame = np.full((2160, 3840, 3), 120, np.uint8)
    for index, eyes in enumerate([8, *others]):
        place(frame[:600, :900], "astronaut", 350 + 300 * index, 330, eyes)
    assert len(still(frame)) == 1 + len(others)


def test_a_small_face_on_a_plain_wall_is_not_burnt_out():
    plain = wall(1280, 720) // 3 + 80
    heads = [
        (name, 100 + 260 * x, y, 6) for x in range(5) for name, y in (("astronaut", 150), ("hopper", 520))
    ]
    assert len(still(staged(*heads, on=plain))) == len(heads)


def test_a_face_may_fill_the_picture(hopper):
    (sighting,) = still(hopper[140:340, 170:360])
    assert sighting.landmarks.eye_distance == pytest.approx(82, abs=6)


@pytest.mark.parametrize("degrees", [-60, 35, 90])
def test_a_tilted_face_is_found(degrees):
    frame = wall()
    truth = place(frame, "astronaut", 160, 90, 20, degrees)
    (sighting,) = still(frame)
    assert error(sighting, truth) < 0.08


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.15, 5), (0.25, 150)])
def test_grey_dark_and_washed_out_faces_are_found(gain, offset):
    frame = wall()
    truth = place(frame, "astronaut", 100, 70, 8)
    (sighting,) = still((cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) * gain + offset).astype(np.uint8))
    assert error(sighting, truth) < 0.15


@pytest.mark.parametrize("form", ["yuv420p", "yuv422p10le", "nv12", "gray", "bgra"])
def test_the_pixel_format_does_not_matter(form):
    frame = wall(1280, 720)
    truth = place(frame, "hopper", 600, 300, 80)
    (sighting,) = still(av.VideoFrame.from_ndarray(frame, "rgb24").reformat(format=form))
    assert error(sighting, truth) < 0.05


def test_a_face_cut_by_the_edge_is_found():
    (sighting,) = still(staged(("astronaut", 14, 90, 24)))
    assert sighting.weight == 1


def test_things_are_not_faces(astronaut, hopper):
    noise = np.random.default_rng(0).integers(0, 256, (180, 320, 3), np.uint8)
    for frame in astronaut[200:], astronaut[:, 300:], hopper[360:], noise, np.zeros((90, 90), np.uint8):
        assert still(frame) == ()


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 3), (24, 24)])
def test_a_picture_of_any_shape_can_be_searched(size):
    assert still(wall(*size)) == ()


@given(st.integers(1, 12000), st.integers(1, 12000), st.floats(0, 1), st.floats(0, 1))
def test_the_finest_tiles_cover_every_point_and_are_few(width, height, across, down):
    tiles = tiles_for((width, height))
    point = complex(across * (width - 1), down * (height - 1))
    finest = [tile for tile in tiles if tile.side == tiles[-1].side]
    offsets = [(point - tile.centre) / tile.side for tile in finest]
    assert any(max(abs(offset.real), abs(offset.imag)) <= 0.501 for offset in offsets)
    assert len(tiles) < 260


def test_the_models_match_their_checksums():
    listed = {
        name: digest for digest, name in map(str.split, (MODELS / "SHA256SUMS").read_text().splitlines())
    }
    assert listed == {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in MODELS.glob("*.tflite")
    }


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / "cut.tflite").write_bytes((MODELS / "face_landmark.tflite").read_bytes()[:5000])
    with pytest.raises(StreamfaceError, match=r"cut\.tflite is missing or damaged"):
        Model(tmp_path / "cut.tflite", 0)


def test_loading_the_models_prints_nothing_and_leaves_stderr_working():
    code = (
        "import sys, streamface.detection.tracking as t; t.open_tracker('litert'); sys.stderr.write('ours')"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b"ours"
