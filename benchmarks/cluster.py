"""Print what a file costs on a Dask cluster, over converting it in the same process.

It runs a batch that is already finished both ways, with one worker on loopback, so that no conversion's
time blurs the difference.
"""

import shutil
import statistics
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import LocalCluster

import streamface
from streamface.jobs.summary import Outcome

SAMPLE = Path(__file__).parent.parent / "examples/hello.mp4"
FILES = 20


def seconds_a_file(inputs: Path, outputs: Path, **options: object) -> float:
    """The median time from one file's end to the next's, which leaves out starting up."""
    ends = []

    def note(event: object) -> None:
        if isinstance(event, Outcome):
            ends.append(time.perf_counter())

    summary = streamface.enhance(inputs, outputs, end=0.01, scale=1, progress=note, **options)
    assert not summary.failed
    return statistics.median(later - earlier for earlier, later in pairwise(ends))


def main() -> None:
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with TemporaryDirectory() as name, LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        inputs, outputs = Path(name, "in"), Path(name, "out")
        inputs.mkdir()
        for number in range(FILES):
            shutil.copy(SAMPLE, inputs / f"{number}.mp4")
        seconds_a_file(inputs, outputs, jobs=1)
        here = seconds_a_file(inputs, outputs, jobs=1)
        there = seconds_a_file(inputs, outputs, cluster=cluster.scheduler_address)
    print(f"{here * 1e3:.0f} ms here, {there * 1e3:.0f} ms on the cluster: {(there - here) * 1e3:+.0f} ms")


if __name__ == "__main__":
    main()
