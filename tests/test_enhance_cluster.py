"""A real Dask scheduler and two worker processes, on loopback."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import footage
import numpy as np
import psutil
import pytest

import streamface
from streamface.jobs import cluster

distributed = pytest.importorskip("distributed")
LOOPBACK = "127.0.0.1"
COUNT = 600


@pytest.fixture
def scheduler(tmp_path):
    """Its address, and its workers."""
    options = {
        "host": LOOPBACK,
        "dashboard_address": f"{LOOPBACK}:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=0, **options) as local:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            local.scheduler_address,
            "--nthreads=1",
        ]
        command += ["--no-nanny", "--no-dashboard", f"--host={LOOPBACK}", f"--dashboard-address={LOOPBACK}:0"]
        command += [f"--local-directory={tmp_path / 'dask'}"]
        workers = [psutil.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                if worker.poll() is None:
                    worker.kill()
                worker.wait()


def test_one_worker_resumes_the_file_of_another_that_was_killed(scheduler, tmp_path, monkeypatch):
    address, workers = scheduler
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    shades = np.arange(COUNT) % 60 * 4
    footage.write(tmp_path / "in/long.mp4", [np.full((32, 32, 3), n, np.uint8) for n in shades], rate=1)
    footage.write(tmp_path / "in/short.mp4", footage.faces(2))
    (tmp_path / "in/bad.mp4").write_text("not a video")

    with ThreadPoolExecutor() as pool:
        batch = pool.submit(streamface.enhance, "in", "out", scale=1, cluster=address)
        while not any(path.read_bytes().count(b"\n") > 100 for path in tmp_path.glob("out/.long*/*/frames")):
            assert not batch.done(), batch.result()
            time.sleep(0.01)
        [busy] = [w for w in workers if any(file.path.endswith("long.mp4") for file in w.open_files())]
        busy.kill()
        bad, long, short = batch.result().outcomes

    assert (bad.status, long.status, short.faces) == ("failed", "done", 1)
    assert 30 <= long.resumed_frames < COUNT
    made = [footage.rgb(frame).mean() for frame in footage.frames(tmp_path / "out/long.mp4")]
    assert np.allclose(made, shades, atol=2.5)
    assert footage.names(tmp_path / "out") == ["long.mp4", "short.mp4"]


def test_no_scheduler_is_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECTING", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{unanswered.getsockname()[1]}"
        with pytest.raises(streamface.StreamfaceError, match="no Dask scheduler answers"):
            streamface.enhance(footage.HELLO, tmp_path, cluster=address)
