"""Write video into a container, with another's sound, subtitles, chapters and tags."""

import mmap
from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import inf
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from av.subtitles.stream import SubtitleStream

from streamface.video import mark
from streamface.video.encoder import Encoder, Encoding
from streamface.video.form import Form, fraction
from streamface.video.reading import videos_of
from streamface.video.timeline import shift, time_of
from streamface.video.tracks import Copied, add_track, lasting_tags

CONTAINERS = {
    ".mp4": "mp4",
    ".m4v": "mp4",
    ".mkv": "matroska",
    ".mov": "mov",
    ".webm": "webm",
    ".ts": "mpegts",
}


def open_container(url: str, kind: str, options: Mapping[str, str] | None = None) -> OutputContainer:
    """Open a file or a server for a Sink. MP4 holds tags of our own and of phones only if asked."""
    usual = {"movflags": "+faststart+use_metadata_tags"} if kind in ("mp4", "mov") else {}
    return av.open(url, "w", kind, container_options={**usual, **(options or {})})


class Sink:
    """Takes frames, and the packets of the tracks of `like`, on one clock. Call it from one thread.

    What that clock calls `start` seconds becomes 0. Packets that lie outside a given `start` and `end`
    are left out.
    """

    def __init__(
        self,
        container: OutputContainer,
        form: Form,
        encoding: Encoding,
        like: InputContainer | None = None,
        *,
        start: float = 0,
        end: float = inf,
        job: str = "",
    ) -> None:
        self.container, self._start, self.end = container, start, end
        self._first_tick = round(start / form.time_base)
        self.encoder = Encoder(container, form, encoding)
        self.tracks: dict[int, Copied] = {}  # by the index of the stream that each carries
        self._left_out: list[str] = []
        self._damaged = 0
        self._last_dts: dict[int, Fraction] = {}
        if like:
            self._take_after(like)
        container.metadata[mark.KEY] = mark.mark(job)
        if container.format.name == "mpegts":  # which holds no other tags
            container.metadata["service_provider"] = mark.mark(job)
        container.start_encoding()

    def write(self, frame: av.VideoFrame) -> None:
        self.mux(self.encode(frame))

    def encode(self, frame: av.VideoFrame | None) -> list[av.Packet[Any]]:
        """The first half of `write`. None gives the packets that the encoder still holds."""
        if frame:
            frame.pts = (frame.pts or 0) - self._first_tick
        return self.encoder.encode(frame)

    def mux(self, packets: Iterable[av.Packet[Any]]) -> None:
        """The second half of `write`."""
        for packet in packets:
            tick, index = fraction(packet.time_base), self.encoder.stream.index
            if packet.dts is not None:
                # An encoder that takes over from another may start its decoding times too early.
                if index in self._last_dts and packet.dts * tick <= self._last_dts[index]:
                    packet.dts = round(self._last_dts[index] / tick) + 1
                self._last_dts[index] = packet.dts * tick
            self.container.mux_one(packet)

    def carry(self, packet: av.Packet[Any]) -> None:
        """Write a packet of `like`, if its stream is one of those carried."""
        track, time = self.tracks.get(packet.stream_index), time_of(packet)
        if track is None or not self._is_within(packet, time):
            return
        self._damaged += packet.is_corrupt
        shift(packet, -round(self._start / fraction(packet.time_base)))
        if packet.stream and packet.stream.type == "subtitle" and (packet.pts or 0) < 0:
            packet.duration = (packet.duration or 0) + (packet.pts or 0)
            packet.pts = packet.dts = 0
        self._carry(track, packet)

    def finish(self) -> None:
        """Write all that is held back, and close the container."""
        if not self.encoder.is_finished:
            self.mux(self.encode(None))
        for track in self.tracks.values():
            self._carry(track, None)
        url, is_dated = self.container.name, "creation_time" in self.container.metadata
        is_mp4 = self.container.format.name in ("mp4", "mov")
        self.container.close()
        if is_dated and is_mp4 and url.startswith("file:"):
            _rename_second_date(Path(url.removeprefix("file:")))

    @property
    def warnings(self) -> list[str]:
        damaged = [f"its sound or subtitles have gaps, where packets are damaged ({self._damaged})"]
        return self._left_out + (damaged if self._damaged else [])

    def _is_within(self, packet: av.Packet[Any], time: float | None) -> bool:
        if time is None:
            return True
        end = time + (packet.duration or 0) * float(packet.time_base)
        # With no start, packets before 0 stay: they prime the decoder, and are not played.
        return time < self.end and (end > self._start or not self._start)

    def _carry(self, track: Copied, packet: av.Packet[Any] | None) -> None:
        try:
            for carried in track.carry(packet):
                if self._is_in_order(track, carried):
                    carried.stream = track.stream
                    self.container.mux_one(carried)
        except av.FFmpegError as error:
            if isinstance(error, OSError) and not isinstance(error, PermissionError):  # FFmpeg's plain -1
                raise
            self._damaged += 1

    def _is_in_order(self, track: Copied, packet: av.Packet[Any]) -> bool:
        """Muxers refuse a packet that steps back in time."""
        if packet.dts is None:
            return True
        tick, last = fraction(packet.time_base), self._last_dts.get(track.stream.index)
        if last is not None and packet.dts * tick <= last:
            if track.stream.type == "audio" and packet.dts * tick < last:
                return False
            packet.pts = packet.dts = round(last / tick) + 1
        self._last_dts[track.stream.index] = packet.dts * tick
        return True

    def _take_after(self, like: InputContainer) -> None:
        kind = self.container.format.name
        self.container.metadata.update(lasting_tags(like.metadata))
        for video in videos_of(like)[:1]:
            self.encoder.stream.metadata.update(lasting_tags(video.metadata))
        others: list[AudioStream | SubtitleStream] = [*like.streams.audio, *like.streams.subtitles]
        for stream in others:
            if track := add_track(self.container, stream):
                self.tracks[stream.index] = track
            else:
                self._left_out.append(f"{stream.type} track {stream.index} cannot go into {kind}: try .mkv")
        if len(like.streams.video) > len(videos_of(like)):
            self._left_out.append("its cover picture is left out")
        if kind == "matroska":
            for attachment in like.streams.attachments:
                self.container.add_stream_from_template(attachment)
        origin, chapters = (like.start_time or 0) / av.time_base + self._start, []
        for chapter in like.chapters():
            tick = fraction(chapter["time_base"])
            start = max(chapter["start"] - round(origin / tick), 0)
            end = round(min(chapter["end"] - origin / tick, (self.end - self._start) / tick))
            if start < end:
                chapter["start"], chapter["end"] = start, end
                chapters.append(chapter)
        self.container.set_chapters(chapters)


def _rename_second_date(path: Path) -> None:
    """FFmpeg writes creation_time in the header and as a tag, and reads the two back as one bad date."""
    old, new = b"mdtacreation_time", b"mdtacreation_date"
    with path.open("rb+") as file, mmap.mmap(file.fileno(), 0) as data:
        if (at := data.find(old)) >= 0:
            data[at : at + len(new)] = new
