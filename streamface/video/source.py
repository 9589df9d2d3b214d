"""The frames of a file."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice
from math import inf
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from streamface.errors import StreamfaceError
from streamface.video.damage import Damage
from streamface.video.limits import FRAME_PIXELS, STILL_PIXELS, check_size
from streamface.video.prepare import Preparer
from streamface.video.reading import PIPE, open_file, packets, videos_of
from streamface.video.timeline import time_of

_MOTION_JPEG = (".mjpeg", ".mjpg")
_HEIF_BRANDS = ("heic", "heix", "mif1", "avif")
_REORDERING = 0.5  # seconds: a key frame this long before a time is surely shown before it
_ROUNDING = 1e-6
# Frame threads hide damage, so they are kept for frames that one core decodes too slowly.
_THREADED_PIXELS = 2048 * 1152


class Source:
    """A video or a still, from `start` up to `end` seconds. A file with no such frame is refused at once.

    Iterating gives the prepared frames, once. Their times count from the start of the file.
    """

    def __init__(
        self,
        path: Path,
        start: float = 0,
        end: float = inf,
        deinterlace: str = "auto",
        shape: Fraction | None = None,
    ) -> None:
        self.path, self.start, self.end, self._deinterlace = path, start, end, deinterlace
        self.container = open_file(path)
        self.damage = Damage()
        self._reached = 0.0
        try:
            self.stream = self._choose_stream(self.container)
            self._preparer = Preparer(self.stream, "off" if self.is_still else deinterlace, shape)
            self._frames = self._read()
            self._peeked = list(islice(self._frames, 1))
            if not self._peeked:
                raise StreamfaceError(self._why_empty())
        except BaseException:
            self.container.close()
            raise
        self.form = self._preparer.form
        self.first_time = self._peeked[0].time or 0.0

    def __iter__(self) -> Iterator[av.VideoFrame]:
        yield self._peeked.pop()
        yield from islice(self._frames, 0 if self.is_still else None)

    def again(self, start: float) -> "Source":
        """Open the file anew, to give this source's frames from a later time."""
        return Source(self.path, max(start, self.start), self.end, self._deinterlace, self._preparer.shape)

    def close(self) -> None:
        if self.path != PIPE:  # a thread may still be waiting on the pipe
            self.container.close()

    @property
    def is_still(self) -> bool:
        name = self.container.format.name
        if name == "image2" or name.endswith("_pipe"):
            return self.path.suffix.lower() not in _MOTION_JPEG
        return self.container.metadata.get("major_brand") in _HEIF_BRANDS

    @property
    def length(self) -> float | None:
        """The seconds that will be read, as far as the file tells."""
        whole = self.container.duration / av.time_base if self.container.duration else inf
        length = min(whole, self.end) - self.start
        return length if 0 < length < inf else None

    @property
    def warnings(self) -> list[str]:
        """What has been lost so far."""
        warnings = [f"{self.path} is damaged: {self.damage}"] if str(self.damage) else []
        if len(videos_of(self.container)) > 1:
            warnings.append(f"{self.path} has several video tracks, and only the first is kept")
        return warnings

    def _choose_stream(self, container: InputContainer) -> VideoStream:
        videos = videos_of(container)
        if not videos:
            raise StreamfaceError(f"{self.path} holds no video")
        if self.is_still and len(videos) > 1:
            raise StreamfaceError(f"{self.path} is a picture stored in tiles: export it as JPEG or PNG")
        decoder = videos[0].cctx
        if decoder is None:
            raise StreamfaceError(f"{self.path} holds video in a codec that cannot be decoded")
        check_size(str(self.path), decoder.width, decoder.height, is_still=self.is_still)
        decoder.options = {"max_pixels": str(STILL_PIXELS if self.is_still else FRAME_PIXELS)}
        if decoder.width * decoder.height > _THREADED_PIXELS and not self.is_still:
            decoder.thread_type = "AUTO"
        else:
            decoder.thread_count = 1
        return videos[0]

    def _why_empty(self) -> str:
        if self.start > 0 and self._reached > 0:
            return f"{self.path} has no frame in that range: it was read up to {self._reached:.2f} s"
        return (
            f"{self.path} holds no picture that can be read: it is damaged, or over the limit of"
            f" {(STILL_PIXELS if self.is_still else FRAME_PIXELS) // 10**6} megapixels"
        )

    def _read(self) -> Iterator[av.VideoFrame]:
        prepared = chain.from_iterable(map(self._preparer.prepare, self._decoded()))
        for frame in chain(prepared, self._preparer.flush()):
            time = (frame.time or 0) + _ROUNDING
            if time >= self.end:
                return
            if time >= self.start or not self.start:
                yield frame

    def _decoded(self) -> Iterator[av.VideoFrame]:
        time = self.start
        for packet in chain(self._from_key_frame(), [None]):
            if packet:
                time = time_of(packet) or time
            is_wanted = self.start <= max(time, 0) < self.end
            try:
                frames = self.stream.cctx.decode(packet)
            except av.FFmpegError:
                if is_wanted:
                    self.damage.note(time, is_lost=True)
                continue
            if is_wanted and ((packet and packet.is_corrupt) or any(frame.is_corrupt for frame in frames)):
                self.damage.note(time, is_lost=False)
            yield from frames

    def _from_key_frame(self) -> Iterator[av.Packet[Any]]:
        """Yield the video's packets, from the last key frame before the start."""
        stream = self._packets()
        held: list[av.Packet[Any]] = []
        for packet in stream:
            time = time_of(packet)
            if time is not None and packet.is_keyframe and time < self.start - _REORDERING:
                held.clear()
            held.append(packet)
            if time is None or time >= self.start - _REORDERING:
                break
        while held:
            yield held.pop(0)
        yield from stream

    def _packets(self) -> Iterator[av.Packet[Any]]:
        is_broken, index = False, self.stream.index
        try:
            for packet in packets(self.container, self.start - _REORDERING):
                end = (time_of(packet) or 0) + (packet.duration or 0) * float(packet.time_base)
                self._reached = max(self._reached, end)
                if packet.stream_index == index:
                    yield packet
        except av.FFmpegError:
            is_broken = True
        self.damage.note_end(self.container, self._reached, is_broken=is_broken)
