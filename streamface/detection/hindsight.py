"""What knowing the next frames adds: faces followed back to when they appeared, and fades before a loss."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from streamface.detection.cast import coincide, overlap
from streamface.detection.crop import Crop
from streamface.detection.judge import Judge
from streamface.detection.mesh import Reading
from streamface.detection.track import Track
from streamface.face import Scene, Sighting
from streamface.picture import Picture

FADE = 0.2  # seconds from no effect to the whole
USUAL_STEP = 1 / 30  # seconds between frames that have the same time
LOOK_AHEAD = 1.0  # seconds
HELD_BYTES = 70_000_000
_ROUNDING = 1e-6


@dataclass
class Draft:
    """A scene whose faces may yet be added to, and whose weights are not yet faded."""

    picture: Picture
    time: float
    clock: float  # like `time`, but it always advances
    opens_shot: bool
    faces: dict[int, tuple[Sighting, Crop]]
    alive: frozenset[int]
    started: list[tuple[int, Reading]]  # the tracks that begin or return here
    lost: list[Track]


class Fader:
    """Turns drafts into scenes, in which no weight jumps within a shot."""

    def __init__(self) -> None:
        self._weights: dict[int, float] = {}
        self._clock = 0.0

    def finish(self, draft: Draft, later: Iterable[Draft] = ()) -> Scene:
        """Fade faces in, and out where the `later` drafts lack them."""
        rise = 1 if draft.opens_shot else (draft.clock - self._clock) / FADE
        soon = list(takewhile(lambda each: each.clock - draft.clock < FADE and not each.opens_shot, later))
        sightings = []
        for number, (sighting, _) in sorted(draft.faces.items()):
            falls = (_weight(each, number) + (each.clock - draft.clock) / FADE for each in soon)
            weight = min(sighting.weight, self._weights.get(number, 0) + rise, *falls)
            if weight > 0:
                sightings.append(Sighting(number, sighting.landmarks, round(float(weight), 6)))
        self._weights, self._clock = {each.track: each.weight for each in sightings}, draft.clock
        return Scene(draft.picture, draft.time, tuple(sightings), draft.alive)


def with_hindsight(drafts: Iterable[Draft], judge: Judge, fader: Fader) -> Iterator[Scene]:
    """Yield each draft's scene, up to LOOK_AHEAD late, holding at most HELD_BYTES of pictures."""
    held: deque[Draft] = deque()
    held_bytes = 0
    for draft in drafts:
        for track in draft.lost:
            _retract(track, draft.clock, held)
        for number, reading in draft.started:
            _follow_back(number, reading, draft, held, judge)
        held.append(draft)
        held_bytes += draft.picture.nbytes
        # Leave room for the next picture.
        while held and (
            held_bytes + draft.picture.nbytes > HELD_BYTES or draft.clock - held[0].clock >= LOOK_AHEAD
        ):
            held_bytes -= held[0].picture.nbytes
            yield fader.finish(held.popleft(), held)
    while held:
        yield fader.finish(held.popleft(), held)


def hindsight_for(picture: Picture, elapsed: float) -> float:
    """The seconds that are held of a stream of such pictures."""
    return min(HELD_BYTES // picture.nbytes * elapsed, LOOK_AHEAD)


def _follow_back(number: int, reading: Reading, later: Draft, held: Sequence[Draft], judge: Judge) -> None:
    track = Track(number, later.picture, reading)
    for draft in reversed(held):
        if later.opens_shot or number in draft.faces:
            return
        others = [crop for _, crop in draft.faces.values()]
        is_crowded = any(overlap(track.crop, crop) for crop in others)
        is_there = track.follow(draft.picture, later.clock - draft.clock, judge, is_crowded=is_crowded)
        if not is_there or track.is_doubted or any(coincide(track.crop, crop) for crop in others):
            _retract(track, draft.clock, held)
            return
        draft.faces[number] = track.sighting, track.crop
        draft.alive |= {number}
        later = draft


def _retract(track: Track, clock: float, held: Iterable[Draft]) -> None:
    """Take back what a track that ends in doubt has claimed since its face was last seen."""
    for draft in held if track.is_doubted else ():
        if abs(draft.clock - clock) < track.unproven - _ROUNDING:
            draft.faces.pop(track.number, None)


def _weight(draft: Draft, number: int) -> float:
    return draft.faces[number][0].weight if number in draft.faces else 0
