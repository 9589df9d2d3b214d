"""What a sink must know of a stream before its first frame."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import av
from av.video.reformatter import ColorRange, Interpolation

from streamface.geometry import Size

# AVColorSpace, which is not PyAV's Colorspace
RGB, BT709, UNTAGGED, BT601 = 0, 1, 2, 6
_EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_KEPT_SIDE_DATA = ("EXIF", "ICC_PROFILE", "MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL")


@dataclass(frozen=True)
class Form:
    """The shape, pace and colours of upright, progressive frames. `replace` gives it another size."""

    size: Size
    pix_fmt: str
    rate: Fraction  # frames a second, nominally: each frame's own pts decides
    time_base: Fraction
    aspect: Fraction = Fraction(1)  # of one pixel
    colorspace: int = UNTAGGED
    color_range: int = ColorRange.UNSPECIFIED
    color_primaries: int = UNTAGGED
    color_trc: int = UNTAGGED
    chroma_location: int = 0
    side_data: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: av.VideoFrame, rate: Fraction, aspect: Fraction = Fraction(1)) -> "Form":
        return cls(
            (frame.width, frame.height),
            frame.format.name,
            rate,
            fraction(frame.time_base) or 1 / rate,
            aspect,
            frame.colorspace,
            ColorRange.JPEG if is_full_range(frame) else frame.color_range,
            frame.color_primaries,
            frame.color_trc,
            frame.chroma_location,
            {key.name: bytes(data) for key, data in frame.side_data.items() if key.name in _KEPT_SIDE_DATA},
        )

    @property
    def bits(self) -> int:
        return av.VideoFormat(self.pix_fmt).components[0].bits

    @property
    def has_alpha(self) -> bool:
        layout = av.VideoFormat(self.pix_fmt)
        return layout.has_palette or any(component.is_alpha for component in layout.components)

    def colours_as(self, pix_fmt: str) -> tuple[int, int]:
        """Return the matrix and the range that these frames take on in a pixel format."""
        if not is_yuv(pix_fmt):
            return RGB if av.VideoFormat(pix_fmt).is_rgb else UNTAGGED, ColorRange.JPEG
        is_kept = is_yuv(self.pix_fmt)
        matrix = self.colorspace if is_kept else assumed_matrix(*self.size)
        if pix_fmt.startswith("yuvj"):
            return matrix, ColorRange.JPEG
        return matrix, self.color_range if is_kept else ColorRange.MPEG

    def convert(self, frame: av.VideoFrame, pix_fmt: str) -> av.VideoFrame:
        """Return a frame in a pixel format, with the colours that `colours_as` names."""
        matrix, levels = self.colours_as(pix_fmt)
        is_full = is_full_range(frame)
        if frame.format.name == pix_fmt and is_full == (levels == ColorRange.JPEG):
            return frame
        return frame.reformat(
            format=pix_fmt,
            dst_colorspace=None if is_yuv(frame.format.name) or not is_yuv(pix_fmt) else _scaler(matrix),
            src_color_range=ColorRange.JPEG if is_full else ColorRange.MPEG,
            dst_color_range=levels or ColorRange.MPEG,
            interpolation=_EXACT,
            threads=1,
        )


def fraction(ratio: Any) -> Fraction:
    """Turn one of PyAV's rationals into a Fraction, which is 0 where it is unknown."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio and ratio.denominator else Fraction(0)


def is_yuv(pix_fmt: str) -> bool:
    layout = av.VideoFormat(pix_fmt)
    return len(layout.components) > 2 and not layout.is_rgb


def is_full_range(frame: av.VideoFrame) -> bool:
    name = frame.format.name
    return frame.color_range == ColorRange.JPEG or name.startswith("yuvj") or not is_yuv(name)


def assumed_matrix(width: int, height: int) -> int:
    """Return the matrix that players assume for untagged video of a size."""
    return BT709 if width >= 1280 or height > 576 else BT601


def _scaler(matrix: int) -> str:
    return "ITU709" if matrix == BT709 else "ITU601"
