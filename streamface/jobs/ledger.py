"""The report's lines as they are made, from which a job also picks up its tracks again."""

import json
import os
import shutil
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from streamface.jobs import report
from streamface.jobs.report import Line
from streamface.pipeline import Result

WARM_UP = 2  # seconds of video before a join that are done again, to bring tracks and stages up to speed
_WARM_UP_FRAMES = 10  # at the least


class Ledger:
    """A line a frame, each handed to the system before its frame is encoded."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b")
        self.frames = self.frames_with_faces = 0
        self.seen: set[int] = set()
        self.restored: set[int] = set()

    def length(self) -> int:
        """Count the whole lines that an earlier run left."""
        return sum(1 for _ in self._read())

    def keep(self, count: int) -> list[Line]:
        """Forget all but the first lines, and return the last of those, to warm up on."""
        recent: deque[Line] = deque()
        for line in islice(self._read(), count):
            self._count(line)
            recent.append(line)
            while len(recent) > _WARM_UP_FRAMES and recent[0]["time"] < line["time"] - WARM_UP:
                recent.popleft()
        end = self._file.tell() if count else 0
        if self._file.seek(0, os.SEEK_END) > end:
            self._file.truncate(end)
            self._file.seek(end)
        return list(recent)

    def see(self, frame: int, result: Result) -> None:
        line = report.entry(frame, result)
        self._file.write(report.encoded(line))
        self._file.flush()
        self._count(line)

    def save(self, path: Path, header: Line) -> None:
        with path.open("wb") as file:
            file.write(report.encoded(header))
            self._file.seek(0)
            shutil.copyfileobj(self._file, file)

    def close(self) -> None:
        self._file.close()

    def _count(self, line: Line) -> None:
        restored = {face["track"] for face in line["faces"] if face["restored"]}
        self.frames += 1
        self.frames_with_faces += bool(restored)
        self.restored |= restored
        self.seen |= {face["track"] for face in line["faces"]}

    def _read(self) -> Iterator[Line]:
        self._file.seek(0)
        while (text := self._file.readline()).endswith(b"}\n") and text.startswith(b"{"):
            yield json.loads(text)
