"""Appear as a camera to Zoom, Meet and OBS, through pyvirtualcam."""

import sys
from dataclasses import replace
from importlib.util import find_spec

import av
from av.video.reformatter import ColorRange, VideoReformatter

from streamface.errors import StreamfaceError
from streamface.video.form import BT601, Form
from streamface.video.live.fitting import recoloured

_LINUX = (
    "install v4l2loopback-dkms, and run `sudo modprobe v4l2loopback exclusive_caps=1 card_label=streamface`"
)
_ELSEWHERE = "install OBS Studio, start and stop its virtual camera once, and leave that off"


def check_installed() -> None:
    if find_spec("pyvirtualcam") is None:
        raise StreamfaceError("the virtual camera needs an extra: pip install 'streamface[virtual-camera]'")


class VirtualCamera:
    """The first free virtual camera, or `device`."""

    def __init__(self, form: Form, device: str | None = None) -> None:
        import pyvirtualcam

        # The drivers carry no colour tags, and their readers assume a webcam's.
        size = form.size[0] & ~1, form.size[1] & ~1
        self._form = replace(form, size=size, colorspace=BT601, color_range=ColorRange.MPEG)
        self._reformatter = VideoReformatter()
        try:
            layout = pyvirtualcam.PixelFormat.I420
            self._camera = pyvirtualcam.Camera(*size, float(form.rate), fmt=layout, device=device)
        except RuntimeError as error:
            advice, cause = _LINUX if sys.platform == "linux" else _ELSEWHERE, " ".join(str(error).split())
            raise StreamfaceError(f"no virtual camera is free: {advice} ({cause})") from None
        self.name: str = self._camera.device

    def write(self, frame: av.VideoFrame) -> None:
        pixels = recoloured(self._reformatter, frame, self._form, self._form.size).to_ndarray()
        try:
            self._camera.send(pixels)
        except RuntimeError as error:
            raise StreamfaceError(str(error)) from None

    def close(self) -> None:
        self._camera.close()
