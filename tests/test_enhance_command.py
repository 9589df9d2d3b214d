"""`streamface enhance` as it is typed, and the call beneath it."""

import hashlib
import io
import subprocess
import sys
from dataclasses import fields
from itertools import count
from pathlib import Path
from threading import active_count

import av
import footage
import numpy as np
import pytest
from footage import faces, frames, names, psnr, rgb, write

import streamface
from streamface import StreamfaceError
from streamface.cli import main
from streamface.jobs.threads import ahead
from streamface.settings import Settings

LONG = "x" * 300


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command line in this process, beside in.mp4. Return its status and its lines."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {})
    write(tmp_path / "in.mp4", faces(3))

    def run(words):
        monkeypatch.setattr(sys, "argv", ["streamface", *words.split(" ")])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        return ending.value.code or 0, (printed.out + printed.err).splitlines()

    return run


def test_a_clip_is_restored_and_reported(run, tmp_path):
    status, [line] = run("enhance in.mp4 -o out.mp4 --scale 2 --crf 20 --region 0,0,248,184 --report r.jsonl")
    assert (status, line.split(" (")[0]) == (0, "Restored 1 face in 3 of 3 frames: wrote out.mp4")
    assert names(tmp_path) == ["in.mp4", "out.mp4", "r.jsonl"]
    assert psnr(rgb(frames("out.mp4")[0], footage.SIZE), faces(1)[0]) > 30
    header, lines = footage.report("r.jsonl")
    assert header["format"] == 1
    assert header["input"]["sha256"] == hashlib.sha256((tmp_path / "in.mp4").read_bytes()).hexdigest()
    assert header["models"]["face_landmark.tflite"].startswith("1055cb9d4a9c")
    assert run("--version") == (0, [f"streamface {header['version']}"])
    assert header["settings"].keys() >= {field.name for field in fields(Settings)} - {"order"}
    assert [header["settings"][name] for name in ("scale", "crf", "region")] == [2, 20, [0, 0, 248, 184]]
    assert [(line["frame"], line["time"]) for line in lines] == [(0, 0), (1, 0.04), (2, 0.08)]
    [face] = lines[0]["faces"]
    assert (face["track"], face["weight"], face["size"]) == (1, 1, pytest.approx(29.5, abs=1.5))


def test_no_face_is_said_plainly(run, tmp_path):
    write(tmp_path / "wall.mp4", [np.zeros((32, 32, 3), np.uint8)])
    assert run("enhance wall.mp4 -o out.mp4")[1][0].startswith("No face was found")


def test_a_face_that_was_not_chosen_is_not_called_missing(run):
    [line] = run("enhance in.mp4 --report r.jsonl --min-face 500")[1]
    assert line.startswith("No face was restored in 3 frames of in.mp4, of 1 track found")


@pytest.mark.parametrize("bad", ["loop.mp4", f"{LONG}.mp4"], ids=["a link to itself", "too long"])
def test_a_name_that_the_system_refuses_fails_alone(run, tmp_path, bad):
    (tmp_path / "loop.mp4").symlink_to("loop.mp4")
    status, lines = run(f"enhance {bad} in.mp4 -o out --scale 1 --jobs 1")
    assert (status, names(tmp_path / "out")) == (1, ["in.mp4"])
    assert lines[-1].endswith(f"Failed: {bad}")


def test_train_explains_such_a_name_too(run):
    status, [line] = run(f"train {LONG} -o models")
    assert status and "too long" in line


def test_points_outside_a_still_are_refused(tmp_path):
    points = [(5000, 5000), (5100, 5000), (5010, 5100), (5090, 5100)]
    with pytest.raises(StreamfaceError, match="points lie outside"):
        streamface.enhance(Path(__file__).parent / "data/hopper.jpg", tmp_path / "out.png", points=points)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"{LONG}.mp4 -o out.mp4", "too long"),
        (f"in.mp4 -o {LONG}.mp4", "too long"),
        (" -o out.mp4", "name is empty"),
        ("in.mp4 -o out.mp4 --port 8000", "add --preview"),
        ("in.mp4 --report rtmp://127.0.0.1/secret/key", "rtmp:// addresses are not files"),
        ("in.mp4 --segment rtmp://127.0.0.1/secret", "segment must be"),
    ],
)
def test_a_mistake_in_live_gets_one_line_too(run, tmp_path, monkeypatch, words, cause):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    status, [line] = run(f"live {words}")
    assert status and cause in line and "secret" not in line
    assert names(tmp_path) == ["in.mp4"]


def test_compare_puts_the_plain_enlargement_on_the_left(run):
    for name, option in ("both", "--compare"), ("before", "--strength 0"), ("after", "--strength 1"):
        run(f"enhance in.mp4 -o {name}.mkv --codec ffv1 --scale 2 --method stream {option}")
    both, before, after = (
        frames(f"{name}.mkv")[0].to_ndarray()[:368] for name in ("both", "before", "after")
    )
    assert np.array_equal(both, np.hstack([before, after]))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gone.mp4 -o out.mp4", "cannot read gone.mp4: No such file"),
        ("new\nline.mp4 -o out.mp4", r"new\nline.mp4"),
        ("rtsp://me:secret@127.0.0.1/a -o out.mp4", "rtsp:// addresses are not files"),
        ("'rtsp://me:secret@127.0.0.1/a' -o out.mp4", "rtsp:// addresses are not files"),
        ("in.mp4 -o out.mp4 --scale rtsp://me:secret@127.0.0.1/a", "not 'rtsp://...'"),
        ("in.mp4 -o out.mp4 --models rtmp://127.0.0.1//secret", "cannot read the model"),
        (" -o out/", "name is empty"),
        (f"{LONG}.mp4 -o out.mp4", "too long"),
        (f"in.mp4 -o {LONG}.mp4", "too long"),
        (f"in.mp4 --faces {LONG}", "too long"),
        (f"in.mp4 -o out.mp4 --deocclude {LONG}", "deocclude must be"),
        ("in.mp4 --faces -", "- stands for a video"),
        ("in.mp4 -o out/ --report -", "- stands for a video"),
        ("in.mp4 -o out.mp4 --faces out.mp4", "a folder of their own"),
        ("in.mp4 --faces found --compare", "shape an output"),
        ("in.mp4 -o in.mp4/out/", "in.mp4 is a file"),
        ("in.mp4 -o frames/%03d.png --report gone/r.jsonl", "no folder gone"),
        ("in.mp4 -o gone/out.mp4 --dry-run", "no folder gone"),
        ("in.mp4 -o out.doc --dry-run", "cannot write out.doc"),
        ("in.mp4 -o out.mp4 --jobs 0", "jobs must be"),
        ("in.mp4 -o out.mp4 --track 0", "from 1 up"),
        ("in.mp4 -o out.mp4 --region nan,0,9,9", "region must be"),
        ("in.mp4 -o out.mp4 --region 500,0,9,9", "outside in.mp4, which is 248×184"),
        ("in.mp4", "name an output"),
        ("in.mp4 -o gone/out.mp4", "no folder gone"),
        ("in.mp4 -o out.mp4 --report gone/r.jsonl", "no folder gone"),
        ("in.mp4 -o out.mp4 --report out.mp4", "a file of its own"),
        ("in.mp4 -o ./in.mp4 --overwrite", "never replaced"),
        ("in.mp4 -o out.mp4 --report in.mp4 --overwrite", "never replaced"),
        ("in.mp4 -o out.doc", "end its name with"),
        ("in.mp4 -o out.png", "number its frames"),
        ("in.mp4 -o out.mp4 --scale big", "scale must be"),
        ("in.mp4 -o out.mp4 --strength much", "--strength"),
        ("in.mp4 -o out.mp4 --sacle 2", "--scale"),
        ("in.mp4 -o out.mp4 --points 1,2,3", "8 numbers"),
        ("in.mp4 -o out.mp4 --codec aac", "no video encoder"),
        ("in.mp4 -o out.webm --codec libx264", "webm cannot hold libx264"),
        ("in.mp4 -o out.mp4 --preset quick", "preset must be"),
        ("in.mp4 -o out.mp4 --crf 99", "from 0 to 51"),
        ("in.mp4 -o out.mp4 --crf -1", "from 0 to 51"),
        ("in.mp4 -o out.mp4 --crf nan", "from 0 to 51"),
        ("in.mp4 -o out.mkv --codec ffv1 --crf 1", "takes no crf"),
        ("in.mp4 -o out.mp4 --start soon", "start must be a time"),
        ("in.mp4 -o out.mp4 --start 2 --end 1", "must come after"),
        ("in.mp4 -o out.mp4 --start 1:00", "no frame in that range"),
        ("in.mp4 -o out.mp4 --models gone", "gone"),
        ("in.mp4 -o out/ --format avi", "format must be"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(run, tmp_path, words, cause):
    before = (tmp_path / "in.mp4").read_bytes()
    status, [line] = run(f"enhance {words}")
    assert status and cause in line and "secret" not in line
    assert (names(tmp_path), (tmp_path / "in.mp4").read_bytes()) == (["in.mp4"], before)


def test_a_file_is_replaced_only_when_asked_even_if_it_appears_midway(run, tmp_path):
    output = tmp_path / "out.mp4"
    with pytest.raises(StreamfaceError, match="--overwrite"):
        streamface.enhance("in.mp4", output, scale=1, progress=lambda _: output.write_text("mine"))
    assert output.read_text() == "mine"
    assert run("enhance in.mp4 -o out.mp4 --scale 1 --overwrite")[0] == 0
    assert len(frames(output)) == 3


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "streamface", "enhance", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.index("--scale") < done.stdout.index("Encoding") < done.stdout.index("--codec")
    assert not {line.split("|")[-1].strip() for line in done.stderr.splitlines()} & {"av", "cv2", "numpy"}


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv422p10le"])
def test_y4m_flows_from_pipe_to_pipe(cli, tmp_path, pix_fmt):
    source = write(tmp_path / "in.y4m", faces(3), "rawvideo", pix_fmt, container_options={"strict": "-1"})
    done = cli("enhance", "-", "-o", "-", "--scale", 2, input=source.read_bytes(), text=False)
    assert b"Restored 1 face" in done.stderr
    with av.open(io.BytesIO(done.stdout)) as container:
        made = list(container.decode(video=0))
    assert [(f.width, f.format.name, f.time) for f in made] == [(496, pix_fmt, n / 25) for n in range(3)]
    assert psnr(rgb(made[2], footage.SIZE), faces(3)[2]) > 30


def test_a_pipe_ends_quietly_when_its_reader_goes(hello):
    command = [sys.executable, "-m", "streamface", "enhance", hello, "-o", "-", "--scale", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(9) == b"YUV4MPEG2"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_step_runs_only_a_little_ahead_and_stops_with_its_reader():
    threads, numbers = active_count(), count()
    with ahead(numbers, 3) as items:
        assert [next(items), next(items)] == [0, 1]
    assert next(numbers) <= 2 + 3 + 2
    assert active_count() == threads


def test_a_steps_error_reaches_its_reader():
    with pytest.raises(ZeroDivisionError), ahead((1 / n for n in (1, 0)), 1) as items:
        list(items)
