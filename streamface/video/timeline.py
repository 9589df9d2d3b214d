"""One unbroken clock for a recording whose own starts late, or jumps."""

from fractions import Fraction
from typing import Any

import av

from streamface.video.form import fraction

# Seconds. A shorter leap ahead is a pause in the recording, and is kept.
_BACK, _AHEAD = 0.05, 3600
_SAME_JUMP = 5


class Timeline:
    """Moves packets so that time starts at 0. Readers that pass it the same packets get the same times."""

    def __init__(self, start: Fraction, *, may_jump: bool) -> None:
        self._may_jump = may_jump
        self._latest = -start
        self._shifts: dict[int, int] = {}  # by stream, in its ticks
        self._lasts: dict[int, tuple[int, int]] = {}  # by stream: dts and duration

    def move(self, packet: av.Packet[Any]) -> None:
        index = packet.stream_index
        if index not in self._shifts:
            self._shifts[index] = round(self._latest / fraction(packet.time_base))
        if self._may_jump and packet.dts is not None:
            self._follow(packet.dts, index, fraction(packet.time_base))
            self._lasts[index] = packet.dts + self._shifts[index], packet.duration or 1
        shift(packet, self._shifts[index])

    def _follow(self, dts: int, index: int, tick: Fraction) -> None:
        last, duration = self._lasts.get(index, (dts + self._shifts[index], 0))
        if -_BACK < (dts + self._shifts[index] - last) * float(tick) < _AHEAD:
            return
        # The first stream to jump sets the shift, and the others take the same to stay in sync.
        needed = (last + duration - dts) * tick
        if abs(needed - self._latest) > _SAME_JUMP or round(self._latest / tick) == self._shifts[index]:
            self._latest = needed
        self._shifts[index] = round(self._latest / tick)


def shift(packet: av.Packet[Any], ticks: int) -> None:
    if packet.pts is not None:
        packet.pts += ticks
    if packet.dts is not None:
        packet.dts += ticks


def time_of(packet: av.Packet[Any]) -> float | None:
    """Return when a packet is shown, in seconds."""
    stamp = packet.dts if packet.pts is None else packet.pts
    return None if stamp is None else stamp * float(packet.time_base)
