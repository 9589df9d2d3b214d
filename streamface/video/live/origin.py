"""What a source's name stands for, and how to open it."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import av
from av.container import InputContainer

from streamface.errors import StreamfaceError
from streamface.video.limits import FRAME_PIXELS
from streamface.video.live.address import OPEN_SECONDS, STALL_SECONDS, Address, address_in
from streamface.video.live.cameras import find_camera, open_camera
from streamface.video.live.modes import Mode
from streamface.video.live.pipes import widen
from streamface.video.reading import PIPE, open_file

_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "srt", "udp", "rtp", "tcp")
_NETWORK = {
    "protocol_whitelist": ",".join((*_SCHEMES, "tls", "crypto", "httpproxy")),  # never this computer's files
    "analyzeduration": "1000000",
    "fflags": "-genpts",  # which holds packets back
}
_RTSP = {"rtsp_flags": "prefer_tcp"}  # a packet lost over UDP smears the picture until the next key frame


@dataclass(frozen=True)
class Origin:
    name: str  # holds no secret
    kind: Literal["file", "pipe", "camera", "network"]
    open: Callable[[], InputContainer]  # raises StreamfaceError
    is_virtual: bool = False


def origin_of(word: str, mode: Mode | None = None) -> Origin:
    """Take `-`, a URL, `env:NAME`, a file, or a camera, which is opened in the mode nearest to `mode`."""
    path = Path(word)
    if word == "-":
        if os.isatty(0):
            raise StreamfaceError("- reads Y4M from a pipe: send it with ffmpeg -f yuv4mpegpipe")
        widen(0)
        kind: Literal["file", "pipe"] = "file" if stat.S_ISREG(os.fstat(0).st_mode) else "pipe"
        origin = Origin("standard input", kind, partial(open_file, PIPE))
    elif address := address_in(word):
        if address.scheme not in _SCHEMES:
            raise StreamfaceError(f"cannot read {address}: a URL must be {', '.join(_SCHEMES)}")
        origin = Origin(str(address), "network", partial(_open_url, address))
    elif _is_file(word):
        origin = Origin(word, "file", partial(open_file, path))
    else:
        camera = find_camera(word)
        return Origin(camera.name, "camera", partial(open_camera, camera, mode or Mode()), camera.is_virtual)
    if mode:
        raise StreamfaceError(f"size and fps choose a camera's mode, and {origin.name} is not a camera")
    return origin


def _is_file(word: str) -> bool:
    path = Path(word)
    if word.isdecimal() or word.startswith(("/dev/video", "/dev/v4l/")):
        return False
    return path.exists() or len(path.parts) > 1 or path.suffix[1:2].isalpha()


def _open_url(address: Address) -> InputContainer:
    try:
        return av.open(
            address.url,
            "r",
            options={"max_pixels": str(FRAME_PIXELS)},
            container_options={**_NETWORK, **(_RTSP if address.scheme.startswith("rtsp") else {})},
            timeout=(OPEN_SECONDS, STALL_SECONDS),
        )
    except av.FFmpegError as error:
        raise address.explain(error) from None
