"""Following faces in a file, where the next second is known."""

import numpy as np
import pytest
from staging import at, filed, numbers, staged, timed, wall, weights

from streamface.detection.hindsight import HELD_BYTES
from streamface.detection.tracking import open_tracker

FACE = staged(("astronaut", 160, 90, 10))


@pytest.mark.parametrize("count", [0, 1, 45])
def test_every_frame_comes_back_in_order_at_full_weight(count):
    scenes = filed([FACE] * count)
    assert [scene.time for scene in scenes] == [index / 30 for index in range(count)]
    assert (weights(scenes) == 1).all()


def test_a_face_is_known_from_when_it_appears_and_fades_before_it_goes():
    empty = wall(640, 360)
    scenes = filed(
        [empty] * 4 + [staged(("astronaut", 500 + t, 250, 6), on=empty) for t in range(36)] + [empty] * 4
    )
    assert [bool(at(scene, 496 + t, 250, 2)) for t, scene in enumerate(scenes)] == [
        4 <= t < 40 for t in range(44)
    ]
    assert all(numbers([scene]) <= scene.alive for scene in scenes)
    assert weights(scenes).max() == 1
    assert abs(np.diff(weights(scenes))).max() < 0.2


def test_a_small_face_among_large_ones_is_known_within_a_second():
    room = staged(("astronaut", 200, 200, 24), on=wall(800, 450))
    scenes = filed([room] + [staged(("hopper", 700 - t, 300, 6), on=room) for t in range(20)], rate=10)
    assert all(at(scene, 700 - t, 300, 2) for t, scene in enumerate(scenes[1:]) if t >= 10)


def test_nothing_fades_or_is_followed_across_a_cut():
    scenes = filed([FACE] * 8 + [staged(("astronaut", 160, 90, 10), on=wall(seed=1))] * 8)
    assert (weights(scenes) == 1).all()
    assert [scene.alive for scene in scenes] == [{1}] * 8 + [{2}] * 8


def test_a_face_behind_a_pillar_is_not_painted_on_it_and_keeps_its_number():
    frames = [staged(("astronaut", 90 + 2 * t, 90, 12)) for t in range(75)]
    for frame in frames:
        frame[:, 130:190] = wall(60, 180, seed=2)
    scenes = filed(frames)
    assert numbers(scenes[:10]) == numbers(scenes[-10:]) == numbers(scenes) == {1}
    assert not numbers(scenes[28:43])


def test_a_run_repeats_exactly():
    def run():
        frames = (staged(("hopper", 60 + t, 60, 6), ("astronaut", 340 - 5 * t, 100)) for t in range(25))
        return [
            [(s.track, s.weight, s.landmarks.points.tolist()) for s in scene.sightings]
            for scene in filed(frames)
        ]

    first = run()
    assert len(first[-1]) == 2
    assert first == run()


@pytest.mark.parametrize(("shape", "most"), [((90, 160), 32), ((2160, 3840), HELD_BYTES // (2160 * 3840))])
def test_at_most_a_second_and_the_memory_cap_are_held(shape, most):
    frame, pulled = np.zeros(shape, np.uint8), []

    def frames():
        for each in timed([frame] * 40):
            pulled.append(each)
            yield each

    held = [len(pulled) - done for done, _ in enumerate(open_tracker("litert").look_ahead(frames()))]
    assert most - 1 <= max(held) <= most
