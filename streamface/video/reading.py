"""Open a file, and nothing that it points to, and read its packets."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition
from av.video.stream import VideoStream

from streamface.errors import StreamfaceError
from streamface.video.limits import STILL_PIXELS
from streamface.video.timeline import Timeline

PIPE = Path("-")
_PLAYLISTS = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp"}
_TEXT_AS_VIDEO = {"adf", "bin", "idf", "tty", "xbin"}
_INDEXED = ("mov", "matroska")


def open_file(path: Path) -> InputContainer:
    """Open a video or a picture, or Y4M on standard input."""
    if path == PIPE:
        try:
            return av.open("pipe:0", "r", "yuv4mpegpipe")
        except av.FFmpegError:
            raise StreamfaceError("standard input is not Y4M: send it with ffmpeg -f yuv4mpegpipe") from None
    try:
        if path.exists() and not path.is_file():
            raise StreamfaceError(f"{path} is not a regular file: give - to read Y4M from a pipe")
        with path.open("rb") as file:
            head = file.read(12)
    except OSError as error:
        raise StreamfaceError(f"cannot read {path}: {error.strerror}") from None
    options = {"protocol_whitelist": "file", "format_whitelist": _formats()}
    url, kind = f"file:{path.absolute()}", None
    if "%" in url and path.suffix[1:].lower() in av.ContainerFormat("image2", "w").extensions:
        kind, options["pattern_type"] = "image2", "none"  # a name, not a pattern of names
    if head[8:] == b"AVI ":
        options["fflags"] = "-genpts"  # made-up times put reordered frames in the wrong order
    try:
        return av.open(url, "r", kind, options={"max_pixels": str(STILL_PIXELS)}, container_options=options)
    except av.FFmpegError:
        raise StreamfaceError(f"cannot read {path}: {_why_unreadable(head)}") from None


def videos_of(container: InputContainer) -> list[VideoStream]:
    """Return the streams of moving pictures, which cover art is not."""
    return [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]


def packets(container: InputContainer, since: float = 0) -> Iterator[av.Packet[Any]]:
    """Yield every stream's packets, timed from the file's start. Some may precede `since` seconds."""
    start = Fraction(container.start_time or 0, av.time_base)
    if since > 0 and container.format.name.startswith(_INDEXED):
        with suppress(av.FFmpegError):  # with no index, read from the start
            container.seek(round((start + Fraction(since)) * av.time_base))
    timeline = Timeline(start, may_jump=bool(container.format.flags & Flags.ts_discont.value))
    for packet in container.demux():
        if packet.size:
            timeline.move(packet)
            yield packet


@cache
def _formats() -> str:
    return ",".join(av.formats_available - _PLAYLISTS - _TEXT_AS_VIDEO)


def _why_unreadable(head: bytes) -> str:
    if not head:
        return "it is empty"
    if head[4:8] == b"ftyp":
        return "its index is missing or damaged, as when a recording or a copy is cut short"
    if head.startswith((b"#EXTM3U", b"ffconcat", b"v=0")):
        return "it is a playlist, and those are not followed"
    return "it is not a video or a picture"
