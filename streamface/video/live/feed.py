"""A live source's newest picture, read in a thread of its own and reconnected when it is lost."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Event, Thread

import av

from streamface.errors import StreamfaceError
from streamface.video.form import Form
from streamface.video.live.address import RefusedError, pauses
from streamface.video.live.clock import Clock
from streamface.video.live.connection import Connection
from streamface.video.live.fitting import TICK, Fitter
from streamface.video.live.mailbox import Mailbox
from streamface.video.live.origin import Origin
from streamface.video.live.soundtrack import Soundtrack

_GLANCE = 0.1  # seconds between two looks at `stop`
_STEADY = 5  # seconds that a connection must last for the pauses to start again from the shortest
_WAITING_SOUNDS = 2000


@dataclass(frozen=True)
class Shot:
    frame: av.VideoFrame
    time: float  # seconds since the run's first picture
    arrived: float  # by time.monotonic
    is_slate: bool = False


class Feed:
    """With `wait`, a source that is not there at the start is waited for like one that was lost."""

    def __init__(self, origin: Origin, tell: Callable[[str], None], *, wait: bool) -> None:
        self._origin, self._tell, self._wait = origin, tell, wait
        self._shots: Mailbox[Shot] = Mailbox()
        self._begun, self._closed = Event(), Event()
        self._error: BaseException | None = None
        self._fitter: Fitter | None = None
        self._clock = Clock()
        self._sounds: deque[av.AudioFrame] = deque(maxlen=_WAITING_SOUNDS)
        self._trouble = ""
        self.soundtrack: Soundtrack | None = None
        self.reconnects = 0
        self._thread = Thread(target=self._run, name="streamface source", daemon=True)
        self._thread.start()

    @property
    def form(self) -> Form:
        """Known from the first shot on."""
        assert self._fitter
        return self._fitter.form

    @property
    def dropped(self) -> int:
        return self._shots.dropped

    def shots(self, stop: Event) -> Iterator[Shot]:
        """Yield the newest picture each time, or slates while there is none. Their pts always rises."""
        pts, due = -1, 0.0
        while not stop.is_set() and not self._shots.is_spent:
            is_lost = self._trouble and self._fitter
            shot = self._shots.take(min(due - time.monotonic(), _GLANCE) if is_lost else _GLANCE)
            if shot is None and self._trouble and self._fitter and (now := time.monotonic()) >= due:
                shot = Shot(self._fitter.slate(), self._clock.now(), now, is_slate=True)
                due = max(due, now - _GLANCE) + 1 / self.form.rate
            if shot:
                pts = max(round(shot.time / TICK), pts + 1)
                shot.frame.time_base, shot.frame.pts = TICK, pts
                shot.frame.duration = round(1 / (self.form.rate * TICK))
                yield shot
                self._begun.set()
        if self._error:
            raise self._error

    def close(self) -> None:
        """A thread that is stuck in FFmpeg is left to end when its timeout does."""
        self._closed.set()
        self._begun.set()
        self._thread.join(_GLANCE)

    def _run(self) -> None:
        try:
            waits = pauses()
            while not self._closed.is_set():
                began = time.monotonic()
                if (trouble := self._connect()) is None or self._closed.is_set():
                    break
                if not self._trouble and time.monotonic() - began > _STEADY:
                    waits = pauses()
                if trouble != self._trouble:
                    self._tell(f"{trouble}. Trying again until it is back.")
                self._trouble = trouble
                self._closed.wait(next(waits))
        except BaseException as error:
            self._error = error
        finally:
            self._shots.close()

    def _connect(self) -> str | None:
        """Read the source for as long as it lasts. Return what went wrong, or None at its proper end."""
        try:
            with self._origin.open() as container:
                shape = self._fitter.shape if self._fitter else None
                connection = Connection(self._origin, container, shape)
                if not self._read(connection):
                    raise StreamfaceError(f"{self._origin.name} gave no picture that can be decoded")
                return None if connection.has_end else f"Lost {self._origin.name}"
        except StreamfaceError as error:
            may_come = self._origin.kind in ("camera", "network") and not isinstance(error, RefusedError)
            if self._fitter is None and not (self._wait and may_come):
                raise
            return str(error)

    def _read(self, connection: Connection) -> bool:
        """Hand on the connection's pictures and sound. Return whether there was a picture."""
        self._clock.forget_source()
        has_shown = False
        for frame in connection:
            if self._closed.is_set():
                return True
            if isinstance(frame, av.AudioFrame):
                self._sounds.append(frame)  # the next picture tells where the clocks stand
            else:
                self._show(connection, frame)
                has_shown = True
        if has_shown:
            self._keep_sounds(connection)
        self._sounds.clear()
        return has_shown

    def _show(self, connection: Connection, frame: av.VideoFrame) -> None:
        if self._fitter is None:
            if sound := connection.sound:
                self.soundtrack = Soundtrack(sound.cctx.sample_rate, sound.cctx.channels)
            self._fitter = Fitter(connection.form)
        elif self._trouble:
            self.reconnects += 1
        own = (frame.time or 0) if connection.is_timed else time.monotonic()
        at = self._clock.place(own, may_leap=not connection.has_end)
        if connection.is_early and self._begun.is_set():
            self._closed.wait(self._clock.until(at))
        arrived = time.monotonic()
        self._clock.show(at)
        if self._trouble:
            self._trouble = ""
            self._tell(f"Connected to {self._origin.name}.")
        self._keep_sounds(connection)
        self._shots.put(Shot(self._fitter.fit(frame), at, arrived))
        self._begun.wait()  # the first picture is slow work, and a file loses nothing by waiting for it

    def _keep_sounds(self, connection: Connection) -> None:
        while self.soundtrack and self._sounds:
            sound = self._sounds.popleft()
            if sound.time is None:
                self.soundtrack.add(sound, None)
            elif connection.has_end or self._clock.is_near(sound.time):
                self.soundtrack.add(sound, sound.time + self._clock.offset)
