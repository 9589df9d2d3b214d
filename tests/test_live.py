import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from datetime import datetime
from fractions import Fraction
from threading import Event

import av
import cv2
import footage
import numpy as np
import pytest
from live_rig import (
    PATIENCE,
    RATE,
    Running,
    brightness,
    clapper,
    loudness,
    pictures,
    sitting,
    sound_delays,
    sounds,
    until,
)

import streamface
from streamface import Pipeline, StreamfaceError
from streamface.jobs.live.events import Status
from streamface.video import mark
from streamface.video.encoder import Encoding
from streamface.video.form import Form
from streamface.video.live import recording
from streamface.video.live.clock import Clock
from streamface.video.live.outlet import Outlet, finish
from streamface.video.live.soundtrack import Soundtrack

COMMAND = [sys.executable, "-m", "streamface", "live"]
HEADER = b"YUV4MPEG2 W320 H240 F30:1 Ip A1:1 C420mpeg2\n"
FRAME_BYTES = 320 * 240 * 3 // 2


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return clapper(tmp_path_factory.mktemp("clip") / "short.mp4", seconds=3)


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return clapper(tmp_path_factory.mktemp("clip") / "long.mp4", seconds=90)


@pytest.fixture
def portrait(tmp_path, astronaut):
    return sitting(tmp_path / "portrait.mkv", astronaut, rate=30)


def send(process, level):
    process.stdin.write(b"FRAME\n" + bytes([level]) * FRAME_BYTES)
    process.stdin.flush()


def receive(process):
    assert process.stdout.readline() == b"FRAME\n"
    return process.stdout.read(FRAME_BYTES)[0]


def frames_in(report):
    return report.read_text().count('"frame"') if report.exists() else 0


def test_records_a_file_at_its_own_pace_with_its_sound_in_sync(short, tmp_path):
    outputs = [tmp_path / f"out{suffix}" for suffix in (".mp4", ".mkv", ".mov", ".ts", ".webm")]
    began = time.monotonic()
    status = streamface.live(short, outputs)
    assert time.monotonic() - began > 2.9
    assert (status.frames + status.dropped, status.failures) == (3 * RATE, ())
    for output in outputs:
        assert len(pictures(output)) == status.frames
        assert max(map(abs, sound_delays(pictures(output), sounds(output)))) < 0.01
        assert mark.job_of(output) == ""


def test_restores_the_face_at_scale_1_and_reports_it(hello, tmp_path):
    report = tmp_path / "report.jsonl"
    with Running(hello, report=report) as run:
        run.wait_for(5)
    header, *lines = map(json.loads, report.read_text().splitlines())
    assert (header["input"]["name"], header["settings"]["scale"]) == ("hello.mp4", 1)
    assert [line["frame"] for line in lines] == list(range(run.status.frames))
    assert all(line["faces"][0]["restored"] for line in lines)
    assert (run.frames[0].width, run.frames[0].height) == (248, 184)


def test_a_pipe_holds_no_frame_back_and_a_slow_reader_gets_the_newest(tmp_path):
    report = tmp_path / "report.jsonl"
    command = [*COMMAND, "-", "-o", "-", "--report", report]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(HEADER)
        send(process, 20)
        assert process.stdout.readline().startswith(HEADER[:-1])
        assert receive(process) == 20
        for count, level in enumerate(range(21, 41), 2):  # and nobody reads
            send(process, level)
            until(lambda count=count: frames_in(report) == count)
        process.stdin.close()
        assert [receive(process), receive(process)][1] == 40
        assert not process.stdout.read()
    assert process.returncode == 0


def test_ends_quietly_when_the_reader_goes(long):
    command = [*COMMAND, long, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(PATIENCE) == 0
        assert process.stderr.read().splitlines()[-1].startswith(b"Ended.")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_recordings_play_after_a_signal_even_with_a_stuck_output(long, tmp_path, number):
    outputs, report = [tmp_path / f"out{suffix}" for suffix in (".mp4", ".mkv", ".ts")], tmp_path / "r.jsonl"
    command = [*COMMAND, long, "--report", report, "-o", "-", *(f"--output={path}" for path in outputs)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:

        def is_saved():
            time.sleep(0.3)
            with suppress(av.FFmpegError, IndexError):
                return all(pictures(path)[-1][0] > 1.6 for path in outputs)

        until(is_saved)
        process.send_signal(number)
        assert process.wait(PATIENCE) == (0 if number == signal.SIGTERM else -number)
    for output in outputs:
        assert loudness(sounds(output))[1].any()
        assert pictures(output)[-1][0] > 1.6
        assert number == signal.SIGKILL or len(pictures(output)) == frames_in(report)


def test_a_full_disk_stops_the_recording_and_nothing_else(long, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    command = [*COMMAND, long, "-o", tmp_path / "out.mkv", "-o", "-"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, preexec_fn=limit, **pipes) as process:
        said = next(line for line in process.stderr if b"keep up" not in line)
        assert said.decode() == f"stopped writing {tmp_path / 'out.mkv'}: File too large\n"
        assert len(process.stdout.read(200_000)) == 200_000
        process.terminate()
        process.communicate()
    assert process.returncode == 1
    assert pictures(tmp_path / "out.mkv")


def test_segments_lose_nothing_at_a_cut(short, tmp_path):
    status = streamface.live(short, tmp_path / "cam.mkv", segment=1)
    segments = sorted(tmp_path.iterdir())
    assert len(segments) >= 3
    for segment in segments:
        named = datetime.strptime(segment.name[:23], "cam-%Y-%m-%d_%H-%M-%S")
        assert 0 < (datetime.now() - named).total_seconds() < 600
        assert pictures(segment)[0][0] == 0
    assert sum(len(pictures(segment)) for segment in segments) == status.frames
    tone = sum(loudness(sounds(segment))[1].sum() for segment in segments)
    assert tone == pytest.approx(loudness(sounds(short))[1].sum(), abs=100)


def test_a_segment_never_replaces_a_file_and_follows_one_that_failed(tmp_path, monkeypatch):
    form, told = Form((64, 48), "yuv420p", Fraction(30), Fraction(1, 30)), []
    slots = iter([0, 0, 1, 1, 2])
    monkeypatch.setattr(recording.Segments, "_slot_now", lambda _: next(slots))
    folder = tmp_path / str(datetime.now().year)
    folder.mkdir()
    (folder / "cam.mp4").write_text("kept")
    segments = recording.Segments(tmp_path / "%Y/cam.mp4", 1, form, Encoding(), None, told.append)

    def write(pts):
        frame = av.VideoFrame.from_ndarray(np.zeros((72, 64), np.uint8), "yuv420p")
        frame.pts, frame.time_base = pts, form.time_base
        segments.write(frame)

    write(0)
    folder.rename(tmp_path / "away")
    folder.write_text("in the way")
    write(1)
    write(2)
    folder.unlink()
    (tmp_path / "away").rename(folder)
    write(3)
    segments.close()
    assert told == ["stopped recording until the next segment: File exists"]
    assert (folder / "cam.mp4").read_text() == "kept"
    assert [len(pictures(folder / f"cam_{number}.mp4")) for number in (2, 3)] == [1, 1]


def test_a_stuck_callback_holds_up_no_other_output(long):
    released = Event()
    with Running(long, lambda _: released.wait()) as run:
        run.wait_for(10)
        released.set()
    assert not run.status.failures


def test_a_recording_that_falls_behind_says_so_once():
    class Slow:
        def write(self, item):
            released.wait()
            written.append(item)

        def close(self):
            written.append("closed")

    released, written, told = Event(), [], []
    outlet = Outlet("cam.mp4", Slow(), told.append, depth=3)
    for item in range(10):
        outlet.mailbox.put(item)
    released.set()
    finish([outlet], Event())
    assert written[-4:] == [7, 8, 9, "closed"]
    assert told == ["cam.mp4 is losing frames: its disk or its encoder is too slow"]


def test_under_overload_drops_frames_and_then_sheds_the_face(portrait):
    class Slow:
        def apply(self, face, previous):
            time.sleep(0.12)
            return face, None

    with Running(portrait, stages=[Slow()], shed=True) as run:
        run.until(lambda: any(isinstance(event, Status) and not event.faces for event in run.events))
    assert min(np.diff([frame.time for frame in run.frames[1:5]])) > 0.08, "each was the newest"
    assert run.status.dropped > 5
    assert "cannot keep up" in run.notices


def test_a_fault_in_a_callback_is_raised(short):
    with pytest.raises(ZeroDivisionError):
        streamface.live(short, lambda _: 1 / 0)


def test_takes_a_picture_of_any_format_and_odd_size(tmp_path):
    with av.open(tmp_path / "in.nut", "w") as container:
        stream = container.add_stream("rawvideo", 30)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 65, 47, "bgr24"
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((47, 65, 3), 255, np.uint8), "bgr24")))
    streamface.live(tmp_path / "in.nut", tmp_path / "out.mp4")
    with av.open(tmp_path / "out.mp4") as container:
        (frame,) = container.decode(video=0)
    assert (frame.width, frame.height, brightness(frame)) == (64, 46, 235)


@pytest.mark.parametrize(
    ("outputs", "options", "message"),
    [
        ("taken.mp4", {}, "exists: add --overwrite"),
        ("taken.mp4", {"overwrite": True, "codec": "gif"}, "cannot hold gif"),
        (["taken.mp4", "out.webm"], {"overwrite": True, "codec": "libx264"}, "cannot hold libx264"),
        (["out.mp4", "out.webm"], {"preset": "fast"}, "takes no preset"),
        ("in.mp4", {"overwrite": True}, "is the input"),
        ("out.avi", {}, "end its name with"),
        ("nowhere/out.mp4", {}, "no folder"),
        ("out.mp4", {"preset": "quick"}, "preset must be"),
        ("out.mp4", {"report": "out.mp4"}, "a file of its own"),
        ("out.mp4", {"segment": "soon"}, "segment must be a time"),
        ("out.mp4", {"size": (640, 480)}, "is not a camera"),
        (["out.mp4", "./out.mp4"], {}, "named twice"),
        ([], {"segment": 60}, "segment needs a recording"),
        ([], {"crf": 20}, "are for recordings"),
        ([], {"token": "short"}, "at least 20"),
    ],
)
def test_refuses_in_one_line_and_loses_nothing(short, tmp_path, monkeypatch, outputs, options, message):
    monkeypatch.chdir(tmp_path)
    os.link(short, "in.mp4")
    (tmp_path / "taken.mp4").write_text("kept")
    with pytest.raises(StreamfaceError, match=message):
        streamface.live("in.mp4", outputs, **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.mp4", "taken.mp4"]
    assert (tmp_path / "taken.mp4").read_text() == "kept"


def test_a_reference_that_could_be_either_face_costs_no_file(astronaut, tmp_path):
    photo, head = tmp_path / "photo.png", astronaut[:256:2, 96:352:2]
    cv2.imwrite(photo, head[..., ::-1])
    pair = footage.write(tmp_path / "pair.mp4", [np.hstack([head, head])] * 2)
    (tmp_path / "taken.mkv").write_text("kept")
    outputs, report = [tmp_path / "out.mp4", tmp_path / "taken.mkv"], tmp_path / "report.jsonl"
    with pytest.raises(StreamfaceError, match="the faces here are 1, 2"):
        streamface.live(pair, outputs, report=report, overwrite=True, deocclude="auto", reference=photo)
    assert footage.names(tmp_path) == ["pair.mp4", "photo.png", "taken.mkv"]
    assert (tmp_path / "taken.mkv").read_text() == "kept"


def test_steering_keeps_the_tracks_and_the_other_stages_memory(hello_frames):
    class Count:
        def apply(self, face, previous):
            counts.append((previous or 0) + 1)
            return face, counts[-1]

    counts, results = [], []
    pipeline = Pipeline(scale=1, method="paper", stages=[Count()])
    for frame, (strength, deocclude) in zip(hello_frames, [(1, None), (1, "eyes"), (0, None)], strict=False):
        pipeline.set_strength(strength)
        pipeline.set_deocclude(deocclude)
        results.append(pipeline.process(frame, frame.time))
    assert counts == [1, 2, 3]
    first, painted, last = (result.faces[0].done.keys() for result in results)
    assert first == last < painted
    assert np.array_equal(results[2].image.to_ndarray(), hello_frames[2].to_ndarray())


def test_the_clock_goes_on_when_the_sources_is_set():
    clock = Clock()
    times = []
    for own in (500, 500.04, 2300, 2300.04, 7, 7.04):
        times.append(clock.place(own, may_leap=True))
        clock.show(times[-1])
    assert times == sorted(times)
    assert times[-1] < 9
    assert np.diff(times)[::2] == pytest.approx(0.04)


def test_the_soundtrack_is_silent_where_nothing_came_and_forgets_the_old():
    def heard(start, end):
        return set(np.frombuffer(bytes(soundtrack.packet(start, end)), np.int16).tolist())

    soundtrack = Soundtrack(1000, 1)
    for level, at in (1, 0), (2, 0.11), (3, 0.5), (4, 60.2):
        frame = av.AudioFrame.from_ndarray(np.full((1, 100), level, np.int16), "s16", "mono")
        frame.sample_rate = 1000
        soundtrack.add(frame, at)
        if level == 3:
            assert [heard(*span) for span in ((0, 100), (100, 200), (200, 500), (600, 900))] == [
                {1},
                {2},
                {0},
                {0},
            ]
    assert [heard(*span) for span in ((0, 300), (500, 600), (60000, 60200), (60200, 60300))] == [
        {0},
        {3},
        {0},
        {4},
    ]
