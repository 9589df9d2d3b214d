"""The command that restores one track of an input, and nothing else."""

import os
import re
import shlex
from dataclasses import fields
from pathlib import Path

from streamface.jobs.task import Task
from streamface.settings import OCCLUDERS, Settings

_KEPT = ("scale", "strength", "method", "landmarker")


def command_for(task: Task, track: int, output: str) -> str:
    """Repeat what decides the ids and the look. Paths are whole, so that it works in any folder."""
    settings = task.settings
    words = ["streamface", "enhance", _whole(task.source), "--track", str(track)]
    for holder, names in (task, ("start", "end", "deinterlace")), (settings, _KEPT):
        for field in fields(holder):
            if field.name in names and (value := getattr(holder, field.name)) != field.default:
                words += [f"--{field.name}", str(value).removesuffix(".0")]
    return _joined([*words, *_others(settings), "-o", output])


def choice_of(settings: Settings) -> str:
    """Return the options that leave faces out, so that a short list is not taken for the whole."""
    words = [f"--track {track}" for track in settings.track]
    words += [f"--min-face {settings.min_face:g}"] if settings.min_face else []
    words += [f"--max-faces {settings.max_faces}"] if settings.max_faces else []
    if settings.region is not None:
        words.append("--region " + ",".join(f"{number:g}" for number in settings.region))
    return " ".join(words)


def _others(settings: Settings) -> list[str]:
    mask = settings.deocclude
    options = [
        ("--deocclude", mask and (str(mask) if mask in OCCLUDERS else _whole(mask))),
        ("--models", settings.models and _whole(settings.models)),
        *(("--reference", _whole(photograph)) for photograph in settings.reference),
        *(("--stage", stage) for stage in settings.stages if isinstance(stage, str)),
    ]
    words = [word for flag, value in options if value for word in (flag, str(value))]
    if settings.points is not None:  # joined, as the first may be negative
        words.append("--points=" + ",".join(str(number) for point in settings.points for number in point))
    return words


def _whole(path: str | Path) -> str:
    return str(Path(path).absolute())


def _joined(words: list[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    # No Windows name holds a double quote.
    return " ".join(word if re.fullmatch(r"[\w.:\\-]+", word) else f'"{word}"' for word in words)
