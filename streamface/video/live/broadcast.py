"""Publish to an RTSP, RTMP or SRT server."""

import time
from collections.abc import Callable
from contextlib import suppress

import av

from streamface.video.encoder import Encoding
from streamface.video.form import Form
from streamface.video.live.address import OPEN_SECONDS, STALL_SECONDS, Address, RefusedError, pauses
from streamface.video.live.soundtrack import Soundtrack
from streamface.video.live.take import Take
from streamface.video.mark import mark

FORMATS = {"rtsp": "rtsp", "rtsps": "rtsp", "rtmp": "flv", "rtmps": "flv", "srt": "mpegts"}
_OPTIONS = {"rtsp": {"rtsp_transport": "tcp"}, "flv": {"flvflags": "no_duration_filesize"}}
_PROMPTLY = {"max_interleave_delta": "50000", "flush_packets": "1"}  # the picture does not wait for sound


class Broadcast:
    """Connects at the first frame, and again whenever the server is lost. Frames between are dropped."""

    def __init__(
        self,
        address: Address,
        form: Form,
        encoding: Encoding,
        sound: Soundtrack | None,
        tell: Callable[[str], None],
    ) -> None:
        self._address, self._how, self._tell = address, (form, encoding, sound), tell
        self._take: Take | None = None
        self._pauses, self._due = pauses(), 0.0
        self._trouble, self._was_let_in = "", False

    def write(self, frame: av.VideoFrame) -> None:
        try:
            if self._take is None and time.monotonic() >= self._due:
                self._take = self._connect(frame.time or 0)
            if self._take:
                self._take.write(frame)
        except av.FFmpegError as error:
            self._lose(error)

    def close(self) -> None:
        if self._take:
            with suppress(av.FFmpegError):
                self._take.finish()

    def _connect(self, start: float) -> Take:
        kind = FORMATS[self._address.scheme]
        options, timeout = _PROMPTLY | _OPTIONS.get(kind, {}), (OPEN_SECONDS, STALL_SECONDS)
        container = av.open(self._address.url, "w", kind, container_options=options, timeout=timeout)
        container.metadata["title"] = mark()  # the one tag that RTSP carries
        take = Take(container, *self._how, start)
        self._tell(f"Publishing to {self._address}.")
        self._trouble, self._was_let_in = "", True
        return take

    def _lose(self, error: av.FFmpegError) -> None:
        fault = self._address.explain(error)
        if isinstance(fault, RefusedError) and not self._was_let_in:
            raise fault from None
        trouble = f"Lost {self._address}" if self._take else str(fault)
        if self._take:
            self._take.abandon()
            self._take = None
            if time.monotonic() - self._due > STALL_SECONDS:
                self._pauses = pauses()
        if trouble != self._trouble:
            self._tell(f"{trouble}. Trying again until it is back.")
        self._trouble, self._due = trouble, time.monotonic() + next(self._pauses)
