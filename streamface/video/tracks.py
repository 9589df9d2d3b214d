"""Carry a sound or subtitle track into another container: copied if it fits there, else converted."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Stream
from av.subtitles.stream import SubtitleStream

Packets = Iterator[av.Packet[Any]]

_IN_MP4 = {"aac", "ac3", "alac", "eac3", "mp3", "mov_text"}
_PCM = {f"pcm_{kind}{order}" for kind in ("s16", "s24", "s32", "f32") for order in ("le", "be")}
# What players take from each container. Matroska takes all that it can hold.
_COPIED = {
    "mp4": _IN_MP4 | {"flac", "opus", "dvd_subtitle"},
    "mov": _IN_MP4 | _PCM,
    "webm": {"opus", "vorbis", "webvtt"},
    "mpegts": {"aac", "ac3", "eac3", "mp2", "mp3", "opus", "dvb_subtitle"},
    "flv": {"aac"},
    "rtsp": {"opus", "pcm_alaw", "pcm_mulaw"},
}
_NOT_IN_MATROSKA = {"mov_text", "aac_latm", "pcm_dvd", "pcm_bluray"}
_TEXT_CODECS = {"mp4": "mov_text", "mov": "mov_text", "webm": "webvtt", "matroska": "ass"}
_LAYOUTS = ("mono", "stereo", "3.0", "4.0", "5.0", "5.1", "6.1", "7.1")
_BITS_A_CHANNEL = 96_000
_OPTIONS = {"aac": {"aac_coder": "twoloop"}}  # FFmpeg 9's own choice can loop for ever on sound after silence


class Copied:
    """A track whose packets go out as they came. Its subclasses change them on the way."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    def carry(self, packet: av.Packet[Any] | None) -> Packets:
        """Yield the packets to write for one that was read. None ends the track."""
        if packet:
            yield packet


class ConvertedSound(Copied):
    stream: AudioStream

    def __init__(self, container: OutputContainer, source: AudioStream) -> None:
        codec = av.Codec("libopus" if container.format.name == "webm" else "aac", "w")
        self._decoder = decoder = source.cctx
        rates = sorted(codec.audio_rates or [decoder.sample_rate])
        rate = next((rate for rate in rates if rate >= decoder.sample_rate), rates[-1])
        stream = container.add_stream(codec.name, rate, _OPTIONS.get(codec.name))
        assert isinstance(stream, AudioStream)
        channels = min(decoder.channels, len(_LAYOUTS))
        stream.cctx.layout = _LAYOUTS[channels - 1].replace(
            "4.0", "quad" if codec.name == "libopus" else "4.0"
        )
        stream.cctx.bit_rate = channels * min(_BITS_A_CHANNEL, 4 * rate)
        stream.time_base = stream.cctx.time_base = Fraction(1, rate)
        super().__init__(stream)
        self._resampler: av.AudioResampler | None = None
        self._kind: tuple[str, str, int] | None = None

    def carry(self, packet: av.Packet[Any] | None) -> Packets:
        for frame in self._decoder.decode(packet):
            kind = frame.format.name, frame.layout.name, frame.sample_rate
            if kind != self._kind:
                yield from self._encoded(None)
                context = self.stream.cctx
                # async fills gaps with silence, and smooths over a container's rounded times.
                self._resampler = av.AudioResampler(
                    context.format, context.layout, context.sample_rate, options={"async": "1"}
                )
                self._kind = kind
            yield from self._encoded(frame)
        if packet is None:
            yield from self._encoded(None)
            yield from self.stream.encode(None)

    def _encoded(self, frame: av.AudioFrame | None) -> Packets:
        for resampled in self._resampler.resample(frame) if self._resampler else ():
            yield from self.stream.encode(resampled)


class ConvertedText(Copied):
    stream: SubtitleStream

    def __init__(self, container: OutputContainer, source: SubtitleStream) -> None:
        self._decoder = source.cctx
        self._decoder.open(strict=False)
        stream = container.add_stream(_TEXT_CODECS[container.format.name])
        assert isinstance(stream, SubtitleStream)
        stream.cctx.subtitle_header = self._decoder.subtitle_header
        stream.time_base = stream.cctx.time_base = Fraction(1, 1000)
        super().__init__(stream)

    def carry(self, packet: av.Packet[Any] | None) -> Packets:
        if packet and (cue := self._decoder.decode2(packet)):
            converted = self.stream.cctx.encode_subtitle(cue)
            converted.time_base, converted.duration = packet.time_base, packet.duration
            converted.pts = converted.dts = packet.pts
            yield converted


def add_track(container: OutputContainer, source: AudioStream | SubtitleStream) -> Copied | None:
    """Give a track a stream in the container, or return None if it can have none."""
    if source.cctx is None or (isinstance(source, AudioStream) and not source.cctx.sample_rate):
        return None
    kind, codec = container.format.name, source.cctx.codec
    if kind == "matroska":
        fits = codec.canonical_name not in _NOT_IN_MATROSKA and codec.name in container.supported_codecs
    else:
        fits = codec.canonical_name in _COPIED.get(kind, ())
    if fits:
        track = Copied(container.add_stream_from_template(source, opaque=True))
    elif isinstance(source, AudioStream):
        track = ConvertedSound(container, source)
    elif codec.text_sub and kind in _TEXT_CODECS:
        track = ConvertedText(container, source)
    else:
        return None
    track.stream.disposition = source.disposition
    track.stream.metadata.update(lasting_tags(source.metadata))
    return track


def lasting_tags(tags: dict[str, str]) -> dict[str, str]:
    """Leave out the tags that describe the old file's bytes."""
    stale = ("major_brand", "minor_version", "compatible_brands", "encoder", "duration", "vendor_id")
    counts = ("bps", "number_of_", "_statistics_")
    return {
        key: value
        for key, value in tags.items()
        if not (key.lower() in stale or key.lower().startswith(counts))
    }
