"""Keep count of what a damaged file has lost."""

from pathlib import Path

from av.container import InputContainer

_TS_PACKETS = (188, 192, 204)
_SLACK = 0.5  # seconds by which a whole file's declared length may be off


class Damage:
    """As a string it says what was lost, or is empty."""

    def __init__(self) -> None:
        self._frames: dict[float, bool] = {}  # by time: whether lost, and not just patched up
        self._ending = ""
        self._log: Path | None = None

    def keep_in(self, log: Path) -> None:
        """Share a log with other runs of the same job, each of which reads only part of the file."""
        for line in log.read_text().split("\n")[:-1] if log.exists() else ():
            self._frames[float(line[1:])] = line[0] == "L"
        self._log = log
        for time, is_lost in self._frames.items():
            self.note(time, is_lost=is_lost)

    def note(self, time: float, *, is_lost: bool) -> None:
        self._frames[time] = is_lost
        if self._log:
            with self._log.open("a") as file:
                file.write(f"{'L' if is_lost else 'P'}{time}\n")

    def note_end(self, container: InputContainer, time: float, *, is_broken: bool) -> None:
        """Judge whether a file whose packets ran out at `time` seconds was cut short."""
        # Some containers count their length from 0 and some from their start: take the shorter.
        declared = ((container.duration or 0) - max(container.start_time or 0, 0)) / 1e6
        is_short = container.duration_estimation_method == "stream" and declared > time + _SLACK
        if is_broken or is_short or _lacks_bytes(container):
            whole = f" of {declared:.2f} s" if declared > time else ""
            self._ending = f"it breaks off at {time:.2f} s{whole}, and the rest is missing"

    def __str__(self) -> str:
        parts = []
        if self._frames:
            lost, first, last = sum(self._frames.values()), min(self._frames), max(self._frames)
            counts = {"lost": lost, "patched up": len(self._frames) - lost}
            when = f"at {first:.2f} s" if first == last else f"from {first:.2f} s to {last:.2f} s"
            fates = " and ".join(f"{count} {fate}" for fate, count in counts.items() if count)
            parts.append(f"of the frames {when}, at least {fates}")
        return "; ".join([*parts, self._ending] if self._ending else parts)


def _lacks_bytes(container: InputContainer) -> bool:
    size = container.size or 0
    if container.format.name == "mpegts":
        return all(size % packet for packet in _TS_PACKETS)
    lasts = [stream.index_entries[-1] for stream in container.streams if len(stream.index_entries)]
    return any(last.pos + last.size > size > 0 for last in lasts)
