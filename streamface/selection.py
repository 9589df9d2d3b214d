"""Which of the faces found are restored: by track, size, place and rank, with no flicker at a limit."""

from dataclasses import dataclass, replace
from math import inf

from streamface.detection.hindsight import FADE, USUAL_STEP
from streamface.face import Scene, Sighting
from streamface.settings import Settings

# What a face that has been chosen may do and stay so.
_SHRINKING = 0.8  # of `min_face`, or of a rival's size: a turn of the head does this much
_STRAYING = 0.5  # eye distances outside the region
_HIDING = 0.5  # seconds, for which its place among the largest is held


@dataclass
class _Standing:
    size: float
    seen: float  # seconds
    is_chosen: bool = False
    level: float = 0  # 0..1, which follows `is_chosen` in FADE seconds


class Selector:
    """Chooses among one stream's faces. It acts after tracking, so no choice changes an id."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._standings: dict[int, _Standing] = {}
        self._time = 0.0

    @property
    def passed_over(self) -> frozenset[int]:
        """The tracks that are not chosen, and have faded out."""
        return frozenset(
            track for track, each in self._standings.items() if not (each.is_chosen or each.level)
        )

    def select(self, scene: Scene) -> Scene:
        """Return the next scene with every face still in it, and a weight of 0 on those passed over."""
        settings = self._settings
        if not (settings.track or settings.min_face or settings.max_faces or settings.region is not None):
            return scene
        step, self._time = (max(scene.time - self._time, 0) or USUAL_STEP) / FADE, scene.time
        known = {track: each for track, each in self._standings.items() if track in scene.alive}
        self._standings = {each.track: _Standing(0, scene.time) for each in scene.sightings} | known
        self._choose(scene)
        for standing in self._standings.values():
            if not standing.is_chosen:
                standing.level = max(standing.level - step, 0)
        room = (settings.max_faces or inf) - sum(each.level > 0 for each in self._standings.values())
        for track, standing in self._standings.items():
            if standing.is_chosen and (standing.level or room > 0):
                room -= not standing.level
                # The tracker fades a new face in itself, where it should.
                standing.level = min(standing.level + step, 1) if track in known else 1
        sightings = (replace(s, weight=s.weight * self._standings[s.track].level) for s in scene.sightings)
        return replace(scene, sightings=tuple(sightings))

    def _choose(self, scene: Scene) -> None:
        standings = self._standings
        fit = {track for track, each in standings.items() if each.is_chosen}
        fit = {track for track in fit if scene.time - standings[track].seen <= _HIDING}
        for sighting in scene.sightings:
            standing = standings[sighting.track]
            standing.size, standing.seen = sighting.landmarks.eye_distance, scene.time
            (fit.add if self._fits(sighting, was_chosen=standing.is_chosen) else fit.discard)(sighting.track)

        def rank(track: int) -> tuple[float, int]:
            return -standings[track].size / (_SHRINKING if standings[track].is_chosen else 1), track

        chosen = set(sorted(fit, key=rank)[: self._settings.max_faces])
        for track, standing in standings.items():
            standing.is_chosen = track in chosen

    def _fits(self, sighting: Sighting, *, was_chosen: bool) -> bool:
        settings, size = self._settings, sighting.landmarks.eye_distance
        if settings.track and sighting.track not in settings.track:
            return False
        if size < settings.min_face * (_SHRINKING if was_chosen else 1):
            return False
        if settings.region is None:
            return True
        left, top, width, height = settings.region
        x, y = sighting.landmarks.points.mean(axis=0).tolist()
        slack = _STRAYING * size * was_chosen
        return bool(-slack <= x - left <= width + slack and -slack <= y - top <= height + slack)
