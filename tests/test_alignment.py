from dataclasses import replace

import cv2
import numpy as np
from footage import psnr
from hypothesis import given
from hypothesis import strategies as st

from streamface.alignment import feather, fit, normalize, paste
from streamface.face import Landmarks, Layout, Sighting
from streamface.geometry import Affine
from streamface.picture import Picture

LAYOUT = Layout.tight(64)
ASTRONAUT = Sighting(1, Landmarks(np.array([[204.0, 100], [247, 103], [201, 139], [245, 142]])))


def standard_points(layout):
    return (
        np.array([(-0.5, 0), (0.5, 0), (-0.4, layout.mouth_drop), (0.4, layout.mouth_drop)]) * layout.eyes
        + layout.origin
    )


@given(st.floats(-3, 3), st.floats(0.05, 5), st.floats(0.5, 2), st.floats(-999, 999), st.floats(-999, 999))
def test_the_normalizer_recovers_the_papers_transform(theta, s, t, x, y):
    cos, sin = np.cos(theta), np.sin(theta)
    matrix = np.array([[s * cos, -s * t * sin, x], [s * sin, s * t * cos, y]])  # eq. (5)
    points = standard_points(LAYOUT) @ matrix[:, :2].T + (x, y)
    transform = fit(points, LAYOUT)
    assert np.allclose(transform.matrix, matrix, atol=1e-6)
    assert np.allclose(transform.inverse(points), standard_points(LAYOUT), atol=1e-6)


def test_layouts_map_onto_each_other():
    paper = Layout.paper()
    assert np.allclose(LAYOUT.to(paper)(standard_points(LAYOUT)), standard_points(paper))


def test_a_face_pasted_back_is_the_face_that_was_cut(astronaut):
    face = normalize(Picture.of(astronaut), ASTRONAUT, LAYOUT)
    blank = Picture.of(np.zeros_like(astronaut))
    paste(blank, Affine.zoom(1, 1), face, replace(face, replaced=np.ones_like(face.inside)), 1)
    middle = np.s_[85:155, 195:255]
    assert psnr(blank.image[middle], astronaut[middle]) > 40
    assert not blank.image[250:].any()


def test_one_cover_for_all_pastes_as_a_mask_of_it_does(hello_frames):
    picture = Picture.of(hello_frames[0])
    face = normalize(picture, ASTRONAUT, LAYOUT)
    even, mask = 0.6 * face.inside, 0.6 * face.inside
    mask[0, 0] = 0
    outputs = [picture.resized(picture.size) for _ in range(2)]
    for output, replaced in zip(outputs, (even, mask), strict=True):
        paste(output, Affine.zoom(1, 1), face, replace(face, pixels=1 - face.pixels, replaced=replaced), 1)
    for one, other, old in zip(outputs[0].channels, outputs[1].channels, picture.channels, strict=True):
        assert cv2.absdiff(one, other).max() <= 1 < cv2.absdiff(one, old).max()


def test_no_change_pastes_nothing(astronaut):
    face = normalize(Picture.of(astronaut), ASTRONAUT, LAYOUT)
    output = Picture.of(astronaut.copy())
    paste(output, Affine.zoom(1, 1), face, replace(face, pixels=face.pixels.copy()), 1)
    assert np.array_equal(output.image, astronaut)


def test_a_change_lands_on_the_enlarged_face_with_no_seam():
    grey = Picture.of(np.full((256, 512), 100, np.uint8))
    face = normalize(grey, ASTRONAUT, LAYOUT)
    output = grey.resized((1024, 512))
    paste(output, Affine.zoom(2, 2), face, replace(face, pixels=face.pixels + np.float32(0.2)), 0.5)
    assert abs(int(output.image[240, 450]) - 125.5) <= 1
    assert np.abs(cv2.Sobel(output.image, cv2.CV_32F, 1, 0, ksize=1)).max() <= 4


def test_the_feather_ends_inside_the_grid():
    weight = feather(LAYOUT)
    assert weight.max() == 1
    assert not (weight[[0, -1]].any() or weight[:, [0, -1]].any())


def test_pixels_beyond_the_frame_are_marked(astronaut):
    face = normalize(Picture.of(astronaut[:, :225]), ASTRONAUT, LAYOUT)
    assert face.inside[:, :60].all()
    assert not face.inside[:, 110:].any()
