"""The live loop: the newest frame in, restored, and out to everyone at once."""

import time
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import av

from streamface.jobs.live.events import Listener, Notice, Status
from streamface.jobs.live.logbook import Logbook
from streamface.jobs.live.outputs import Outputs
from streamface.jobs.live.restorer import Restorer
from streamface.jobs.report import Line, entry
from streamface.pipeline import Pipeline
from streamface.video.form import Form
from streamface.video.limits import check_size
from streamface.video.live.feed import Feed
from streamface.video.live.outlet import Outlet, finish
from streamface.video.live.soundtrack import Soundtrack

if TYPE_CHECKING:
    from streamface.jobs.live.preview import Preview

_QUEUED_LINES = 10_000
_SHEDDING = {
    True: "This computer cannot keep up, so faces get less work. A smaller size or rate would help.",
    False: "Faces get all their work again.",
}


@dataclass(frozen=True)
class Report:
    path: Path
    header: Line
    overwrite: bool


@dataclass
class Run:
    pipeline: Pipeline
    outputs: Outputs
    preview: "Preview | None"
    report: Report | None
    listener: Listener
    stop: Event
    shed: bool
    _outlets: list[Outlet[av.VideoFrame]] = field(default_factory=list)
    _logs: list[Outlet[Line]] = field(default_factory=list)
    _is_shedding: bool = False

    def tell(self, text: str) -> None:
        self.listener(Notice(text))

    def play(self, feed: Feed) -> Status:
        """Go on until the source ends, `stop` is set, or no output is left."""
        try:
            status = self._loop(feed)
        except KeyboardInterrupt:
            self.stop.set()
            raise
        finally:
            feed.close()
            finish(self._all, self.stop)
        for outlet in self._all:
            if outlet.crash:
                raise outlet.crash
        return replace(status, failures=tuple(outlet.failure for outlet in self._all if outlet.failure))

    @property
    def _all(self) -> list[Outlet[Any]]:
        return [*self._outlets, *self._logs]

    @property
    def _is_wanted(self) -> bool:
        has_output = self.preview or any(outlet.thread.is_alive() for outlet in self._outlets or self._logs)
        return bool(has_output) and not any(outlet.crash for outlet in self._all)

    def _loop(self, feed: Feed) -> Status:
        shots = feed.shots(self.stop)
        if (first := next(shots, None)) is None:
            return Status()
        size = self.pipeline.output_size(*feed.form.size)
        check_size("the output", *size, is_still=False)
        restorer = Restorer(self.pipeline, feed, size, shed=self.shed)
        for shot in chain([first], shots):
            result = restorer.restore(shot)
            if shot is first:  # only now, so that a run which its first frame stops touches no file
                self._open(replace(feed.form, size=size), feed.soundtrack)
            assert isinstance(result.image, av.VideoFrame)
            for outlet in self._outlets:
                outlet.mailbox.put(result.image)
            if self.preview:
                self.preview.show(result)
            for log in self._logs:
                extras = {
                    "clock": round(time.time(), 3),
                    "dropped": feed.dropped,
                    "signal": not shot.is_slate,
                }
                log.mailbox.put(entry(restorer.frames, result) | extras)
            if status := restorer.tidy(shot):
                self._announce(status)
            if not self._is_wanted:
                break
        return restorer.status

    def _open(self, form: Form, sound: Soundtrack | None) -> None:
        for outlet in self.outputs.open(form, sound, self.tell):
            self._outlets.append(outlet)  # one by one, so that each is closed if the next fails
        if self.report:
            logbook = Logbook(self.report.path, overwrite=self.report.overwrite)
            self._logs.append(Outlet(str(self.report.path), logbook, self.tell, _QUEUED_LINES))
            self._logs[0].mailbox.put(self.report.header)
        if self.preview:
            self.preview.serve()

    def _announce(self, status: Status) -> None:
        if status.is_shedding != self._is_shedding:
            self._is_shedding = status.is_shedding
            self.tell(_SHEDDING[status.is_shedding])
        if self.preview:
            self.preview.status = status
        self.listener(status)
