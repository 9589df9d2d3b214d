"""What a conversion tells its caller, along the way and at the end."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Outcome:
    """What became of one input."""

    source: Path
    output: Path | None
    status: Literal["done", "skipped", "failed", "planned", "not done"] = "done"
    frames: int = 0
    faces: int = 0  # tracks that were restored
    found: int = 0  # tracks, chosen or not
    frames_with_faces: int = 0
    shelved: int = 0  # tracks that were added to the gallery
    missing_tracks: tuple[int, ...] = ()  # asked for, and never seen
    resumed_frames: int = 0  # those that an earlier run had made
    seconds: float = 0  # of work; estimated when planned
    size: int = 0  # bytes; estimated when planned
    warnings: tuple[str, ...] = ()
    reason: str = ""  # why it failed or was skipped
    is_disk_full: bool = False


@dataclass(frozen=True)
class Summary:
    """What became of each input, in order."""

    outcomes: tuple[Outcome, ...]
    is_batch: bool = False
    jobs: int = 1  # files at a time
    index: Path | None = None  # the gallery's first page

    @property
    def frames(self) -> int:
        return sum(outcome.frames for outcome in self.outcomes)

    @property
    def faces(self) -> int:
        return sum(outcome.faces for outcome in self.outcomes)

    @property
    def shelved(self) -> int:
        return sum(outcome.shelved for outcome in self.outcomes)

    @property
    def warnings(self) -> list[str]:
        return [warning for outcome in self.outcomes for warning in outcome.warnings]

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]


@dataclass(frozen=True)
class Progress:
    """How far one input has come."""

    source: Path
    frames: int
    total: int | None  # frames, as far as the file tells


@dataclass(frozen=True)
class Queued:
    """A batch has begun."""

    files: int


Listener = Callable[[Queued | Progress | Outcome], None]


def many(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
