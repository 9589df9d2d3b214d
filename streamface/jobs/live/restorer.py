"""Restore each frame in the time that there is, and keep count of how that goes."""

import time
from dataclasses import replace

from streamface.geometry import Size
from streamface.jobs.live.events import Status
from streamface.jobs.live.shedding import Governor, Rationer
from streamface.pipeline import Pipeline, Result
from streamface.video.live.feed import Feed, Shot

_FASTEST_RATE = 60  # past which frames are not worth a face
_STATUS_SECONDS = 1


class Restorer:
    def __init__(self, pipeline: Pipeline, feed: Feed, size: Size, *, shed: bool) -> None:
        self._pipeline, self._feed, self._size, self._shed = pipeline, feed, size, shed
        self._rate = min(float(feed.form.rate), _FASTEST_RATE)
        self._governor, self._rationer = Governor(), Rationer()
        self._restored: set[int] = set()
        self._missing = set(pipeline.settings.track)
        self._began = self._since = time.monotonic()
        self._delays: list[float] = []
        self._status = Status()
        self.frames = 0

    def restore(self, shot: Shot) -> Result:
        """Do only what the frame must wait for."""
        self._began, governor = time.monotonic(), self._governor
        scene = self._pipeline.find(shot.frame, shot.frame.time or 0, search=False)
        scene = self._rationer.ration(scene, governor.most_faces, self._restored)
        result = self._pipeline.restore(scene, self._size, finest=governor.finest)
        self._restored = {face.track for face in result.faces}
        self._missing -= {sighting.track for sighting in scene.sightings}
        return result

    def tidy(self, shot: Shot) -> Status | None:
        """Do the rest, once the frame has gone out. Once a second, return how things stand."""
        now = time.monotonic()
        self.frames += 1
        self._delays.append(now - shot.arrived)
        if self._governor.searches:
            self._pipeline.search()
        if self._shed:
            self._governor.note(shot.time, (time.monotonic() - self._began) * self._rate, len(self._restored))
        if now - self._since < _STATUS_SECONDS:
            return None
        count, delay = len(self._delays), 1000 * sum(self._delays)
        self._status = Status(count / (now - self._since), delay / count, has_signal=not shot.is_slate)
        self._since, self._delays = now, []
        return self.status

    @property
    def status(self) -> Status:
        return replace(
            self._status,
            faces=len(self._restored),
            frames=self.frames,
            dropped=self._feed.dropped,
            reconnects=self._feed.reconnects,
            is_shedding=self._governor.is_shedding,
            missing_tracks=tuple(sorted(self._missing)),
        )
