"""Convert one input, and hand its results to the output, the report and the gallery."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import av

from streamface.errors import StreamfaceError
from streamface.geometry import Size
from streamface.jobs import report
from streamface.jobs.compare import side_by_side
from streamface.jobs.gallery.collector import Collector
from streamface.jobs.ledger import Ledger
from streamface.jobs.outputs import open_output
from streamface.jobs.results import results_of
from streamface.jobs.summary import Listener, Outcome, Progress
from streamface.jobs.targets import check_targets, is_numbered, publish
from streamface.jobs.task import Task
from streamface.jobs.threads import ahead
from streamface.jobs.workspace import workspace
from streamface.pipeline import Pipeline
from streamface.video.form import Form
from streamface.video.limits import check_size
from streamface.video.reading import PIPE
from streamface.video.source import Source


class DiskFullError(StreamfaceError):
    """There is no room for the output. The work so far is kept."""


def convert(task: Task, listener: Listener | None = None) -> Outcome:
    """Do a task, or what an earlier run left of it."""
    with explained(task), closing(task.open()) as source:
        pipeline = pipeline_for(task)
        began = time.monotonic()
        _check_places(task, source)
        size, form = _output_form(task, source, pipeline)
        check_targets(task, source)
        if task.output and is_numbered(task.output, source):
            task.output.parent.mkdir(exist_ok=True)
        job = "" if task.source == PIPE else task.fingerprint()
        with workspace(task, job) as folder:
            with ExitStack() as stack:
                lines = folder / "frames" if task.report or task.is_resumable else Path(os.devnull)
                ledger = stack.enter_context(closing(Ledger(lines)))
                output = open_output(task, source, form, folder, job, stack)
                kept = output.resume(ledger.length())
                warm_up = ledger.keep(kept)
                total = round(source.length * form.rate) if source.length else None
                if warm_up and not task.needs_exact_ids:
                    source = stack.enter_context(closing(source.again(warm_up[0]["time"])))
                source.damage.keep_in(folder / "damage")
                headers = stack.enter_context(ahead(_headers(task, job), 1, patience=0))
                collector = task.faces and stack.enter_context(closing(Collector(task, source, job)))
                next_track = max(ledger.seen, default=0) + 1
                results = stack.enter_context(results_of(task, source, pipeline, size, warm_up, next_track))
                for number, result in enumerate(results, 0 if task.needs_exact_ids else kept):
                    if collector:
                        collector.see(number, result.scene)
                    if number >= kept:
                        ledger.see(number, result)
                        assert isinstance(result.image, av.VideoFrame)
                        output.write(side_by_side(result) if task.compare and task.output else result.image)
                    if listener:
                        listener(Progress(task.source, number + 1, total))
                if collector:
                    collector.finish()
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
        found=len(ledger.seen),
        frames_with_faces=ledger.frames_with_faces,
        shelved=collector.shelved if collector else 0,
        missing_tracks=tuple(sorted(set(task.settings.track) - ledger.seen)),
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
    target = task.output or task.report or task.faces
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


def _check_places(task: Task, source: Source) -> None:
    """Refuse points and a region that miss the picture, as those read off an enlarged copy do."""
    points, region, (width, height) = task.settings.points, task.settings.region, source.form.size
    picture = f"{task.source}, which is {width}×{height}"
    if points is not None and not source.is_still:
        raise StreamfaceError(f"points are for a still, and {task.source} is a video")
    if points is not None and not any(0 <= x < width and 0 <= y < height for x, y in points):
        raise StreamfaceError(f"the points lie outside {picture}")
    if region is not None and not (-region[2] < region[0] < width and -region[3] < region[1] < height):
        raise StreamfaceError(f"the region lies outside {picture}")


def _output_form(task: Task, source: Source, pipeline: Pipeline) -> tuple[Size, Form]:
    """Return the size of a restored frame, and the form of what is written."""
    width, height = pipeline.output_size(*source.form.size)
    form = replace(source.form, size=(width * (2 if task.compare else 1), height))
    if task.output:
        check_size(f"the output for {task.source}", *form.size, is_still=source.is_still)
    return (width, height), form


def _headers(task: Task, job: str) -> Iterator[report.Line]:
    """Yield the report's header, if there is to be one. That reads the whole input."""
    if task.report:
        checksum = None if task.source == PIPE else report.sha256(task.source)
        yield report.header(task.source.name, checksum, task.settings, task.options, job)
