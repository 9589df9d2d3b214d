"""Points, ids and masks on the output."""

from dataclasses import replace

import av
import numpy as np
import pytest
from staging import at, staged

from streamface import Pipeline
from streamface.drawing import GREEN, draw, label
from streamface.geometry import Affine
from streamface.picture import Picture


@pytest.fixture(scope="module")
def scene():
    return Pipeline().find(staged(("astronaut", 70, 80, 20), ("hopper", 240, 80, 24)), 0)


def yuv(picture):
    return picture.yuv(Affine.shift(0, 0), picture.size)


def colour_at(planes, point):
    return planes[:, round(point[1]), round(point[0])]


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "nv12", "yuv422p10le", "bgra", "gray", "gray16le"])
def test_marks_lie_on_the_faces_in_any_format(scene, pix_fmt):
    frame = av.VideoFrame.from_ndarray(scene.picture.image, "rgb24").reformat(format=pix_fmt)
    scene, chosen, other = replace(scene, picture=Picture.of(frame)), at(scene, 70, 80), at(scene, 240, 80)
    plain, drawn = (Pipeline(scale=4, track=chosen.track, draw=d).restore(scene).image for d in (False, True))
    assert drawn.format.name == pix_fmt
    plain, drawn = yuv(Picture.of(plain)), yuv(Picture.of(drawn))
    green = (GREEN[0], 0.5, 0.5) if "gray" in pix_fmt else GREEN
    for sighting, colour in (chosen, green), (other, (0.75, 0.5, 0.5)):
        for point in Affine.zoom(4, 4)(sighting.landmarks.points):
            assert colour_at(drawn, point) == pytest.approx(colour, abs=0.06)
    changed = (plain != drawn).any(axis=0)
    assert 0 < changed.mean() < 0.02
    assert not changed[:, 520:760].any()


def test_an_occluders_mask_is_washed(scene):
    result = Pipeline(scale=1).restore(scene)
    face = result.faces[0]
    filled = np.zeros(face.pixels.shape[1:], np.float32)
    filled[len(filled) // 2 :] = 1
    bare, washed = (scene.picture.resized(scene.picture.size) for _ in range(2))
    draw(bare, Affine.shift(0, 0), scene.sightings, [face])
    draw(washed, Affine.shift(0, 0), scene.sightings, [replace(face, filled=filled)])
    eyes, mouth = face.landmarks.points.reshape(2, 2, 2).mean(axis=1)
    change = yuv(washed) - yuv(bare)
    assert (colour_at(change, mouth)[1:] > (0.08, 0)).all()  # lips are nearly as red already
    assert not colour_at(change, eyes).any()


@pytest.mark.parametrize("foot", [(-50, -50), (30, 0), (500, 500)])
def test_a_label_stays_whole_at_any_edge(foot):
    middle, edge = np.zeros((2, 40, 60), np.uint8)
    label(Picture.of(middle), "12", (30, 30), 9, GREEN)
    label(Picture.of(edge), "12", foot, 9, GREEN)
    assert edge.sum() == middle.sum() > 0


def test_a_face_outside_the_view_is_not_marked(scene):
    output = scene.picture.resized(scene.picture.size)
    draw(output, Affine.shift(1000, 0), scene.sightings, [])
    assert (output.image == scene.picture.image).all()
