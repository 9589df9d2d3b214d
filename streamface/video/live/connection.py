"""One unbroken stretch of a live source."""

import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import inf
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags

from streamface.errors import StreamfaceError
from streamface.video.form import BT601, UNTAGGED, Form
from streamface.video.limits import FRAME_PIXELS, check_size
from streamface.video.live.address import STALL_SECONDS
from streamface.video.live.origin import Origin
from streamface.video.prepare import Preparer
from streamface.video.reading import packets, videos_of

_POLL = 0.002  # seconds between two looks at a camera
_REORDERING = 1  # seconds: a longer step back is the source's clock being set
_MOST_BACKLOG = 1.0  # seconds, where a skip costs all up to the next key frame
_HICCUP = 0.25  # seconds: a longer wait was not the decoder's doing
_THREADED_PIXELS = 2048 * 1152  # frame threads add delay, so they are kept for what one core cannot decode


class Connection:
    """Iterating gives prepared pictures and decoded sound, on the source's clock, until it breaks."""

    def __init__(self, origin: Origin, container: InputContainer, shape: Fraction | None) -> None:
        self._origin, self._container = origin, container
        videos = [video for video in videos_of(container) if video.cctx]
        if not videos:
            raise StreamfaceError(f"{origin.name} holds no video that can be decoded")
        self._video, decoder = videos[0], videos[0].cctx
        check_size(origin.name, decoder.width, decoder.height, is_still=False)
        decoder.options = {"max_pixels": str(FRAME_PIXELS)}
        if decoder.width * decoder.height > _THREADED_PIXELS:
            decoder.thread_type, decoder.thread_count = "AUTO", 3
        self.sound = next((s for s in container.streams.audio if s.cctx and s.cctx.sample_rate), None)
        self._preparer = Preparer(self._video, shape=shape)
        self._shown = -inf
        is_remote = origin.kind == "network"
        is_stored = origin.kind == "file" or (is_remote and (container.duration or 0) > 0)
        self.has_end = is_stored or origin.kind == "pipe"
        self.is_early = is_stored or container.format.name in ("hls", "dash")  # it comes faster than it plays
        self.is_timed = self.has_end or not container.format.flags & Flags.no_timestamps.value

    @property
    def form(self) -> Form:
        return self._preparer.form

    def __iter__(self) -> Iterator[av.VideoFrame | av.AudioFrame]:
        with suppress(av.FFmpegError):  # to be cut off is to end
            for packet in packets(self._container) if self.has_end else self._keeping_up(self._arriving()):
                if packet.stream_index == self._video.index:
                    yield from self._pictures(packet)
                elif self.sound and packet.stream_index == self.sound.index:
                    with suppress(av.FFmpegError):  # a damaged packet leaves a silence
                        yield from self.sound.cctx.decode(packet)
        yield from self._pictures(None)
        yield from self._preparer.flush()

    def _pictures(self, packet: av.Packet[Any] | None) -> Iterator[av.VideoFrame]:
        with suppress(av.FFmpegError):  # the next key frame mends it
            for frame in self._video.cctx.decode(packet):
                if self._origin.kind == "camera" and frame.colorspace == UNTAGGED:
                    frame.colorspace = BT601  # as webcams are, at any size
                if frame.time is not None:
                    if frame.time < self._shown - _REORDERING:  # which a Preparer would hold still
                        self._preparer = Preparer(self._video, shape=self._preparer.shape)
                    self._shown = frame.time
                yield from self._preparer.prepare(frame)

    def _arriving(self) -> Iterator[av.Packet[Any]]:
        """Yield packets until the picture stalls, even if the sound goes on."""
        deadline = time.monotonic() + STALL_SECONDS
        while time.monotonic() < deadline:
            with suppress(av.error.BlockingIOError):
                for packet in self._container.demux():
                    if not packet.size:
                        continue
                    yield _copied(packet) if self._origin.kind == "camera" else packet
                    if packet.stream_index == self._video.index:
                        deadline = time.monotonic() + STALL_SECONDS
                    elif time.monotonic() > deadline:
                        break
                return
            time.sleep(_POLL)

    def _keeping_up(self, arriving: Iterator[av.Packet[Any]]) -> Iterator[av.Packet[Any]]:
        """Skip to a key frame when decoding falls behind, or the delay would grow without end."""
        backlog, last, is_skipping = 0.0, 0.0, False
        most = _HICCUP if self._video.cctx.codec.intra_only else _MOST_BACKLOG
        for packet in arriving:
            if packet.stream_index == self._video.index and packet.dts is not None:
                due = packet.dts * float(packet.time_base)
                backlog, last = max(backlog - abs(due - last), 0), due
                is_skipping = backlog > most or (is_skipping and not packet.is_keyframe)
                if is_skipping:
                    continue
            began = time.monotonic()
            yield packet
            backlog += min(time.monotonic() - began, _HICCUP)


def _copied(packet: av.Packet[Any]) -> av.Packet[Any]:
    """V4L2 lends its own memory, which is gone once the camera is closed, though a frame may point to it."""
    copy: av.Packet[Any] = av.Packet(bytes(packet))
    for name in ("stream", "time_base", "pts", "dts", "duration", "is_keyframe"):
        setattr(copy, name, getattr(packet, name))
    return copy
