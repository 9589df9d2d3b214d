"""`method="paper"` on real faces, with the shipped models."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from streamface import Pipeline, StreamfaceError
from streamface.alignment import fit, normalize
from streamface.detection.portrait import PortraitFinder
from streamface.face import Landmarks, Layout, Sighting
from streamface.geometry import Affine
from streamface.pca.local import shrink
from streamface.picture import Picture
from streamface.stages.paper_deoccluder import PaperDeoccluder
from streamface.stages.paper_hallucinator import PaperHallucinator

PAPER = Layout.paper()
STANDARD = np.array([[31.5, 51.5], [63.5, 51.5], [35.5, 83.5], [59.5, 83.5]])


@pytest.fixture(scope="module")
def portrait(astronaut):
    """The astronaut as the papers' 96×128 standard face."""
    picture = Picture.of(astronaut)
    pixels = picture.rgb(fit(PortraitFinder().find(picture).points, PAPER), PAPER.size)
    return cv2.convertScaleAbs(pixels, alpha=255)


def face_of(pixels, points=STANDARD, scale=1):
    return normalize(Picture.of(pixels), Sighting(1, Landmarks(points)), PAPER, scale=scale)


def restored(pixels, points=STANDARD, **options):
    return Pipeline(method="paper", points=points.tolist(), **{"scale": 1, **options}).process(pixels, 0)


def error(picture, truth):
    return np.sqrt(np.square(picture.astype(float) - truth).mean())


def shrunk(portrait, factor):
    small = cv2.resize(portrait, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return small, Affine.zoom(1 / factor, 1 / factor)(STANDARD)


@pytest.mark.parametrize("factor", [4, 8, 16])
def test_a_small_face_gets_its_model_and_beats_bicubic(portrait, factor):
    result = restored(*shrunk(portrait, factor), scale=factor)
    assert result.faces[0].done["factor"] == factor
    assert error(result.image, portrait) < error(
        restored(*shrunk(portrait, factor), scale=factor, strength=0).image, portrait
    )


def test_a_still_gives_the_papers_result(portrait):
    stage, low = PaperHallucinator.load(None), shrink(face_of(portrait).pixels[0], 4)
    face, _ = stage.apply(face_of(*shrunk(portrait, 4), scale=4), None)
    assert error(face.pixels[0], stage.models[0].hallucinate(low)) < 1.5 / 255


def test_a_face_larger_than_the_model_is_left_alone(portrait):
    face = face_of(portrait, scale=2)
    assert PaperHallucinator.load(None).apply(face, None)[0] is face


def test_the_warm_start_calms_noise(portrait):
    stage, face = PaperHallucinator.load(None), face_of(*shrunk(portrait, 4), scale=4)
    clean, state = stage.apply(face, None)
    noisy = replace(
        face, pixels=face.pixels + np.random.default_rng(0).normal(0, 0.01, (128, 96)).astype("f")
    )
    cold, warm = (error(stage.apply(noisy, start)[0].pixels, clean.pixels) for start in (None, state))
    assert warm < cold


@pytest.mark.parametrize(
    ("what", "hidden"),
    [
        ("eyes", np.s_[44:60, 24:72]),
        ("mouth", np.s_[78:94, 34:62]),
        ("glasses", np.s_[58:62, 24:72]),
        ("auto", np.s_[76:92, 36:58]),
    ],
)
def test_an_occluder_is_filled_in_and_the_forehead_kept(portrait, what, hidden):
    covered = portrait.copy()
    covered[hidden] = 0, 40, 200
    result = restored(covered, deocclude=what)
    assert error(result.image[hidden], portrait[hidden]) < 0.4 * error(covered[hidden], portrait[hidden])
    assert np.array_equal(result.image[:24], portrait[:24])
    assert 0 < result.faces[0].done["filled"] < 0.5


def test_the_recursion_starts_from_the_last_frames_coefficients(portrait):
    stage, face = PaperDeoccluder.load(None, "eyes"), face_of(portrait)
    cold, state = stage.apply(face, None)
    assert stage.apply(face, state)[0].done["steps"] <= cold.done["steps"] / 4


@pytest.mark.parametrize("kind", ["frame", "standard face", "transparent"])
def test_a_painted_mask_lies_on_the_frame_or_on_the_standard_face(portrait, tmp_path, kind):
    frame, mask = np.pad(portrait, ((0, 0), (100, 0), (0, 0))), np.zeros((128, 196), np.uint8)
    frame[76:92, 136:158], mask[74:94, 134:160] = (0, 40, 200), 255
    forms = {"frame": mask, "standard face": mask[:, 100:], "transparent": np.dstack([0 * mask] * 3 + [mask])}
    cv2.imwrite(tmp_path / "mask.png", forms[kind])
    image = restored(frame, STANDARD + np.array([100, 0]), deocclude=tmp_path / "mask.png").image
    assert error(image[76:92, 136:158], portrait[76:92, 36:58]) < 50
    assert np.array_equal(image[:70], frame[:70])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (np.eye(50, dtype=np.uint8), "shape of the frame"),
        (np.zeros((128, 96), np.uint8), "blank"),
        (None, "cannot read"),
    ],
)
def test_a_bad_mask_is_refused_with_its_cause(portrait, tmp_path, content, cause):
    path = tmp_path / "mask.png"
    path.write_bytes(b"" if content is None else cv2.imencode(".png", content)[1].tobytes())
    with pytest.raises(StreamfaceError, match=cause):
        restored(portrait, deocclude=path)
