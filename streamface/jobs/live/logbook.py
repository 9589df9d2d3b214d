"""A run's report, written as it goes."""

from pathlib import Path

from streamface.jobs import report
from streamface.jobs.live.outputs import explained


class Logbook:
    """Each line is flushed, so that the file can be followed, and outlives a crash."""

    def __init__(self, path: Path, *, overwrite: bool) -> None:
        with explained(path):
            self._file = path.open("wb" if overwrite else "xb")

    def write(self, line: report.Line) -> None:
        self._file.write(report.encoded(line))
        self._file.flush()

    def close(self) -> None:
        self._file.close()
