"""A face on the de-occluder's grid, to be painted on. Colours are RGB in 0..1."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamface.arrays import F32, F64, Array
from streamface.geometry import Affine, warp
from streamface.stages.deocclusion.grid import ACROSS, DOWN, GRID, SHAPE, blurred

JAW = [454, 323, 361, 288, 397, 379, 400, 152, 176, 150, 172, 58, 132, 93, 234]  # mesh points
_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Canvas:
    """Painting changes `pixels` and `labels` in place."""

    pixels: F32  # (height, width, 3)
    labels: F32  # (2, height, width): how far occluders, and glasses' frames, cover each pixel
    mesh: F64  # (468, 2) in pixels
    scenery: Array  # some other photograph, to cut textures from
    random: np.random.Generator

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, low: float, high: float) -> float:
        return self.random.uniform(low, high)

    def paint(self, opacity: Array, colour: Array) -> None:
        self.pixels[...] += opacity[..., None] * (np.asarray(colour, np.float32) - self.pixels)

    def darken(self, amount: F32) -> None:
        self.pixels[...] *= 1 - amount[..., None]

    def cover(self, opacity: F32, colour: Array) -> None:
        """Paint an occluder, with the shadow that it may cast."""
        if self.chance(0.5):
            shift = Affine.shift(*self.random.normal((0, -2), 3))
            shadow = blurred(warp(opacity, shift, GRID.size, cv2.INTER_LINEAR), self.between(1, 3))
            self.darken(shadow * self.between(0.05, 0.5))
        self.paint(opacity, colour)
        np.maximum(self.labels[0], opacity, out=self.labels[0])

    def skin(self) -> F32:
        """The colour of the cheeks and the nose."""
        x, y = self.mesh[[50, 280, 5, 205, 425, 151]].clip(0, np.subtract(GRID.size, 1)).astype(int).T
        colours = self.pixels[y, x]
        colour: F32 = colours[np.argsort(colours[:, 1])[2:5]].mean(axis=0)
        return colour

    def relit(self, other: "Canvas") -> F32:
        """The gains that bring another face's skin to this one's."""
        gains: F32 = ((self.skin() + 0.03) / (other.skin() + 0.03)).clip(0.3, 3)
        return gains

    @property
    def wears_sunglasses(self) -> bool:
        return bool(
            np.sum(self.labels[0] * (np.abs(DOWN) < 0.5) * (np.abs(ACROSS) < 1.1))
            > 0.75 * self.labels[0].sum()
        )

    def colour(self) -> Array:
        """A colour that things have: often near black, white or pale, and otherwise any."""
        kind = self.random.random()
        any_colour: Array = self.random.random(3, np.float32)
        if kind < 0.22:
            return self.between(0.01, 0.18) + 0.04 * any_colour
        if kind < 0.5:
            return self.between(0.6, 1) - self.between(0, 0.3) * any_colour
        if kind < 0.6:
            return np.asarray(self.skin() * self.between(0.6, 1.4) + 0.06 * (any_colour - 0.5))
        return any_colour * self.between(0.4, 1)

    def field(self, across: int, down: int) -> F32:
        """Smooth noise of about unit size, with this many cells on each side."""
        cells = self.random.standard_normal((down, across), np.float32)
        return np.asarray(cv2.resize(cells, GRID.size, interpolation=cv2.INTER_CUBIC), np.float32)

    def ramp(self) -> F32:
        """A slope of about 1 for each eye distance, in any direction."""
        angle = self.between(0, 2 * np.pi)
        slope: F32 = ACROSS * np.float32(np.cos(angle)) + (DOWN - 0.5) * np.float32(np.sin(angle))
        return slope

    def material(self) -> Array:
        """(height, width, 3): a piece of a real photograph's border, or a plain or printed cloth."""
        if self.chance(0.25):
            height, width = self.scenery.shape[:2]
            side = self.random.integers(10, width // 4)
            top, left = self.random.integers(height - side), self.random.choice([0, width - side])
            piece = cv2.resize(self.scenery[top : top + side, left : left + side], GRID.size)
            return fraction(piece)
        cloth: Array = np.full((*SHAPE, 3), self.colour())
        if self.chance(0.3):
            cells = self.random.integers(5, 60, 2)
            pattern = self.field(*cells) if self.chance(0.7) else np.sin(self.ramp() * self.between(8, 60))
            cloth += (3 * (pattern - self.between(0, 1.2))).clip(0, 1)[..., None] * (self.colour() - cloth)
        light = (
            1
            + self.between(0, 0.25) * self.ramp()
            + self.between(0, 0.12) * self.field(*self.random.integers(3, 20, 2))
        )
        cloth *= light[..., None]
        return cloth


def polygon(points: Array) -> F32:
    """The opacity of a filled outline of (count, 2) pixels."""
    plane = np.zeros(SHAPE, np.uint8)
    cv2.fillPoly(plane, [_fixed(points)], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    return fraction(plane)


def stroke(lines: list[Array], width: float) -> F32:
    """The opacity of lines through (count, 2) pixels. They are drawn enlarged, so they may be thin."""
    plane = np.zeros((SHAPE[0] * 2, SHAPE[1] * 2), np.uint8)
    points = [_fixed(2 * line + 0.5) for line in lines]
    cv2.polylines(plane, points, False, 255, max(round(2 * width) - 1, 1), cv2.LINE_AA, _SUBPIXEL_BITS)
    return fraction(cv2.resize(plane, GRID.size, interpolation=cv2.INTER_AREA))


def circle(count: int) -> F64:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def rounded(corners: Array, times: int = 2) -> F64:
    """Cut a closed outline's corners, again and again."""
    for _ in range(times):
        step = (np.roll(corners, -1, axis=0) - corners) / 4
        corners = np.stack([corners + step, corners + 3 * step], axis=1).reshape(-1, 2)
    return corners


def fraction(levels: Array) -> F32:
    """From 0..255 to 0..1."""
    return np.asarray(levels, np.float32) * np.float32(1 / 255)


def _fixed(points: Array) -> Array:
    return np.asarray(np.rint(points * 2**_SUBPIXEL_BITS), np.int32)
