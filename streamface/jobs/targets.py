"""The names that a job writes to: refused before any long work, and taken only after it."""

import os
import re
import shutil
import sys
from pathlib import Path

from streamface.errors import StreamfaceError
from streamface.jobs.names import real
from streamface.jobs.task import Task
from streamface.video.encoder import Encoding
from streamface.video.pictures import PICTURES
from streamface.video.reading import PIPE
from streamface.video.sink import CONTAINERS
from streamface.video.source import Source

SUFFIXES = (*CONTAINERS, ".y4m", *PICTURES)
_NUMBER = re.compile(r"%(0\d)?d")


def is_numbered(target: Path, source: Source) -> bool:
    """A still's output is a plain name, whatever it looks like."""
    return target.suffix.lower() in PICTURES and not source.is_still and bool(_NUMBER.search(target.name))


def frame_name(pattern: Path, number: int) -> Path:
    return pattern.with_name(_NUMBER.sub(lambda field: field[0] % number, pattern.name, count=1))


def check_targets(task: Task, source: Source) -> None:
    output = task.output
    if output == PIPE and sys.stdout.isatty():
        raise StreamfaceError("-o - writes raw video: pipe it into a program such as ffmpeg")
    if output and output != PIPE:
        suffix = output.suffix.lower()
        if suffix not in SUFFIXES:
            choices = ", ".join(SUFFIXES)
            raise StreamfaceError(
                f"cannot write {output}: end its name with {choices}, or with / for a folder"
            )
        if is_numbered(output, source):
            output = _to_check(output, overwrite=task.overwrite)
        elif suffix in PICTURES and not source.is_still:
            raise StreamfaceError(f"{task.source} is a video: number its frames, as in frames/%06d{suffix}")
        check_file(output, task.source, overwrite=task.overwrite)
    if task.output and task.output.suffix.lower() not in CONTAINERS and task.encoding != Encoding():
        raise StreamfaceError(f"codec, preset and crf are for video files, not for {task.output}")
    if task.report:
        if output and real(task.report) == real(output):
            raise StreamfaceError("the report needs a file of its own")
        check_file(task.report, task.source, overwrite=task.overwrite)


def publish(task: Task, made: list[tuple[Path, Path]], report: Path) -> int:
    """Give the finished files their names, the output last. Return its size in bytes."""
    size = sum(file.stat().st_size for file, _ in made)
    moves = [(report, task.report), *made] if task.report else made
    for _, name in moves:  # again, as hours may have passed
        check_file(name, task.source, overwrite=task.overwrite)
    for file, name in moves:
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())
        if task.keeps_file_times:
            status = task.source.stat()
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        (shutil.move if file == report else os.replace)(file, name)  # a report may lie on another disk
    return size


def check_file(path: Path, source: Path, *, overwrite: bool) -> None:
    """Refuse a name that has no folder, is the source's, or is taken."""
    if not path.parent.is_dir():
        raise StreamfaceError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise StreamfaceError(f"cannot write {path}: its folder is read-only")
    try:
        path.stat()  # from Python 3.14, `exists` hides a name that the system refuses
    except FileNotFoundError:
        return
    if source.exists() and path.samefile(source):
        raise StreamfaceError(f"{path} is the input, which is never replaced: choose another name")
    if not path.is_file():
        raise StreamfaceError(f"cannot write {path}: it is not a regular file")
    if not overwrite:
        raise StreamfaceError(f"{path} exists: add --overwrite to replace it")


def check_folder(folder: Path) -> None:
    """Refuse a folder that can be neither written to nor made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise StreamfaceError(f"cannot write to {folder}: {nearest} is a file")
    if not os.access(nearest, os.W_OK):
        raise StreamfaceError(f"cannot write to {folder}: {nearest} is read-only")


def _to_check(pattern: Path, *, overwrite: bool) -> Path:
    """Return the folder if it is yet to be made, or else a frame: one that is in the way, if any is."""
    if not pattern.parent.exists():
        return pattern.parent
    if overwrite:
        return frame_name(pattern, 1)
    before, *_, after = _NUMBER.split(pattern.name, maxsplit=1)
    name = re.compile(rf"{re.escape(before)}\d+{re.escape(after)}")
    return next(
        (path for path in pattern.parent.iterdir() if name.fullmatch(path.name)), frame_name(pattern, 1)
    )
