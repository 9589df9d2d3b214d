"""A hidden folder beside the output, which holds the work until it is complete."""

import os
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from streamface.errors import StreamfaceError
from streamface.jobs.task import Task
from streamface.video.reading import PIPE

_FORMAT = 1
_WORTH_KEEPING = 10  # seconds of work
_LONGEST_NAME = 50  # characters, of up to four bytes each


@contextmanager
def workspace(task: Task, job: str) -> Iterator[Path]:
    """Hold a task's folder. It keeps the same job's earlier work, and loses any other's.

    It goes after success, or when a new job is refused or fails at once.
    """
    target = task.output or task.report
    if target is None or not task.is_resumable:
        beside = None if target in (None, PIPE) else target and target.parent
        with TemporaryDirectory(".streamface", ".", beside) as temporary:
            yield Path(temporary)
        return
    name = f".{target.name[:_LONGEST_NAME]}.{zlib.crc32(os.fsencode(target.name)):08x}.streamface"
    home = target.with_name(name)
    home.mkdir(exist_ok=True)
    with (home / "lock").open("ab") as lock:
        if not _lock(lock):
            raise StreamfaceError(f"another streamface is writing {target}")
        folder = home / f"{_FORMAT}-{job}"
        for stale in home.iterdir():
            if stale.is_dir() and stale != folder:
                shutil.rmtree(stale)
        is_resumed, began = folder.exists(), time.monotonic()
        folder.mkdir(exist_ok=True)
        try:
            yield folder
        except Exception as error:
            if not (is_resumed or isinstance(error, OSError) or time.monotonic() - began > _WORTH_KEEPING):
                _remove(home, folder, lock)
            raise
        _remove(home, folder, lock)


def _remove(home: Path, folder: Path, lock: BinaryIO) -> None:
    shutil.rmtree(folder)
    lock.close()  # Windows removes no open file
    shutil.rmtree(home, ignore_errors=True)


def _lock(file: BinaryIO) -> bool:
    """Take a lock that the system frees however this process ends."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)  # some shares have no locks
    return True
