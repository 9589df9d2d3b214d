"""Examples for the segmenter: faces under real and drawn occluders, each as a track might expect it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from streamface.alignment import fit
from streamface.arrays import F32, F64, Array
from streamface.face import Layout
from streamface.geometry import Affine, warp
from streamface.stages.deocclusion import grid, segmenter
from streamface.stages.deocclusion.grid import GRID
from streamface.stages.deocclusion.shape import OUTLINE
from streamface.training import lookalikes, occluders
from streamface.training.bare import Label, has_line_across_nose, marks_on
from streamface.training.canvas import Canvas, fraction, polygon
from streamface.training.faults import Camera, misfit, misremembered
from streamface.training.hands import draw_hand
from streamface.training.portraits import Portrait

_ROOMY = Layout(40, (140, 170), 1.5)
_TO_GRID = _ROOMY.to(GRID)
_OFF_FACE = 0.25  # how much an error counts beside the face, where an occluder is hard to tell from scenery
# The shares of examples kept for photographs with a marked occluder, clear glasses, and deceptive looks.
_COVERED, _BESPECTACLED, _DECEPTIVE = 0.13, 0.1, 0.15
_FALSE_ALARM = 2.5  # how much more a clear face counts if there is no memory: a needless guess does harm
_PASSING = (lookalikes.gape, 0.1), (lookalikes.blink, 0.08), (lookalikes.shadow, 0.12)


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

    def canvas(self, to_grid: Affine, scenery: Array, random: np.random.Generator) -> Canvas:
        """The face on the grid, with its real occluders labelled."""
        pixels = fraction(warp(self.pixels, to_grid.inverse, GRID.size, cv2.INTER_LINEAR))
        labels = np.stack([self.marked(to_grid) > 191, np.zeros(grid.SHAPE)], dtype=np.float32)
        return Canvas(pixels, labels, to_grid(self.mesh), scenery, random)

    def marked(self, to_grid: Affine) -> F32:
        return warp(self.marks, to_grid.inverse, GRID.size, cv2.INTER_NEAREST)


class Examples:
    """An endless supply, from portraits with no unmarked occluder, each with its label or taken for bare."""

    def __init__(self, portraits: Sequence[tuple[Portrait, Label | None]], seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._crops = [_Crop.of(*portrait) for portrait in portraits]
        self._covered = [crop for crop in self._crops if grid.share(crop.marked(_TO_GRID) > 191) > 0.03]
        bespectacled = [crop for crop in self._crops if crop.frames is not None]
        labels = (label for _, label in portraits)
        deceptive = [
            crop for crop, label in zip(self._crops, labels, strict=True) if label and label.is_deceptive
        ]
        self._rare = (bespectacled, _BESPECTACLED), (deceptive, _DECEPTIVE), (self._covered, _COVERED)
        self._hands = [draw_hand(self._random) for _ in range(min(4 * len(portraits), 1000))]

    def draw(self) -> tuple[F32, F32, F32]:
        """Return the network's input, and the (height, width, 2) labels and their weights."""
        random = self._random
        crop, other = (self._crops[index] for index in random.integers(len(self._crops), size=2))
        for rare, share in self._rare:
            if rare and random.random() < share:
                crop = rare[random.integers(len(rare))]
        to_grid = misfit(random, 2.5 if random.random() < 0.3 else 1) @ _TO_GRID
        canvas, stranger = (each.canvas(to_grid, other.pixels, random) for each in (crop, other))
        is_known, is_covered = np.abs(crop.marked(to_grid) - 128) > 63, grid.share(canvas.labels[0]) > 0
        if canvas.wears_sunglasses and other.is_bare and canvas.chance(0.6):
            lookalikes.unshade(canvas, stranger)
        frames_known = not is_covered and _dress(canvas, crop, to_grid)
        remembered = canvas.pixels.copy() if canvas.chance(0.15 if is_covered else 0.55) else None
        for distraction, chance in _PASSING:
            if not is_covered and canvas.chance(chance):
                distraction(canvas)
        if not is_covered or canvas.chance(0.3):
            self._occlude(canvas, remembered is not None, is_covered or bool(canvas.labels[1].any()))
        canvas.labels[1] *= 1 - canvas.labels[0]
        camera = Camera.choose(canvas)
        face, expected = camera.shoot(canvas.pixels, random), None
        if remembered is not None:
            if canvas.chance(0.04):  # an occluder that slipped into the memory is an occluder still
                remembered += random.random() * (canvas.pixels - remembered)
            expected = camera.shoot(misremembered(canvas, remembered, stranger.pixels), None)
        weight = _OFF_FACE + (1 - _OFF_FACE) * polygon(canvas.mesh[OUTLINE])
        alarm = _FALSE_ALARM if expected is None and not canvas.labels[0].any() else 1
        weights = np.dstack([alarm * weight * np.maximum(is_known, canvas.labels[0]), weight * frames_known])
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
        if self._covered and canvas.chance(0.08):
            lender = self._covered[self._random.integers(len(self._covered))]
            occluders.borrowed(canvas, lender.canvas(_TO_GRID, canvas.scenery, self._random))


def _dress(canvas: Canvas, crop: _Crop, to_grid: Affine) -> Array | bool:
    """Draw what lasts, and is no occluder. Return where the frames' label is known."""
    if canvas.chance(0.06):
        lookalikes.beard(canvas)
    frames_known = _put_on_glasses(canvas, crop, to_grid)
    if canvas.labels[1].any() and canvas.chance(0.6):
        lookalikes.coating(canvas)
    if canvas.chance(0.25 if canvas.labels[1].any() else 0.08):
        lookalikes.sunken_eyes(canvas)
    return frames_known


def _put_on_glasses(canvas: Canvas, crop: _Crop, to_grid: Affine) -> Array | bool:
    """Draw clear glasses, or label the real ones, or neither. Return where the frames' label is known.

    Real frames, taught as no frames, would teach the network to tell them from drawn ones.
    """
    if crop.frames is not None:
        chance = warp(crop.frames, _TO_GRID @ to_grid.inverse, GRID.size, cv2.INTER_LINEAR)
        canvas.labels[1] = chance > 0.35
        return (chance > 0.35) | (chance < 0.03)
    if canvas.chance(0.25):
        occluders.glasses(canvas, dark=False)
        return True
    return crop.is_bare
