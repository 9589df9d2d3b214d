"""Let the steps of a job overlap."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any, TypeVar

T = TypeVar("T")


@contextmanager
def ahead(items: Iterable[T], depth: int, patience: float = 5) -> Iterator[Iterator[T]]:
    """Make the items in a thread of their own, at most `depth` early. Its errors reach the reader.

    On leaving, wait `patience` seconds for the thread: one that waits on a silent pipe cannot be stopped.
    """
    queue: Queue[tuple[bool, Any]] = Queue(depth)  # (True, an item) or (False, the error if any)
    stopped = Event()

    def make() -> None:
        try:
            for item in items:
                if stopped.is_set():
                    return
                queue.put((True, item))
            last = None
        except BaseException as error:
            last = error
        if not stopped.is_set():
            queue.put((False, last))

    def take() -> Iterator[T]:
        while (entry := queue.get())[0]:
            yield entry[1]
        if entry[1]:
            raise entry[1]

    thread = Thread(target=make, daemon=True)
    thread.start()
    try:
        yield take()
    finally:
        stopped.set()
        with suppress(Empty):
            queue.get_nowait()  # room for the one item that the thread may be waiting to put
        thread.join(patience)
