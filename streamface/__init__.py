"""Restore faces in streaming video, in real time on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamface.errors import StreamfaceError as StreamfaceError
    from streamface.face import Face as Face
    from streamface.pipeline import Pipeline as Pipeline
    from streamface.pipeline import Result as Result
    from streamface.stage import Stage as Stage

# Each name loads on first use, so that `streamface --help` waits for no codec or model.
_HOMES = {
    "Face": "face",
    "Pipeline": "pipeline",
    "Result": "pipeline",
    "Stage": "stage",
    "StreamfaceError": "errors",
    "enhance": "jobs.enhance",
    "live": "jobs.live",
    "train": "training.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'streamface' has no attribute {name!r}")
    return getattr(import_module(f"streamface.{_HOMES[name]}"), name)
