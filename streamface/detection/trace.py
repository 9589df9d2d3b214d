"""What is remembered of a face, so that it is known again."""

from collections import deque
from math import exp

import numpy as np

from streamface.arrays import F32
from streamface.detection.crop import Crop
from streamface.detection.look import UNCHANGED, Look
from streamface.picture import Picture

_STEADYING = 0.15  # seconds, of the velocity
_FORESIGHT = 1.0  # seconds for which it is trusted
# Gaps are in sides of a crop. How far off a face may return: at once, more a second, and at most.
_REACH, _SPEED, _FARTHEST = 0.75, 6, 4
_GROWTH = 1.6  # how much its size may have changed
# The likeness that it needs, by how much its colours differ. Two people's seldom differ by under 0.09.
_NEEDED = (0.05, 0.1, 0.25), (0.48, 0.6, 0.9)
# A face may turn between frames so many seconds apart, but seldom is another in its place by then.
_GLIMPSES, _IN_PLACE, _SAME_SIZE, _TURNING = (0.15, 0.6), 0.4, 1.25, 0.22


class Trace:
    """Where a face was last seen clear of others, and how it looked in the second before."""

    def __init__(self, crop: Crop) -> None:
        self.crop = crop
        self.velocity = 0j  # pixels a second
        self.age = 0.0  # seconds since then
        self._views: deque[tuple[Look, F32]] = deque(maxlen=4)

    @property
    def expected(self) -> Crop:
        return Crop(self.crop.centre + self.velocity * min(self.age, _FORESIGHT), self.crop.across)

    def move(self, crop: Crop) -> None:
        if self.age:
            velocity = (crop.centre - self.crop.centre) / self.age
            self.velocity += (velocity - self.velocity) * (1 - exp(-self.age / _STEADYING))
        self.crop, self.age = crop, 0

    def memorize(self, picture: Picture, look: Look) -> None:
        self._views.append((look, _colours(picture, self.crop)))

    def likeness(self, look: Look) -> float:
        return max(look.likeness(known) for known, _ in self._views)

    def match(self, picture: Picture, crop: Crop, step: float = 0) -> float | None:
        """Return how well a newly found face fits this one, or None if it may be another person.

        `step` is the seconds since the previous frame, if this face was seen in that.
        """
        gap = min(crop.gap(self.expected), crop.gap(self.crop))
        if gap > min(_REACH + _SPEED * self.age, _FARTHEST) or crop.ratio(self.crop) > _GROWTH:
            return None
        look, colours = Look.of(picture, crop), _colours(picture, crop)
        has_stayed = gap < _IN_PLACE and crop.ratio(self.crop) < _SAME_SIZE
        margin, leniency = -1.0, _TURNING * (has_stayed and _GLIMPSES[0] < step < _GLIMPSES[1])
        for known, its_colours in self._views:
            needed = float(np.interp(abs(colours - its_colours).sum(axis=0).mean(), *_NEEDED)) - leniency
            margin = max(margin, look.likeness(known) - needed, look.best_half(known) - UNCHANGED)
        return margin - gap / 20 if margin >= 0 else None


def _colours(picture: Picture, crop: Crop) -> F32:
    """(3, 5, 2): brightness and doubled colour of the hair, the face and the collar."""
    grid = Crop(crop.centre + 0.32j * crop.side, 1.6 * crop.side).yuv(picture, 40)
    means: F32 = grid[:, :, 12:28].reshape(3, 5, 8, 2, 8).mean(axis=(2, 4))
    return means * np.array([1, 2, 2], np.float32)[:, None, None]
