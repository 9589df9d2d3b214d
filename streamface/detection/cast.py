"""The faces of one shot: who is seen, who is missing, and who a newly found face is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

from streamface.detection.crop import Crop
from streamface.detection.judge import Judge
from streamface.detection.mesh import Reading
from streamface.detection.trace import Trace
from streamface.detection.track import Track
from streamface.picture import Picture

# Gaps between faces are in sides of their crops. A face is about 0.55 wide.
_NEAR, _OVERLAPPING, _SAME_PLACE = 0.65, 0.45, 0.25
_MEMORY = 2.0  # seconds that a missing face may stay away
_LOOK_AGAIN = 0.2, 0.6, _MEMORY  # seconds after its loss at which its surroundings are searched
_SURROUNDINGS = 7
_PATIENCE, _RETRY = 0.5, 0.06  # seconds in all, and between looks, for a face that may be returning


@dataclass
class _Missing:
    trace: Trace
    absent: float = 0
    next_search: float = 0
    patience: float = _PATIENCE

    def match(self, picture: Picture, reading: Reading, elapsed: float) -> float | None:
        return self.trace.match(picture, reading.mesh.crop, 0 if self.absent else elapsed)


class Cast:
    """Gives each face a number, and keeps it through crossings and short absences."""

    def __init__(self, judge: Judge, numbers: Iterator[int], *, still: bool) -> None:
        self._judge, self._numbers, self._still = judge, numbers, still
        self.tracks: list[Track] = []
        self._missing: dict[int, _Missing] = {}
        self._elapsed = 0.0

    @property
    def crops(self) -> list[Crop]:
        return [track.crop for track in self.tracks]

    @property
    def alive(self) -> frozenset[int]:
        return frozenset(track.number for track in self.tracks).union(self._missing)

    def follow(self, picture: Picture, elapsed: float) -> list[Track]:
        """Carry every track to the next picture. Return those that are lost there."""
        self._elapsed = elapsed
        for missing in self._missing.values():
            missing.absent += elapsed
            missing.trace.age += elapsed
        self._missing = {number: each for number, each in self._missing.items() if each.absent < _MEMORY}
        pairs = (pair for pair in combinations(self.tracks, 2) if overlap(pair[0].crop, pair[1].crop))
        crowded = {track for pair in pairs for track in pair}
        followed = list(self.tracks)
        for track in followed:
            if not track.follow(picture, elapsed, self._judge, is_crowded=track in crowded):
                self._lose(track)
        for pair in combinations(self.tracks, 2):
            if coincide(pair[0].crop, pair[1].crop) and set(pair) <= set(self.tracks):
                self._lose(min(pair, key=lambda track: track.trace.likeness(track.look)))
        return [track for track in followed if track not in self.tracks]

    def whereabouts(self, picture: Picture, *, only_new: bool = False) -> list[Crop]:
        """Return tiles around the missing faces that are due a search, or only around those just lost."""
        tiles = []
        for missing in self._missing.values():
            if missing.absent >= missing.next_search and not (only_new and missing.absent):
                missing.next_search = next(time for time in _LOOK_AGAIN if time > missing.absent)
                expected = missing.trace.expected
                side = min(_SURROUNDINGS * expected.side, max(2 * max(picture.size), 5 * expected.side))
                tiles.append(Crop(expected.centre, side))
        return tiles

    def search(self, picture: Picture, tiles: Iterable[Crop]) -> list[tuple[int, Reading]]:
        """Start a track on each face in the tiles that has none. Return their numbers and first readings."""
        readings = self._new_faces(picture, tiles)
        returned = self._recognize(picture, readings)
        traces = {number: self._missing.pop(number).trace for number in returned.values()}
        started = []
        for reading in readings:
            if reading in returned or not self._postpone(reading):
                number = returned[reading] if reading in returned else next(self._numbers)
                self.tracks.append(Track(number, picture, reading, traces.get(number)))
                started.append((number, reading))
        return started

    def _postpone(self, stranger: Reading) -> bool:
        """A stranger where a missing face is expected may be that face, still half hidden: wait a little."""
        wait = max(_RETRY, self._elapsed)
        for missing in self._missing.values():
            is_expected = missing.absent > 0 and stranger.mesh.crop.gap(missing.trace.expected) < _NEAR
            if is_expected and missing.patience > 2 * wait:
                missing.patience -= wait
                missing.next_search = missing.absent + _RETRY
                return True
        return False

    def _lose(self, track: Track) -> None:
        self.tracks.remove(track)
        self._missing[track.number] = _Missing(track.trace)

    def _new_faces(self, picture: Picture, tiles: Iterable[Crop]) -> list[Reading]:
        known = self.crops
        readings = []
        for tile in tiles:
            for candidate in self._judge.candidates(picture, tile, still=self._still):
                if not any(coincide(candidate.crop, crop) for crop in known):
                    reading = self._judge.admit(picture, candidate)
                    if reading and not any(coincide(reading.mesh.crop, crop) for crop in known):
                        known.append(reading.mesh.crop)
                        readings.append(reading)
        return readings

    def _recognize(self, picture: Picture, readings: list[Reading]) -> dict[Reading, int]:
        """Pair new faces with missing ones, the likeliest first. In doubt, a face is a new person."""
        pairs = [
            (match, reading, number)
            for reading in readings
            for number, missing in self._missing.items()
            if (match := missing.match(picture, reading, self._elapsed)) is not None
        ]
        returned: dict[Reading, int] = {}
        for _, reading, number in sorted(pairs, key=lambda pair: -pair[0]):
            if reading not in returned and number not in returned.values():
                returned[reading] = number
        return returned


def overlap(one: Crop, other: Crop) -> bool:
    return one.gap(other) < _OVERLAPPING


def coincide(one: Crop, other: Crop) -> bool:
    """Are these one face, or is one hidden by the other?"""
    return one.gap(other) < _SAME_PLACE
