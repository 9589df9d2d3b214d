"""Folders of files, on one machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import footage
import numpy as np
import psutil
import pytest
from footage import names, write
from hypothesis import given
from hypothesis import strategies as st

import streamface
from streamface import StreamfaceError
from streamface.jobs.planning import plan
from streamface.jobs.summary import Progress
from streamface.jobs.task import Task
from streamface.jobs.workers import default_jobs
from streamface.settings import Settings

LONG_AGO = 1_000_000_000


def blank(path, count=3, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path, [np.full((32, 48, 3), 90, np.uint8)] * count, **options)


def statuses(summary):
    return {outcome.source.name: outcome.status for outcome in summary.outcomes}


@pytest.fixture
def tree(tmp_path):
    root = tmp_path / "in"
    blank(root / "a.avi")
    blank(root / "2019/b.MOV", kind="mov")
    blank(root / "2019/b.LRV", kind="mp4")
    blank(root / "recorder.rec", kind="matroska")
    cv2.imwrite(root / "c.jpg", footage.faces(1)[0])
    for name in "a.srt", "._a.avi", "notes.docx":
        (root / name).write_text("not a video")
    os.utime(root / "a.avi", (LONG_AGO, LONG_AGO))
    return root


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_keeps_its_tree_and_times_and_a_bad_file_stops_nothing(tree, tmp_path, jobs):
    (tree / "0-bad.mp4").write_text("not a video")
    summary = streamface.enhance(tree, tmp_path / "out", scale=1, crf=20, jobs=jobs)
    assert names(tmp_path / "out") == ["2019/b.mp4", "a.mp4", "c.jpg", "recorder.mp4"]
    assert (tmp_path / "out/a.mp4").stat().st_mtime == LONG_AGO
    [failed] = summary.failed
    assert "0-bad.mp4: it is not a video" in failed.reason
    assert (summary.frames, summary.faces) == (10, 1)


def test_only_the_same_job_counts_as_finished(tree):
    def run(**options):
        return statuses(streamface.enhance(tree, tree / "out", scale=1, jobs=1, format="mkv", **options))

    assert set(run(end=0.1).values()) == {"done"}
    assert run() == {"a.avi": "failed", "b.MOV": "failed", "recorder.rec": "failed", "c.jpg": "skipped"}
    assert run(overwrite=True)["a.avi"] == "done"
    assert len(footage.frames(tree / "out/a.mkv")) == 3
    assert set(run().values()) == {"skipped"}
    blank(tree / "a.avi", 4)
    assert [name for name, status in run(overwrite=True).items() if status == "done"] == ["a.avi"]


def test_outputs_among_the_inputs_are_not_taken_and_no_input_is_replaced(tmp_path):
    sources = [blank(tmp_path / "a.avi"), blank(tmp_path / "a.mp4", 4)]
    before = sources[1].read_bytes()
    streamface.enhance(sources, tmp_path, scale=1, jobs=1, overwrite=True)
    made = names(tmp_path)
    again = streamface.enhance(sorted(tmp_path.iterdir()), tmp_path, scale=1, jobs=1, overwrite=True)
    assert set(statuses(again).values()) == {"skipped"}
    assert (len(made), names(tmp_path), sources[1].read_bytes()) == (4, made, before)


PARTS = ["x", "X", "y/x"], ["a", "A", "a.avi", "x-a", "a-1"], [".mp4", ".avi", ".MP4", ".png", ".tif"]


@given(st.lists(st.tuples(*map(st.sampled_from, PARTS)), min_size=2, max_size=20, unique=True))
def test_no_two_inputs_land_on_one_output_or_on_an_input(files):
    sources = [Path("nowhere", folder, stem + suffix) for folder, stem, suffix in files]
    tasks = plan(sources, Task(sources[0], Path("nowhere/x")), "mp4")
    outputs = {str(task.output).lower() for task in tasks}
    assert len(outputs) == len(tasks) == len(set(sources))
    assert not outputs & {str(source).lower() for source in sources}


@pytest.mark.parametrize(
    ("cores", "gigabytes", "scale", "jobs"), [(2, 64, 1, 1), (8, 64, 1, 4), (8, 1, 1, 2), (8, 1, 16, 1)]
)
def test_jobs_follow_the_cores_and_the_free_memory(hello, monkeypatch, cores, gigabytes, scale, jobs):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: cores)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=gigabytes * 10**9))
    assert default_jobs([Task(hello, None, settings=Settings(scale=scale))] * 6) == jobs


def test_reports_go_to_a_folder_too(tree, tmp_path):
    streamface.enhance([tree / "a.avi", tree / "2019"], report=tmp_path / "reports", jobs=1)
    assert names(tmp_path / "reports") == ["2019/b.mp4.jsonl", "a.mp4.jsonl"]
    again = streamface.enhance([tree / "a.avi", tree / "2019"], report=tmp_path / "reports", jobs=1)
    assert set(statuses(again).values()) == {"skipped"}
    with pytest.raises(StreamfaceError, match="go to a folder"):
        streamface.enhance(tree, tmp_path / "out.mp4")


def test_a_dry_run_writes_nothing_and_guesses_the_size(tmp_path):
    source = write(tmp_path / "in.mp4", [picture[::3, ::3][:60, :80] for picture in footage.faces(80)])
    [planned] = streamface.enhance(source, f"{tmp_path}/out/", scale=1, dry_run=True).outcomes
    assert names(tmp_path) == ["in.mp4"] and not (tmp_path / "out").exists()
    [done] = streamface.enhance(source, f"{tmp_path}/out/", scale=1).outcomes
    assert (planned.status, planned.frames, planned.output) == ("planned", 80, done.output)
    assert planned.seconds > 0 and 0.5 < planned.size / done.size < 2


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_a_full_disk_stops_the_batch(tmp_path):
    for name in "a.mp4", "b.mp4":
        blank(tmp_path / "in" / name)
    limited = "import resource as r, streamface.cli as c; r.setrlimit(r.RLIMIT_FSIZE, (500, 500)); c.main()"
    command = [sys.executable, "-B", "-c", limited, "enhance", "in", "-o", "out", "--jobs", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1] == "2 files: 1 failed, 1 not done. Failed: in/a.mp4"


def test_a_worker_that_dies_costs_only_its_file(tmp_path):
    blank(tmp_path / "in/a.mp4", 2000)
    shutil.copy(blank(tmp_path / "in/b.mp4"), tmp_path / "in/c.mp4")
    killed = []

    def kill_the_first(event):
        if isinstance(event, Progress) and event.source.name == "a.mp4" and not killed:
            workers = [
                child
                for child in psutil.Process().children()
                if child.cmdline()[-1:] == ["streamface.jobs.workers"]
            ]
            killed.extend(w for w in workers if any(file.path.endswith("a.mp4") for file in w.open_files()))
            killed[0].kill()

    summary = streamface.enhance(tmp_path / "in", tmp_path / "out", scale=1, jobs=2, progress=kill_the_first)
    assert statuses(summary) == {"a.mp4": "failed", "b.mp4": "done", "c.mp4": "done"}
    assert "died" in summary.failed[0].reason
