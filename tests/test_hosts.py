"""What every host must do."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import footage
import numpy as np
import pytest
from hosts import drivers
from hosts.drivers import assert_same, clip, planes

from streamface import Pipeline, StreamfaceError

FORMATS = {
    "gstreamer": ("yuv420p", "nv12", "rgb24", "bgr0", "yuv420p10le"),
    "aiortc": ("yuv420p", "rgb24"),
    "vapoursynth": ("yuv420p", "yuv420p10le", "gbrp", "gray"),
    "ffmpeg": ("yuv420p", "yuv420p10le"),
}
every_host = pytest.mark.parametrize(
    "host", [pytest.param(host, marks=pytest.mark.host(host)) for host in FORMATS]
)


def library_for(host):
    """A pipe is converted as a file is, so it looks ahead."""
    return drivers.library_looking_ahead if host == "ffmpeg" else drivers.library


@pytest.mark.parametrize(
    ("host", "pix_fmt"),
    [pytest.param(host, name, marks=pytest.mark.host(host)) for host in FORMATS for name in FORMATS[host]],
)
def test_a_host_gives_the_librarys_own_pixels(host, pix_fmt, tmp_path):
    frames = clip(pix_fmt=pix_fmt, size=(250, 186))  # so that rows need padding
    untouched = [planes(frame) for frame in frames]
    restored = getattr(drivers, host)(frames, tmp_path, scale=2)
    assert_same(restored, library_for(host)(frames, scale=2))
    assert_same([planes(frame) for frame in frames], untouched)
    assert restored[-1][0].shape[:2] == (372, 500)
    assert (restored[-1][0] != drivers.library(frames[-1:], scale=2, strength=0)[0][0]).any()


@every_host
def test_a_host_takes_the_librarys_options(host, tmp_path):
    options = {"scale": 1.5, "strength": 0.5, "method": "paper"}
    assert_same(getattr(drivers, host)(clip(), tmp_path, **options), library_for(host)(clip(), **options))


@every_host
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strength": 7}, "strength must be a number from 0 to 1"),
        ({"stages": "nil"}, "no stage is called 'nil'"),
    ],
)
def test_a_host_refuses_a_bad_option_in_the_librarys_words(host, options, message, tmp_path):
    with pytest.raises(StreamfaceError, match=message):
        getattr(drivers, host)(clip(1), tmp_path, **options)


@pytest.mark.parametrize(
    ("module", "missing", "advice"),
    [
        ("aiortc", "aiortc", "pip install aiortc"),
        ("vapoursynth", "vapoursynth", "pip install vapoursynth"),
        ("gstreamer.element", "gi", "apt install gstreamer1.0-tools"),
    ],
)
def test_importing_a_missing_host_says_what_to_install(module, missing, advice):
    code = f"import sys; sys.modules[{missing!r}] = None; import streamface_plugins.{module}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert advice in done.stderr.splitlines()[-1]


@pytest.mark.host("ffmpeg")
def test_the_pipe_ends_quietly_when_its_reader_goes(hello, tmp_path):
    pipe = (
        'ffmpeg -v quiet -stream_loop -1 -i "$1" -f yuv4mpegpipe -'
        ' | "$2" -m streamface enhance - -o - --scale 1'
        ' | ffmpeg -v error -i - -frames:v 2 out.mkv; exit "${PIPESTATUS[1]}"'
    )
    command = ["bash", "-c", pipe, "bash", hello, sys.executable]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    assert len(footage.frames(tmp_path / "out.mkv")) == 2


def test_an_arrays_colour_order_is_obeyed_and_the_array_is_kept():
    rgb, bgr = Pipeline(scale=2), Pipeline(scale=2, order="bgr")
    for number, picture in enumerate(footage.faces(4)):
        flipped = picture[..., ::-1].copy()
        flipped.flags.writeable = False
        result = bgr.process(flipped, number / 25)
        np.testing.assert_array_equal(result.image[..., ::-1], rgb.process(picture, number / 25).image)
    assert result.faces
    assert (result.image != result.untouched().image).any()


def test_two_pipelines_run_in_two_threads():
    streams = [clip(6), clip(6, size=(200, 148))]
    together = threading.Barrier(2)

    def in_step(frames):
        for frame in frames:
            together.wait(300)
            yield frame

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda frames: drivers.library(in_step(frames), scale=2), streams))
    for frames, restored in zip(streams, results, strict=True):
        assert_same(restored, drivers.library(frames, scale=2))
