"""Hand a batch to Dask distributed, file by file, over shared storage."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from streamface.errors import StreamfaceError
from streamface.jobs.batch import attempt, failure
from streamface.jobs.summary import Listener, Outcome
from streamface.jobs.task import Task
from streamface.settings import OCCLUDERS

_CONNECTING, _WAITING_FOR_WORKERS = 10, 60  # seconds


def on_cluster(address: str, tasks: Sequence[Task], listener: Listener) -> Generator[Outcome, None, None]:
    """The scheduler gives a dead worker's file to another, which finds the work so far beside the output."""
    try:
        import distributed
    except ImportError:
        raise StreamfaceError("a cluster needs Dask: pip install 'streamface[cluster]'") from None
    dask: Any = distributed  # which has few annotations
    shown = address.rpartition("@")[2]
    try:
        client = dask.Client(address, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError):
        raise StreamfaceError(f"no Dask scheduler answers at {shown}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAITING_FOR_WORKERS)
        except TimeoutError:
            raise StreamfaceError(f"the Dask scheduler at {shown} has no workers") from None
        futures = [
            client.submit(partial(attempt, _absolute(task)), key=f"streamface-{uuid4()}") for task in tasks
        ]
        by_future = dict(zip(futures, tasks, strict=True))
        for future in dask.as_completed(futures, loop=client.loop):
            task = by_future.pop(future)
            try:
                outcome = replace(future.result(), source=task.source, output=task.output)
            except Exception as error:
                outcome = failure(task, error)
            future.release()  # or Dask would make it again when its worker leaves
            yield outcome


def _absolute(task: Task) -> Task:
    """Workers stand in other folders."""

    def whole(name: str | Path | None) -> Any:
        return name and Path(name).absolute()

    old = task.settings
    mask = old.deocclude if old.deocclude in OCCLUDERS else whole(old.deocclude)
    settings = replace(
        old, models=whole(old.models), deocclude=mask, reference=list(map(whole, old.reference))
    )
    return replace(
        task,
        source=whole(task.source),
        output=whole(task.output),
        report=whole(task.report),
        faces=whole(task.faces),
        settings=settings,
    )
