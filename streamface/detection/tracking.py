"""Following faces from frame to frame."""

from collections.abc import Iterable, Iterator

from streamface.detection.portrait import PortraitFinder
from streamface.face import Scene, Sighting
from streamface.picture import Picture


class Tracker:
    """Follows the main face of one stream."""

    def __init__(self, first_track: int) -> None:
        self._finder = PortraitFinder()
        self._track = first_track

    def update(self, picture: Picture, time: float, *, still: bool = False, search: bool = True) -> Scene:
        landmarks = self._finder.find(picture)
        sightings = (Sighting(self._track, landmarks),) if landmarks else ()
        return Scene(picture, time, sightings, frozenset({self._track}))

    def look_ahead(self, frames: Iterable[tuple[Picture, float]]) -> Iterator[Scene]:
        return (self.update(picture, time) for picture, time in frames)


def open_tracker(landmarker: str, first_track: int) -> Tracker:
    return Tracker(first_track)
