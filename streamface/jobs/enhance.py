"""`streamface enhance`, as one call."""

import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from streamface.errors import StreamfaceError
from streamface.jobs.batch import Runner, one_by_one, run_batch
from streamface.jobs.convert import convert, explained, pipeline_for
from streamface.jobs.gallery.index import check_gallery, page_name, write_index
from streamface.jobs.names import Name, names_explained, path_of
from streamface.jobs.planning import plan
from streamface.jobs.summary import Listener, Outcome, Summary
from streamface.jobs.targets import check_targets
from streamface.jobs.task import Task, seconds
from streamface.settings import Settings, is_count, listed
from streamface.video.encoder import Encoding
from streamface.video.reading import PIPE


@names_explained()
def enhance(
    source: Name | Iterable[Name],
    output: Name | None = None,
    *,
    report: Name | None = None,
    faces: Name | None = None,
    face_clips: bool = False,
    start: float | str = 0,
    end: float | str | None = None,
    compare: bool = False,
    overwrite: bool = False,
    codec: str | None = None,
    preset: str | None = None,
    crf: float | None = None,
    deinterlace: str = "auto",
    format: str | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    dry_run: bool = False,
    progress: Listener | None = None,
    **settings: Any,
) -> Summary:
    """Restore the faces in a video, a still, or many. The keywords are the command line's options.

    One file that fails raises StreamfaceError. In a batch, which several sources or a folder on either
    side make, the others go on and the summary's `failed` names it.
    """
    sources = [_path(name) for name in listed(source)]
    if not sources:
        raise StreamfaceError("name an input")
    if not (output or report or faces or face_clips):
        raise StreamfaceError("name an output, with -o")
    if jobs is not None and not is_count(jobs):
        raise StreamfaceError(f"jobs must be a whole number, at least 1, not {jobs!r}")
    task = Task(
        sources[0],
        None if output is None else _path(output),
        None if report is None else _path(report),
        Settings(**settings),
        Encoding(codec, preset, crf),
        seconds("start", start),
        None if end is None else seconds("end", end),
        deinterlace,
        compare,
        overwrite,
        faces=None if faces is None else _path(faces),
        face_clips=face_clips,
    )
    _check_roles(task)
    run = partial(_run, task, sources, output, format, jobs, cluster, progress, dry_run=dry_run)
    if not task.faces:
        return run()
    check_gallery(task.faces, overwrite=overwrite)
    if dry_run:
        return run()
    try:
        return replace(run(), index=task.faces / page_name(1))
    finally:  # what was found before a failure is worth seeing too
        with explained(replace(task, output=None, report=None)):
            write_index(task.faces)


def _run(
    task: Task,
    sources: list[Path],
    output: Name | None,
    format: str | None,
    jobs: int | None,
    cluster: str | None,
    progress: Listener | None,
    *,
    dry_run: bool,
) -> Summary:
    is_to_folder = output and (os.fspath(output).endswith(("/", os.sep)) or Path(output).is_dir())
    if len(sources) > 1 or sources[0].is_dir() or is_to_folder:
        steps = plan(sources, task, str(format or "mp4").lower().lstrip("."))
    elif format:
        raise StreamfaceError("format is for batches: one file takes its format from the output's suffix")
    elif not (dry_run or cluster):
        return Summary((convert(task, progress),))
    elif PIPE in (task.source, task.output):
        raise StreamfaceError("dry-run and cluster need files, not -")
    else:
        if dry_run:  # refuse what the real run would
            with closing(task.open()) as source:
                check_targets(task, source)
        steps = [task]
    pipeline_for(task)  # a bad model or stage is one error, not one for each file
    runner, jobs = _runner(steps, jobs, cluster, dry_run=dry_run)
    return Summary(run_batch(steps, runner, progress or (lambda event: None)), is_batch=True, jobs=jobs)


def _check_roles(task: Task) -> None:
    """Refuse options that would be ignored, or would get in each other's way."""
    if not task.output and (task.compare or task.encoding != Encoding()):
        raise StreamfaceError("compare, codec, preset and crf shape an output: name one, with -o")
    if PIPE in (task.report, task.faces):
        raise StreamfaceError("- stands for a video: give the report or the faces a name")
    if (
        task.faces
        and task.faces.suffix
        and task.faces in (task.output, task.report)
        and not task.faces.is_dir()
    ):
        raise StreamfaceError(f"faces need a folder of their own, and {task.faces} is an output")


def _path(name: Name) -> Path:
    return path_of(name, "use streamface live")


def _runner(
    steps: list[Task | Outcome], jobs: int | None, cluster: str | None, *, dry_run: bool
) -> tuple[Runner, int]:
    # One file needs none of these, and should not wait for them to load.
    from streamface.jobs.cluster import on_cluster
    from streamface.jobs.estimate import estimated
    from streamface.jobs.workers import default_jobs, in_processes

    tasks = [step for step in steps if isinstance(step, Task)]
    jobs = max(min(jobs or default_jobs(tasks), len(tasks)), 1)
    if dry_run:
        return estimated, jobs
    if cluster:
        return partial(on_cluster, cluster), jobs
    return (partial(in_processes, jobs) if jobs > 1 else one_by_one), jobs
