"""A camera operator: crop and zoom smoothly onto the faces, and back out when they have gone."""

from collections.abc import Sequence
from math import exp, log

import numpy as np

from streamface.arrays import F64
from streamface.face import Scene, Sighting
from streamface.geometry import Affine, Size

MOST_ZOOM = 4
# The room that a head gets, in face sizes from the point between its eyes.
_BESIDE, _ABOVE, _BELOW = 4.0, 2.7, 3.8
# A face may stray this far before the view moves: in views across and down, and in the log of the zoom.
_SLACK = np.array([0.1, 0.08, 0.2])
_CRAMPED = 1.5  # a view that is too close is left this much sooner than one that is too wide
_SETTLED = 0.15  # of the slack
_LAG = 0.25  # seconds, of each of two smoothings: so the view gathers speed, and never overshoots
_ARRIVED = 1e-4
_WHOLE = np.array([0.5, 0.5, 0.0])


class Follower:
    """Frames one stream. A view is its centre, as parts of the frame's sides, and the log of its zoom."""

    def __init__(self) -> None:
        self._aim = self._leading = self._view = _WHOLE
        self._is_moving = False
        self._time: float | None = None
        self._framed: dict[int, Sighting] = {}
        self._saw_faces = False

    def view(self, scene: Scene, chosen: Sequence[Sighting]) -> Affine | None:
        """Return the map from the frame to a view of the same size, or None for the whole frame."""
        size = scene.picture.size
        # A face that may come back keeps its place.
        kept = {track: sighting for track, sighting in self._framed.items() if track in scene.alive}
        self._framed = kept | {sighting.track: sighting for sighting in chosen}
        wanted = _framing(list(self._framed.values()), size)
        is_cut = bool(chosen) and self._saw_faces and not kept
        if self._time is None or scene.time < self._time or is_cut:
            self._aim = self._leading = self._view = wanted
        else:
            self._take_aim(wanted)
            self._glide(scene.time - self._time)
        self._time, self._saw_faces = scene.time, bool(chosen)
        if self._view[2] < _ARRIVED:
            return None
        x, y, zoom = *_within(self._view)[:2], exp(self._view[2])
        return Affine.shift((0.5 - x * zoom) * size[0], (0.5 - y * zoom) * size[1]) @ Affine.zoom(zoom, zoom)

    def _take_aim(self, wanted: F64) -> None:
        """Hold still while the faces stay near the middle; once they stray, go all the way."""
        zoom = exp(self._view[2])
        gaps = (wanted - self._view) * (zoom, zoom, 1 if wanted[2] > self._view[2] else _CRAMPED)
        stray = float(np.max(abs(gaps) / _SLACK))
        self._is_moving = stray > (_SETTLED if self._is_moving else 1)
        if self._is_moving or not self._framed:
            self._aim = wanted

    def _glide(self, elapsed: float) -> None:
        """Solve the two smoothings exactly, so that the path is the same at any frame rate."""
        lags = elapsed / _LAG
        lead = self._leading - self._aim
        self._view = self._aim + (self._view - self._aim + lead * lags) * exp(-lags)
        self._leading = self._aim + lead * exp(-lags)


def _framing(sightings: Sequence[Sighting], size: Size) -> F64:
    """The closest view that holds every head, with the eyes above the middle."""
    if not sightings:
        return _WHOLE
    corners = []
    for sighting in sightings:
        eyes, unit = sighting.landmarks.points[:2].mean(axis=0), sighting.landmarks.span
        corners += [eyes - (_BESIDE * unit, _ABOVE * unit), eyes + np.array([_BESIDE, _BELOW]) * unit]
    least, most = np.min(corners, 0) / size, np.max(corners, 0) / size
    zoom = min(max(1 / float(np.max(most - least)), 1), MOST_ZOOM)
    return _within(np.array([*(least + most) / 2, log(zoom)]))


def _within(view: F64) -> F64:
    half = 0.5 * exp(-view[2])
    return np.array([*view[:2].clip(half, 1 - half), view[2]])
