"""This computer's cameras, through FFmpeg's driver for each system."""

import errno
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import av.logging
from av.container import Flags, InputContainer
from av.device import enumerate_input_devices

from streamface.errors import StreamfaceError
from streamface.video.live.modes import LISTING, Mode, nearest_mode

DRIVER = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
_NODES, _SYSFS = Path("/dev"), Path("/sys/class/video4linux")
_VIRTUAL = ("OBS Virtual Camera", "Unity Video Capture", "Capture screen")
_ALLOW = {
    "v4l2": "run `sudo usermod -aG video $USER`, and log in again",
    "avfoundation": "allow your terminal in System Settings > Privacy & Security > Camera",
    "dshow": "allow desktop apps in Settings > Privacy & security > Camera",
}


@dataclass(frozen=True)
class Camera:
    name: str
    device: str  # as FFmpeg knows it
    is_virtual: bool = False


def list_cameras() -> list[Camera]:
    """Return the real cameras, each at its number, and after them the virtual ones, which have none."""
    try:
        devices = enumerate_input_devices(DRIVER)
    except av.FFmpegError:  # DirectShow fails where there is none
        devices = []
    cameras = [
        _camera(device.description, device.name)
        for device in devices
        if "video" in (device.media_types or ["video"]) and not _is_metadata(device.name)
    ]
    if DRIVER == "v4l2":
        cameras.sort(key=lambda camera: (len(camera.device), camera.device))
    return sorted(cameras, key=lambda camera: camera.is_virtual)


def find_camera(word: str) -> Camera:
    """Take a camera's number, its name or a part of that, or the path of its device."""
    cameras = list_cameras()
    if word.startswith(f"{_NODES}/"):
        return _camera(word, word)
    if word.isdecimal():
        found = [camera for camera in cameras if not camera.is_virtual][int(word) :][:1]
    else:
        found = [camera for camera in cameras if word.casefold() == camera.name.casefold()]
        found = found or [camera for camera in cameras if word.casefold() in camera.name.casefold()]
    if len(found) == 1:
        return found[0]
    if found:
        raise StreamfaceError(f"several cameras match {word!r}: give a number from --list-cameras")
    check_allowed()
    what = f"camera {word}" if word.isdecimal() else f"file or camera named {word!r}"
    raise StreamfaceError(f"there is no {what}: plug the camera in, and see `streamface live --list-cameras`")


def check_allowed() -> None:
    """Linux leaves out of its list the cameras that this user may not open."""
    for node in _NODES.glob("video*"):
        if not os.access(node, os.R_OK | os.W_OK):
            raise explain(str(node), errno.EACCES)


def open_camera(camera: Camera, wanted: Mode) -> InputContainer:
    """Open a camera in the mode nearest to `wanted`. Reading it raises BlockingIOError between frames."""
    # A camera that was plugged in again keeps its name, but may have another device.
    cameras = list_cameras()
    if camera not in cameras and camera.name != camera.device:
        if not (namesakes := [other for other in cameras if other.name == camera.name]):
            raise explain(camera.name, errno.ENODEV)
        camera = namesakes[0]
    url = {"dshow": "video={}", "avfoundation": "{}:none"}.get(DRIVER, "{}").format(camera.device)
    options = nearest_mode(DRIVER, _listing(url), wanted).options(DRIVER)
    try:
        container = av.open(url, "r", DRIVER, container_options=options | {"fpsprobesize": "0"})
    except av.FFmpegError as error:
        raise explain(camera.name, error.errno) from None
    container.flags |= Flags.non_block.value  # no timeout reaches a driver, so a stall would be for ever
    if DRIVER == "v4l2":  # which has read that flag already
        for link in Path("/proc/self/fd").glob("*"):
            with suppress(OSError):
                if link.samefile(camera.device):
                    os.set_blocking(int(link.name), False)
    return container


def explain(name: str, number: int | None) -> StreamfaceError:
    """Say what to do about an errno. Only V4L2 tells one fault from another."""
    busy = "close the program that is using it (Zoom, Meet, OBS)"
    if number == errno.EBUSY:
        return StreamfaceError(f"the camera {name} is busy: {busy}")
    if number in (errno.EACCES, errno.EPERM):
        return StreamfaceError(f"you may not use the camera {name}: {_ALLOW[DRIVER]}")
    if number in (errno.ENOENT, errno.ENODEV, errno.ENXIO, errno.ENOTTY):
        return StreamfaceError(
            f"there is no camera {name}: plug it in, and see `streamface live --list-cameras`"
        )
    return StreamfaceError(f"cannot open the camera {name}: {busy}, or {_ALLOW[DRIVER]}")


def _camera(name: str, device: str) -> Camera:
    is_loopback = DRIVER == "v4l2" and "virtual" in _in_sysfs(device).parts
    return Camera(name, device, is_loopback or name.startswith(_VIRTUAL))


def _is_metadata(device: str) -> bool:
    """A USB camera on Linux has a second device, which gives no pictures."""
    node = _in_sysfs(device)
    with suppress(OSError):
        return any(part.startswith("usb") for part in node.parts) and int((node / "index").read_text()) > 0
    return False


def _in_sysfs(device: str) -> Path:
    return (_SYSFS / Path(device).resolve().name).resolve() if DRIVER == "v4l2" else _SYSFS


def _listing(url: str) -> str:
    level = av.logging.get_level()
    with av.logging.Capture(local=False) as lines, suppress(av.FFmpegError):
        av.logging.set_level(av.logging.INFO)
        try:
            av.open(url, "r", DRIVER, container_options=LISTING[DRIVER]).close()
        finally:
            av.logging.set_level(level)
    return "".join(text for _, _, text in lines)
