"""GStreamer's buffers as pictures, with no copy."""

from collections.abc import Iterator
from contextlib import contextmanager

import av
import numpy as np
from av.video.reformatter import ColorRange

from streamface.picture import Picture
from streamface_plugins.gstreamer.bindings import Gst, GstVideo

FORMATS = {
    "I420": "yuv420p",
    "NV12": "nv12",
    "Y42B": "yuv422p",
    "Y444": "yuv444p",
    "I420_10LE": "yuv420p10le",
    "RGB": "rgb24",
    "BGR": "bgr24",
    "RGBA": "rgba",
    "BGRA": "bgra",
    "RGBx": "rgb0",
    "BGRx": "bgr0",
}


class Format:
    """What one pad's buffers hold."""

    def __init__(self, caps: Gst.Caps) -> None:
        self.info = info = GstVideo.VideoInfo.new_from_caps(caps)
        frame = av.VideoFrame(info.width, info.height, FORMATS[info.finfo.name])
        frame.colorspace = GstVideo.video_color_matrix_to_iso(info.colorimetry.matrix)
        is_full = info.colorimetry.range == GstVideo.VideoColorRange(1)  # 0_255, which is no Python name
        frame.color_range = ColorRange.JPEG if is_full else ColorRange.MPEG
        self._blank, self._layout = Picture.of(frame), (info.offset, info.stride)
        self.size = self._blank.size

    @contextmanager
    def viewed(self, buffer: Gst.Buffer, access: Gst.MapFlags) -> Iterator[Picture]:
        """View a buffer's own memory, for as long as the context lasts and no longer."""
        meta = GstVideo.buffer_get_video_meta(buffer)  # rows are padded, and a meta overrules the caps
        places = zip(
            self._blank.planes, *((meta.offset, meta.stride) if meta else self._layout), strict=False
        )
        with buffer.map(access) as mapped:
            yield self._blank.over(
                [
                    np.ndarray(plane.shape, plane.dtype, mapped.data, offset, (stride, *plane.strides[1:]))
                    for plane, offset, stride in places
                ]
            )
