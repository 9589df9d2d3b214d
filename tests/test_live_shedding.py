from itertools import pairwise
from math import inf

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from streamface import Pipeline
from streamface.face import Landmarks, Scene, Sighting
from streamface.jobs.live.shedding import Governor, Rationer

RATE = 30
COSTS = {None: 1, 96: 0.6, 64: 0.3}


def scene_of(number, tracks):
    """A track's face is as large as its number."""
    points = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    sightings = tuple(Sighting(track, Landmarks(points * track)) for track in tracks)
    return Scene(None, number / RATE, sightings, frozenset(tracks))


def simulate(seconds, faces, load_of_a_face):
    """Return each frame's load, grid and weights."""
    governor, rationer, restored, history = Governor(), Rationer(), set(), []
    for number in range(seconds * RATE):
        scene = rationer.ration(scene_of(number, range(1, faces + 1)), governor.most_faces, restored)
        restored = {each.track for each in scene.sightings if each.weight}
        load = 0.1 + len(restored) * COSTS[governor.finest] * load_of_a_face(scene.time)
        history.append((load, governor.finest, [each.weight for each in scene.sightings]))
        governor.note(scene.time, load, len(restored))
    return history


def test_a_passing_stall_sheds_nothing():
    history = simulate(10, 1, lambda time: 9 if time % 2 < 0.06 else 0.4)
    assert {(grid, *weights) for _, grid, weights in history} == {(None, 1)}


def test_takes_smaller_grids_before_any_face_goes():
    load, grid, weights = simulate(5, 2, lambda _: 0.8)[-1]
    assert (grid, weights) == (64, [1, 1])
    assert load < 0.7


def test_fades_out_the_smallest_faces_and_brings_all_back_afterwards():
    history = simulate(90, 6, lambda time: 0.6 if time < 10 else 0.03)
    load, _, weights = history[9 * RATE]
    assert weights == [0, 0, 0, 1, 1, 1]
    assert load < 0.7
    assert history[-1][1:] == (None, [1] * 6)
    assert abs(np.diff([weights for _, _, weights in history], axis=0)).max() < 0.12


def test_keeps_the_last_face_unless_frames_are_being_lost():
    assert simulate(6, 1, lambda _: 2.7)[-1][2] == [1]
    assert simulate(3, 1, lambda _: 4)[-1][2] == [0]


@settings(max_examples=4)
@given(st.integers(1, 8), st.floats(0.1, 6))
def test_a_steady_load_makes_nothing_pulse(faces, load):
    states = [(grid, sum(map(bool, weights))) for _, grid, weights in simulate(300, faces, lambda _: load)]
    assert sum(old != new for old, new in pairwise(states[180 * RATE :])) <= 4


def test_a_face_that_was_not_chosen_takes_no_room():
    rationer, restored = Rationer(), set()
    for number in range(20):
        scene = rationer.ration(scene_of(number, [1, 2, 3]), 1, restored)
        restored = {each.track for each in scene.sightings if each.weight} & {1}
    assert scene.sightings[0].weight == 1


def test_the_pipeline_caps_the_grid_and_skips_a_shed_face(astronaut):
    pipeline = Pipeline(scale=1)
    scene = pipeline.find(astronaut[40:200, 150:310].repeat(3, 0).repeat(3, 1), 0)
    assert pipeline.restore(scene).faces[0].layout.eyes > 64
    assert pipeline.restore(Rationer().ration(scene, inf, ()), finest=64).faces[0].layout.eyes == 64
    shed = pipeline.restore(Rationer().ration(scene, 0, ()))
    assert not shed.faces
    assert np.array_equal(shed.image, scene.picture.image)
