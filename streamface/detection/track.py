"""One face, followed from frame to frame."""

from streamface.detection.crop import Crop, are_inside
from streamface.detection.estimate import Estimate
from streamface.detection.flow import Flow
from streamface.detection.judge import Judge
from streamface.detection.look import UNCHANGED, Look
from streamface.detection.mesh import SURE, Mesh, Reading
from streamface.detection.trace import Trace
from streamface.face import Sighting
from streamface.geometry import Size
from streamface.picture import Picture

# Times are in seconds.
_READ_EVERY = 0.25  # at the least
_CHECK_EVERY = 0.6  # the detectors, on a face that the mesh is never sure of
_RECHECK_AFTER = 0.2  # they failed to see it
_DOUBT, _GIVE_UP = 0.2, 0.45  # after which the weight falls between these
_MEMORIZE_EVERY = 0.3
_CLEAR = 8  # the presence of a face with plain features
_COVERED = 2  # and its fall, where something hides a part of them
_GLIMPSE = 0.15  # between frames so far apart, another person may have taken a face's place
_MOMENTUM = 0.7  # the share of the last shift that is expected again
_NUDGE, _JUMP, _LEAP = 0.005, 0.1, 0.25  # in sides of the crop
_ALIKE = 0.6  # two people's `likeness` stays below this
_HIDDEN = 0.45  # and with less than this, a face among others may be behind one


class Track:
    """Follows a face from a first reading, forwards or backwards in time."""

    def __init__(self, number: int, picture: Picture, reading: Reading, trace: Trace | None = None) -> None:
        """`trace` is given when a face that was missing returns."""
        self.number = number
        self._estimate = Estimate(reading)
        self._flow = Flow(picture, reading.mesh)
        self.look = self._proven_look = Look.of(picture, self.crop)
        self.trace = trace or Trace(self.crop)
        self.trace.move(self.crop)
        self.trace.memorize(picture, self.look)
        self.unproven = 0.0  # seconds since a network last saw the face
        self._velocity = self.trace.velocity
        self._clarity = _clarity(reading.mesh, picture.size)
        self._until_read, self._until_check, self._until_memorized = 0.0, _CHECK_EVERY, _MEMORIZE_EVERY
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
        self.look = Look.of(picture, self.crop)
        if self.look.best_half(before) < UNCHANGED:
            # Over a face that the mesh finds covered, a sudden change is the occluder's doing.
            is_covered = estimate.fall > _COVERED and elapsed < _GLIMPSE and not is_crowded
            if self.look.likeness(before) < _ALIKE and not is_covered:
                return False
            estimate.distrust()
        seems_hidden = is_crowded and self.trace.likeness(self.look) < _HIDDEN
        if self._until_read <= 0 or estimate.is_stale or seems_hidden:
            is_sure = self._read(picture, judge, _JUMP if is_crowded else _LEAP)
            if seems_hidden and not is_sure:
                self._doubted = _GIVE_UP
        followed = self.crop
        estimate.ease(elapsed)
        if self.crop.gap(followed) > _NUDGE:  # or the correction would pass for a change of face
            self.look = Look.of(picture, self.crop)
        self._clarity = _clarity(estimate.mesh, picture.size)
        if not (is_crowded or self.is_doubted):
            self._remember(picture)
        return (self._doubted or 0) < _GIVE_UP and _shown(estimate.mesh, picture.size) > 0

    def _count(self, elapsed: float) -> None:
        self.trace.age += elapsed
        self.unproven += elapsed
        self._until_read -= elapsed
        self._until_check -= elapsed
        self._until_memorized -= elapsed
        if self._doubted is not None:
            self._doubted += elapsed

    def _read(self, picture: Picture, judge: Judge, reach: float) -> bool:
        """Correct the estimate, and prove or doubt the face. Return whether the mesh alone was sure."""
        self._until_read = _READ_EVERY
        was_clear = self._estimate.usual_presence >= _CLEAR
        reading = self._own(picture, judge.landmarker.read(picture, self.crop), reach)
        is_sure = reading is not None and reading.presence >= SURE
        if is_sure:
            self._prove(0 if was_clear else _CHECK_EVERY)
        elif self._until_check <= 0:
            if upheld := self._own(picture, judge.uphold(picture, self.crop), reach):
                reading = upheld
                self._prove(_CHECK_EVERY)
            else:
                self._until_check = self._until_read = _RECHECK_AFTER
                is_half_covered = was_clear and self.look.best_half(self._proven_look) >= UNCHANGED
                self._doubted = None if is_half_covered else self._doubted or 0
        if reading:
            self._estimate.correct(reading)
        if is_sure and not self._estimate.fall:
            self._flow.anchor(self._estimate.mesh)
        return is_sure

    def _own(self, picture: Picture, reading: Reading | None, reach: float) -> Reading | None:
        """A reading that jumps, or that ends a doubt, may be of someone passing in front: it must match."""
        if reading is None or not (self.is_doubted or reading.mesh.crop.gap(self.crop) > reach):
            return reading
        return None if self.trace.match(picture, reading.mesh.crop) is None else reading

    def _prove(self, until_check: float) -> None:
        self._doubted, self.unproven = None, 0
        self._until_check, self._proven_look = until_check, self.look

    def _remember(self, picture: Picture) -> None:
        self.trace.move(self.crop)
        if self._until_memorized <= 0 and self._clarity > 0.5 and self.unproven == 0:
            self._until_memorized = _MEMORIZE_EVERY
            self.trace.memorize(picture, self.look)


def _clarity(mesh: Mesh, size: Size) -> float:
    """1 for a face that can be normalized, falling to 0 towards profile and outside the frame."""
    left, right, *corners = (complex(x, y) for x, y in mesh.landmarks.points.tolist())
    # The normalizer stretches the eyes' distance and the mouth's drop to constants.
    drop = ((sum(corners) - left - right) / 2 / (right - left or 1e-9)).imag
    return min(
        _ramp(mesh.yaw, 56, 40),  # the mesh understates a turn: these are profile, and about 50°
        _ramp(drop, 2.3, 1.75),
        _ramp(drop, 0.35, 0.55),
        _ramp(_shown(mesh, size), 0.15, 0.4),
    )


def _shown(mesh: Mesh, size: Size) -> float:
    """The share of the face that lies in the frame."""
    centre, reach = mesh.crop.centre, mesh.crop.side / 2  # holds all of it, however it is turned
    if reach < centre.real < size[0] - reach and reach < centre.imag < size[1] - reach:
        return 1
    return int(are_inside(mesh.points, size).sum()) / len(mesh.points)


def _ramp(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0), 1)
