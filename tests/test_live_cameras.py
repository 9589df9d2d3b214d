"""No camera is plugged into a test machine: the listings here follow the log lines in FFmpeg's drivers."""

import errno
import io
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
import pyvirtualcam
from av.device import DeviceInfo
from live_rig import Running, brightness
from typer.testing import CliRunner

import streamface
from streamface import StreamfaceError
from streamface.cli.app import app
from streamface.video.form import BT709, Form
from streamface.video.live import cameras
from streamface.video.live.modes import Mode, nearest_mode
from streamface.video.live.virtual_camera import VirtualCamera

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="V4L2 is Linux's")

V4L2 = """\
Raw       :     yuyv422 :           YUYV 4:2:2 : 640x480 320x240 1280x720 1920x1080
Compressed:        h264 :                H.264 : 640x480 1280x720
Compressed:       mjpeg :          Motion-JPEG : 640x480 320x240 1280x720 1920x1080
Raw       : Unsupported :    8-bit Bayer: odd : 800x600
"""
DSHOW = """\
  pixel_format=yuyv422  min s=1280x720 fps=5 max s=1280x720 fps=10 (tv, bt470bg/bt709/unknown, topleft)
  vcodec=mjpeg  min s=960x540 fps=5 max s=960x540 fps=60.0002
"""
AVFOUNDATION = """\
Supported modes:
  1920x1080@[15.000000 30.000000]fps
  1280x720@[60.000000 60.000000]fps
  1280x720@[29.970000 29.970000]fps
"""


@pytest.mark.parametrize(
    ("driver", "listing", "wanted", "chosen"),
    [
        ("v4l2", V4L2, Mode(), Mode((1280, 720), 30, "mjpeg")),
        ("v4l2", V4L2, Mode((800, 600)), Mode((640, 480), 30, "yuyv422")),
        ("v4l2", "Raw       :     yuv420p :  Planar YUV 4:2:0 : {32-2592, 2}x{32-1944, 2}\n", Mode(), Mode()),
        ("dshow", DSHOW, Mode(), Mode((960, 540), 30)),
        ("avfoundation", AVFOUNDATION, Mode(), Mode((1280, 720), 29.97)),
    ],
)
def test_chooses_the_offered_mode_nearest_to_the_one_wanted(driver, listing, wanted, chosen):
    assert nearest_mode(driver, listing, wanted) == chosen


@pytest.fixture
def plugged(tmp_path, monkeypatch):
    """A loopback device, and two USB cameras with a device for metadata each, as Linux shows them."""
    nodes = {0: ("Dummy", "virtual", 0), 2: ("Desk Cam", "usb1", 0), 3: ("Desk Cam", "usb1", 1)}
    nodes |= {10: ("Door Cam", "usb2", 0), 11: ("Door Cam", "usb2", 1)}
    (tmp_path / "class").mkdir()
    devices = []
    for number, (name, bus, index) in nodes.items():
        folder = tmp_path / bus / f"video{number}"
        folder.mkdir(parents=True)
        (folder / "index").write_text(f"{index}\n")
        (tmp_path / "class" / folder.name).symlink_to(folder)
        devices.insert(0, DeviceInfo(str(tmp_path / folder.name), name, False, []))
    monkeypatch.setattr(cameras, "_SYSFS", tmp_path / "class")
    monkeypatch.setattr(cameras, "_NODES", tmp_path)
    monkeypatch.setattr(cameras, "enumerate_input_devices", lambda _: devices)
    return devices


def test_numbers_only_real_cameras_and_finds_them_by_name(plugged):
    assert [cameras.find_camera(word).name for word in ("0", "1", "door")] == ["Desk Cam"] + ["Door Cam"] * 2
    for word, message in ("2", "no camera 2: plug"), ("cam", "several cameras"), ("x", "no file or camera"):
        with pytest.raises(StreamfaceError, match=message):
            cameras.find_camera(word)
    with pytest.raises(StreamfaceError, match="Dummy is the virtual camera"):
        streamface.live("dummy", virtual_camera=True)


def test_lists_the_cameras_and_tells_of_one_that_is_forbidden(plugged, tmp_path, monkeypatch):
    assert CliRunner().invoke(app, ["live", "--list-cameras"]).stdout.splitlines() == [
        "0  Desk Cam",
        "1  Door Cam",
        "-  Dummy (virtual)",
    ]
    plugged.clear()
    (tmp_path / "video2").touch()
    monkeypatch.setattr(cameras.os, "access", lambda *_: False)
    with pytest.raises(StreamfaceError, match=r"may not use the camera .*usermod -aG video"):
        cameras.find_camera("0")


def test_the_real_driver_is_asked_and_its_refusal_explained(plugged, tmp_path):
    with pytest.raises(StreamfaceError, match=r"^there is no camera Desk Cam: plug it in"):
        streamface.live(0, tmp_path / "out.mp4")
    assert av.logging.get_level() is None
    assert "is busy: close the program" in str(cameras.explain("Desk Cam", errno.EBUSY))
    assert "usermod -aG video" in str(cameras.explain("Desk Cam", errno.EACCES))


def test_a_camera_is_found_again_under_another_device(plugged, tmp_path, monkeypatch):
    def open_grey(url, mode, driver, container_options):
        if "list_formats" in container_options:
            for line in V4L2.splitlines(keepends=True):
                av.logging.log(av.logging.INFO, driver, line)
            raise av.error.ExitError(1, "listed")
        opened.append((url, container_options["input_format"]))
        plugged[:] = [DeviceInfo(str(tmp_path / "video7"), "Desk Cam", False, [])]
        return real_open(io.BytesIO(bytes([126, 128]) * 64 * 48 * 3), "r", "rawvideo", container_options=raw)

    opened, real_open, raw = [], av.open, {"video_size": "64x48", "pixel_format": "yuyv422"}
    monkeypatch.setattr(av, "open", open_grey)
    with Running(0) as run:
        run.until(lambda: "Connected to Desk Cam." in run.notices)
    assert opened[:2] == [(str(tmp_path / "video2"), "mjpeg"), (str(tmp_path / "video7"), "mjpeg")]
    assert (run.frames[0].format.name, brightness(run.frames[0])) == ("yuv420p", 126)


def test_a_missing_virtual_camera_driver_gets_advice_and_leaves_no_recording(hello, tmp_path):
    with pytest.raises(StreamfaceError, match=r"^no virtual camera is free: .*modprobe v4l2loopback[^\n]*$"):
        streamface.live(hello, tmp_path / "out.mp4", virtual_camera=str(tmp_path / "video9"))
    assert not list(tmp_path.iterdir())


def test_the_virtual_camera_gets_a_webcams_colours(monkeypatch):
    class Backend:
        def __init__(self, *, width, height, fps, fourcc, device):
            sent.append((width, height, fps, fourcc.to_bytes(4, "little")))

        def send(self, frame):
            sent.append(frame)

        def device(self):
            return "/dev/video9"

        def close(self):
            sent.append("closed")

    sent = []
    monkeypatch.setattr(pyvirtualcam.camera, "BACKENDS", {"test": Backend})
    red = av.VideoFrame.from_ndarray(np.full((49, 65, 3), (255, 0, 0), np.uint8))
    frame = red.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="JPEG")
    camera = VirtualCamera(Form((65, 49), "yuv420p", Fraction(30), Fraction(1, 30), colorspace=BT709))
    camera.write(frame)
    camera.close()
    assert (sent[0], sent[2]) == ((64, 48, 30, b"I420"), "closed")
    assert sent[1][[0, 64 * 48, -1]] == pytest.approx([81, 90, 240], abs=3)
