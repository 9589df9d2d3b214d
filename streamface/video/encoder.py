"""Choose and set up the video encoder."""

import io
import struct
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real

import av
from av.codec.codec import UnknownCodecError, find_best_pix_fmt_of_list
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.stream import VideoStream

from streamface.errors import StreamfaceError
from streamface.video.form import Form

KEY_FRAME_SECONDS = 30  # at the most: an interrupted job goes on from a key frame
_KEY_FRAME_FRAMES = 250
# Options that look lossless and are quick. These codecs get 4:2:0, as players lack the rest.
_DEFAULTS = {
    "libx264": {"preset": "veryfast", "crf": "18"},
    "libx265": {"preset": "superfast", "crf": "18", "forced-idr": "1"},
    "libvpx-vp9": {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
    "libsvtav1": {"preset": "10", "crf": "20"},
}
_REALTIME = {
    "libx264": {"preset": "ultrafast", "tune": "zerolatency"},
    "libx265": {"preset": "ultrafast", "tune": "zerolatency"},
    "libvpx-vp9": {"cpu-used": "8", "lag-in-frames": "0"},
}
_X26X_PRESETS = "ultrafast superfast veryfast faster fast medium slow slower veryslow placebo"
_HIGHEST_CRF = {"libx264": 51, "libx265": 51}


@dataclass(frozen=True)
class Encoding:
    """The user's choice of codec, as in ffmpeg. A bad one is refused on the spot."""

    codec: str | None = None
    preset: str | None = None
    crf: float | None = None
    is_realtime: bool = False  # hold no frame back, and let a viewer join within two seconds

    def __post_init__(self) -> None:
        if not isinstance(self.crf, Real | None):
            raise StreamfaceError(f"crf must be a number, not {self.crf!r}")
        try:
            if self.codec and av.Codec(str(self.codec), "w").type != "video":
                raise UnknownCodecError
        except UnknownCodecError:
            choices = ", ".join([*_DEFAULTS, "ffv1", "prores_ks"])
            raise StreamfaceError(f"there is no video encoder {self.codec!r}: try {choices}") from None

    def check(self, container_format: str, bits: int) -> None:
        """Refuse what a format or its codec cannot take at any size. No file is touched."""
        codec = self.codec_for(container_format, bits)
        self.options_for(codec)
        _add_stream(av.open(io.BytesIO(), "w", container_format), codec, None, {})

    def codec_for(self, container_format: str, bits: int) -> av.Codec:
        # Few players take H.264 in ten bits, and PyAV's VP9 has only eight.
        usual, deep = ("libvpx-vp9", "libsvtav1") if container_format == "webm" else ("libx264", "libx265")
        return av.Codec(self.codec or (deep if bits > 8 else usual), "w")

    def options_for(self, codec: av.Codec) -> dict[str, str]:
        known = {option.name for option in codec.create().supported_options.private}
        given = {"preset": self.preset, "crf": None if self.crf is None else f"{self.crf:g}"}
        chosen = {name: str(value) for name, value in given.items() if value is not None}
        if unknown := chosen.keys() - known:
            raise StreamfaceError(f"the codec {codec.name} takes no {' or '.join(sorted(unknown))}")
        most = _HIGHEST_CRF.get(codec.name, 63)
        if self.crf is not None and not 0 <= self.crf <= most:
            raise StreamfaceError(f"crf must be from 0 to {most} for {codec.name}, not {self.crf:g}")
        if codec.name in _HIGHEST_CRF and self.preset not in (None, *_X26X_PRESETS.split()):
            raise StreamfaceError(f"preset must be {_X26X_PRESETS.replace(' ', ', ')}, not {self.preset!r}")
        realtime = _REALTIME.get(codec.name, {}) if self.is_realtime else {}
        return _DEFAULTS.get(codec.name, {}) | realtime | chosen


class Encoder:
    """A container's video stream. It takes frames of the form's size, with a pts in its time base."""

    def __init__(self, container: OutputContainer, form: Form, encoding: Encoding) -> None:
        kind = container.format.name
        codec = encoding.codec_for(kind, form.bits)
        options = encoding.options_for(codec) | _bitstream_options(codec.name, form)
        stream = _add_stream(container, codec, form.rate, options)
        self.stream, self._form, self._pix_fmt = stream, form, _pixel_format(codec, form)
        self._durations: dict[int | None, int] = {}
        self._key_frame: int | None = None
        self.is_finished = False
        context = stream.cctx
        width, height = form.size
        needs_even = codec.name != "ffv1" and av.VideoFormat(self._pix_fmt).chroma_width(2) == 1
        context.width, context.height = (width & ~1, height & ~1) if needs_even else form.size
        context.pix_fmt = self._pix_fmt
        stream.time_base = context.time_base = form.time_base
        context.sample_aspect_ratio = form.aspect
        context.colorspace, context.color_range = form.colours_as(self._pix_fmt)
        context.color_primaries, context.color_trc = form.color_primaries, form.color_trc
        if self._pix_fmt == form.pix_fmt:
            context.chroma_sample_location = form.chroma_location
        if encoding.is_realtime:
            context.gop_size = max(round(2 * form.rate), 1)
        else:
            context.thread_type = "AUTO"
            if codec.name in _DEFAULTS:
                context.gop_size = _KEY_FRAME_FRAMES
        if codec.canonical_name == "hevc" and kind in ("mp4", "mov"):
            context.codec_tag = "hvc1"  # the only name that Apple's players take
        try:
            context.open()
        except av.FFmpegError as error:
            what = f"{width}×{height} {self._pix_fmt}"
            raise StreamfaceError(f"{codec.name} cannot encode {what} so: {error.strerror}") from None

    def encode(self, frame: av.VideoFrame | None) -> list[av.Packet[VideoStream]]:
        """Return the packets that are ready. None ends the stream. The frame is the encoder's to change."""
        self.is_finished = frame is None
        packets = self.stream.encode(frame and self._fitted(frame))
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, 0)
            if packet.is_keyframe:
                self._key_frame = max(self._key_frame or 0, packet.pts or 0)
        return packets

    def _fitted(self, frame: av.VideoFrame) -> av.VideoFrame:
        pts, context = frame.pts or 0, self.stream.cctx
        self._durations[pts] = frame.duration
        frame = self._form.convert(frame, self._pix_fmt)
        if (frame.width, frame.height) != (context.width, context.height):
            frame.crop_right, frame.crop_bottom = frame.width - context.width, frame.height - context.height
            frame.apply_cropping()
        frame.time_base, frame.pict_type = self._form.time_base, PictureType.NONE
        if self._key_frame is None or (pts - self._key_frame) * self._form.time_base >= KEY_FRAME_SECONDS:
            self._key_frame, frame.pict_type = pts, PictureType.I
        return frame


def _add_stream(
    container: OutputContainer, codec: av.Codec, rate: Fraction | None, options: dict[str, str]
) -> VideoStream:
    try:
        stream = container.add_stream(codec.name, rate, options)
    except ValueError:
        raise StreamfaceError(f"the format {container.format.name} cannot hold {codec.name}") from None
    assert isinstance(stream, VideoStream)
    return stream


def _pixel_format(codec: av.Codec, form: Form) -> str:
    offered = [layout.name for layout in codec.video_formats or ()] or [form.pix_fmt]
    if codec.name in _DEFAULTS:
        offered = [name for name in offered if name.startswith("yuv420p")]
    elif codec.name == "mjpeg":
        offered = [name for name in offered if name.startswith("yuvj")]
    best, _ = find_best_pix_fmt_of_list(offered, form.pix_fmt, form.has_alpha)
    return best.name if best else offered[0]


def _bitstream_options(codec: str, form: Form) -> dict[str, str]:
    """Close x265's groups of pictures, as resuming needs, and carry HDR10's light levels."""
    if codec not in _HIGHEST_CRF:
        return {}
    is_x265 = codec == "libx265"
    words = ["log-level=none", "open-gop=0"] if is_x265 else []
    if display := form.side_data.get("MASTERING_DISPLAY_METADATA"):
        numbers = struct.unpack_from("20i", display)
        ratios = [above / (below or 1) for above, below in zip(numbers[::2], numbers[1::2], strict=True)]
        red, green, blue, white = (
            "({:.0f},{:.0f})".format(*(5e4 * n for n in ratios[at : at + 2])) for at in (0, 2, 4, 6)
        )
        light = f"({ratios[9] * 1e4:.0f},{ratios[8] * 1e4:.0f})"
        words.append(f"{'master' if is_x265 else 'mastering'}-display=G{green}B{blue}R{red}WP{white}L{light}")
    if levels := form.side_data.get("CONTENT_LIGHT_LEVEL"):
        words.append("{}={},{}".format("max-cll" if is_x265 else "cll", *struct.unpack_from("2I", levels)))
    return {f"{codec.removeprefix('lib')}-params": ":".join(words)} if words else {}
