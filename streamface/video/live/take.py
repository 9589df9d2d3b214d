"""One container's share of a run: a recording, a segment, or a connection to a server."""

from contextlib import suppress
from math import inf

import av
from av.container import OutputContainer

from streamface.picture import Picture
from streamface.video.encoder import Encoding
from streamface.video.form import Form
from streamface.video.live.soundtrack import Soundtrack
from streamface.video.sink import Sink

_LATEST_SOUND = 2  # seconds behind its picture; past that, silence takes its place
_PACKET_SAMPLES = 1024


class Take:
    """Encodes pictures from `start` seconds of the run, with the sound that belongs to them."""

    def __init__(
        self,
        container: OutputContainer,
        form: Form,
        encoding: Encoding,
        sound: Soundtrack | None,
        start: float,
    ) -> None:
        self._container, self._sound = container, sound
        self._template = sound.template() if sound else None
        self._samples = round(start * sound.rate) if sound else 0
        self._reached, self.end = start, inf
        try:
            self._sink = Sink(container, form, encoding, self._template, start=start)
        except BaseException:
            self.abandon()
            raise

    def write(self, frame: av.VideoFrame) -> None:
        """The frame is shared with the other outputs, and stays as it is."""
        time = frame.time or 0
        self._reached = time + frame.duration * float(frame.time_base or 0)
        self.catch_up(time)
        own = Picture.of(frame).resized((frame.width, frame.height)).image
        assert isinstance(own, av.VideoFrame)
        self._sink.write(own)

    def catch_up(self, now: float) -> bool:
        """Write the sound that has come by `now`. Return whether that was all, up to `end`."""
        if self._sound is None:
            return True
        heard = max(self._sound.end / self._sound.rate, now - _LATEST_SOUND)
        self._carry(min(now, heard, self.end), _PACKET_SAMPLES)
        return heard >= self.end

    def finish(self) -> None:
        try:
            self._carry(self._reached if self.end == inf else self.end, 1)
            self._sink.finish()
        finally:
            self.abandon()

    def abandon(self) -> None:
        with suppress(av.FFmpegError):  # the disk is full, or the server has gone
            self._container.close()
        if self._template:
            self._template.close()

    def _carry(self, until: float, fewest: int) -> None:
        while self._sound and (left := round(until * self._sound.rate) - self._samples) >= fewest:
            start, self._samples = self._samples, self._samples + min(left, _PACKET_SAMPLES)
            self._sink.carry(self._sound.packet(start, self._samples))
