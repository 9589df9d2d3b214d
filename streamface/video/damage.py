"""Keep count of what a damaged file has lost."""

from dataclasses import dataclass

from av.container import InputContainer

_TS_PACKETS = (188, 192, 204)
_SLACK = 0.5  # seconds by which a sound file's declared length may be off


@dataclass
class Damage:
    lost: int = 0  # frames that could not be decoded
    patched: int = 0  # frames with parts guessed
    first: float | None = None  # seconds
    last: float = 0
    ending: str = ""

    def note(self, time: float, *, is_lost: bool) -> None:
        self.lost += is_lost
        self.patched += not is_lost
        self.first, self.last = time if self.first is None else self.first, time

    def note_end(self, container: InputContainer, time: float, *, is_broken: bool) -> None:
        """Judge whether a file whose packets ran out at `time` seconds was cut short."""
        # Some containers count their length from 0 and some from their start: take the shorter.
        declared = ((container.duration or 0) - max(container.start_time or 0, 0)) / 1e6
        is_ragged = container.format.name == "mpegts" and all((container.size or 0) % n for n in _TS_PACKETS)
        if container.duration_estimation_method == "stream" and declared > time + _SLACK:
            self.ending = f"it ends at {time:.2f} s of {declared:.2f} s, and the rest is missing"
        elif is_broken or is_ragged:
            self.ending = f"it breaks off at {time:.2f} s, and anything later is missing"

    def __str__(self) -> str:
        """Say what was lost, or nothing."""
        counts = [f"{n} {fate}" for n, fate in ((self.lost, "lost"), (self.patched, "patched up")) if n]
        frames = counts and f"frames from {self.first:.2f} s to {self.last:.2f} s: {', '.join(counts)}"
        return "; ".join(part for part in (frames, self.ending) if part)
