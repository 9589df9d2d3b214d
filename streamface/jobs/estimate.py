"""A dry run: what each file would take, from a short trial of each kind of file."""

from collections.abc import Generator, Hashable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from streamface.errors import StreamfaceError
from streamface.jobs.batch import failure, what_is_left
from streamface.jobs.convert import convert
from streamface.jobs.summary import Listener, Outcome
from streamface.jobs.targets import check_file
from streamface.jobs.task import Task
from streamface.video.reading import packets
from streamface.video.source import Source

_TRIAL_FRAMES = 50


def estimated(tasks: Sequence[Task], listener: Listener) -> Generator[Outcome, None, None]:
    trials: dict[Hashable, Outcome] = {}
    for task in tasks:
        try:
            rest = what_is_left(task)
            yield rest if isinstance(rest, Outcome) else _estimate(rest, trials)
        except StreamfaceError as error:
            yield failure(task, error)


def _estimate(task: Task, trials: dict[Hashable, Outcome]) -> Outcome:
    if task.output and task.output.exists():
        check_file(task.output, task.source, overwrite=task.overwrite)
    with closing(task.open()) as source:
        form, frames = source.form, _frames(source)
        kind = form.size, form.bits, task.output and task.output.suffix
        if kind not in trials:
            end = max(source.first_time, 0) + _TRIAL_FRAMES / float(form.rate)
            trials[kind] = _trial(replace(task, end=min(end, task.end or end)))
    trial = trials[kind]
    if trial.frames < _TRIAL_FRAMES / 2 and not source.is_still:  # too short to speak for other files
        del trials[kind]
    times = frames / trial.frames
    return Outcome(
        task.source,
        task.output,
        "planned",
        frames,
        seconds=trial.seconds * times,
        size=round(trial.size * times),
    )


def _frames(source: Source) -> int:
    if source.is_still:
        return 1
    if source.length:
        return max(round(source.length * source.form.rate), 1)
    return 1 + sum(packet.stream_index == source.stream.index for packet in packets(source.container))


def _trial(task: Task) -> Outcome:
    with TemporaryDirectory() as folder:
        output, faces = task.output and Path(folder, task.output.name), task.faces and Path(folder, "faces")
        return convert(replace(task, output=output, report=None, faces=faces))
