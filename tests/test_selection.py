"""Choosing faces: by track, size, place and rank, without flicker."""

import numpy as np
import pytest
from footage import write
from hypothesis import given
from hypothesis import strategies as st
from staging import at, staged, wall

from streamface import Pipeline
from streamface.face import Landmarks, Scene, Sighting
from streamface.picture import Picture
from streamface.selection import Selector
from streamface.settings import Settings

PICTURE = Picture.of(wall())
SHAPE = np.array([[-0.5, -0.5], [0.5, -0.5], [-0.4, 0.5], [0.4, 0.5]])
STEP = 1 / 30 / 0.2  # of a fade, in a frame


def weights(frames, **options):
    """Each frame is {track: (x, size)}, and every track stays alive. Return (frames, tracks 1 to 3)."""
    selector, found = Selector(Settings(**options)), np.zeros((len(frames), 3))
    for number, faces in enumerate(frames):
        sightings = tuple(Sighting(n, Landmarks(SHAPE * size + (x, 50))) for n, (x, size) in faces.items())
        scene = selector.select(Scene(PICTURE, number / 30, sightings, frozenset({1, 2, 3})))
        assert [each.track for each in scene.sightings] == list(faces)
        for each in scene.sightings:
            found[number, each.track - 1] = each.weight
    return found


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 1, 1]),
        ({"track": [1, 3]}, [1, 0, 1]),
        ({"min_face": 12}, [0, 1, 1]),
        ({"max_faces": 1}, [0, 1, 0]),
        ({"region": (100, 0, 200, 100)}, [0, 1, 1]),
        ({"region": (0, 60, 300, 100)}, [0, 0, 0]),
        ({"track": [1, 3], "max_faces": 1}, [0, 0, 1]),
    ],
)
def test_what_is_chosen_from_the_first_frame(options, expected):
    assert weights([{1: (50, 8), 2: (150, 20), 3: (250, 14)}] * 2, **options).tolist() == [expected] * 2


@pytest.mark.parametrize(
    ("options", "frame"),
    [
        ({"min_face": 10}, lambda wobble: {1: (50, 10 + wobble)}),
        ({"region": (0, 0, 50, 100)}, lambda wobble: {1: (50 - 3 * wobble, 10)}),
        ({"max_faces": 1}, lambda wobble: {1: (50, 10 + wobble), 2: (150, 10 - wobble)}),
    ],
)
def test_a_face_that_wavers_at_a_limit_stays_chosen(options, frame):
    found = weights([frame(np.cos(number)) for number in range(60)], **options)
    assert (found == (1, 0, 0)).all()


def test_a_face_that_crosses_a_region_fades_in_and_out():
    found = weights([{1: (x, 10)} for x in range(0, 200, 2)], region=(50, 0, 80, 100))[:, 0]
    assert (found[24], found[32], found[66], found[75]) == (0, 1, 1, 0)
    assert abs(np.diff(found)).max() == pytest.approx(STEP)


def test_a_place_among_the_largest_is_held_through_a_blink_and_no_longer():
    both, small = {1: (50, 20), 2: (150, 10)}, {2: (150, 10)}
    found = weights([both] * 5 + [small] * 5 + [both] * 5 + [small] * 40, max_faces=1)
    assert not found[:25, 1].any()
    assert found[10, 0] == found[-1, 1] == 1


@given(st.lists(st.tuples(*[st.floats(4, 40)] * 3), min_size=2, max_size=12), st.integers(1, 2))
def test_no_weight_jumps_and_no_frame_has_too_many(sizes, most):
    frames = [{n + 1: (50, size) for n, size in enumerate(each)} for each in sizes for _ in range(4)]
    found = weights(frames, max_faces=most, min_face=10)
    assert abs(np.diff(found, axis=0)).max() <= STEP + 1e-9
    assert (found > 0).sum(axis=1).max() <= most


def test_a_pipeline_restores_and_follows_only_the_chosen_face():
    frame = staged(("astronaut", 70, 80, 14), ("hopper", 240, 80, 18))
    scene = Pipeline().find(frame, 0)
    left, right = at(scene, 70, 80), at(scene, 240, 80)
    result = Pipeline(scale=2, region=(0, 0, 160, 180)).restore(scene)
    assert [face.track for face in result.faces] == [left.track]
    assert {each.track: each.weight for each in result.scene.sightings} == {left.track: 1, right.track: 0}
    changed = (result.image != result.untouched().image).any(axis=(0, 2))
    assert changed[:320].any()
    assert not changed[320:].any()
    followed = Pipeline(scale=1, track=right.track, follow=True).restore(scene)
    assert followed.crop(left.landmarks.points)[:, 0].max() < 0
    assert abs(followed.crop(right.landmarks.points)[:, 0].mean() - 160) < 40


def test_live_names_a_track_that_never_appeared(cli, tmp_path):
    clip = write(tmp_path / "in.mp4")
    run = cli("live", clip, "--report", tmp_path / "r.jsonl", "--track", 1, "--track", 5)
    assert run.stderr.endswith(". Track 5 never appeared.\n")
