"""A frame's thumbnail, and the scene cuts that it shows."""

from collections import deque
from statistics import median

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.geometry import halved
from streamface.picture import Picture

_CUT = 0.45  # the change that may be a cut; unrelated pictures differ by about 1
_SUDDEN = 3  # a cut changes this many times more than the frames before it did
_SKETCH = 24, 16
_MOST_CELLS = 512


def thumbnail_of(picture: Picture) -> F32:
    """Brightness near 0..1, in cells of 8 pixels, or of fewer in a small frame and more in a huge one."""
    plane = picture.channels[picture.colours.is_rgb]
    side = max(plane.shape)
    halvings, stride = (3, side // (8 * _MOST_CELLS) + 1) if side > 640 else (side // 256, 1)
    if halvings and plane.strides[1] > plane.itemsize:  # interleaved, so OpenCV would copy it all
        halvings, stride = halvings - 1, 2 * stride
    plane = plane[::stride, ::stride]
    for _ in range(halvings):
        if min(plane.shape) > 1:
            plane = halved(plane)
    return np.multiply(plane, 1 / picture.colours.peak, dtype=np.float32)


class Cuts:
    """Tells a cut from fast motion, which is not sudden, and from a change of light."""

    def __init__(self) -> None:
        self._last: F32 | None = None
        self._changes = deque([0.0] * 3, maxlen=3)

    def is_cut(self, thumbnail: F32) -> bool:
        """Does the stream's next frame begin a shot?"""
        rough = cv2.resize(thumbnail, (_SKETCH[0] * 4, _SKETCH[1] * 4), interpolation=cv2.INTER_LINEAR)
        sketch = cv2.resize(rough, _SKETCH, interpolation=cv2.INTER_AREA)
        mean, deviation = (value.item() for value in cv2.meanStdDev(sketch))
        last, self._last = self._last, np.asarray((sketch - mean) / (deviation + 0.02), np.float32)
        if last is None:
            return True
        change, usual = cv2.norm(last, self._last, cv2.NORM_L1) / last.size, median(self._changes)
        self._changes.append(change)
        return change > max(_CUT, _SUDDEN * usual)
