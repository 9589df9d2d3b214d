"""Convert one input: decoding, finding, restoring and encoding, each in its own thread."""

import errno
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import av

from streamface.errors import StreamfaceError
from streamface.face import Scene
from streamface.geometry import Size
from streamface.jobs import report
from streamface.jobs.compare import side_by_side
from streamface.jobs.ledger import Ledger
from streamface.jobs.outputs import open_output
from streamface.jobs.rejoin import rejoined
from streamface.jobs.summary import Listener, Outcome, Progress
from streamface.jobs.targets import check_targets, publish
from streamface.jobs.task import Task
from streamface.jobs.threads import ahead
from streamface.jobs.workspace import workspace
from streamface.pipeline import Pipeline, Result
from streamface.video.form import Form
from streamface.video.limits import check_size
from streamface.video.reading import PIPE
from streamface.video.source import Source

_QUEUE_PIXELS, _LONGEST_QUEUE = 8_500_000, 8  # four frames of 1080p


class DiskFullError(StreamfaceError):
    """There is no room for the output. The work so far is kept."""


class Watcher(Protocol):
    """Sees each result in order, before its image is encoded. A resumed job shows only the new ones."""

    def see(self, frame: int, result: Result) -> None: ...


def convert(task: Task, listener: Listener | None = None, watchers: Sequence[Watcher] = ()) -> Outcome:
    """Do a task, or what an earlier run left of it."""
    with explained(task), closing(task.open()) as source:
        pipeline = pipeline_for(task)
        began = time.monotonic()
        size, form = _output_form(task, source, pipeline)
        check_targets(task, source)
        job = "" if task.source == PIPE else task.fingerprint()
        with workspace(task, job) as folder:
            with ExitStack() as stack:
                lines = folder / "frames" if task.report or task.is_resumable else Path(os.devnull)
                ledger = stack.enter_context(closing(Ledger(lines)))
                output = open_output(task, source, form, folder, job, stack)
                kept = output.resume(ledger.length())
                warm_up = ledger.keep(kept)
                total = round(source.length * form.rate) if source.length else None
                if warm_up:
                    source = stack.enter_context(closing(source.again(warm_up[0]["time"])))
                source.damage.keep_in(folder / "damage")
                headers = stack.enter_context(ahead(_headers(task, job), 1, patience=0))
                results = stack.enter_context(
                    _results(source, pipeline, size, warm_up, ledger.last_track + 1)
                )
                for number, result in enumerate(results, kept):
                    for watcher in (ledger, *watchers):
                        watcher.see(number, result)
                    assert isinstance(result.image, av.VideoFrame)
                    output.write(side_by_side(result) if task.compare else result.image)
                    if listener:
                        listener(Progress(task.source, number + 1, total))
                made = output.finish()
                if task.report:
                    ledger.save(folder / "report", next(headers))
                warnings = (*source.warnings, *(f"{task.source}: {text}" for text in output.warnings))
            written = publish(task, made, folder / "report")
    return Outcome(
        task.source,
        task.output,
        frames=ledger.frames,
        faces=len(ledger.restored),
        frames_with_faces=ledger.frames_with_faces,
        resumed_frames=kept,
        seconds=time.monotonic() - began,
        size=written,
        warnings=warnings,
    )


def pipeline_for(task: Task) -> Pipeline:
    return Pipeline(**report.settings_of(task.settings))


@contextmanager
def explained(task: Task) -> Iterator[None]:
    """Put what the system or a codec refuses into one line."""
    target = task.output or task.report
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            advice = ". Make room, and the same command goes on from there" * task.is_resumable
            raise DiskFullError(f"cannot write {target}: {error.strerror}{advice}") from None
        raise StreamfaceError(f"cannot write {target}: {error.strerror}") from None
    except av.FFmpegError as error:
        raise StreamfaceError(f"cannot convert {task.source} to {target}: {error.strerror}") from None
    except MemoryError:
        raise StreamfaceError(f"there is not enough memory to convert {task.source}") from None


def _output_form(task: Task, source: Source, pipeline: Pipeline) -> tuple[Size, Form]:
    """Return the size of a restored frame, and the form of what is written."""
    if task.settings.points is not None and not source.is_still:
        raise StreamfaceError(f"points are for a still, and {task.source} is a video")
    width, height = pipeline.output_size(*source.form.size)
    form = replace(source.form, size=(width * (2 if task.compare else 1), height))
    check_size(f"the output for {task.source}", *form.size, is_still=source.is_still)
    return (width, height), form


@contextmanager
def _results(
    source: Source, pipeline: Pipeline, size: Size, warm_up: list[report.Line], next_track: int
) -> Iterator[Iterator[Result]]:
    """Start the threads, and give the results that follow the warm-up."""
    depth = min(max(_QUEUE_PIXELS // (size[0] * size[1]), 1), _LONGEST_QUEUE)
    with ahead(((frame, frame.time or 0.0) for frame in source), depth) as frames:
        scenes: Iterable[Scene]
        if source.is_still:
            scenes = (pipeline.find(frame, time, still=True) for frame, time in frames)
        else:
            scenes = pipeline.find_ahead(frames)
        if warm_up:
            scenes = rejoined(scenes, warm_up, next_track)
        with ahead(scenes, depth) as found, ahead((pipeline.restore(s, size) for s in found), depth) as done:
            yield (r for r in done if not warm_up or report.time_of(r.scene) > warm_up[-1]["time"])


def _headers(task: Task, job: str) -> Iterator[report.Line]:
    """Yield the report's header, if there is to be one. That reads the whole input."""
    if task.report:
        checksum = None if task.source == PIPE else report.sha256(task.source)
        yield report.header(task.source.name, checksum, task.settings, task.options, job)
