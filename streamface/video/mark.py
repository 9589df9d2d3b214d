"""The tag that says an output was enhanced, and by which job."""

import re

KEY = "streamface"
_TEXT = "enhanced by streamface: restored detail is a guess"


def mark(job: str = "") -> str:
    return f"{_TEXT} (job {job})" if job else _TEXT


def job_in(text: str) -> str | None:
    """Return the job that a mark names, "" for a mark that names none, or None if there is no mark."""
    found = re.search(re.escape(_TEXT) + r"(?: \(job (\w+)\))?", text)
    return found and (found[1] or "")
