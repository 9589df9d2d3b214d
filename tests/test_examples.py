import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import cv2
import footage
import numpy as np
import pytest
from conftest import ROOT
from hosts.packages import install_project
from hosts.required import LOOPBACK_ONLY

from streamface import Pipeline
from streamface_plugins.gstreamer import environment

EXAMPLES = ROOT / "examples"


@pytest.fixture
def source(tmp_path):
    return footage.write(tmp_path / "in.mp4", footage.faces(6))


def assert_enlarged(path):
    frames = footage.frames(path)
    assert [(frame.width, frame.height) for frame in frames] == [(496, 368)] * 6
    assert footage.times(path) == pytest.approx(np.arange(6) / footage.RATE)
    assert footage.psnr(footage.rgb(frames[-1], footage.SIZE), footage.faces(6)[-1]) > 28


def test_every_example_is_run_here():
    names = [path.name for path in EXAMPLES.iterdir() if path.suffix not in (".md", ".mp4")]
    assert [name for name in names if f'"{name}' not in Path(__file__).read_text()] in ([], ["__pycache__"])


@pytest.mark.parametrize("name", ["opencv_loop.py", "pyav_loop.py"])
def test_the_loops(name, source, tmp_path):
    subprocess.run([sys.executable, EXAMPLES / name, source, tmp_path / "out.mp4"], check=True)
    assert_enlarged(tmp_path / "out.mp4")


@pytest.mark.host("vapoursynth")
def test_the_vapoursynth_script(source, tmp_path):
    import vapoursynth as vs

    runpy.run_path(EXAMPLES / "enhance.vpy", {"source": source})
    with (tmp_path / "out.y4m").open("wb") as file:
        vs.get_output().clip.output(file, y4m=True)
    vs.clear_outputs()
    assert_enlarged(tmp_path / "out.y4m")


@pytest.mark.host("gstreamer")
def test_the_gstreamer_bus(source):
    command = [environment.system_python()[0], EXAMPLES / "gstreamer_faces.py", source]
    printed = subprocess.check_output(command, env=os.environ | environment.variables(), text=True)
    assert printed.splitlines()[-1].split(": ")[1].startswith("face 1 at 9")


@pytest.mark.host("chromium")
def test_a_browsers_camera_comes_back_restored(tmp_path):
    pictures = [cv2.resize(picture, (320, 240)) for picture in footage.faces(8)]
    camera = footage.write(tmp_path / "camera.y4m", pictures, "rawvideo", rate=10)
    call = [sys.executable, ROOT / "tests/hosts/browser_call.py", EXAMPLES / "webrtc/server.py", camera]
    addresses = json.loads(subprocess.check_output([*LOOPBACK_ONLY, *call], cwd=tmp_path, timeout=500))
    assert set(addresses) == {"127.0.0.1"}
    restored = cv2.imread(tmp_path / "restored.png", cv2.IMREAD_COLOR_RGB)
    assert restored.shape == (480, 640, 3)
    assert footage.psnr(cv2.resize(restored, (320, 240), interpolation=cv2.INTER_AREA), pictures[0]) > 24


def test_the_stage_package_brightens_a_dark_face_steadily(tmp_path, monkeypatch, astronaut):
    monkeypatch.syspath_prepend(install_project(EXAMPLES / "relight", tmp_path))

    def process(picture, **options):
        pipeline = Pipeline(scale=1, **options)
        return pipeline.restore(pipeline.find(picture, 0, still=True))

    dark = astronaut // 3
    lit, plain = process(dark, stages="relight"), process(dark)
    x, y = lit.faces[0].landmarks.points.mean(0).astype(int)
    middle = np.s_[y - 20 : y + 20, x - 20 : x + 20]
    assert lit.image[middle].mean() > 1.3 * plain.image[middle].mean()
    np.testing.assert_array_equal(lit.image[300:], dark[300:])
    np.testing.assert_allclose(process(astronaut, stages="relight").image, process(astronaut).image, atol=1)

    pipeline = Pipeline(stages="relight", scale=1, points=lit.faces[0].landmarks.points.tolist())
    pipeline.process(astronaut, 0)
    gains = [pipeline.process(dark, time).faces[0].done["relit"] for time in (0.04, 5)]
    assert 1 < gains[0] < 1.15
    assert gains[1] == pytest.approx(lit.faces[0].done["relit"], abs=0.1)
