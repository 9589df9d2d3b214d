"""The sizes and rates that a camera offers. FFmpeg tells of them only in its log."""

import re
from dataclasses import dataclass
from math import log

from streamface.geometry import Size

# What makes each driver list its modes and then fail. AVFoundation lists them when asked the impossible.
LISTING = {
    "v4l2": {"list_formats": "all"},
    "dshow": {"list_options": "true"},
    "avfoundation": {"framerate": "1000"},
}
_V4L2_LINE = re.compile(r"(?:Raw|Compressed) *: *(\w+) :.*:(.*)")
_DSHOW_LINE = re.compile(r"min s=\d+x\d+ fps=([\d.]+) max s=(\d+)x(\d+) fps=([\d.]+)")
_AVFOUNDATION_LINE = re.compile(r"(\d+)x(\d+)@\[[\d.]+ ([\d.]+)\]fps")
_USB2_PIXELS = 640 * 480 * 30  # a second, uncompressed


@dataclass(frozen=True)
class Mode:
    size: Size = (1280, 720)
    rate: float = 30
    form: str = ""  # V4L2's pixel format or codec

    def options(self, driver: str) -> dict[str, str]:
        """Return FFmpeg's options for opening a camera so."""
        options = {"video_size": "{}x{}".format(*self.size), "framerate": f"{self.rate:.6f}"}
        if self.form:
            options["input_format"] = self.form
        if driver == "avfoundation":
            options["pixel_format"] = "nv12"
        return options


def nearest_mode(driver: str, listing: str, wanted: Mode) -> Mode:
    """Choose among the modes in a driver's listing. With none, as for a range of sizes, ask for `wanted`."""
    return min(_offered(driver, listing, wanted.rate), key=lambda mode: _gap(mode, wanted), default=wanted)


def _offered(driver: str, listing: str, rate: float) -> list[Mode]:
    if driver == "dshow":
        return [
            Mode((int(width), int(height)), min(max(rate, float(least)), float(most)))
            for least, width, height, most in _DSHOW_LINE.findall(listing)
        ]
    if driver == "avfoundation":  # which takes only the top of a range
        return [Mode((int(w), int(h)), float(most)) for w, h, most in _AVFOUNDATION_LINE.findall(listing)]
    return [  # V4L2 lists no rates, and itself takes the nearest
        Mode((int(width), int(height)), rate, form)
        for form, sizes in _V4L2_LINE.findall(listing)
        for width, height in re.findall(r"(\d+)x(\d+)", sizes)
        if form != "Unsupported"
    ]


def _gap(mode: Mode, wanted: Mode) -> tuple[float, int]:
    size = sum(abs(log(side / other)) for side, other in zip(mode.size, wanted.size, strict=True))
    pace = log(mode.rate / wanted.rate)
    # Raw frames are best while the cable can carry them. H.264 from a camera comes late.
    fits_raw = mode.size[0] * mode.size[1] * mode.rate <= _USB2_PIXELS
    rank = {"mjpeg": 1, "h264": 3, "hevc": 3}.get(mode.form, 0 if fits_raw else 2)
    return size + max(pace, -3 * pace), rank
