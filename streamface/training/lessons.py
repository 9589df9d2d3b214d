"""Lessons for the hallucinator: a normalized face over a few frames, as recorded and as it was."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from streamface.alignment import feather, fit
from streamface.arrays import F32, F64
from streamface.face import Face, Landmarks, Layout
from streamface.geometry import Affine, Size, warp
from streamface.picture import Picture
from streamface.stages.grain import COARSER
from streamface.stages.hallucinator import CLOSE, LARGE, MODELS, SMALL, layout_for
from streamface.training.camera import record, record_cleanly
from streamface.training.footage import film
from streamface.training.portraits import Portrait

WINDOW = Layout.tight(32).size  # a larger face is learned through a window of the smallest one's size
_FEWEST_TEACHERS = 40
_SOFT = 0.3  # the share of close-ups that are taught on the coarser grid that a soft face gets
_LEAST_SHARP = 32  # see `sharp_size`
# For each model and scale: its odds, and the least, commonest and most pixels between the eyes.
_SHOTS: dict[str, dict[int, tuple[float, tuple[float, float, float]]]] = {
    SMALL: {1: (0.3, (6, 32, 42)), 2: (0.25, (4, 16, 22)), 3: (0.05, (3.3, 8, 16)), 4: (0.4, (3.3, 8, 16))},
    LARGE: {1: (0.25, (34, 58, 84)), 2: (0.45, (13, 30, 64)), 4: (0.3, (13, 30, 64))},
    CLOSE: {1: (0.75, (68, 100, 180)), 2: (0.25, (48, 64, 120))},
}


@dataclass(frozen=True, eq=False)
class Example:
    face: Face
    truth: F32  # like `face.pixels`
    weight: F32  # (height, width): how much each pixel counts


@dataclass(frozen=True)
class Shot:
    """The sizes of one lesson."""

    eyes: float  # in the source
    scale: float
    is_soft: bool = False

    @property
    def layout(self) -> Layout:
        layout = layout_for(self.eyes, self.scale)
        return Layout.tight(COARSER[layout.eyes]) if self.is_soft else layout

    @property
    def true_eyes(self) -> float:
        """The truth need be no finer than the grid."""
        return min(self.eyes * self.scale, max(self.eyes, 1.1 * self.layout.eyes))


def random_shot(model: str, random: np.random.Generator) -> Shot:
    """Draw sizes that this model serves."""
    scales = _SHOTS[model]
    while True:
        scale = int(random.choice(list(scales), p=[share for share, _ in scales.values()]))
        eyes = float(np.exp(random.triangular(*np.log(scales[scale][1]))))
        if MODELS[layout_for(eyes, scale).eyes] == model:
            return Shot(eyes, scale, is_soft=model == CLOSE and scale == 1 and random.random() < _SOFT)


class Teachers:
    """Portraits, each called on only for sizes at which it is sharp."""

    def __init__(self, portraits: Sequence[Portrait]) -> None:
        sizes = np.array([sharp_size(portrait) for portrait in portraits])
        order = np.argsort(-sizes, kind="stable")
        self._portraits: list[Portrait] = [portraits[index] for index in order]
        self._sizes = sizes[order]

    def pick(self, eyes: float, random: np.random.Generator) -> Portrait:
        # Real video is sharp when shrunk to a small face, but often soft at a large one's size.
        demand = random.uniform(_LEAST_SHARP, max(1.1 * eyes, 1.5 * _LEAST_SHARP))
        able = max(int((self._sizes >= demand).sum()), _FEWEST_TEACHERS)
        return self._portraits[int(random.integers(min(able, len(self._portraits))))]


def sharp_size(portrait: Portrait) -> float:
    """The distance between the eyes up to which a portrait looks sharp, by its fine detail's share."""
    layout = Layout.tight(64)
    to_portrait = fit(portrait.landmarks.points, layout) @ Affine.shift(40, 48)
    luma = portrait.picture.yuv(to_portrait, (96, 112))[0]
    one, two, four = (cv2.GaussianBlur(luma, (0, 0), sigma) for sigma in (1, 2, 4))
    share = (luma - one).std() / ((two - four).std() + 1e-6)
    size = np.interp(share, (0.3, 0.42, 0.55, 0.65, 0.8), (20, 32, 48, 64, 200))
    return min(float(size), 1.2 * portrait.landmarks.eye_distance)


def lesson(
    portrait: Portrait, shot: Shot, length: int, random: np.random.Generator, *, is_clean: bool = False
) -> list[Example]:
    """Film a portrait, record it badly, and normalize both through slightly wrong points."""
    photo, points = _relit(portrait, 2 * shot.true_eyes, random)
    layout = shot.layout
    window = _window(layout, random)
    to_source, size = _framing(points, shot, window, random)
    zoom = shot.true_eyes / shot.eyes
    true_size = round(size[0] * zoom), round(size[1] * zoom)
    to_true = Affine.zoom(true_size[0] / size[0], true_size[1] / size[1])
    takes = list(film(photo, points, to_true @ to_source, true_size, length, random))
    true_frames = [take.pixels for take in takes]
    frames = record_cleanly(true_frames, size) if is_clean else record(true_frames, size, shot.eyes, random)
    weight = warp(feather(layout), window, WINDOW, cv2.INTER_NEAREST) * _inner()
    grid = Layout(layout.eyes, WINDOW, layout.eye_line)
    examples = []
    for take, frame, error in zip(takes, frames, _point_errors(shot, length, random), strict=True):
        found = (to_true.inverse @ take.to_frame @ to_true @ to_source)(points) + error
        transform = fit(found, layout) @ window
        pixels = Picture.of(frame).yuv(transform, WINDOW)
        face = Face(pixels, grid, 1, 0, transform, Landmarks(found), size, weight, shot.scale)
        truth = warp(take.pixels, to_true @ transform, WINDOW, cv2.INTER_CUBIC).transpose(2, 0, 1)
        examples.append(Example(face, truth, weight))
    return examples


def _inner() -> F32:
    """A window's outermost pixels lack neighbours, and count for nothing."""
    return np.pad(np.ones((WINDOW[1] - 6, WINDOW[0] - 6), np.float32), 3)


def _relit(portrait: Portrait, eyes: float, random: np.random.Generator) -> tuple[F32, F64]:
    """Return the photo as (height, width, 3) YUV in some other light, perhaps mirrored, and its points."""
    rgb, points = portrait.picture.planes[0], portrait.landmarks.points
    while Landmarks(points).eye_distance >= 2 * eyes:  # no finer than needed, which is quicker
        rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        points = Affine.zoom(0.5, 0.5)(points)
    if random.random() < 0.5:
        rgb, points = cv2.flip(rgb, 1), (points * (-1, 1) + (rgb.shape[1] - 1, 0))[[1, 0, 3, 2]]
    gain = random.triangular(0.3, 1, 1.15) * random.uniform(0.93, 1.07, 3)
    curve = np.linspace(0, 1, 256)[:, None] ** np.exp(random.normal(0, 0.15)) * gain + random.uniform(0, 0.05)
    lit = cv2.LUT(np.ascontiguousarray(rgb), curve.clip(0, 1).astype(np.float32)[:, None])
    photo = np.asarray(
        cv2.transform(lit, portrait.picture.colours.to_yuv * np.array([255, 255, 255, 1])), np.float32
    )
    if random.random() < 0.08:
        photo[..., 1:] = 0.5
    return photo, points


def _window(layout: Layout, random: np.random.Generator) -> Affine:
    x, y = ((side - seen) * random.beta(2.2, 2.2) for side, seen in zip(layout.size, WINDOW, strict=True))
    return Affine.shift(round(x), round(y))


def _framing(points: F64, shot: Shot, window: Affine, random: np.random.Generator) -> tuple[Affine, Size]:
    """Return a map from the photo to a frame that just holds the window, and that frame's size."""
    zoom, roll = shot.eyes / Landmarks(points).eye_distance, random.normal(0, 0.07)
    cos, sin = zoom * np.cos(roll), zoom * np.sin(roll)
    turn = Affine.of(cos, -sin, 0, sin, cos, 0)
    corners = (turn @ fit(points, shot.layout) @ window)(np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * WINDOW)
    low, high = corners.min(axis=0) - random.uniform(1, 4, 2), corners.max(axis=0) + 1
    width, height = (2 * max(int(side / 2) + 1, 8) for side in high - low)
    return Affine.shift(*-low) @ turn, (width, height)


def _point_errors(shot: Shot, length: int, random: np.random.Generator) -> F64:
    """(length, 4, 2) source pixels: a lasting error and a wavering one, as the tracker makes."""
    spread = (0.15 + 0.015 * shot.eyes) * random.uniform(0.3, 1.3)
    waver = random.normal(0, 0.3, (length, 1, 2)) + random.normal(0, 0.2, (length, 4, 2))
    errors: F64 = spread * (random.normal(0, 0.8, (4, 2)) + random.uniform(0.2, 1) * waver)
    return errors
