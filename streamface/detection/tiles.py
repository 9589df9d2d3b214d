"""The tiles in which a frame is searched, and a cheap test of which are worth it."""

from collections.abc import Iterable
from math import sqrt

import cv2
import numpy as np

from streamface.detection.crop import Crop
from streamface.geometry import Size
from streamface.picture import Picture

_FINEST = 264  # the side of a tile in which eyes 4 pixels apart can be seen
_FINER = 192  # and one in which they are seen more surely
_SMALL_FRAME, _SMALL_STILL = 480 * 270, 960 * 540  # the pixels up to which that is cheap
# Across and down, of a tile's side. The detector misses faces at the bottom, where it sees no shoulders.
_OVERLAPS = np.array([0.09, 0.22])
_STRETCH = 0.22  # the part of a further row or column that is saved by making the tiles larger
_GROWTH = 3
_MOST_FINE_TILES = 170  # what 4K takes; a larger picture gets larger tiles
_PIXELS = 128


def tiles_for(size: Size, *, still: bool = False) -> list[Crop]:
    """Cover a frame with tiles of several sizes. The first shows it whole; the finest come last."""
    longer = max(size)
    # A face that fills the frame needs room around it, and a tiny frame must not be enlarged too much.
    whole = max(1.2 * longer, min(4 * longer, 192))
    pixels = size[0] * size[1]
    finest = _FINER if pixels <= (_SMALL_STILL if still else _SMALL_FRAME) else _FINEST
    side = max(finest, sqrt(pixels / _MOST_FINE_TILES / np.prod(1 - _OVERLAPS)))
    finer: list[Crop] = []
    while side < (whole / 1.5 if finer else whole):
        finer, side = _grid(size, side) + finer, side * _GROWTH
    return [Crop.around(size, whole), *finer]


def detail_in(picture: Picture, tile: Crop, known: Iterable[Crop]) -> float:
    """How strong the finest spots and corners of a tile are, outside the `known` faces.

    A face that is small enough to need this tile gives 0.04 or more. Walls, sky, straight edges
    and what is out of focus give less.
    """
    luma = tile.luma(picture, _PIXELS)
    smooth = cv2.blur(luma, (3, 3))
    corners = cv2.cornerMinEigenVal(luma - smooth, 5) / (cv2.blur(smooth, (9, 9)) + 0.15) ** 2
    for face in known:
        x, y = (round(part) for part in tile.to_grid(np.array([face.centre]), _PIXELS).view(float))
        cv2.circle(corners, (x, y), round(face.side / tile.side * _PIXELS / 2), (0,), cv2.FILLED)
    return sqrt(max(float(corners.max()), 0))


def _grid(size: Size, side: float) -> list[Crop]:
    """Tiles of about this side."""
    lengths, overlaps = np.array(size), side * _OVERLAPS
    counts = np.ceil((lengths - overlaps) / (side - overlaps) - _STRETCH).clip(1)
    steps = (lengths - overlaps) / counts
    xs, ys = ((np.arange(counts[axis]) + 0.5) * steps[axis] + overlaps[axis] / 2 for axis in (0, 1))
    return [Crop(complex(x, y), float(max(*(steps + overlaps), side / 2))) for y in ys for x in xs]
