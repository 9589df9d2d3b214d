"""How the segmenter's view of a face goes wrong: by the camera, the four points and the track's memory."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.geometry import Affine
from streamface.picture import Picture
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.grid import GRID
from streamface.stages.motion import follow
from streamface.training.canvas import Canvas

_TO_YUV = Picture.of(np.zeros((1, 1, 3), np.uint8)).colours.to_yuv * np.array([255, 255, 255, 1], np.float32)
_FEATURES = (grid.blob((0, 1.05), (0.42, 0.25), edge=0.2), grid.blob((0, -0.05), (0.7, 0.17), 4, edge=0.15))


@dataclass(frozen=True, eq=False)
class Camera:
    colours: F32  # (3, 4), from RGB to YUV
    blur: float
    noise: float
    mirror: int  # 1, or -1 to flip

    @classmethod
    def choose(cls, canvas: Canvas) -> "Camera":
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


def misfit(random: np.random.Generator, size: float) -> Affine:
    """The error of four points, about the point between the eyes."""
    (x, y), turn = GRID.origin, random.normal(0, 0.025 * size)
    across, down, right, lower = random.normal(0, size, 4) * (0.03, 0.055, 1, 1)
    return Affine.of(1 + across, -turn, x + right, turn, 1 + down, y + lower) @ Affine.shift(-x, -y)


def misremembered(canvas: Canvas, face: F32, stranger: F32) -> F32:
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
