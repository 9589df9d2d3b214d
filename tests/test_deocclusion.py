"""The default de-occluder on a real clip and real portraits, with the shipped models."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamface import Pipeline, StreamfaceError
from streamface.alignment import normalize
from streamface.detection.portrait import PortraitFinder
from streamface.face import Landmarks, Layout, Sighting
from streamface.picture import Picture
from streamface.stages.deocclusion import grid, seam
from streamface.stages.deocclusion.gallery import CAPACITY, Gallery
from streamface.stages.deocclusion.grid import GRID
from streamface.stages.deocclusion.stage import Deoccluder
from streamface.stages.deocclusion.view import Fill, View
from streamface.training import lookalikes, occluders
from streamface.training.canvas import Canvas

BLUE = np.float32([0.3, 0.7, 0.4])[:, None, None]
MOUTH = grid.blob((0.1, 1.15), (0.6, 0.5), 6, edge=0.02)


@pytest.fixture(scope="module")
def auto():
    return Deoccluder(None, "auto")


@pytest.fixture(scope="module")
def scenes(hello_frames):
    pipeline = Pipeline(scale=1)
    return [pipeline.find(frame, index / 30) for index, frame in enumerate(hello_frames[:45])]


@pytest.fixture(scope="module")
def faces(scenes):
    return [normalize(scene.picture, scene.sightings[0], GRID) for scene in scenes]


@pytest.fixture(scope="module")
def learned(auto, faces):
    return run(auto, faces[:30])[1]


@pytest.fixture(scope="module")
def portrait(astronaut):
    return face_in(astronaut)


def face_in(pixels):
    picture = Picture.of(pixels)
    return normalize(picture, Sighting(1, PortraitFinder().find(picture)), GRID)


def run(stage, faces, state=None):
    results = []
    for face in faces:
        face, state = stage.apply(face, state)
        results.append(face)
    return results, state


def covered(face, mask):
    mask = grid.resized(mask, face.layout.size)
    return replace(face, pixels=face.pixels + mask * (BLUE - face.pixels))


def painted(face, draw, seed):
    """The face under one of the training's drawings, and where that counts as an occluder."""
    y, u, v = face.pixels
    rgb, labels = cv2.cvtColor(cv2.merge([y, v, u]), cv2.COLOR_YCrCb2RGB), np.zeros((2, *y.shape), "f")
    mesh, scenery = face.transform.inverse(face.landmarks.mesh), cv2.convertScaleAbs(rgb, alpha=255)
    draw(Canvas(rgb, labels, mesh, scenery, np.random.default_rng(seed)))
    y, v, u = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    return replace(face, pixels=np.stack([y, u, v])), labels[0]


def error(face, truth, mask):
    where = grid.resized(mask * grid.FACE, face.layout.size) > 0.5
    return np.sqrt(np.square(face.pixels - truth.pixels)[:, where].mean())


def test_a_bare_face_comes_back_as_the_very_same_pixels(auto, faces):
    for face, result in zip(faces, run(auto, faces)[0], strict=True):
        assert result.pixels is face.pixels
        assert (result.replaced, result.done["filled"]) == (None, 0)


@pytest.mark.parametrize("draw", [lookalikes.shadow, lookalikes.beard, lookalikes.gape, lookalikes.blink])
def test_what_belongs_to_a_face_is_no_occluder(auto, portrait, faces, learned, draw):
    for seed in range(3):
        assert auto.apply(painted(portrait, draw, seed)[0], None)[0].done["filled"] == 0
        if draw is not lookalikes.beard:  # which does not grow between two frames
            assert auto.apply(painted(faces[30], draw, seed)[0], learned)[0].done["filled"] == 0


def test_coated_glasses_against_the_light_are_no_sunglasses(auto, hello_frames):
    for frame in hello_frames[::10]:
        assert auto.apply(face_in(frame), None)[0].done["filled"] == 0


def test_a_thing_beside_the_face_is_not_learned(auto, faces):
    beside = grid.blob((0, 2.3), (0.55, 0.55), 6, edge=0.02)  # under the chin
    results, state = run(auto, [covered(face, beside) for face in faces[:8]])
    assert grid.share(state.chance > 0.6) < 0.01
    assert not any(face.done["filled"] for face in results)
    assert state.gallery is None


def test_a_passing_thing_is_filled_from_the_tracks_memory_in_a_few_steps(auto, faces, learned):
    masks = [np.roll(MOUTH, 2 * index - 14, axis=1) for index in range(15)]
    inputs = list(map(covered, faces[30:], masks))
    results, state = run(auto, inputs, learned)
    strangers, _ = run(auto, inputs)
    own, general, before = (
        np.mean(list(map(error, each, faces[30:], masks))) for each in (results, strangers, inputs)
    )
    assert own < 0.7 * general < 0.3 * before
    assert max(face.done["steps"] for face in results + strangers[1:]) <= 8
    assert state.gallery is learned.gallery
    state = learned
    for face, mask in zip(inputs, masks, strict=True):
        result, state = auto.apply(face, state)
        assert grid.share(mask) <= grid.share(state.mending.hidden) < 1.6 * grid.share(mask)
        assert result.done["filled"] == pytest.approx(grid.share(state.mending.painted), abs=0.01)


def test_half_a_mouth_is_kept_only_where_the_fill_goes_on_from_it(auto, faces, learned):
    half, other_half = (
        grid.blob((x, 1.1), (width, 0.4), 6, edge=0.02) for x, width in ((-0.45, 0.45), (0.25, 0.08))
    )
    shut, open_wide = faces[30], painted(faces[30], lookalikes.gape, 1)[0]
    kept, repainted = (run(auto, [covered(face, half)] * 3, learned)[0][-1] for face in (shut, open_wide))
    assert error(kept, shut, other_half) < 0.001
    assert error(repainted, shut, other_half) < 0.6 * error(open_wide, shut, other_half)


def test_the_frames_just_before_an_occluder_is_noticed_are_not_learned(auto, faces, learned):
    unnoticed = [replace(face, pixels=face.pixels * 0.9) for face in faces[30:33]]
    _, state = run(auto, [*unnoticed, covered(faces[33], MOUTH), *faces[34:]], learned)
    assert not any(view.planes is face.pixels for view in state.gallery.views for face in unnoticed)


def test_the_fill_finds_its_way_back_when_the_landmarks_are_dragged(auto, scenes, faces, learned):
    scene, (sighting,) = scenes[30], scenes[30].sightings
    drag = sighting.landmarks.eye_distance * np.array([0.05, -0.07])
    dragged = replace(
        sighting, landmarks=Landmarks(sighting.landmarks.points + drag, sighting.landmarks.mesh + drag)
    )
    face = normalize(scene.picture, dragged, GRID)
    noses = []
    for each in face, faces[30]:
        _, state = run(auto, [covered(each, MOUTH)] * 5, learned)
        noses.append(each.transform(state.mending.recollection.placement(np.array([44, 56]))))
    assert np.hypot(*(noses[0] - noses[1])) < 0.3 * np.hypot(*drag)


def test_the_memory_outlasts_a_change_of_layout(auto, scenes, learned):
    face = normalize(scenes[30].picture, scenes[30].sightings[0], Layout.tight(64))
    result, _ = auto.apply(covered(face, MOUTH), learned)
    assert result.done["trust"] == 1
    assert error(result, face, MOUTH) < 0.03


def test_the_memory_is_bounded(portrait):
    view, random = View.of(portrait), np.random.default_rng(0)
    gallery = Gallery.of((view,))
    assert gallery.with_view(view) is gallery
    for _ in range(2 * CAPACITY):
        gallery = gallery.with_view(replace(view, vector=random.random(view.vector.shape, "f")))
    assert len(gallery.views) == CAPACITY


@pytest.mark.parametrize("draw", [occluders.face_mask, lambda canvas: occluders.glasses(canvas, dark=True)])
def test_a_worn_thing_is_filled_from_the_general_model(auto, portrait, draw):
    drawn = [painted(portrait, draw, seed) for seed in range(4)]
    after = sum(error(auto.apply(face, None)[0], portrait, mask) for face, mask in drawn)
    assert after < 0.5 * sum(error(face, portrait, mask) for face, mask in drawn)


def test_a_face_nearly_all_hidden_is_left_as_it_is(auto, faces, learned):
    face = covered(faces[30], grid.blob((0, 0.6), (1, 1.2), 4))
    assert auto.apply(face, learned)[0].pixels is face.pixels


def test_grey_footage_stays_grey(auto, astronaut):
    grey = face_in(cv2.cvtColor(astronaut, cv2.COLOR_RGB2GRAY))
    result, _ = Deoccluder(None, "mouth").apply(grey, None)
    assert np.abs(result.pixels[1:] - grey.pixels[1:]).max() < 0.005


def test_clear_glasses_go_only_when_asked_and_the_eyes_stay(auto, hopper, portrait):
    face, glasses = face_in(hopper), Deoccluder(None, "glasses")
    assert auto.apply(face, None)[0].pixels is face.pixels
    assert glasses.apply(portrait, None)[0].pixels is portrait.pixels
    result, _ = glasses.apply(face, None)
    rims, eyes = np.s_[0, 41:50, 18:70], np.s_[:, 35:37, [26, 27, 28, 59, 60, 61]]
    edges_before, edges_after = (np.square(np.diff(f.pixels[rims], axis=0)).mean() for f in (face, result))
    assert edges_after < 0.6 * edges_before
    assert np.array_equal(result.pixels[eyes], face.pixels[eyes])


def test_glasses_stay_off_throughout_a_clip(faces):
    assert all(face.done["filled"] for face in run(Deoccluder(None, "glasses"), faces)[0])


@given(st.floats(0.5, 2), st.floats(-0.1, 0.1))
def test_a_fill_in_other_light_and_colour_is_matched_to_the_face(portrait, gain, tint):
    planes = np.stack([(portrait.pixels[0].clip(0) + 0.08) * gain - 0.08, *(portrait.pixels[1:] + tint)])
    matched = seam.matched(Fill(planes, planes[0], 0), View.of(portrait), 1 - MOUTH)
    assert error(replace(portrait, pixels=matched), portrait, MOUTH) < 0.005


class TestReference:
    @pytest.fixture
    def photo(self, astronaut, tmp_path):
        cv2.imwrite(tmp_path / "clear.png", astronaut[..., ::-1])
        return tmp_path / "clear.png"

    @pytest.fixture
    def twins(self, astronaut):
        return np.hstack([astronaut[:256, 100:356]] * 2)

    def mend(self, pixels, **options):
        pipeline = Pipeline(scale=1, deocclude="mouth", **options)
        return pipeline.restore(pipeline.find(pixels, 0, still=True))

    def test_it_gives_the_person_their_own_features(self, astronaut, photo):
        mouth = np.s_[135:160, 200:250]
        darker = (astronaut * 0.7).astype(np.uint8)
        known, unknown = (self.mend(darker, reference=paths).image[mouth] for paths in ([photo], []))
        assert cv2.norm(known, darker[mouth]) < 0.5 * cv2.norm(unknown, darker[mouth])

    def test_it_goes_to_the_named_track_alone(self, twins, photo):
        pipeline, plain = Pipeline(scale=1, deocclude="mouth", reference=photo), self.mend(twins)
        first, second = plain.scene.sightings
        pipeline.restore(replace(plain.scene, sightings=(second,)))
        faces = pipeline.restore(plain.scene).faces
        assert np.array_equal(faces[0].pixels, plain.faces[0].pixels)
        assert not np.allclose(faces[1].pixels, plain.faces[1].pixels, atol=0.1)
        named = {face.track: face for face in self.mend(twins, reference=photo, track=first.track).faces}
        assert not np.allclose(named[first.track].pixels, plain.faces[0].pixels, atol=0.1)

    def test_among_several_faces_its_track_must_be_named(self, twins, photo):
        with pytest.raises(StreamfaceError, match="name the reference's track"):
            self.mend(twins, reference=photo)
        with pytest.raises(StreamfaceError, match="name one track"):
            self.mend(twins, reference=photo, track=[1, 2])

    def test_it_must_show_one_face(self, twins, tmp_path):
        cv2.imwrite(tmp_path / "several faces.png", twins[..., ::-1])
        cv2.imwrite(tmp_path / "no face.png", twins * 0)
        for cause in "several faces", "no face", "cannot read":
            with pytest.raises(StreamfaceError, match=f"{cause}.*png|png shows {cause}"):
                Pipeline(deocclude="auto", reference=tmp_path / f"{cause}.png")
