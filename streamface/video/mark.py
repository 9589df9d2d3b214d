"""The tag that says an output was enhanced, and by which job."""

import re
from pathlib import Path

from streamface.errors import StreamfaceError
from streamface.video.reading import open_file

KEY = "streamface"
_TEXT = "enhanced by streamface: restored detail is a guess"
_MARKED_IN_PLAIN_TEXT = (b"\x89PNG", b"\xff\xd8", b'{"format"')  # pictures and reports
_HEAD = 1 << 20  # bytes: a JPEG's mark follows its EXIF and colour profile


def mark(job: str = "") -> str:
    return f"{_TEXT} (job {job})" if job else _TEXT


def job_of(path: Path) -> str | None:
    """Return the job that a file's mark names, "" if it names none, or None if there is no mark to read."""
    if not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            is_plain = file.peek().startswith(_MARKED_IN_PLAIN_TEXT)
            text = file.read(_HEAD).decode("latin-1") if is_plain else _tags(path)
    except (OSError, StreamfaceError):
        return None
    found = re.search(re.escape(_TEXT) + r"(?: \(job (\w+)\))?", text)
    return (found[1] or "") if found else None


def _tags(path: Path) -> str:
    with open_file(path) as container:
        holders = (container.metadata, *(program.metadata for program in container.programs))
        return "\n".join(value for tags in holders for value in tags.values())
