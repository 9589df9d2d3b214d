"""The options that `enhance` and `live` share, named as the library's keywords."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from streamface.errors import StreamfaceError

CHOOSING, RESTORING, ENCODING = "Choosing faces", "Restoring", "Encoding"


def option(kind: Any, flags: str, metavar: str, text: str, heading: str | None = None) -> Any:
    """Annotate a parameter. With no heading it is an everyday option, and is listed first."""
    info = typer.Option(
        *flags.split(), metavar=metavar, help=text, rich_help_panel=heading, show_default=False
    )
    return Annotated[kind | None, info]


_SHARED = {
    "scale": option(
        str, "--scale", "auto|N", "Enlarge the frame. auto, the default for files, picks 1, 2 or 4. Live: 1."
    ),
    "strength": option(float, "--strength", "0..1", "How much of the change is kept. Default: 1."),
    "deocclude": option(
        str, "--deocclude", "WHAT", "Paint out what hides a face: auto, glasses, eyes, mouth or MASK.png."
    ),
    "overwrite": option(bool, "--overwrite", " ", "Replace files that exist. The input is never replaced."),
    "report": option(str, "--report", "F.jsonl", "Record each frame's faces, and what was done to them."),
    "track": option(list[int], "--track", "ID", "Restore only this track. May repeat.", CHOOSING),
    "min_face": option(float, "--min-face", "PX", "Leave faces whose eyes are closer than this.", CHOOSING),
    "max_faces": option(int, "--max-faces", "N", "Restore at most this many in a frame.", CHOOSING),
    "region": option(str, "--region", "X,Y,W,H", "Restore only faces in this box.", CHOOSING),
    "points": option(
        str,
        "--points",
        "X,Y,...",
        "A still's face: both eyes, then the mouth's corners, left first.",
        CHOOSING,
    ),
    "draw": option(bool, "--draw", " ", "Show points, ids and masks on the output.", CHOOSING),
    "follow": option(bool, "--follow", " ", "Keep the face in the middle of the picture.", CHOOSING),
    "method": option(str, "--method", "stream|paper", "Ours, the default, or the papers' own.", RESTORING),
    "reference": option(
        list[str],
        "--reference",
        "PHOTO",
        "A clear photograph of the person to de-occlude. May repeat.",
        RESTORING,
    ),
    "models": option(str, "--models", "DIR", "Use the models that `streamface train` wrote.", RESTORING),
    "landmarker": option(str, "--landmarker", "NAME", "litert, the default, or mediapipe.", RESTORING),
    "stages": option(
        list[str], "--stage", "NAME", "Run an installed stage after ours. May repeat.", RESTORING
    ),
    "codec": option(str, "--codec", "NAME", "As in ffmpeg. The default suits the output's suffix.", ENCODING),
    "preset": option(str, "--preset", "NAME", "As in ffmpeg: slower is smaller.", ENCODING),
    "crf": option(
        float, "--crf", "N", "As in ffmpeg: lower is better. The default looks lossless.", ENCODING
    ),
}


def with_options(own: dict[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command that takes `**options` its `own` options and the shared ones.

    It receives only those that were typed, so that every default is the library's.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**values: Any) -> None:
            given = {name: value for name, value in values.items() if name not in table or value is not None}
            if "region" in given:
                given["region"] = _numbers("region", given["region"], 4)
            if "points" in given:
                numbers = _numbers("points", given["points"], 8)
                given["points"] = list(zip(numbers[::2], numbers[1::2], strict=True))
            command(**given)

        table = _SHARED | own
        signature = inspect.signature(command)
        *parameters, _ = signature.parameters.values()
        for name, annotation in table.items():
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _numbers(name: str, text: str, count: int) -> list[float]:
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,;()\[\]]+", text)]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise StreamfaceError(f"{name} must be {count} numbers with commas between them, not {text!r}")
    return numbers
