"""LiteRT, which runs every network here."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter

_STDERR = 2
_STDERR_LOCK = threading.Lock()


def open_interpreter(model: bytes) -> Interpreter:
    """Load a .tflite model to run on the caller's thread, with its tensors allocated."""
    with native_logs_hidden():
        interpreter = Interpreter(model_content=model, num_threads=1)
        interpreter.allocate_tensors()
    return interpreter


@contextmanager
def native_logs_hidden() -> Iterator[None]:
    """Discard the standard error stream for a moment: LiteRT's C++ logs to it, and has no switch."""
    with _STDERR_LOCK, Path(os.devnull).open("wb") as nowhere:
        kept = os.dup(_STDERR)
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(kept, _STDERR)
            os.close(kept)
