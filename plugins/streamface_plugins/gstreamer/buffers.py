"""Between GStreamer's buffers and PyAV's frames."""

from collections.abc import Iterator
from contextlib import contextmanager

import av
import numpy as np
from av.video.reformatter import ColorRange

from streamface.arrays import Array
from streamface.picture import Image, Picture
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


def read(buffer: Gst.Buffer, info: GstVideo.VideoInfo) -> av.VideoFrame:
    """Copy a buffer into a frame, which the pipeline may keep after the buffer is back in its pool."""
    frame = av.VideoFrame(info.width, info.height, FORMATS[info.finfo.name])
    frame.colorspace = GstVideo.video_color_matrix_to_iso(info.colorimetry.matrix)
    is_full = info.colorimetry.range == GstVideo.VideoColorRange(1)  # 0_255, which is no Python name
    frame.color_range = ColorRange.JPEG if is_full else ColorRange.MPEG
    with _paired(frame, buffer, info, Gst.MapFlags.READ) as pairs:
        for ours, theirs in pairs:
            ours[...] = theirs
    return frame


def write(image: Image, buffer: Gst.Buffer, info: GstVideo.VideoInfo) -> None:
    with _paired(image, buffer, info, Gst.MapFlags.WRITE) as pairs:
        for ours, theirs in pairs:
            theirs[...] = ours


@contextmanager
def _paired(
    image: Image, buffer: Gst.Buffer, info: GstVideo.VideoInfo, access: Gst.MapFlags
) -> Iterator[Iterator[tuple[Array, Array]]]:
    """Pair each of the image's planes with a view of the same plane in the buffer."""
    layout = GstVideo.buffer_get_video_meta(buffer) or info  # rows are padded, and a meta overrules the caps
    with buffer.map(access) as mapped:
        yield (
            (plane, np.ndarray(plane.shape, plane.dtype, mapped.data, offset, (stride, *plane.strides[1:])))
            for plane, offset, stride in zip(
                Picture.of(image).planes, layout.offset, layout.stride, strict=False
            )
        )
