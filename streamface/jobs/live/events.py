"""What a live run tells its caller, along the way and at the end."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, in one line that holds no secret."""

    text: str


@dataclass(frozen=True)
class PreviewReady:
    url: str  # whoever has it can see the camera


@dataclass(frozen=True)
class Status:
    """The last second, and the totals so far."""

    fps: float = 0
    delay_ms: float = 0  # from a frame's decoding to its being handed to the outputs, on average
    faces: int = 0  # restored in the last frame
    frames: int = 0
    dropped: int = 0  # frames that a newer one overtook before they were restored
    reconnects: int = 0
    has_signal: bool = True
    is_shedding: bool = False
    missing_tracks: tuple[int, ...] = ()  # asked for, and not seen yet
    failures: tuple[str, ...] = ()  # at the end: the outputs that broke off, and why


Listener = Callable[[Notice | PreviewReady | Status], None]
