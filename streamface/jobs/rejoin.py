"""Give a new Pipeline's tracks the ids that an interrupted run gave them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from streamface.face import Scene, Sighting
from streamface.jobs.report import Line, time_of

_SAME_FACE = 0.75  # eye distances


def rejoined(scenes: Iterable[Scene], warm_up: Sequence[Line], next_track: int) -> Iterator[Scene]:
    """Rename tracks. The scenes begin with those that the earlier run recorded in `warm_up`."""
    recorded = {line["time"]: line["faces"] for line in warm_up}
    ids: dict[int, int] = {}
    fresh = count(next_track)
    for scene in scenes:
        for sighting in [sighting for sighting in scene.sightings if sighting.track not in ids]:
            unclaimed = [
                face for face in recorded.get(time_of(scene), ()) if face["track"] not in ids.values()
            ]
            if time_of(scene) > warm_up[-1]["time"]:
                ids[sighting.track] = next(fresh)
            elif earlier := _earlier_id(sighting, unclaimed):
                ids[sighting.track] = earlier
        sightings = tuple(replace(s, track=ids[s.track]) for s in scene.sightings if s.track in ids)
        ids = {track: ids[track] for track in ids.keys() & scene.alive}
        yield replace(scene, sightings=sightings, alive=frozenset(ids.values()))


def _earlier_id(sighting: Sighting, faces: list[Line]) -> int | None:
    def distance(face: Line) -> float:
        return float(np.hypot(*(sighting.landmarks.points - face["points"]).T).mean() / face["size"])

    nearest = min(faces, key=distance, default=None)
    return nearest["track"] if nearest and distance(nearest) < _SAME_FACE else None
