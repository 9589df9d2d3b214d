"""An output in a thread of its own, so that a slow or dead one holds up nothing else."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from threading import Event, Thread
from typing import Any, Generic, Protocol, TypeVar

import av

from streamface.errors import StreamfaceError
from streamface.video.live.mailbox import Mailbox

T = TypeVar("T")
T_contra = TypeVar("T_contra", contravariant=True)

# Seconds. Asked to stop, outputs write what they hold for a while, and then have as long again to close.
_HURRIED, _PATIENT = 0.4, 10
_GLANCE = 0.02


class Writer(Protocol[T_contra]):
    def write(self, item: T_contra, /) -> object: ...

    def close(self) -> None: ...


class Outlet(Generic[T]):
    """Feeds a writer the newest `depth` items. When the writer fails, it says so and takes no more.

    One that is deeper than 1 is meant to lose nothing, and says when it first does.
    """

    def __init__(self, name: str, writer: Writer[T], tell: Callable[[str], None], depth: int = 1) -> None:
        self.name, self._writer, self._tell = name, writer, tell
        self.mailbox: Mailbox[T] = Mailbox(depth)
        self._warns_of_loss = depth > 1
        self.failure = ""
        self.crash: BaseException | None = None  # a fault in the code, for the caller to raise
        self.thread = Thread(target=self._run, name=f"streamface output {name}", daemon=True)
        self.thread.start()

    def _run(self) -> None:
        try:
            with closing(self._writer):
                while (item := self.mailbox.take()) is not None:
                    self._writer.write(item)
                    if self._warns_of_loss and self.mailbox.dropped:
                        self._warns_of_loss = False
                        self._tell(f"{self.name} is losing frames: its disk or its encoder is too slow")
        except BrokenPipeError:
            pass  # the reader has had enough
        except (OSError, av.FFmpegError, StreamfaceError) as error:
            self.failure = f"stopped writing {self.name}: {getattr(error, 'strerror', None) or error}"
            self._tell(self.failure)
        except BaseException as error:
            self.crash = error
        finally:
            self.mailbox.close(discard=True)


def finish(outlets: Sequence[Outlet[Any]], stop: Event) -> None:
    """Let the outlets end. One that is stuck is left behind, and soon if `stop` is set."""
    for discard in (False, True):
        for outlet in outlets:
            outlet.mailbox.close(discard=discard)
        began = time.monotonic()
        for outlet in outlets:
            while outlet.thread.is_alive() and time.monotonic() - began < (
                _HURRIED if stop.is_set() else _PATIENT
            ):
                outlet.thread.join(_GLANCE)
