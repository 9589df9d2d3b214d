"""Many files: each is tried, whatever becomes of the others."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace

from streamface.errors import StreamfaceError
from streamface.jobs.convert import DiskFullError, convert, explained
from streamface.jobs.gallery.shelf import Shelf
from streamface.jobs.summary import Listener, Outcome, Queued
from streamface.jobs.task import Task
from streamface.video.mark import job_of

# Does the tasks, and yields their outcomes as they come. Closing it stops the work.
Runner = Callable[[Sequence[Task], Listener], Generator[Outcome, None, None]]


def run_batch(steps: Sequence[Task | Outcome], runner: Runner, listener: Listener) -> tuple[Outcome, ...]:
    listener(Queued(len(steps)))
    outcomes = {step.source: step for step in steps if isinstance(step, Outcome)}
    for outcome in outcomes.values():
        listener(outcome)
    with closing(runner([step for step in steps if isinstance(step, Task)], listener)) as ended:
        for outcome in ended:
            outcomes[outcome.source] = outcome
            listener(outcome)
            if outcome.is_disk_full:
                break
    return tuple(outcomes.get(step.source) or Outcome(step.source, step.output, "not done") for step in steps)


def one_by_one(tasks: Sequence[Task], listener: Listener) -> Generator[Outcome, None, None]:
    return (attempt(task, listener) for task in tasks)


def attempt(task: Task, listener: Listener | None = None) -> Outcome:
    """Convert a file unless that has been done. Whatever goes wrong is told in the outcome."""
    try:
        with explained(task):
            if isinstance(rest := what_is_left(task), Outcome):
                return rest
            task = rest
            for target in filter(None, (task.output, task.report)):
                target.parent.mkdir(parents=True, exist_ok=True)
        return convert(task, listener)
    except BrokenPipeError:
        raise
    except Exception as error:
        return failure(task, error)


def what_is_left(task: Task) -> Task | Outcome:
    """Return the part of a task that no earlier run has finished, or the outcome if there is none."""
    is_shelved = task.faces and task.source.is_file() and Shelf.of(task).holds(task, task.fingerprint())
    rest = replace(task, faces=None, face_clips=False) if is_shelved else task
    if _is_written(task):
        rest = replace(rest, output=None, report=None)
    if rest.output or rest.report or rest.faces:
        return rest
    target = task.output or task.report or Shelf.of(task).folder
    return Outcome(task.source, task.output, "skipped", reason=f"{target} is finished")


def _is_written(task: Task) -> bool:
    """Tell whether the output's mark names this very job."""
    target = task.output or task.report
    job = job_of(target) if target and task.source.is_file() else None
    if job is None:
        return False
    if job != task.fingerprint():
        if task.overwrite:
            return False
        raise StreamfaceError(
            f"{target} was made from another input or other settings: add --overwrite to replace it"
        )
    return not task.report or task.report.exists()


def failure(task: Task, error: BaseException) -> Outcome:
    reason = str(error) if isinstance(error, StreamfaceError) else f"cannot convert {task.source}: {error!r}"
    return Outcome(
        task.source, task.output, "failed", reason=reason, is_disk_full=isinstance(error, DiskFullError)
    )
