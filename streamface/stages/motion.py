"""Dense motion between two views of one normalized face.

The normalizer takes out the head's motion only as well as four points can. What is left, a pixel
or two of jitter and the face's own movement, would blur anything carried from frame to frame.
"""

from functools import cache

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.geometry import Size, resize

_CELL = 4  # pixels of the shrunk views to one motion vector
_PASSES = ((0.8, 2.0), (0, 0.55))  # the views' blur in pixels, the window's in cells
_STIFFNESS = 2e-5  # below this squared gradient, a cell keeps the coarser pass's motion


def estimate(last: F32, now: F32, shrink: int = 2) -> F32:
    """Return where each part of `now` lay in `last`, by Lucas and Kanade's method.

    last, now: (height, width) luma in 0..1, compared at 1 / `shrink` of their size.
    Returns a coarse (rows, columns, 2) field of offsets, in widths and heights of the views.
    """
    size = now.shape[1] // shrink, now.shape[0] // shrink
    cells = size[0] // _CELL, size[1] // _CELL
    views = [resize(view, size, cv2.INTER_AREA) for view in (last, now)]
    field = np.zeros((cells[1], cells[0], 2), np.float32)
    for blur, window in _PASSES:
        old, new = (_blur(view, blur) for view in views)
        old = follow(old, field, cv2.INTER_LINEAR) if field.any() else old
        both, gap = old + new, new - old
        across = cv2.Sobel(both, -1, 1, 0, ksize=1, scale=0.25)
        down = cv2.Sobel(both, -1, 0, 1, ksize=1, scale=0.25)
        products = across * across, across * down, down * down, across * gap, down * gap
        xx, xy, yy, xt, yt = (_blur(resize(p, cells, cv2.INTER_AREA), window) for p in products)
        xx += _STIFFNESS
        yy += _STIFFNESS
        determinant = xx * yy - xy * xy
        field[..., 0] += (yy * xt - xy * yt) / determinant / size[0]
        field[..., 1] += (xx * yt - xy * xt) / determinant / size[1]
    return field


def follow(last: F32, field: F32, interpolation: int = cv2.INTER_CUBIC) -> F32:
    """Move a (height, width) or (height, width, channels) view, of any size, by a field from `estimate`."""
    size = last.shape[1], last.shape[0]
    lookup = resize(field * np.array(size, np.float32), size, cv2.INTER_LINEAR)
    lookup += _grid(size)
    return np.asarray(cv2.remap(last, lookup, None, interpolation, None, cv2.BORDER_REPLICATE), np.float32)


def _blur(view: F32, sigma: float) -> F32:
    side = 2 * round(2 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(view, (side, side), sigma), np.float32) if sigma else view


@cache
def _grid(size: Size) -> F32:
    return np.stack(np.meshgrid(*map(np.arange, size)), -1).astype(np.float32)
