"""Give a new Pipeline's tracks the ids that an interrupted run gave them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from streamface.face import Scene, Sighting
from streamface.jobs.report import Line

_SAME_FACE = 0.75  # eye distances


def rejoined(scenes: Iterable[Scene], warm_up: Sequence[Line], next_track: int) -> Iterator[Scene]:
    """Rename tracks. The first scenes are those that the earlier run recorded in `warm_up`."""
    ids: dict[int, int] = {}
    fresh = count(next_track)
    for number, scene in enumerate(scenes):
        for sighting in scene.sightings:
            if sighting.track in ids:
                continue
            if number >= len(warm_up):
                ids[sighting.track] = next(fresh)
            elif old := _earlier_id(
                sighting, [f for f in warm_up[number]["faces"] if f["track"] not in ids.values()]
            ):
                ids[sighting.track] = old
        sightings = tuple(replace(s, track=ids[s.track]) for s in scene.sightings if s.track in ids)
        ids = {track: ids[track] for track in ids.keys() & scene.alive}
        yield replace(scene, sightings=sightings, alive=frozenset(ids.values()))


def _earlier_id(sighting: Sighting, faces: list[Line]) -> int | None:
    def distance(face: Line) -> float:
        return float(np.hypot(*(sighting.landmarks.points - face["points"]).T).mean() / face["size"])

    nearest = min(faces, key=distance, default=None)
    return nearest["track"] if nearest and distance(nearest) < _SAME_FACE else None
