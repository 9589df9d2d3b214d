"""Y4M on standard input and output."""

import os
import sys
from contextlib import suppress

import av

from streamface.video.form import Form
from streamface.video.y4m import Y4mSink

_WIDEST = 1 << 20  # bytes: all that Linux allows a user


def widen(descriptor: int, most: int = _WIDEST) -> None:
    """Let a pipe hold up to `most` bytes, so that a frame crosses it in few turns of the scheduler."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it is not a pipe
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, min(1 << (most.bit_length() - 1), _WIDEST))


class PipeWriter:
    """Standard output."""

    def __init__(self, form: Form) -> None:
        # A file of our own, because Python's cannot be shut down while a write to it is stuck.
        self._file = os.fdopen(os.dup(1), "wb")
        widen(1, form.size[0] * form.size[1] * 3 // 2)  # a second frame would only grow stale in it
        self._sink = Y4mSink(self._file, form)

    def write(self, frame: av.VideoFrame) -> None:
        self._sink.write(frame)

    def close(self) -> None:
        self._file.close()
