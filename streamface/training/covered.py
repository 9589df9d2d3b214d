"""Examples for the segmenter: faces under real and drawn occluders, each as a track might expect it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from streamface.alignment import fit
from streamface.arrays import F32, F64, Array
from streamface.face import Layout
from streamface.geometry import Affine, warp
from streamface.picture import Picture
from streamface.stages.deocclusion import grid, segmenter
from streamface.stages.deocclusion.grid import GRID
from streamface.stages.deocclusion.shape import OUTLINE
from streamface.stages.motion import follow
from streamface.training import lookalikes, occluders
from streamface.training.bare import Label, has_line_across_nose, marks_on
from streamface.training.canvas import Canvas, fraction, polygon
from streamface.training.hands import draw_hand
from streamface.training.portraits import Portrait

_ROOMY = Layout(40, (140, 170), 1.5)
_TO_YUV = Picture.of(np.zeros((1, 1, 3), np.uint8)).colours.to_yuv * np.array([255, 255, 255, 1], np.float32)
_OFF_FACE = 0.25  # how much an error counts beside the face, where an occluder is hard to tell from scenery
# The shares of examples kept for photographs with a marked occluder, and for those with clear glasses.
_COVERED, _BESPECTACLED = 0.14, 0.1
_FEATURES = (grid.blob((0, 1.05), (0.42, 0.25), edge=0.2), grid.blob((0, -0.05), (0.7, 0.17), 4, edge=0.15))


@dataclass(frozen=True, eq=False)
class _Crop:
    pixels: Array  # RGB bytes, on the roomy layout
    mesh: F64
    frames: F32 | None  # on the grid, the chance of a frame, where the photograph shows real glasses
    is_bare: bool  # beyond doubt
    marks: Array  # bytes, as in `Portrait.mask`

    @classmethod
    def of(cls, portrait: Portrait, label: Label | None) -> "_Crop":
        assert portrait.landmarks.mesh is not None
        transform = fit(portrait.landmarks.points, _ROOMY)
        pixels = cv2.convertScaleAbs(portrait.picture.rgb(transform, _ROOMY.size), alpha=255)
        frames = label.frames if label and label.glasses else None
        is_bare = label is None or (label.is_bare and not has_line_across_nose(portrait))
        marks = cv2.convertScaleAbs(marks_on(portrait, _ROOMY), alpha=255)
        return cls(pixels, transform.inverse(portrait.landmarks.mesh), frames, is_bare, marks)

    def view(self, to_grid: Affine) -> F32:
        return fraction(warp(self.pixels, to_grid.inverse, GRID.size, cv2.INTER_LINEAR))

    def marked(self, to_grid: Affine) -> tuple[Array, Array]:
        """On the grid: where a real occluder is, and where that is known either way."""
        marks = warp(self.marks, to_grid.inverse, GRID.size, cv2.INTER_NEAREST)
        return marks > 191, (marks > 191) | (marks < 64)


class Examples:
    """An endless supply, from portraits with no unmarked occluder, each with its label or taken for bare."""

    def __init__(self, portraits: Sequence[tuple[Portrait, Label | None]], seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._crops = [_Crop.of(*portrait) for portrait in portraits]
        self._covered = [crop for crop in self._crops if grid.share(crop.marked(_ROOMY.to(GRID))[0]) > 0.01]
        self._bespectacled = [crop for crop in self._crops if crop.frames is not None]
        self._hands = [draw_hand(self._random) for _ in range(min(4 * len(portraits), 1000))]

    def draw(self) -> tuple[F32, F32, F32]:
        """Return the network's input, and the (height, width, 2) labels and their weights."""
        random = self._random
        crop, other = (self._crops[index] for index in random.integers(len(self._crops), size=2))
        for rare, share in (self._bespectacled, _BESPECTACLED), (self._covered, _COVERED):
            if rare and random.random() < share:
                crop = rare[random.integers(len(rare))]
        to_grid = _misfit(random, 2.5 if random.random() < 0.3 else 1) @ _ROOMY.to(GRID)
        mesh = to_grid(crop.mesh)
        canvas = Canvas(
            crop.view(to_grid), np.zeros((2, *grid.SHAPE), np.float32), mesh, other.pixels, random
        )
        canvas.labels[0], is_known = crop.marked(to_grid)
        is_covered = grid.share(canvas.labels[0]) > 0
        if not is_covered and canvas.chance(0.06):
            lookalikes.beard(canvas)
        frames_known = not is_covered and _put_on_glasses(canvas, crop, to_grid)
        if canvas.labels[1].any() and canvas.chance(0.6):
            lookalikes.coating(canvas)
        if not is_covered and canvas.chance(0.25 if canvas.labels[1].any() else 0.08):
            lookalikes.sunken_eyes(canvas)
        remembered = canvas.pixels.copy() if canvas.chance(0.15 if is_covered else 0.55) else None
        for distraction, chance in (
            (lookalikes.gape, 0.1),
            (lookalikes.blink, 0.08),
            (lookalikes.shadow, 0.12),
        ):
            if not is_covered and canvas.chance(chance):
                distraction(canvas)
        if not is_covered or canvas.chance(0.3):
            self._occlude(canvas, remembered is not None, is_covered or bool(canvas.labels[1].any()))
        canvas.labels[1] *= 1 - canvas.labels[0]
        camera = _Camera.choose(canvas)
        face, expected = camera.shoot(canvas.pixels, random), None
        if remembered is not None:
            if canvas.chance(0.04):  # an occluder that slipped into the memory is an occluder still
                remembered += random.random() * (canvas.pixels - remembered)
            expected = camera.shoot(_misremembered(canvas, remembered, other.view(to_grid)), None)
        weight = _OFF_FACE + (1 - _OFF_FACE) * polygon(mesh[OUTLINE])
        weights = np.dstack([weight * np.maximum(is_known, canvas.labels[0]), weight * frames_known])
        labels = np.dstack(list(canvas.labels))
        return segmenter.features(face, expected), labels[:, :: camera.mirror], weights[:, :: camera.mirror]

    def _occlude(self, canvas: Canvas, has_memory: bool, wears_glasses: bool) -> None:
        """Things are mostly worn from a track's start, and mostly pass once it has a memory."""
        worn, hand = (0.06, 0.42) if has_memory else (0.17, 0.17)
        if not wears_glasses and canvas.chance(worn):
            occluders.glasses(canvas, dark=True)
        if canvas.chance(1.3 * worn):
            occluders.face_mask(canvas)
        if canvas.chance(hand):
            for _ in range(1 + canvas.chance(0.2)):
                occluders.hand(canvas, self._hands[self._random.integers(len(self._hands))])
        if canvas.chance(0.18):
            occluders.thing(canvas)
        if canvas.chance(0.05):
            occluders.microphone(canvas)
        if self._covered and canvas.chance(0.15):
            lender = self._covered[self._random.integers(len(self._covered))]
            place = _ROOMY.to(GRID)
            occluders.borrowed(canvas, lender.view(place), lender.marked(place)[0], place(lender.mesh))


@dataclass(frozen=True, eq=False)
class _Camera:
    colours: F32  # (3, 4), from RGB to YUV
    blur: float
    noise: float
    mirror: int  # 1, or -1 to flip

    @classmethod
    def choose(cls, canvas: Canvas) -> "_Camera":
        colours = _TO_YUV.copy()
        colours[:, :3] *= canvas.random.normal(1, 0.04, 3) * canvas.between(0.7, 1.2)
        colours[1:, :3] *= 0 if canvas.chance(0.12) else canvas.between(0.45, 1.2)
        if canvas.chance(0.25):  # haze
            colours[:, :3] *= (contrast := canvas.between(0.5, 1))
            colours[0, 3] += (1 - contrast) * canvas.between(0.1, 0.6)
        if canvas.chance(0.15):  # against the light, or in the dark
            colours[:, :3] *= canvas.between(0.25, 0.6)
        blur = canvas.between(0.8, 2) if canvas.chance(0.2) else canvas.between(0.3, 0.7)
        return cls(colours, blur, canvas.random.exponential(0.006), canvas.random.choice([1, -1]))

    def shoot(self, pixels: F32, random: np.random.Generator | None) -> F32:
        """Return a vector of the grid, with noise if there is a generator for it."""
        yuv = cv2.transform(grid.blurred(pixels[:, :: self.mirror].clip(0, 1), self.blur), self.colours)
        vector = grid.to_vector(tuple(np.asarray(plane, np.float32) for plane in cv2.split(yuv)))
        if random is not None:
            vector[: grid.FACE.size] += self.noise * 3.5 * (random.random(grid.FACE.size, np.float32) - 0.5)
        return vector


def _put_on_glasses(canvas: Canvas, crop: _Crop, to_grid: Affine) -> Array | bool:
    """Draw clear glasses, or label the real ones, or neither. Return where the frames' label is known.

    Real frames, taught as no frames, would teach the network to tell them from drawn ones.
    """
    if crop.frames is not None:
        chance = warp(crop.frames, _ROOMY.to(GRID) @ to_grid.inverse, GRID.size, cv2.INTER_LINEAR)
        canvas.labels[1] = chance > 0.35
        return (chance > 0.35) | (chance < 0.03)
    if canvas.chance(0.25):
        occluders.glasses(canvas, dark=False)
        return True
    return crop.is_bare


def _misfit(random: np.random.Generator, size: float) -> Affine:
    """The error of four points, about the point between the eyes."""
    (x, y), turn = GRID.origin, random.normal(0, 0.025 * size)
    across, down, right, lower = random.normal(0, size, 4) * (0.03, 0.055, 1, 1)
    return Affine.of(1 + across, -turn, x + right, turn, 1 + down, y + lower) @ Affine.shift(-x, -y)


def _misremembered(canvas: Canvas, face: F32, stranger: F32) -> F32:
    """What a track expects is never quite its face: the pose, the expression and the light all differ."""
    for region, chance in zip((*_FEATURES, 1 - grid.FACE), (0.5, 0.3, 0.2), strict=True):
        if canvas.chance(chance):
            ours, theirs = (
                np.array(cv2.mean(view, (region > 0).view(np.uint8))[:3]) for view in (face, stranger)
            )
            matched = stranger * ((ours + 0.02) / (theirs + 0.02)).astype(np.float32)
            face = face + (region * canvas.between(0.4, 1))[..., None] * (matched - face)
    pixels = canvas.random.choice([0.3, 0.7, 1.5, 3], p=[0.3, 0.3, 0.25, 0.15])
    views = [canvas.random.normal(0, pixels / 96, (5, 4, 2)).astype(np.float32) for _ in range(2)]
    face = (
        follow(face, views[0], cv2.INTER_LINEAR) + follow(face, views[0] + 0.6 * views[1], cv2.INTER_LINEAR)
    ) / 2
    lit: F32 = face * (1 + canvas.random.exponential(0.035) * canvas.field(4, 4))[..., None]
    return lit
