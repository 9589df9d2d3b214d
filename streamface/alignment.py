"""The four-point normalizer, and pasting through its inverse."""

from functools import cache
from math import atan2, cos, sin
from typing import cast

import cv2
import numpy as np

from streamface.arrays import F32, F64
from streamface.face import Face, Layout, Sighting
from streamface.geometry import Affine, Size, warp
from streamface.picture import Picture

_FEATHER = 0.25  # of the way from the face's edge to its centre
_SQUARENESS = 3.0  # the power of the outline's superellipse


def fit(points: F64, layout: Layout) -> Affine:
    """Return the map from the normalized face to the source: Wang and Tao's eqs. (5) to (8).

    points: (4, 2), the eyes and then the mouth's corners. Eq. (5) leaves out the translation;
    here the points between the eyes coincide.
    """
    (across, down), between = points[1] - points[0], (points[0] + points[1]) / 2
    width = np.hypot(across, down)
    height = np.hypot(*((points[2] + points[3]) / 2 - between))
    theta = atan2(down, across)
    s = width / layout.eyes
    t = height / width / layout.mouth_drop
    turn = Affine.of(
        s * cos(theta), -s * t * sin(theta), between[0], s * sin(theta), s * t * cos(theta), between[1]
    )
    return turn @ Affine.shift(-layout.origin[0], -layout.origin[1])


def normalize(
    picture: Picture, sighting: Sighting, layout: Layout, time: float = 0, scale: float = 1
) -> Face:
    """Cut a face out of the picture, upright and at the layout's size."""
    transform = fit(sighting.landmarks.points, layout)
    pixels = cast("F32", picture.yuv_later(transform, layout.size))  # a Face calls it when first read
    inside = _inside(transform, layout.size, picture.size)
    return Face(
        pixels, layout, sighting.track, time, transform, sighting.landmarks, picture.size, inside, scale
    )


def paste(output: Picture, to_output: Affine, before: Face, after: Face, strength: float) -> None:
    """Paint what the stages changed into the output, feathered. `to_output` maps source pixels."""
    if after is before or (after.pixels is before.pixels and after.replaced is None):
        return
    weight = feather(after.layout)
    if after.filled is not None:  # an occluder may reach into the feathered rim
        weight = np.maximum(weight, after.filled)
    cover = _cover(after.replaced)
    is_whole = not isinstance(cover, np.ndarray) and cover == 1
    pixels = after.pixels if is_whole else after.pixels + before.pixels * (cover - 1)
    output.paint(to_output @ after.transform, pixels, cover, weight * np.float32(strength))


@cache
def feather(layout: Layout) -> F32:
    """(height, width): 1 on the face, falling smoothly to 0 before the grid's edge."""
    x, y = (np.abs(np.linspace(-1, 1, side)) ** _SQUARENESS for side in layout.size)
    ramp = ((1 - (x + y[:, None]) ** (1 / _SQUARENESS)) / _FEATHER).clip(0, 1)
    weight: F32 = (ramp * ramp * (3 - 2 * ramp)).astype(np.float32)
    weight.flags.writeable = False
    return weight


def _cover(replaced: F32 | None) -> F32 | float:
    """One number where one will do, which spares a warp."""
    if replaced is None:
        return 0
    least, most, *_ = cv2.minMaxLoc(replaced)
    return least if least == most else replaced


def _inside(transform: Affine, size: Size, frame: Size) -> F32:
    left, top, right, bottom = transform.bounds(size, frame)
    if left > 0 and top > 0 and right < frame[0] and bottom < frame[1]:
        return np.ones(size[::-1], np.float32)
    region = np.ones((bottom - top, right - left), np.float32)
    return warp(region, Affine.shift(-left, -top) @ transform, size, cv2.INTER_NEAREST, extend=False)
