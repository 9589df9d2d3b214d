"""Several files at a time, in processes of our own.

multiprocessing would run the caller's script again in each, and lose its whole pool to one crash.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from heapq import nlargest
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

import cv2
import psutil

from streamface.errors import StreamfaceError
from streamface.jobs.batch import attempt, failure
from streamface.jobs.summary import Listener, Outcome, Progress
from streamface.jobs.task import Task

_CORES_A_JOB = 2
_BYTES_A_JOB, _BYTES_A_FRAME_PIXEL, _BYTES_A_STILL_PIXEL = 400_000_000, 150, 25
_FILES_MEASURED = 8
_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


def default_jobs(tasks: Sequence[Task]) -> int:
    """Return as many as the cores allow, and free memory would if all were like the largest files."""
    most = min(cv2.getNumberOfCPUs() // _CORES_A_JOB, len(tasks))
    if most <= 1:
        return 1
    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # there is no such limit
        free = min(free, int(_CONTAINER_MEMORY.read_text()))
    present = [task for task in tasks if task.source.is_file()]
    largest = nlargest(_FILES_MEASURED, present, key=lambda task: task.source.stat().st_size)
    return max(min(most, free // max(map(_memory, largest), default=_BYTES_A_JOB)), 1)


def _memory(task: Task) -> int:
    with suppress(StreamfaceError), closing(task.open()) as source:
        width, height = source.form.size
        pixels = width * height * task.settings.scale_for(width, height) ** 2 * (1 + task.compare)
        return _BYTES_A_JOB + round(
            pixels * (_BYTES_A_STILL_PIXEL if source.is_still else _BYTES_A_FRAME_PIXEL)
        )
    return _BYTES_A_JOB


def in_processes(jobs: int, tasks: Sequence[Task], listener: Listener) -> Generator[Outcome, None, None]:
    waiting = deque(tasks)
    events: SimpleQueue[tuple[_Worker, Progress | Outcome]] = SimpleQueue()
    workers: list[_Worker] = []

    def hand_out(worker: "_Worker | None") -> None:
        if waiting:
            if worker is None or worker.process.poll() is not None:
                workers.append(worker := _Worker(events))
            worker.begin(waiting.popleft())

    try:
        for _ in range(jobs):
            hand_out(None)
        for _ in tasks:
            worker, event = events.get()
            while isinstance(event, Progress):
                listener(event)
                worker, event = events.get()
            yield event
            hand_out(worker)
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self, events: "SimpleQueue[tuple[_Worker, Progress | Outcome]]") -> None:
        self._events = events
        self._thread: Thread | None = None
        command = [sys.executable, "-P", "-m", __name__]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def begin(self, task: Task) -> None:
        self._thread = Thread(target=self._follow, args=(task,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """End the process. A file in hand can be resumed."""
        self.process.kill()
        if self._thread:
            self._thread.join()
        with suppress(BrokenPipeError):
            self.process.__exit__(None, None, None)

    def _follow(self, task: Task) -> None:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(task, self.process.stdin)
            self.process.stdin.flush()
            while isinstance(event := pickle.load(self.process.stdout), Progress):
                self._events.put((self, event))
        except Exception as error:
            self.process.kill()
            died = StreamfaceError(
                f"the process converting {task.source} died with status {self.process.wait()}"
            )
            event = failure(task, died if isinstance(error, EOFError | OSError) else error)
        self._events.put((self, event))


def _serve() -> None:
    """Do the tasks on standard input. With the parent gone, the next report of progress ends us."""
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt), os.fdopen(os.dup(1), "wb") as parent:
        os.dup2(2, 1)  # what a stage prints must not reach the parent's pipe

        def send(event: object) -> None:
            pickle.dump(event, parent)
            parent.flush()

        while True:
            send(attempt(pickle.load(sys.stdin.buffer), send))


if __name__ == "__main__":
    _serve()
