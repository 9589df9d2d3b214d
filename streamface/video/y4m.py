"""Write raw frames as a YUV4MPEG2 stream."""

from typing import BinaryIO

import av
from av.codec.codec import find_best_pix_fmt_of_list
from av.video.reformatter import ChromaLocation, ColorRange

from streamface.picture import Picture
from streamface.video.form import Form, is_yuv

_NAMES = {"gray": "mono", "gray16le": "mono16", "yuv411p": "411"} | {
    f"yuv{chroma}p{suffix}": f"{chroma}{name}"
    for chroma in (420, 422, 444)
    for suffix, name in (("", ""), ("10le", "p10"), ("12le", "p12"), ("16le", "p16"))
}
_SITINGS: dict[int, str] = {ChromaLocation.LEFT: "mpeg2", ChromaLocation.TOPLEFT: "paldv"}


class Y4mSink:
    """Sends each frame at once. FFmpeg's own muxer has no place for the mark."""

    def __init__(self, file: BinaryIO, form: Form) -> None:
        self._file, self._form = file, form
        best, _ = find_best_pix_fmt_of_list(list(_NAMES), form.pix_fmt.replace("yuvj", "yuv"))
        self._pix_fmt = best.name if best else "yuv420p"
        name = _NAMES[self._pix_fmt]
        if name == "420":
            name += _SITINGS.get(form.chroma_location, "jpeg")
        is_full = is_yuv(self._pix_fmt) and form.colours_as(self._pix_fmt)[1] == ColorRange.JPEG
        (width, height), rate, aspect = form.size, form.rate, form.aspect
        header = (
            f"YUV4MPEG2 W{width} H{height} F{rate.numerator}:{rate.denominator} Ip"
            f" A{aspect.numerator}:{aspect.denominator} C{name}"
            f"{' XCOLORRANGE=FULL' * is_full} XENHANCED=streamface\n"
        )
        file.write(header.encode())

    def write(self, frame: av.VideoFrame) -> None:
        self._file.write(b"FRAME\n")
        for plane in Picture.of(self._form.convert(frame, self._pix_fmt)).planes:
            self._file.write(plane.data if plane.flags.c_contiguous else plane.tobytes())
        self._file.flush()
