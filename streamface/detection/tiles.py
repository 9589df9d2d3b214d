"""The tiles in which a frame is searched, and a cheap test of which are worth it."""

from collections.abc import Iterable
from math import ceil, sqrt

import cv2
import numpy as np

from streamface.detection.crop import Crop
from streamface.geometry import Size
from streamface.picture import Picture

_FINEST = 264  # the side of a tile in which eyes 4 pixels apart can be seen
_OVERLAP = 0.09  # of a tile's side: room for the largest face that the next size of tile misses
_GROWTH = 3
_MOST_FINE_TILES = 160  # what 4K takes; a larger picture gets larger tiles
_PIXELS = 128


def tiles_for(size: Size) -> list[Crop]:
    """Cover a frame with tiles of several sizes. The first shows it whole; the finest come last."""
    longer = max(size)
    # A face that fills the frame needs room around it, and a tiny frame must not be enlarged too much.
    whole = max(1.2 * longer, min(4 * longer, 192))
    side = max(_FINEST, sqrt(size[0] * size[1] / _MOST_FINE_TILES) / (1 - _OVERLAP))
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


def _grid(size: Size, most: float) -> list[Crop]:
    overlap = _OVERLAP * most
    counts = [max(ceil((length - overlap) / (most - overlap)), 1) for length in size]
    steps = [(length - overlap) / count for length, count in zip(size, counts, strict=True)]
    xs, ys = (
        (np.arange(count) + 0.5) * step + overlap / 2 for count, step in zip(counts, steps, strict=True)
    )
    return [Crop(complex(x, y), max(*steps, most / 2) + overlap) for y in ys for x in xs]
