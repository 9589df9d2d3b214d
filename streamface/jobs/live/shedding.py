"""Under overload, do less to the faces rather than drop frames."""

from collections.abc import Collection
from dataclasses import replace
from math import inf

import numpy as np

from streamface.face import Scene
from streamface.stages.ramp import toward

# Loads are a frame's work over the time between two frames. Some time is left to the encoders and the call.
_HIGH, _LOW, _LOSING_FRAMES = 0.7, 0.5, 1.0
_WINDOW, _FEWEST_LOADS = 0.5, 6  # seconds and frames between two decisions
_PATIENCE, _LONGEST_PATIENCE = 2.0, 120.0  # seconds of ease before more work is tried
_FADE = 0.3  # seconds
_GRIDS = (None, None, 96, 64)  # by level; below 64 a large face would come out softer than it went in
_SEARCH_EVERY = 4  # frames


class Governor:
    """Sets a level of thrift: 0 is none, 1 searches less, 2 and 3 use smaller grids, and each one more
    halves the faces. A step back that fails doubles the wait for the next, so that nothing pulses."""

    def __init__(self) -> None:
        self._allowances: list[int] = []  # of faces, one for each level past the grids
        self._loads: list[float] = []
        self._level = self._frames = 0
        self._began = self._busy = 0.0
        self._eased, self._patience = -inf, _PATIENCE

    @property
    def is_shedding(self) -> bool:
        """Whether the picture can show it."""
        return self._level > 1

    @property
    def searches(self) -> bool:
        return not self._level or self._frames % _SEARCH_EVERY == 0

    @property
    def finest(self) -> int | None:
        return _GRIDS[self._level]

    @property
    def most_faces(self) -> float:
        return self._allowances[-1] if self._allowances else inf

    def note(self, time: float, load: float, faces: int) -> None:
        """Take in a frame's load, and how many faces were restored in it."""
        self._frames += 1
        self._loads.append(load)
        if time - self._began < _WINDOW or len(self._loads) < _FEWEST_LOADS:
            return
        # A passing stall, as at a cut, is not an overload.
        usual, high = np.quantile(self._loads, (0.5, 0.7), method="lower").tolist()
        self._loads, self._began = [], time
        if high > _LOW:
            self._busy = time
        if high > _HIGH:
            self._shed(time, faces, is_losing=usual > _LOSING_FRAMES)
        elif self._level and time - self._busy >= self._patience:
            self._ease(time)

    def _shed(self, time: float, faces: int, *, is_losing: bool) -> None:
        if self._level < (len(_GRIDS) - 1 if faces else 1):
            self._level += 1
        elif faces <= self.most_faces and (faces > 1 or (faces and is_losing)):
            self._allowances.append(faces // 2)
        else:
            return
        if self._eased > -inf:
            has_failed = time - self._eased < _LONGEST_PATIENCE
            self._patience = min(2 * self._patience, _LONGEST_PATIENCE) if has_failed else _PATIENCE
        self._eased = -inf

    def _ease(self, time: float) -> None:
        if self._allowances:
            self._allowances.pop()
        else:
            self._level -= 1
        if self._eased > -inf:  # the last step back has held
            self._patience = max(self._patience / 2, _PATIENCE)
        self._eased = self._busy = time


class Rationer:
    """Fades faces out and in to keep to an allowance. The largest go last, and none is swapped."""

    def __init__(self) -> None:
        self._gains: dict[int, float] = {}
        self._admitted: set[int] = set()
        self._time = 0.0

    def ration(self, scene: Scene, most: float, restored: Collection[int]) -> Scene:
        """`restored` are the tracks of the last frame's result: only those were any work."""
        by_size = [each.track for each in sorted(scene.sightings, key=lambda s: -s.landmarks.eye_distance)]
        working = [track for track in by_size if track in self._admitted and track in restored]
        waiting = [track for track in by_size if track not in self._admitted]
        room = int(min(most - len(working), len(waiting)))
        self._admitted &= scene.alive
        self._admitted ^= set(waiting[:room] if room >= 0 else working[room:])
        step, self._time = max(scene.time - self._time, 0) / _FADE, scene.time
        gains = {}
        for track in by_size:
            wanted = float(track in self._admitted)
            gain = self._gains.get(track, wanted)  # the tracker fades a new face in itself
            gains[track] = toward(gain, wanted, step)
        self._gains = gains
        faded = (replace(each, weight=each.weight * gains[each.track]) for each in scene.sightings)
        return replace(scene, sightings=tuple(faded))
