"""Files that play whenever they are cut short."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from math import inf
from pathlib import Path

import av

from streamface.video.encoder import Encoding
from streamface.video.form import Form
from streamface.video.live.soundtrack import Soundtrack
from streamface.video.live.take import Take
from streamface.video.sink import CONTAINERS, open_container

_SAVE_SECONDS = 1
_FRAGMENTS = {
    "movflags": "+frag_keyframe+delay_moov+default_base_moof+use_metadata_tags",
    "frag_duration": str(_SAVE_SECONDS * 10**6),
}
_CLUSTERS = {"cluster_time_limit": str(_SAVE_SECONDS * 1000)}
_OPTIONS = {"mp4": _FRAGMENTS, "mov": _FRAGMENTS, "matroska": _CLUSTERS, "webm": _CLUSTERS}
_STAMP = "-%Y-%m-%d_%H-%M-%S"


class Recording:
    """One file, in pieces that stand alone and reach the disk every second."""

    def __init__(
        self,
        path: Path,
        form: Form,
        encoding: Encoding,
        sound: Soundtrack | None,
        start: float = 0,
        *,
        overwrite: bool = False,
    ) -> None:
        kind = CONTAINERS[path.suffix.lower()]
        options = {"flush_packets": "1", **_OPTIONS.get(kind, {})}
        self._file = path.open("ab" if overwrite else "xb")  # claims the name, and is ours to sync
        try:
            container = open_container(f"file:{path.absolute()}", kind, options)
            self.take = Take(container, form, encoding, sound, start)
        except BaseException:
            self._file.close()
            if not path.stat().st_size:
                path.unlink()
            raise
        self._saved = time.monotonic()

    def write(self, frame: av.VideoFrame) -> None:
        self.take.write(frame)
        if time.monotonic() - self._saved >= _SAVE_SECONDS:
            os.fsync(self._file.fileno())
            self._saved = time.monotonic()

    def close(self) -> None:
        with self._file:
            self.take.finish()
            os.fsync(self._file.fileno())


class Segments:
    """Recordings that start at round times of the clock, and are named by them. None is ever replaced.

    `pattern` may hold strftime's fields; without them the time goes before its suffix. A segment that
    cannot be written is given up, and the next is tried in its turn.
    """

    def __init__(
        self,
        pattern: Path,
        seconds: float,
        form: Form,
        encoding: Encoding,
        sound: Soundtrack | None,
        tell: Callable[[str], None],
    ) -> None:
        self._pattern = pattern if "%" in str(pattern) else pattern.with_stem(pattern.stem + _STAMP)
        self._seconds, self._how, self._tell = seconds, (form, encoding, sound), tell
        self._slot = self._slot_now()
        self._current: Recording | None = self._open(0)
        self._ending: Recording | None = None  # waits for its last sound
        self._is_empty = True

    def write(self, frame: av.VideoFrame) -> None:
        now = frame.time or 0
        try:
            if (slot := self._slot_now()) != self._slot and not self._is_empty:
                self._slot = slot
                self._end(inf)
                self._ending, self._current = self._current, None
                if self._ending:
                    self._ending.take.end = now
                self._current = self._open(now)
            self._is_empty = False
            self._end(now)
            if self._current:
                self._current.write(frame)
        except (OSError, av.FFmpegError) as error:
            self._tell(f"stopped recording until the next segment: {error.strerror}")
            with suppress(OSError, av.FFmpegError):
                self.close()

    def close(self) -> None:
        current, self._current = self._current, None
        try:
            self._end(inf)
        finally:
            if current:
                current.close()

    def _end(self, now: float) -> None:
        if (ending := self._ending) and (now == inf or ending.take.catch_up(now)):
            self._ending = None
            ending.close()

    def _slot_now(self) -> float:
        now = time.time()
        return (now + time.localtime(now).tm_gmtoff) // self._seconds

    def _open(self, start: float) -> Recording:
        path = Path(datetime.now().strftime(str(self._pattern)))
        path.parent.mkdir(parents=True, exist_ok=True)
        name, numbers = path, count(2)
        while True:
            try:
                return Recording(name, *self._how, start)
            except FileExistsError:
                name = path.with_stem(f"{path.stem}_{next(numbers)}")
