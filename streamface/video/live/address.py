"""URLs, which hold secrets, and what to say when one cannot be reached."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat
from pathlib import Path
from urllib.parse import urlsplit

import av

from streamface.errors import StreamfaceError

OPEN_SECONDS, STALL_SECONDS = 10, 5
_VARIABLE = "env:"
_URL = re.compile(r"([a-z][a-z\d+]+)://([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
_MISTYPED_URL = re.compile(
    r"""\W*(rtsp|rtmp|http|srt)s?(:|;?//)  # a broken scheme
    | [^/\\@:]+:[^/\\@]*@                   # none, and a password
    | ([\w-]+\.){2,}[\w-]+(:\d+)?/          # none, and a host""",
    re.IGNORECASE | re.VERBOSE,
)


class RefusedError(StreamfaceError):
    """The server answered, and will not let us in."""


@dataclass(frozen=True)
class Address:
    """A URL that prints as its scheme and host alone: its user, path and query may each be a key."""

    url: str = field(repr=False)
    scheme: str
    host: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}"

    def explain(self, error: av.FFmpegError) -> StreamfaceError:
        """Say what went wrong and what to do. FFmpeg's own message holds the whole URL."""
        if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
            return RefusedError(f"{self} refused the login: check the user name, password or key in the URL")
        if isinstance(error, av.error.HTTPNotFoundError):
            return StreamfaceError(f"{self} has no stream at that path: check the rest of the URL")
        if isinstance(error, ConnectionRefusedError):
            return StreamfaceError(f"{self} refused the connection: check the port, and that it is running")
        if isinstance(error, TimeoutError | av.error.ContainerTimeoutError | av.error.InvalidDataError):
            return StreamfaceError(f"{self} does not answer with video: check the address and the network")
        return StreamfaceError(f"cannot reach {self} ({error.strerror}): check the URL and the network")


def address_in(word: str) -> Address | None:
    """Read a URL, or `env:NAME` for one that is in the environment. Return None for a plain name."""
    if word.startswith(_VARIABLE):
        name = word.removeprefix(_VARIABLE)
        if not name.isidentifier():
            raise StreamfaceError("env: takes the name of a variable, as in env:CAMERA_URL, with no $")
        if address := _parsed(os.environ.get(name, "").strip().strip("\"'")):
            return address
        raise StreamfaceError(f"set the environment variable {name} to a URL, such as rtsp://host/path")
    address = _parsed(word.strip())
    if address is None and _MISTYPED_URL.match(word) and not Path(word.partition("/")[0]).exists():
        raise StreamfaceError("a URL must have the form rtsp://user:password@host/path")
    return address


def pauses() -> Iterator[float]:
    """Yield the seconds to wait before each new attempt to connect."""
    return chain((0.25, 0.5, 1, 2, 4), repeat(8))


def _parsed(text: str) -> Address | None:
    if not (match := _URL.fullmatch(text)):
        return None
    scheme, authority, rest = match[1].lower(), match[2], match[3]
    try:
        parts = urlsplit("//" + authority.rpartition("@")[2])
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host:
        raise StreamfaceError(
            f"the {scheme} URL has no valid host and port. In a password, write / ? # as %2F %3F %23"
        )
    # After a password with a / in it, what looks like the host is part of the password.
    shown = "..." if "@" in rest else f"[{host}]" if ":" in host else host
    return Address(f"{scheme}://{authority}{rest}", scheme, shown)
