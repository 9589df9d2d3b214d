import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import groupby
from threading import Thread

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_rig import (
    KEY,
    PASSWORD,
    PATIENCE,
    Running,
    Server,
    brightness,
    clapper,
    film,
    free_port,
    pictures,
    sound_delays,
    sounds,
    until,
)

import streamface
from streamface import StreamfaceError
from streamface.video.live import connection, origin
from streamface.video.live.address import address_in


def is_slate(frame):
    return brightness(frame) < 40


def is_picture(frame):
    return not is_slate(frame)


@pytest.fixture
def server(tmp_path):
    with closing(Server(tmp_path).start()) as server:
        yield server


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return clapper(tmp_path_factory.mktemp("clip") / "long.mp4", seconds=90)


@pytest.fixture
def received(monkeypatch):
    """Each connection's pictures and sound, at the times that the server gave them."""
    connections, read = [], connection.Connection.__iter__

    def overheard(self):
        shown, heard = [], []
        connections.append((shown, heard))
        for frame in read(self):
            if isinstance(frame, av.VideoFrame):
                shown.append((frame.time, brightness(frame)))
            elif frame.time is not None:
                heard.append(frame)
            yield frame

    monkeypatch.setattr(connection.Connection, "__iter__", overheard)
    return connections


def read_back(url):
    """Return a published stream's first frame and its kinds of track, or None if it is not there."""
    try:
        with av.open(url, container_options={"rtsp_transport": "tcp"}, timeout=10) as container:
            return next(container.decode(video=0)), {stream.type for stream in container.streams}
    except (av.FFmpegError, StopIteration):
        return None


def test_outlives_a_server_that_is_killed_and_a_camera_that_returns_changed(
    server, clip, received, tmp_path, monkeypatch
):
    recording, report = tmp_path / "out.mp4", tmp_path / "out.jsonl"
    changed = clapper(tmp_path / "changed.mkv", seconds=60, size=(128, 128), sound="pcm_s16be")
    monkeypatch.setenv("CAMERA", server.url())
    film(clip, server.url())
    with Running("env:CAMERA", recording, server.url("out"), report=report) as run:
        assert until(lambda: read_back(server.url("out")))[1] == {"video", "audio"}
        run.wait_for(60)
        server.close()
        run.wait_for(5, is_slate)
        server.start()
        film(changed, server.url())
        run.wait_for(70, is_picture)
        assert until(lambda: read_back(server.url("out")))[0].width == 96

    assert run.status.reconnects == 1
    assert {(frame.width, frame.height) for frame in run.frames} == {(96, 64)}
    row = run.frames[-1].to_ndarray()[30]
    assert row[:12].max() < 20 < 70 < row[20:76].min(), "a square picture gets borders"
    times = [time for time, _ in pictures(recording)]
    assert times == sorted(set(times))
    assert times[-1] > run.frames[-1].time - 1
    # The server lines its tracks up by when they reach it, so their delay depends on the moment of joining.
    stretches = [list(shown) for is_on, shown in groupby(pictures(recording), lambda p: p[1] > 60) if is_on]
    for shown, source in zip(stretches, received, strict=True):
        errors = np.subtract.outer(sound_delays(shown, sounds(recording)), sound_delays(*source))
        assert abs(errors).min(axis=1).max() < 0.035
    assert {json.loads(line).get("signal") for line in report.read_text().splitlines()} == {None, True, False}
    assert "Lost rtsp://127.0.0.1." in run.notices
    for text in run.notices.encode(), report.read_bytes(), recording.read_bytes():
        assert b"secret" not in text


def test_reconnects_to_a_server_that_stalls(server, clip, monkeypatch):
    monkeypatch.setattr(origin, "STALL_SECONDS", 1)
    film(clip, server.url())
    with Running(server.url()) as run:
        run.wait_for(1)
        server.process.send_signal(signal.SIGSTOP)
        run.wait_for(3, is_slate)
        server.process.send_signal(signal.SIGCONT)
        run.wait_for(3, is_picture)
    assert run.status.reconnects >= 1


def test_publishes_over_rtmp(server, clip):
    with Running(clip, f"rtmp://127.0.0.1:{server.rtmp_port}/live-{KEY}?user=admin&pass={PASSWORD}") as run:
        frame, tracks = until(lambda: read_back(server.url("live")))
    assert (frame.width, tracks) == (96, {"video", "audio"})
    assert run.notices == "Publishing to rtmp://127.0.0.1."


def test_says_what_to_do_about_a_wrong_password_or_path(server, clip):
    film(clip, server.url())
    with pytest.raises(StreamfaceError, match=r"^rtsp://127.0.0.1 refused the login: check the user"):
        streamface.live(server.url(password="wrong"), print, wait=True)
    with pytest.raises(StreamfaceError, match=r"^rtsp://127.0.0.1 has no stream at that path"):
        streamface.live(server.url("elsewhere"), print)
    (failure,) = streamface.live(clip, server.url("out", "wrong")).failures
    assert "refused the login" in failure


def test_waits_for_a_source_only_when_asked_to(tmp_path, clip):
    server = Server(tmp_path)
    with pytest.raises(StreamfaceError, match="refused the connection"):
        streamface.live(server.url(), print)
    with Running(server.url(), wait=True) as run:
        run.until(lambda: "Trying again" in run.notices)
        with closing(server.start()):
            film(clip, server.url())
            run.wait_for(1, is_picture)


def test_a_server_that_never_answers_holds_up_no_other_output(clip):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        with Running(clip, f"rtsp://127.0.0.1:{mute.getsockname()[1]}/out") as run:
            run.wait_for(10)
        assert not run.notices, "those frames came while it was still connecting"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_while_it_connects(number, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"rtsp://admin:{PASSWORD}@127.0.0.1:{mute.getsockname()[1]}/in"
        command = [sys.executable, "-m", "streamface", "live", url, "-o", tmp_path / "out.mp4"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, mute.accept()[0]:
            process.send_signal(number)
            said = process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, said) == (0, "Ended. Frames: 0, dropped: 0, reconnects: 0.\n")
    assert not list(tmp_path.iterdir())


class MotionJpeg(BaseHTTPRequestHandler):
    """A camera that sends ten pictures a second, with no times."""

    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=b\r\n\r\n")
        jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), 150, np.uint8))[1].tobytes()
        head = b"--b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
        while not self.server.is_done:
            self.wfile.write(head + jpeg + b"\r\n")
            time.sleep(0.1)


def test_times_motion_jpeg_by_its_arrival():
    with HTTPServer(("127.0.0.1", 0), MotionJpeg) as camera:
        camera.is_done = False
        Thread(target=camera.handle_request, daemon=True).start()
        with Running(f"http://127.0.0.1:{camera.server_port}/video") as run:
            run.wait_for(3)
            first = len(run.frames)
            run.wait_for(10)
            camera.is_done = True
    frames = run.frames[first : first + 10]
    assert frames[-1].time - frames[0].time > 0.6, "FFmpeg's own guess is 25 a second"
    assert abs(brightness(frames[0]) - 150) <= 2


def test_skips_to_a_key_frame_when_decoding_falls_behind(clip, monkeypatch):
    class Time:
        now = 0
        monotonic = staticmethod(lambda: Time.now)

    monkeypatch.setattr(connection, "time", Time)
    with av.open(clip) as container:
        stream = connection.Connection(origin.Origin("camera", "camera", None), container, None)
        lags = []
        for frame in stream:
            if isinstance(frame, av.VideoFrame):
                Time.now = max(Time.now, frame.time) + 0.1  # twice what a frame may take
                lags.append(Time.now - frame.time)
                assert not frame.is_corrupt
    assert len(lags) > 600
    assert max(lags) < 1.5


SECRETS = st.text("/?#@:%[]\\ x1", max_size=4).map("S3CRET{}S3CRET".format)


@given(SECRETS, SECRETS, st.sampled_from(["rtsp://", "RTMP://", "rtsp:/", "rtsp//", " http://", "'rtsp://"]))
def test_no_secret_is_shown_however_the_url_is_typed(password, key, scheme):
    try:
        shown = address_in(f"{scheme}admin:{password}@camera.example:554/{key}?key={key}")
        assert shown is not None, "it would be taken for a file's name, and printed"
    except StreamfaceError as error:
        shown = error
    assert "s3cret" not in f"{shown} {shown!r}".lower()


@pytest.mark.parametrize(
    "words",
    [
        ["0", f"rtmp://127.0.0.1/{KEY}"],
        [f"127.0.0.1:554/?password={PASSWORD}"],
        [f"admin:{PASSWORD}@127.0.0.1/in"],
    ],
)
def test_a_slip_on_the_command_line_shows_no_secret(cli, words):
    done = cli("live", *words)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "secret" not in done.stderr


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("CAMERA", raising=False)
    with pytest.raises(StreamfaceError, match="set the environment variable CAMERA"):
        streamface.live("env:CAMERA", print)
    with pytest.raises(StreamfaceError, match=r"^cannot publish to ftp://127.0.0.1: a URL must be"):
        streamface.live(f"rtsp://127.0.0.1:{free_port()}/in", f"ftp://127.0.0.1/{KEY}")
