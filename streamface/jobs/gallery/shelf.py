"""One input's folder in a gallery, and the list of tracks in it, whose format docs/surveillance.md gives."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from streamface.errors import StreamfaceError
from streamface.jobs.gallery.command import choice_of
from streamface.jobs.names import real
from streamface.jobs.report import Line, encoded
from streamface.jobs.task import Task
from streamface.video.mark import job_of, mark
from streamface.video.reading import PIPE

FORMAT = 1
LIST = "tracks.jsonl"
_LONGEST_NAME = 40  # characters, of up to four bytes each
_OURS = re.compile(r"\.?track-\d+\.(png|mp4)")


@dataclass(frozen=True)
class Listing:
    """What a shelf's list says."""

    header: Line
    tracks: list[Line]
    end: Line | None  # None until the input has been read to its end


@dataclass(frozen=True)
class Shelf:
    """Only the job for its input writes here, so any number of jobs can share a gallery."""

    folder: Path

    @classmethod
    def of(cls, task: Task) -> "Shelf":
        """Name the folder by the input's whole path and range, which ids depend on."""
        assert task.faces
        key = os.fsencode(real(task.source)) + f"\0{task.start:.6f}-{task.end}".encode()
        return cls(task.faces / f"{plain_name(task.source)}-{hashlib.sha256(key).hexdigest()[:8]}")

    def picture(self, track: int) -> Path:
        return self.folder / f"track-{track}.png"

    def clip(self, track: int) -> Path:
        return self.folder / f"track-{track}.mp4"

    def read(self) -> Listing | None:
        path = self.folder / LIST
        if job_of(path) is None:
            return None
        *whole, _ = path.read_bytes().split(b"\n")  # the last line may be half written
        try:
            header, *tracks = map(json.loads, whole)
        except ValueError:
            return None
        end = tracks.pop() if tracks and "track" not in tracks[-1] else None
        return Listing(header, tracks, end) if header["format"] == FORMAT else None

    def holds(self, task: Task, job: str) -> bool:
        """Tell whether this job's work is all here."""
        listing = self.read()
        if not (listing and listing.end and self._is_of(job)):
            return False
        has_clips = task.face_clips and listing.end["frames"] > 1  # a still has none
        kinds = (self.picture, self.clip) if has_clips else (self.picture,)
        return all(kind(line["track"]).exists() for line in listing.tracks for kind in kinds)

    def begin(self, task: Task, job: str) -> None:
        """Start the list afresh. The same job gives the same tracks, so its clips may stay."""
        listing, is_same = self.read(), self._is_of(job)
        if listing and listing.end and not (is_same or task.overwrite):
            raise StreamfaceError(
                f"{self.folder} was made from another input or other settings: add --overwrite to replace it"
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        for path in list(self.folder.iterdir()):
            if _OURS.fullmatch(path.name) and (path.name.startswith(".") or not is_same):
                path.unlink()
        source = "standard input" if task.source == PIPE else str(task.source.absolute())
        header = {"format": FORMAT, "notice": mark(job), "input": source, "start": task.start}
        (self.folder / LIST).write_bytes(encoded(header | {"chosen": choice_of(task.settings)}))

    def add(self, line: Line) -> None:
        with (self.folder / LIST).open("ab") as file:
            file.write(encoded(line))

    def _is_of(self, job: str) -> bool:
        return bool(job) and job_of(self.folder / LIST) == job  # a pipe's job has no name


def plain_name(source: Path) -> str:
    """Return a stem that is safe in any folder, address and command."""
    return re.sub(r"[^\w-]+", "_", source.stem)[:_LONGEST_NAME].strip("_-") or "input"


def replace_file(path: Path, data: bytes) -> None:
    """Write so that no reader meets half a file."""
    partial = path.with_name(f".{path.name}")
    partial.write_bytes(data)
    partial.replace(path)
