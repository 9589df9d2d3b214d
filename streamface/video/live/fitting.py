"""Keep a run's pictures to the form of its first, whatever the source comes back as."""

from dataclasses import replace
from fractions import Fraction

import av
import cv2
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from streamface.geometry import Size
from streamface.picture import Picture
from streamface.video.form import BT709, Form, is_full_range

PIX_FMT = "yuv420p"  # what every live output takes
TICK = Fraction(1, 60000)


class Fitter:
    """Takes the form of the first picture. `form` is that of all that it gives, but for their size."""

    def __init__(self, first: Form) -> None:
        matrix, levels = first.colours_as(PIX_FMT)
        self.form = replace(first, pix_fmt=PIX_FMT, time_base=TICK, colorspace=matrix, color_range=levels)
        self._reformatter = VideoReformatter()

    @property
    def shape(self) -> Fraction:
        """Width over height, as displayed."""
        return self.form.aspect * Fraction(*self.form.size)

    def fit(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Convert a frame of the same shape. A smaller one stays small, to be enlarged as it is restored."""
        return recoloured(
            self._reformatter, frame, self.form, min((frame.width, frame.height), self.form.size)
        )

    def slate(self) -> av.VideoFrame:
        """Return the picture for a lost source. A frozen one would pass for a quiet scene."""
        width, height = self.form.size
        frame = av.VideoFrame(width, height, PIX_FMT)
        frame.colorspace, frame.color_range = self.form.colorspace, self.form.color_range
        planes = Picture.of(frame).planes
        for plane, level in zip(planes, (24, 128, 128), strict=True):
            plane[...] = level
        text, font, scale = "No signal", cv2.FONT_HERSHEY_SIMPLEX, width / 800
        weight = max(round(2 * scale), 1)
        (across, down), _ = cv2.getTextSize(text, font, scale, weight)
        corner = (width - across) // 2, (height + down) // 2
        cv2.putText(planes[0], text, corner, font, scale, (150,), weight, cv2.LINE_AA)
        return frame


def recoloured(reformatter: VideoReformatter, frame: av.VideoFrame, form: Form, size: Size) -> av.VideoFrame:
    """Give a frame a size, and the form's format and colours. One that has them is returned as it is."""
    is_full, wants_full = is_full_range(frame), form.color_range == ColorRange.JPEG
    is_same_matrix = (frame.colorspace == BT709) == (form.colorspace == BT709) and not frame.format.is_rgb
    has = frame.width, frame.height, frame.format.name, is_full
    if is_same_matrix and has == (*size, form.pix_fmt, wants_full):
        return frame
    return reformatter.reformat(
        frame,
        *size,
        form.pix_fmt,
        dst_colorspace=None if is_same_matrix else "ITU709" if form.colorspace == BT709 else "ITU601",
        src_color_range=ColorRange.JPEG if is_full else ColorRange.MPEG,
        dst_color_range=ColorRange.JPEG if wants_full else ColorRange.MPEG,
        interpolation=Interpolation.BICUBIC,
        threads=1,
    )
