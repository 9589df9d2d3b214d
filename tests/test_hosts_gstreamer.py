import os
import site
import subprocess
import sys
import venv

import footage
import numpy as np
import pytest
from conftest import ROOT
from hosts.drivers import RATE, assert_same, clip, gstreamer_play, library
from hosts.packages import install_project

from streamface import Pipeline, StreamfaceError
from streamface_plugins.gstreamer import environment

pytestmark = pytest.mark.host("gstreamer")
TICK = 10**9 // RATE


def test_timestamps_are_kept_and_faces_are_posted(tmp_path):
    frames, pipeline = clip(size=(249, 185)), Pipeline(scale=3, region=(0, 0, 200, 180), max_faces=1)
    played = gstreamer_play(frames, tmp_path, {"scale": 3, "region": "0, 0, 200, 180", "max-faces": 1})
    assert [(f["pts"], f["duration"], f["size"]) for f in played["frames"]] == [
        (number * TICK, TICK, (747, 555)) for number in range(len(frames))
    ]
    faces = [pipeline.process(frame, frame.time).faces for frame in frames]
    assert played["faces"] == [
        (number * TICK, [(face.track, face.landmarks.points.ravel().tolist()) for face in found])
        for number, found in enumerate(faces)
    ]
    np.testing.assert_allclose(played["faces"][-1][1][0][1][:2], footage.EYE, atol=3)


def test_a_frame_with_no_face_posts_an_empty_list(tmp_path):
    assert gstreamer_play(clip(1, size=(2, 2)), tmp_path, {})["faces"] == [(0, [])]


def test_a_seek_starts_afresh(tmp_path):
    # A frozen frame seeks exactly. Forwards, because a step back in time resets the tracker by itself.
    frozen, span = f"! imagefreeze ! video/x-raw,framerate={RATE}/1", (8 * TICK, 11 * TICK)
    properties = {"scale": 1, "post-messages": False}
    played = gstreamer_play(clip(1), tmp_path, properties, caps=frozen, after=2, seek=span)
    frames = [clip(1)[0] for _ in range(3)]
    for number, frame in enumerate(frames, 8):
        frame.pts = number
    assert_same(played["planes"][2:], library(frames, scale=1))
    assert played["faces"] == []


def test_the_scale_can_change_while_playing(tmp_path):
    frames = clip(8)
    played = gstreamer_play(frames, tmp_path, {"scale": 1}, after=1, change={"scale": 2})
    sizes = [frame["size"] for frame in played["frames"]]
    assert sizes == sorted(sizes)
    assert (len(sizes), sizes[0], sizes[-1]) == (8, (248, 184), (496, 368))


def test_a_new_strength_keeps_the_tracks(tmp_path):
    frames = clip(8)
    played = gstreamer_play(frames, tmp_path, {"scale": 1}, after=1, change={"strength": 0.5})
    assert_same(played["planes"][-1:], library(frames, scale=1, strength=0.5)[-1:])


def test_the_caps_colours_are_obeyed(tmp_path):
    frames = clip()
    played = gstreamer_play(frames, tmp_path, {"scale": 1}, caps="colorimetry=1:3:5:1")
    for frame in frames:
        frame.colorspace, frame.color_range = 1, 2  # BT.709, full range
    assert_same(played["planes"], library(frames, scale=1))


@pytest.mark.parametrize(("scale", "width", "height"), [("3", 96, 72), ("auto", 128, 96)])
def test_a_size_asked_for_downstream_chooses_the_sources(scale, width, height):
    line = (
        f"gst-launch-1.0 -v videotestsrc num-buffers=1 ! streamface scale={scale}"
        f" ! video/x-raw,width={width},height={height} ! fakesink"
    )
    printed = subprocess.check_output(line.split(), env=os.environ | environment.variables(), text=True)
    assert "width=(int)32, height=(int)24" in printed


@pytest.mark.parametrize(("asked", "colours"), [("", "bt601"), (",colorimetry=bt709", "bt709")])
def test_untagged_video_keeps_the_colours_of_its_old_size_unless_others_are_asked_for(asked, colours):
    line = (
        f"gst-launch-1.0 -v fakesrc num-buffers=1 sizetype=fixed sizemax={320 * 360} filltype=zero"
        " ! video/x-raw,format=I420,width=320,height=240,framerate=1/1"
        f" ! streamface name=it scale=4 ! video/x-raw{asked} ! fakesink"
    )
    printed = subprocess.check_output(line.split(), env=os.environ | environment.variables(), text=True)
    [caps] = [line for line in printed.splitlines() if "it.GstPad:src" in line]
    assert f"colorimetry=(string){colours}" in caps


def test_interlaced_video_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(StreamfaceError, match="put deinterlace before streamface"):
        gstreamer_play(clip(1), tmp_path, {}, caps="interlaced=true")


def test_a_wheel_works_from_an_active_environment_with_an_awkward_path(tmp_path):
    home = tmp_path / "it's $HOME"
    venv.create(home, symlinks=True)
    packages = install_project(ROOT, next(home.glob("lib/*/site-packages")))
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    footage.write(tmp_path / "in.mp4")
    script = """
        gst-inspect-1.0 python  # fails under a virtual environment, and the usual registry remembers
        eval "$(python -m streamface plugins --gstreamer-env)" && echo "$GST_PLUGIN_PATH" > path &&
        gst-launch-1.0 -q filesrc location=in.mp4 ! decodebin ! videoconvert ! streamface scale=2 \
            ! y4menc ! filesink location=out.y4m 2> errors
    """
    env = os.environ | {"PATH": f"{home}/bin:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run(["sh", "-c", script], cwd=tmp_path, env=env, check=True, timeout=300)
    assert (tmp_path / "path").read_text().startswith(str(packages))
    assert (tmp_path / "errors").read_text() == ""
    assert [(frame.width, frame.height) for frame in footage.frames(tmp_path / "out.y4m")] == [(496, 368)] * 4


def test_the_environment_keeps_what_the_user_had_and_does_not_grow(monkeypatch):
    monkeypatch.setenv("GST_PLUGIN_PATH", "/opt/theirs")
    first = environment.variables()
    for name, value in first.items():
        monkeypatch.setenv(name, value)
    assert environment.variables() == first
    assert first["GST_PLUGIN_PATH"].endswith(":/opt/theirs")


def test_another_python_version_is_named(monkeypatch):
    ours = f"{sys.version_info.major}.{sys.version_info.minor}"
    monkeypatch.setattr(environment, "_VERSION", "3.99")
    with pytest.raises(StreamfaceError, match=rf"GStreamer runs Python {ours}, .* under Python 3\.99"):
        environment.shell_lines()
