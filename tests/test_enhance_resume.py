"""An interrupted conversion goes on from where it was."""

import os
import signal
import subprocess
import sys

import cv2
import footage
import numpy as np
import pytest
from footage import frames, names, psnr, rgb, sound, write

import streamface
from streamface import StreamfaceError
from streamface.face import Landmarks, Scene, Sighting
from streamface.jobs.rejoin import rejoined

COUNT, STOP = 64, 55  # at a frame a second, so that there is a key frame at 30
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def slow_clip(path, **options):
    """A face, a blank wall, and then the face again as a second track."""
    pictures = [
        cv2.resize(picture, (124, 92), interpolation=cv2.INTER_AREA) for picture in footage.faces(COUNT)
    ]
    pictures[3:14] = [np.full_like(pictures[0], 128)] * 11
    return write(path, pictures, rate=1, options={"g": "8"}, **options)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("resume") / "in.mp4"
    return slow_clip(path, more=lambda container: sound(container, seconds=COUNT, rate=8000, layout="mono"))


@pytest.fixture(scope="module")
def whole(clip):
    streamface.enhance(clip, clip.with_name("whole.mp4"), report=clip.with_name("whole.jsonl"), scale=1)
    return clip.with_name("whole.mp4")


def interrupt(source, output, at=STOP, **options):
    def stop(progress):
        if progress.frames == at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        streamface.enhance(source, output, progress=stop, **{"scale": 1} | options)
    assert not output.exists()


def in_a_process(clip, folder, prelude):
    """Run the job after `prelude`, which defines `listen`."""
    call = "streamface.enhance(sys.argv[1], 'out.mp4', report='out.jsonl', scale=1, progress=listen)"
    command = [sys.executable, "-c", f"import os, resource, sys, streamface\n{prelude}\n{call}", clip]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def finish_and_compare(clip, whole, folder):
    summary = streamface.enhance(clip, folder / "out.mp4", report=folder / "out.jsonl", scale=1)
    assert (summary.outcomes[0].resumed_frames, summary.frames) >= (30, COUNT)
    assert names(folder) == ["out.jsonl", "out.mp4"]
    made, expected = frames(folder / "out.mp4"), frames(whole)
    assert [frame.time for frame in made] == list(range(COUNT))
    assert min(psnr(rgb(one), rgb(other)) for one, other in zip(made, expected, strict=True)) > 38
    assert footage.payloads(folder / "out.mp4", audio=0) == footage.payloads(clip, audio=0)
    (header, lines), (whole_header, whole_lines) = map(
        footage.report, (folder / "out.jsonl", whole.with_suffix(".jsonl"))
    )
    assert header == whole_header
    assert tracks(lines) == tracks(whole_lines)
    assert tracks(lines)[-1] == (COUNT - 1, COUNT - 1, [2])


def tracks(lines):
    return [(line["frame"], line["time"], [face["track"] for face in line["faces"]]) for line in lines]


def test_after_ctrl_c(clip, whole, tmp_path):
    interrupt(clip, tmp_path / "out.mp4", report=tmp_path / "out.jsonl")
    finish_and_compare(clip, whole, tmp_path)


@posix
def test_after_being_killed_in_the_middle_of_a_write(clip, whole, tmp_path):
    prelude = f"def listen(progress): progress.frames == {COUNT} and os.kill(os.getpid(), 9)"
    assert in_a_process(clip, tmp_path, prelude).returncode == -signal.SIGKILL
    for path in (*tmp_path.rglob("journal"), *tmp_path.rglob("frames")):
        path.write_bytes(path.read_bytes() + b'{"frame": 6')
    finish_and_compare(clip, whole, tmp_path)


@posix
def test_after_a_full_disk(clip, whole, tmp_path):
    fill = "resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1))"
    prelude = f"def listen(progress): progress.frames == {COUNT - 2} and {fill}"
    assert "DiskFullError: cannot write out.mp4" in in_a_process(clip, tmp_path, prelude).stderr
    finish_and_compare(clip, whole, tmp_path)


@pytest.mark.parametrize(
    ("source", "name", "options"),
    [
        ("in.ts", "out.mkv", {"codec": "libx265", "preset": "ultrafast", "start": 2}),
        ("in.h264", "out.webm", {}),
        ("in.mkv", "%02d.png", {}),
    ],
)
def test_other_formats_have_every_frame_once(tmp_path, source, name, options):
    pictures = [np.full((32, 32, 3), 4 * number, np.uint8) for number in range(COUNT)]
    source = write(tmp_path / source, pictures, rate=1, options={"g": "8"})
    interrupt(source, tmp_path / name, COUNT - 3, **options)
    summary = streamface.enhance(source, tmp_path / name, scale=1, **options)
    assert summary.outcomes[0].resumed_frames >= 30
    shades = [rgb(frame).mean() for frame in frames(tmp_path / name)]
    assert np.allclose(shades, 4 * np.arange(options.get("start", 0), COUNT), atol=1.9)


@pytest.mark.parametrize("change", ["setting", "input"])
def test_a_change_starts_again(tmp_path, change):
    source = write(tmp_path / "in.mp4", [np.zeros((32, 32, 3), np.uint8)] * 5)
    interrupt(source, tmp_path / "out.mkv", 4, codec="ffv1")
    if change == "input":
        write(source, [np.ones((32, 32, 3), np.uint8)] * 5)
    strength = 0.5 if change == "setting" else 1
    summary = streamface.enhance(source, tmp_path / "out.mkv", scale=1, codec="ffv1", strength=strength)
    assert summary.outcomes[0].resumed_frames == 0
    assert names(tmp_path) == ["in.mp4", "out.mkv"]


def test_damage_before_the_join_is_still_told(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (COUNT, 16, 16, 3), np.uint8)
    source = write(tmp_path / "in.mov", list(noise), "png", "rgb24", rate=1)
    data = source.read_bytes()
    at = data.index(b"IHDR", len(data) // 10)
    source.write_bytes(data[:at] + bytes(12) + data[at + 12 :])
    interrupt(source, tmp_path / "out.mkv", codec="ffv1")
    [outcome] = streamface.enhance(source, tmp_path / "out.mkv", scale=1, codec="ffv1").outcomes
    assert (outcome.resumed_frames > 30, outcome.frames) == (True, COUNT - 1)
    assert "at least 1 lost" in outcome.warnings[0]


def test_two_jobs_never_share_an_output(tmp_path):
    source = write(tmp_path / "in.mp4", footage.faces(1))

    def intrude(progress):
        with pytest.raises(StreamfaceError, match="another streamface is writing"):
            streamface.enhance(source, tmp_path / "out.mp4", scale=2)

    assert streamface.enhance(source, tmp_path / "out.mp4", scale=1, progress=intrude).frames == 1
    assert frames(tmp_path / "out.mp4")[0].width == 248


def test_each_face_gets_its_own_id_back_and_a_newcomer_the_next():
    def points(x):
        return np.array([[x, 0], [x + 10, 0], [x + 1, 10], [x + 9, 10]], float)

    def scene(time, places):
        sightings = tuple(Sighting(track, Landmarks(points(x))) for track, x in places.items())
        return Scene(None, time, sightings, frozenset(places))

    earlier = [{"track": track, "points": points(x).tolist(), "size": 10} for track, x in ((7, 0), (4, 50))]
    scenes = [scene(0, {1: 51, 2: 1, 3: 200}), scene(1, {1: 60, 2: 5, 4: 100})]
    renamed = list(rejoined(scenes, [{"time": 0, "faces": earlier}], 9))
    assert [[sighting.track for sighting in scene.sightings] for scene in renamed] == [[4, 7], [4, 7, 9]]
    assert renamed[1].alive == {4, 7, 9}
