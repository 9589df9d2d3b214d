import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamface import Pipeline
from streamface.face import Landmarks, Scene, Sighting
from streamface.follow import MOST_ZOOM, Follower
from streamface.geometry import Affine
from streamface.picture import Picture

WIDTH, HEIGHT = 640, 360
BLANK = Picture.of(np.zeros((HEIGHT, WIDTH), np.uint8))
CORNERS = np.array([[-0.5, -0.5], [WIDTH - 0.5, HEIGHT - 0.5]])


def face(x, y, eyes=20, track=1):
    points = np.array([[-0.5, 0], [0.5, 0], [-0.4, 1], [0.4, 1]]) * eyes + (x, y)
    return Sighting(track, Landmarks(points))


def views(frames, rate=30, alive=frozenset()):
    follower, shown = Follower(), []
    for number, faces in enumerate(frames):
        scene = Scene(BLANK, number / rate, tuple(faces), alive | {each.track for each in faces})
        shown.append(follower.view(scene, faces) or Affine.shift(0, 0))
    return shown


def test_glides_onto_a_face_and_back_to_the_whole_frame():
    shown = views([[]] + [[face(400, 150)]] * 90 + [[]] * 150)
    x, y = shown[90](np.array([400, 150]))
    assert abs(x - WIDTH / 2) < 5
    assert 0.35 < y / HEIGHT < 0.45
    assert shown[90].step > 2.5
    assert shown[-1].step == 1
    speeds = np.diff([view.inverse(CORNERS) for view in shown], axis=0)
    assert abs(speeds).max() < 0.03 * WIDTH
    assert abs(np.diff(speeds, axis=0)).max() < 0.01 * WIDTH


def test_holds_still_while_a_face_fidgets():
    random = np.random.default_rng(0)
    shown = views([[face(*random.normal((300, 150), 1.5), random.normal(20, 0.3))] for _ in range(60)])
    assert all(np.allclose(view.matrix, shown[0].matrix) for view in shown)


def test_waits_for_a_face_that_may_come_back():
    shown = views([[face(300, 150)]] + [[]] * 30, alive=frozenset({1}))
    assert np.allclose(shown[-1].matrix, shown[0].matrix)


def test_jumps_at_a_cut():
    shown = views([[face(200, 150)], [face(450, 150, track=2)]])
    assert abs(shown[1](np.array([450, 150]))[0] - WIDTH / 2) < 1


def test_takes_the_same_path_at_any_frame_rate():
    slow, fast = (views([[]] + [[face(400, 150)]] * (rate // 2), rate)[-1] for rate in (10, 60))
    assert np.allclose(slow.matrix, fast.matrix)


PLACES = st.tuples(st.floats(0, WIDTH - 1), st.floats(0, HEIGHT - 1), st.floats(4, 200))


@given(st.lists(st.lists(PLACES, max_size=3), min_size=1, max_size=4))
def test_stays_in_the_frame_and_ends_with_every_face_in_view(acts):
    casts = [[face(*place, track) for track, place in enumerate(act)] for act in acts]
    shown = views([cast for cast in casts for _ in range(15)], rate=5)
    for view in shown:
        first, last = view.inverse(CORNERS)
        assert (first > CORNERS[0] - 1e-6).all()
        assert (last < CORNERS[1] + 1e-6).all()
        assert view.step <= MOST_ZOOM + 1e-6
    for x, y, _ in acts[-1]:
        assert (abs(shown[-1](np.array([x, y])) / (WIDTH, HEIGHT) - 0.5) < 0.6).all()


@pytest.mark.parametrize("layout", ["yuv420p", "nv12", "rgb24", "yuv444p10le"])
def test_a_crop_lands_on_the_part_of_a_pixel_asked_for(astronaut, layout):
    picture = Picture.of(
        av.VideoFrame.from_ndarray(cv2.GaussianBlur(astronaut, (0, 0), 2)).reformat(format=layout)
    )
    to_copy = Affine.shift(-200.3, -50.7) @ Affine.zoom(2.37, 2.37)
    cropped = picture.resized((400, 300), to_copy).yuv(Affine.shift(0, 0), (400, 300))
    gaps = [
        abs(cropped - picture.yuv(to_copy.inverse @ Affine.shift(off, off), (400, 300))).mean()
        for off in (-0.25, 0, 0.25)
    ]
    assert gaps[1] == min(gaps) < 0.002


def test_the_pipeline_restores_the_face_where_the_crop_shows_it(astronaut):
    frame = cv2.resize(astronaut, (256, 256), interpolation=cv2.INTER_AREA)
    result = Pipeline(scale=1, follow=True).process(frame, 0)
    assert result.image.shape == frame.shape
    assert result.crop.step == pytest.approx(1.5, abs=0.15)
    assert result.faces[0].scale == pytest.approx(result.crop.step)
    found = Pipeline(scale=1).find(result.image, 0, still=True).sightings[0].landmarks.points
    assert abs(found - result.crop(result.scene.sightings[0].landmarks.points)).max() < 4
