"""`streamface enhance`, as one call."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from streamface.errors import StreamfaceError
from streamface.jobs.convert import convert
from streamface.jobs.summary import Listener, Summary
from streamface.jobs.task import Task, seconds
from streamface.settings import Settings
from streamface.video.encoder import Encoding

Name = str | PathLike[str]


def enhance(
    source: Name | Iterable[Name],
    output: Name | None = None,
    *,
    report: Name | None = None,
    codec: str | None = None,
    preset: str | None = None,
    crf: float | None = None,
    start: float | str = 0,
    end: float | str | None = None,
    deinterlace: str = "auto",
    compare: bool = False,
    overwrite: bool = False,
    progress: Listener | None = None,
    **settings: Any,
) -> Summary:
    """Restore the faces in a video or a still."""
    sources = [Path(name) for name in ([source] if isinstance(source, str | PathLike) else source)]
    if output is None and report is None:
        raise StreamfaceError("name an output with -o")
    task = Task(
        sources[0],
        None if output is None else Path(output),
        None if report is None else Path(report),
        Settings(**settings),
        Encoding(codec, preset, crf),
        seconds("start", start),
        None if end is None else seconds("end", end),
        deinterlace,
        compare,
        overwrite,
    )
    return Summary((convert(task, progress),))
