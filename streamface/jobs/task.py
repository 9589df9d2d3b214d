"""One input's conversion, as a value that can be sent to another process."""

import hashlib
import os
from dataclasses import asdict, dataclass, field
from math import inf
from pathlib import Path
from typing import Any

from streamface.errors import StreamfaceError
from streamface.jobs import report
from streamface.settings import OCCLUDERS, Settings
from streamface.video.encoder import Encoding
from streamface.video.prepare import DEINTERLACE
from streamface.video.reading import PIPE
from streamface.video.source import Source

_SAMPLES, _SAMPLE_BYTES = 8, 16384


@dataclass(frozen=True)
class Task:
    source: Path
    output: Path | None
    report: Path | None = None
    settings: Settings = field(default_factory=Settings)
    encoding: Encoding = field(default_factory=Encoding)
    start: float = 0
    end: float | None = None
    deinterlace: str = "auto"
    compare: bool = False
    overwrite: bool = False
    keeps_file_times: bool = False
    faces: Path | None = None  # a gallery, which many tasks may share
    face_clips: bool = False

    def __post_init__(self) -> None:
        if self.face_clips and not self.faces:
            raise StreamfaceError("face-clips needs a folder: add --faces DIR")
        if self.end is not None and self.end <= self.start:
            raise StreamfaceError(f"end ({self.end:g} s) must come after start ({self.start:g} s)")
        if self.deinterlace not in DEINTERLACE:
            raise StreamfaceError(f"deinterlace must be {', '.join(DEINTERLACE)}, not {self.deinterlace!r}")

    @property
    def options(self) -> dict[str, Any]:
        """All that shapes the output, besides the settings."""
        encoding = {name: value for name, value in asdict(self.encoding).items() if name != "is_realtime"}
        return encoding | {name: getattr(self, name) for name in ("start", "end", "deinterlace", "compare")}

    @property
    def is_resumable(self) -> bool:
        target = self.output or self.report
        return target is not None and PIPE not in (self.source, target) and target.suffix.lower() != ".y4m"

    @property
    def needs_exact_ids(self) -> bool:
        """Whether, resumed, it must find faces from the start, to number them as a whole run does."""
        return bool(self.faces or self.settings.track)

    def open(self) -> Source:
        return Source(self.source, self.start, self.end or inf, self.deinterlace)

    def fingerprint(self) -> str:
        """Name this work: another input, setting or model gives another name. It reads little of any file."""
        settings = report.settings_of(self.settings)
        pictures = [*settings.pop("reference")]
        if settings["deocclude"] not in (None, *OCCLUDERS):
            pictures.append(settings.pop("deocclude"))
        models = report.model_files(settings.pop("models") and self.settings.model_folder)
        status = self.source.stat()
        digest = hashlib.sha256(report.encoded(settings | self.options | {"changed": status.st_mtime_ns}))
        for path in (self.source, *models, *map(Path, pictures)):
            digest.update(_sample(path))
        return digest.hexdigest()[:20]


def seconds(name: str, value: float | str) -> float:
    """Read a time given as seconds, or as [hours:]minutes:seconds."""
    try:
        parts = [float(part) for part in str(value).split(":")]
        if len(parts) <= 3 and all(0 <= part < inf for part in parts) and "-" not in str(value)[:1]:
            return sum(part * 60**place for place, part in enumerate(reversed(parts)))
    except ValueError:
        pass
    raise StreamfaceError(f"{name} must be a time such as 90 or 1:30, not {value!r}")


def _sample(path: Path) -> bytes:
    """Return a file's size, and pieces from its start to its end."""
    if not path.is_file():
        return os.fsencode(path)
    size = path.stat().st_size
    pieces = [size.to_bytes(8)]
    with path.open("rb") as file:
        for number in range(_SAMPLES):
            file.seek(max(size - _SAMPLE_BYTES, 0) * number // (_SAMPLES - 1))
            pieces.append(file.read(_SAMPLE_BYTES))
    return b"".join(pieces)
