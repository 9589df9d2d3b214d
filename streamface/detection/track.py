"""One face through time: followed while it is seen, and remembered for a while when it is not."""

from collections import deque
from math import exp

from streamface.detection.crop import Crop, are_inside
from streamface.detection.estimate import Estimate
from streamface.detection.flow import Flow
from streamface.detection.judge import Judge
from streamface.detection.look import ALIKE, HALF_ALIKE, Look
from streamface.detection.mesh import SURE, Mesh, Reading
from streamface.face import Sighting
from streamface.geometry import Size
from streamface.picture import Picture

# Times are in seconds.
_READ_EVERY = 0.25  # at the least
_CHECK_AFTER, _RECHECK_AFTER = 0.5, 0.2  # of an unsure mesh, before the detectors are asked
_GIVE_UP, _DOUBT = 0.5, 0.25  # after they fail to see a face, the weight falls between these
_REMEMBER_EVERY = 0.3
_STEADYING = 0.15  # of the remembered velocity
_CLEAR = 8  # the presence of a face with plain features
_MOMENTUM = 0.7  # the share of the last shift that is expected again
_NEIGHBOUR = 0.12  # among others, a reading this far off, in sides of the crop, is of another face


class Trace:
    """Where a face was last clearly seen, and how it looked."""

    def __init__(self, crop: Crop) -> None:
        self.crop = crop
        self.velocity = 0j  # pixels a second
        self.age = 0.0  # seconds since then
        self.looks: deque[Look] = deque(maxlen=4)

    @property
    def expected(self) -> Crop:
        return Crop(self.crop.centre + self.velocity * min(self.age, 1), self.crop.across)

    def likeness(self, look: Look) -> float:
        return max(map(look.likeness, self.looks))

    def renew(self, crop: Crop) -> None:
        if self.age:
            velocity = (crop.centre - self.crop.centre) / self.age
            self.velocity += (velocity - self.velocity) * (1 - exp(-self.age / _STEADYING))
        self.crop, self.age = crop, 0


class Track:
    """Follows a face from a first reading, forwards or backwards in time."""

    def __init__(self, number: int, picture: Picture, reading: Reading, trace: Trace | None = None) -> None:
        """`trace` is given when a face that was missing returns."""
        self.number = number
        self._estimate = Estimate(reading)
        self._flow = Flow(picture, reading.mesh)
        self.look = self._proven_look = Look.of(picture, self.crop)
        self.trace = trace or Trace(self.crop)
        self.trace.renew(self.crop)
        self.trace.looks.append(self.look)
        self._velocity = self.trace.velocity
        self._clarity = clarity(reading.mesh, picture.size)
        self._until_read = self._until_remembered = 0.0
        self._until_check = _CHECK_AFTER
        self._doubted: float | None = None  # for how long

    @property
    def crop(self) -> Crop:
        return self._estimate.mesh.crop

    @property
    def is_doubted(self) -> bool:
        return self._doubted is not None

    @property
    def sighting(self) -> Sighting:
        """The weight is the most that this frame deserves, before any fade."""
        weight = self._clarity * _ramp(self._doubted or 0, _GIVE_UP, _DOUBT)
        return Sighting(self.number, self._estimate.mesh.landmarks, weight)

    def follow(self, picture: Picture, elapsed: float, judge: Judge, *, is_crowded: bool) -> bool:
        """Move on to a picture `elapsed` seconds away. Return whether the face is still there.

        `is_crowded` says that another face overlaps this one.
        """
        self._count(elapsed)
        estimate, before = self._estimate, self.look
        motion = self._flow.advance(picture, estimate.mesh, _MOMENTUM * self._velocity * elapsed)
        self._velocity = motion.shift / elapsed
        estimate.move(motion, elapsed)
        estimate.ease(elapsed)
        self.look = Look.of(picture, self.crop)
        if self.look.best_half(before) < HALF_ALIKE:
            if self.look.likeness(before) < ALIKE:
                return False
            estimate.distrust()
        if is_crowded and self.trace.likeness(self.look) < ALIKE:
            return False
        if self._until_read <= 0 or estimate.is_stale:
            self._read(picture, judge, is_crowded)
        self._clarity = clarity(estimate.mesh, picture.size)
        if not (is_crowded or self.is_doubted):
            self._remember()
        return (self._doubted or 0) < _GIVE_UP and _shown(estimate.mesh, picture.size) > 0

    def _count(self, elapsed: float) -> None:
        self.trace.age += elapsed
        self._until_read -= elapsed
        self._until_check -= elapsed
        self._until_remembered -= elapsed
        if self._doubted is not None:
            self._doubted += elapsed

    def _read(self, picture: Picture, judge: Judge, is_crowded: bool) -> None:
        self._until_read = _READ_EVERY
        reading = judge.landmarker.read(picture, self.crop)
        is_proven = reading is not None and reading.presence >= SURE
        is_checked = not is_proven and self._until_check <= 0
        if is_checked and (upheld := judge.uphold(picture, self.crop)):
            reading, is_proven = upheld, True
        if reading and not (is_crowded and reading.mesh.crop.gap(self.crop) > _NEIGHBOUR):
            self._estimate.correct(reading)
        if is_proven:
            self._doubted, self._until_check, self._proven_look = None, _CHECK_AFTER, self.look
        elif is_checked:
            self._until_check = self._until_read = _RECHECK_AFTER
            was_clear = self._estimate.usual_presence >= _CLEAR
            is_half_covered = was_clear and self.look.best_half(self._proven_look) >= HALF_ALIKE
            self._doubted = None if is_half_covered else self._doubted or 0

    def _remember(self) -> None:
        self.trace.renew(self.crop)
        if self._until_remembered <= 0 and self._clarity > 0.5:
            self._until_remembered = _REMEMBER_EVERY
            self.trace.looks.append(self.look)


def clarity(mesh: Mesh, size: Size) -> float:
    """1 for a face that can be normalized, falling to 0 towards profile and outside the frame."""
    left, right, *corners = (complex(x, y) for x, y in mesh.landmarks.points.tolist())
    # The normalizer stretches the eyes' distance and the mouth's drop to constants.
    drop = ((sum(corners) - left - right) / 2 / (right - left or 1e-9)).imag
    return min(
        _ramp(mesh.yaw, 68, 50),
        _ramp(drop, 2.4, 1.8),
        _ramp(drop, 0.35, 0.55),
        _ramp(_shown(mesh, size), 0.15, 0.4),
    )


def _shown(mesh: Mesh, size: Size) -> float:
    """The share of the face that lies in the frame."""
    return int(are_inside(mesh.points, size).sum()) / len(mesh.points)


def _ramp(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0), 1)
