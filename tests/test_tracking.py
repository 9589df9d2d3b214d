"""Following faces as frames arrive."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import at, filed, live, numbers, place, staged, timed, wall, weights

from streamface.detection.tracking import open_tracker
from streamface.picture import Picture

ONE = ("astronaut", 160, 90, 20)


def points(scenes):
    return np.array([scene.sightings[0].landmarks.points for scene in scenes])


def noisy(frame, count, sigma=5):
    random = np.random.default_rng(0)
    return [
        (frame + random.normal(0, sigma, frame.shape)).clip(0, 255).astype(np.uint8) for _ in range(count)
    ]


def test_a_talking_face_is_one_track_at_full_weight(hello_frames):
    scenes = live(hello_frames[:90])
    assert numbers(scenes) == {1}
    assert (weights(scenes) == 1).all()


@pytest.mark.parametrize("eyes", [4, 8])
def test_a_tiny_frame_works(hello_frames, eyes):
    cuts = (frame.to_ndarray(format="rgb24")[:180, 20:200] for frame in hello_frames[:45])
    scenes = live(cv2.resize(cut, (6 * eyes, 6 * eyes), interpolation=cv2.INTER_AREA) for cut in cuts)
    assert numbers(scenes) == {1}
    assert (weights(scenes) == 1).all()


def test_points_stand_still_on_a_still_head_in_noise():
    steps = np.diff(points(live(noisy(staged(ONE), 30))[10:]), axis=0)
    assert abs(steps).mean() < 0.003 * 20


def test_points_follow_a_shaking_head_without_lag():
    frames = [wall() for _ in range(30)]
    truth = [
        place(f, "astronaut", 160 + 25 * np.sin(t / 3), 90, 20, 12 * np.sin(t / 4))
        for t, f in enumerate(frames)
    ]
    assert abs(points(live(frames)) - truth).mean(axis=(1, 2)).max() < 0.04 * 20


@pytest.mark.parametrize("rows", [slice(102, 150), slice(40, 100)], ids=["mouth", "eyes"])
def test_a_card_over_half_the_face_neither_drags_nor_ends_the_track(rows):
    frames = [staged(ONE) for _ in range(75)]
    card = wall(44, rows.stop - rows.start, seed=3)
    for t, frame in enumerate(frames):
        left = min(80 + 3 * t, 138)
        frame[rows, left : left + 44] = card
    scenes = live(frames)
    assert numbers(scenes) == {1}
    assert (weights(scenes) == 1).all()
    assert abs(points(scenes) - points(scenes)[5]).mean(axis=(1, 2)).max() < 0.08 * 20


@pytest.mark.parametrize(("size", "speed"), [((36, 24), 5), ((50, 40), 2), ((50, 40), 5)])
def test_a_head_that_turns_suddenly_behind_a_card_keeps_its_track(hello_frames, size, speed):
    clear = [frame.to_ndarray(format="rgb24") for frame in hello_frames[110:]]  # it turns at 148
    corners = (cv2.boxPoints(((110 + speed * (38 - t), 110), size, -12)) for t in range(len(clear)))
    covered = [
        cv2.fillConvexPoly(frame.copy(), card.astype(np.int32), (50, 120, 190))
        for frame, card in zip(clear, corners, strict=True)
    ]
    scenes = live(covered)
    assert numbers(scenes) == {1}
    assert (weights(scenes) > 0.9).all()
    assert abs(points(scenes) - points(live(clear))).mean() < 0.08 * 30


def test_a_later_face_fades_in():
    rise = weights(live([wall()] * 3 + [staged(("astronaut", 160, 90, 10))] * 25))
    assert rise[-1] == 1
    assert 0 <= np.diff(rise).min() <= np.diff(rise).max() < 0.2


def test_a_leaving_face_fades_out_and_ends():
    scenes = live(staged(("astronaut", 280 + t, 90, 20)) for t in range(135))
    fall = weights(scenes)
    assert (fall[:38] == 1).all()
    assert fall[-1] == 0
    assert abs(np.diff(fall)).max() < 0.3
    assert not scenes[-1].alive


@pytest.mark.parametrize("follow", [live, filed])
@pytest.mark.parametrize("speed", [1.5, 4])
def test_crossing_faces_keep_their_numbers(follow, speed):
    ways = np.arange(-60, 90, speed)
    scenes = follow(staged(("astronaut", 160 + way, 90), ("hopper", 160 - way, 92)) for way in ways)
    behind, in_front = at(scenes[0], 100, 90).track, at(scenes[0], 220, 92).track
    assert numbers(scenes) == {behind, in_front}
    assert at(scenes[-1], 160 + ways[-1], 90).track == behind
    assert all(at(scene, 160 - way, 92).track == in_front for scene, way in zip(scenes, ways, strict=True))


def test_a_face_that_returns_soon_keeps_its_number_and_a_late_one_does_not():
    face = staged(("astronaut", 160, 90, 12))
    scenes = live([face] * 5 + [wall()] * 8 + [face] * 10 + [wall()] * 25 + [face] * 10, rate=10)
    assert (scenes[5].sightings, scenes[12].alive) == ((), {1})
    assert numbers(scenes[:23]) == {1} == numbers(scenes[22:23])
    assert numbers(scenes[23:]) == {2}


@pytest.mark.parametrize("rate", [4, 30])
@pytest.mark.parametrize("eyes", [6, 14])
def test_another_person_in_the_same_place_gets_another_number(eyes, rate):
    scenes = live((staged((name, 160, 90, eyes)) for name in ["astronaut"] * 5 + ["hopper"] * 5), rate)
    assert (numbers(scenes[:5]), numbers(scenes[5:])) == ({1}, {2})


@pytest.mark.parametrize(
    ("frame", "time"),
    [(staged(ONE, on=wall(seed=1)), 0.2), (staged(ONE)[:170], 0.2), (staged(ONE), 0)],
    ids=["new picture", "new size", "time goes back"],
)
def test_a_cut_ends_every_track_and_starts_at_full_weight(frame, time):
    tracker = open_tracker("litert")
    assert numbers(tracker.update(*each) for each in timed([staged(ONE)] * 5)) == {1}
    scene = tracker.update(Picture.of(frame), time)
    assert (scene.alive, numbers([scene]), list(weights([scene]))) == ({2}, {2}, [1])


def test_a_change_of_light_is_no_cut():
    assert numbers(live([staged(ONE)] * 4 + [staged(ONE) // 2] * 4)) == {1}


@pytest.mark.parametrize("rate", [2, 5])
def test_a_walker_is_followed_at_a_few_frames_a_second(rate):
    xs = 40 + 100 * np.arange(2 * rate + 1) / rate
    scenes = live((staged(("astronaut", x, 90, 8)) for x in xs), rate)
    assert [at(scene, x, 90, 2).track for scene, x in zip(scenes, xs, strict=True)] == [1] * len(xs)


def test_a_face_that_turns_between_slow_frames_keeps_its_number():
    frame = staged(("astronaut", 160, 90, 10))
    turned = frame.copy()
    turned[50:130, 135:186] = frame[50:130, 185:134:-1]
    assert [numbers([scene]) for scene in live([frame, turned], rate=4)] == [{1}, {1}]


def test_a_small_moving_face_in_a_large_frame_is_found_within_a_second():
    empty = wall(1280, 720)
    walk = (staged(("hopper", 1100 - t, 600, 6), on=empty) for t in range(10))
    assert at(live([empty, *walk], rate=10)[-1], 1091, 600, 2)


def test_without_search_known_faces_are_followed_and_new_ones_wait():
    tracker = open_tracker("litert")
    frames = list(timed([staged(ONE)] + [staged(ONE, ("hopper", 50, 60, 10))] * 24, rate=10))
    shed = [tracker.update(*frame, search=False) for frame in frames[:20]]
    assert [len(scene.sightings) for scene in shed] == [1] * 20
    assert numbers(tracker.update(*frame) for frame in frames[20:]) == {1, 2}


def test_the_search_may_be_done_between_frames():
    tracker, scenes = open_tracker("litert"), []
    for frame in timed([staged(ONE)] + [staged(ONE, ("hopper", 50, 60, 10))] * 12, rate=10):
        scenes.append(tracker.update(*frame, search=False))
        tracker.search()
    assert [each.weight for each in scenes[-1].sightings] == [1, 1]


def test_frames_without_a_clock_still_fade_in():
    tracker = open_tracker("litert")
    frames = [wall()] + [staged(("astronaut", 160, 90, 10))] * 25
    assert weights([tracker.update(Picture.of(frame), 0) for frame in frames])[-1] == 1


_MOVES = st.tuples(
    st.integers(-30, 190),
    st.integers(-30, 120),
    st.sampled_from([0, 1e-9, 0.03, 0.5, 900, -1]),
    st.booleans(),
)


@settings(max_examples=12)
@given(st.lists(_MOVES, min_size=2, max_size=6))
def test_any_moves_and_times_give_sound_scenes(moves):
    tracker, time, ended, alive = open_tracker("litert"), 0, set(), frozenset()
    for x, y, step, search in [(80, 45, 0, True), *moves]:
        time += step
        frame = staged(("astronaut", x, y, 14), on=wall(160, 90))
        scene = tracker.update(Picture.of(frame), time, search=search)
        ended, alive = ended | (alive - scene.alive), scene.alive
        assert numbers([scene]) <= alive
        assert not ended & alive
        assert all(
            0 < each.weight <= 1 and np.isfinite(each.landmarks.mesh).all() for each in scene.sightings
        )
