"""The last minute of a run's sound, in one format, whatever becomes of the source."""

import io
import wave
from fractions import Fraction
from threading import Lock
from typing import Any

import av
import numpy as np
from av.container import InputContainer

_SECONDS = 60
_JITTER = 0.03  # seconds by which a packet's time may be off, and it still follows the last


class Soundtrack:
    """One thread adds sound at its time, and any may read a stretch. What never came is silence."""

    def __init__(self, rate: int, channels: int) -> None:
        self.rate, self._channels = rate, min(channels, 2)
        self._ring = np.zeros((_SECONDS * rate, self._channels), np.int16)
        self._lock = Lock()
        self._resampler: tuple[tuple[str, str, int], av.AudioResampler] | None = None
        self.end = 0  # samples from the run's start

    def add(self, frame: av.AudioFrame, time: float | None) -> None:
        """Put a frame at `time` seconds of the run, or with None after the last."""
        samples = self._converted(frame)
        start = self.end if time is None else round(time * self.rate)
        if self.end and abs(start - self.end) < _JITTER * self.rate:
            start = self.end
        end, size = start + len(samples), len(self._ring)
        with self._lock:
            self._ring[np.arange(max(self.end, start - size), start) % size] = 0
            self._ring[np.arange(start, end) % size] = samples
            self.end = max(end, 0)

    def packet(self, start: int, end: int) -> av.Packet[Any]:
        """Return the samples from `start` up to `end`, as a packet of the template's stream."""
        places, size = np.arange(start, end), len(self._ring)
        with self._lock:
            samples = self._ring[places % size]
            samples[(places >= self.end) | (places < self.end - size)] = 0
        packet: av.Packet[Any] = av.Packet(samples.tobytes())
        packet.pts = packet.dts = start
        packet.duration, packet.time_base, packet.is_keyframe = end - start, Fraction(1, self.rate), True
        return packet

    def template(self) -> InputContainer:
        """Return an empty file with a track of this format, for a Sink to take after."""
        file = io.BytesIO()
        with wave.open(file, "wb") as header:
            header.setparams((self._channels, 2, self.rate, 0, "NONE", ""))
        file.seek(0)
        return av.open(file, "r", "wav")

    def _converted(self, frame: av.AudioFrame) -> Any:
        kind = frame.format.name, frame.layout.name, frame.sample_rate
        if self._resampler is None or self._resampler[0] != kind:
            self._resampler = (
                kind,
                av.AudioResampler("s16", ("mono", "stereo")[self._channels - 1], self.rate),
            )
        parts = [part.to_ndarray().reshape(-1, self._channels) for part in self._resampler[1].resample(frame)]
        return np.concatenate([self._ring[:0], *parts])
