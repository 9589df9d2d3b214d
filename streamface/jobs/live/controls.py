"""What the preview page may change while the stream runs."""

from pathlib import Path
from threading import Lock
from typing import Any

from streamface.errors import StreamfaceError
from streamface.pipeline import Pipeline
from streamface.settings import OCCLUDERS


class Controls:
    """The page picks from a list, so that it can never name a file."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._lock = pipeline, Lock()
        self._reference, first = pipeline.settings.reference, pipeline.settings.deocclude
        self._choices: dict[str, str | Path | None] = {"off": None} | {name: name for name in OCCLUDERS}
        if first and first not in OCCLUDERS:
            self._choices["mask"] = first

    @property
    def state(self) -> dict[str, Any]:
        settings = self._pipeline.settings
        chosen = next(name for name, value in self._choices.items() if value == (settings.deocclude or None))
        return {"strength": settings.strength, "deocclude": chosen, "choices": list(self._choices)}

    def apply(self, wish: dict[str, Any]) -> None:
        with self._lock:
            if "strength" in wish:
                self._pipeline.set_strength(wish["strength"])
            if "deocclude" in wish:
                if (name := str(wish["deocclude"])) not in self._choices:
                    raise StreamfaceError(f"deocclude must be {', '.join(self._choices)}")
                self._pipeline.set_deocclude(self._choices[name], self._reference if name != "off" else ())
