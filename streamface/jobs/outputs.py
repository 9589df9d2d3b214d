"""Where a job's frames go. Each kind works in the workspace, and can go on from an earlier run."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import count, takewhile
from math import inf
from pathlib import Path
from typing import Any

import av

from streamface.jobs.targets import frame_name, is_numbered
from streamface.jobs.task import Task
from streamface.video.form import Form
from streamface.video.journal import Journal
from streamface.video.pictures import PICTURES, picture_bytes
from streamface.video.reading import PIPE, open_file, packets
from streamface.video.sink import CONTAINERS, Sink, open_container
from streamface.video.source import Source
from streamface.video.timeline import time_of
from streamface.video.y4m import Y4mSink


class Output:
    """No output at all, and what the others have in common."""

    def resume(self, most: int) -> int:
        """Keep up to `most` frames of an earlier run, and return how many."""
        return most

    def write(self, frame: av.VideoFrame) -> None:
        """Take the next frame, which may be changed."""

    def finish(self) -> list[tuple[Path, Path]]:
        """Complete the work, and return each file with the name that it is to have."""
        return []

    @property
    def warnings(self) -> list[str]:
        return []


class VideoFile(Output):
    """A container. The other tracks come from a second reading of the source, kept abreast of the video."""

    def __init__(
        self, task: Task, source: Source, form: Form, folder: Path, job: str, stack: ExitStack
    ) -> None:
        assert task.output
        self._move = folder / "video", task.output
        like, self._start = source.container, source.first_time if task.start else 0
        self._others: Iterator[av.Packet[Any]] = iter(())
        if like.streams.audio or like.streams.subtitles:
            like = stack.enter_context(open_file(task.source))
            self._others = self._readable(packets(like, self._start))
        container = open_container(f"file:{self._move[0].absolute()}", CONTAINERS[task.output.suffix.lower()])
        stack.callback(_close_quietly, container)
        self._sink = Sink(
            container, form, task.encoding, like, start=self._start, end=task.end or inf, job=job
        )
        self._journal = Journal(folder / "journal", self._sink.encoder.stream)
        stack.callback(self._journal.close)
        self._waiting = next(self._others, None)

    def resume(self, most: int) -> int:
        kept = max((join for join in self._journal.joins() if join <= most), default=0)
        for packet in self._journal.replay(kept):
            self._mux(packet)
        return kept

    def write(self, frame: av.VideoFrame | None) -> None:
        encoded = self._sink.encode(frame)
        self._journal.append(encoded)
        for packet in encoded:
            self._mux(packet)

    def finish(self) -> list[tuple[Path, Path]]:
        self.write(None)
        self._carry_until(self._sink.end + 1)
        self._sink.finish()
        return [self._move]

    @property
    def warnings(self) -> list[str]:
        return self._sink.warnings

    def _mux(self, packet: av.Packet[Any]) -> None:
        self._carry_until(self._start + (time_of(packet) or 0))
        self._sink.mux([packet])

    def _carry_until(self, time: float) -> None:
        while self._waiting and (time_of(self._waiting) or 0) <= time:
            self._sink.carry(self._waiting)
            self._waiting = next(self._others, None)

    def _readable(self, others: Iterator[av.Packet[Any]]) -> Iterator[av.Packet[Any]]:
        with suppress(av.FFmpegError):  # the Source meets the same end, and tells of it
            yield from others


class Pictures(Output):
    """One picture, or one for each frame."""

    def __init__(self, target: Path, form: Form, folder: Path, job: str, *, is_numbered: bool) -> None:
        self._target, self._form, self._folder, self._job = target, form, folder, job
        self._is_numbered, self._count = is_numbered, 0

    def resume(self, most: int) -> int:
        whole = takewhile(lambda number: number < most and self._file(number).exists(), count())
        self._count = sum(1 for _ in whole)
        return self._count

    def write(self, frame: av.VideoFrame) -> None:
        partial = self._folder / "partial"
        partial.write_bytes(picture_bytes(frame, self._form, self._target.suffix, self._job))
        partial.replace(self._file(self._count))
        self._count += 1

    def finish(self) -> list[tuple[Path, Path]]:
        if not self._is_numbered:
            return [(self._file(0), self._target)]
        return [(self._file(number), frame_name(self._target, number + 1)) for number in range(self._count)]

    def _file(self, number: int) -> Path:
        return self._folder / f"picture-{number}"


class Raw(Output):
    """Y4M, in a file or on standard output."""

    def __init__(self, target: Path, form: Form, folder: Path, stack: ExitStack) -> None:
        self._moves = [] if target == PIPE else [(folder / "video", target)]
        self._sink = Y4mSink(
            stack.enter_context(self._moves[0][0].open("wb")) if self._moves else sys.stdout.buffer, form
        )

    def resume(self, most: int) -> int:
        return 0

    def write(self, frame: av.VideoFrame) -> None:
        self._sink.write(frame)

    def finish(self) -> list[tuple[Path, Path]]:
        return self._moves


def open_output(task: Task, source: Source, form: Form, folder: Path, job: str, stack: ExitStack) -> Output:
    """Open the kind that the output's name asks for. The stack closes it."""
    target = task.output
    if target is None:
        return Output()
    if target.suffix.lower() in PICTURES:
        return Pictures(target, form, folder, job, is_numbered=is_numbered(target, source))
    if target.suffix.lower() in CONTAINERS:
        return VideoFile(task, source, form, folder, job, stack)
    return Raw(target, form, folder, stack)


def _close_quietly(container: av.container.OutputContainer) -> None:
    with suppress(av.FFmpegError):  # unfinished, perhaps on a full disk
        container.close()
