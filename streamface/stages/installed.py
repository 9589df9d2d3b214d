"""Other packages' stages, from the entry-point group `streamface.stages`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from streamface.errors import StreamfaceError
from streamface.face import Face
from streamface.stage import Stage

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "streamface.stages"


@dataclass(frozen=True)
class Listing:
    """An installed stage, as `streamface plugins` shows it."""

    name: str
    package: str
    summary: str = ""
    error: str = ""  # why it cannot be used


@dataclass(frozen=True)
class _Guest:
    """A stage that the user did not write, so its faults carry its name instead of a traceback."""

    name: str
    stage: Stage

    def apply(self, face: Face, previous: Any) -> tuple[Face, Any]:
        try:
            changed, state = self.stage.apply(face, previous)
            pixels = np.asarray(changed.pixels, np.float32)
            if pixels.shape != face.pixels.shape or not np.isfinite(pixels).all():
                raise ValueError(f"it must return finite pixels of the shape {face.pixels.shape}")
            return replace(changed, pixels=pixels), state
        except Exception as error:
            raise StreamfaceError(f"the stage {self.name} failed: {_one_line(error)}") from error


def resolve(stage: str | Stage) -> Stage:
    """Make the installed stage of this name. A stage object is its own answer."""
    if isinstance(stage, str):
        return _Guest(stage, _load(stage, _entries()))
    if isinstance(stage, type) or not isinstance(stage, Stage):
        raise StreamfaceError(f"a stage must be a name or an object with an apply method, not {stage!r}")
    return stage


def listings() -> list[Listing]:
    """Load every installed stage, to tell which of them work."""
    entries, found = _entries(), []
    for entry in entries:
        try:
            summary = (type(_load(entry.name, entries)).__doc__ or "").strip().partition("\n")[0]
            found.append(Listing(entry.name, _package(entry), summary))
        except StreamfaceError as error:
            found.append(Listing(entry.name, _package(entry), error=str(error)))
    return found


def _entries() -> list["EntryPoint"]:
    from importlib.metadata import entry_points  # slow to import, and most runs name no stage

    return sorted(entry_points(group=GROUP), key=lambda entry: entry.name)


def _load(name: str, entries: list["EntryPoint"]) -> Stage:
    matches = [entry for entry in entries if entry.name == name]
    if not matches:
        names = ", ".join(dict.fromkeys(entry.name for entry in entries)) or "none"
        raise StreamfaceError(f"no stage is called {name!r}. Installed: {names}")
    packages = " and ".join(sorted(map(_package, matches)))
    if len(matches) > 1:
        raise StreamfaceError(f"the stage {name} is in {packages}: uninstall all but one")
    try:
        stage = matches[0].load()()
    except (Exception, SystemExit) as error:
        raise StreamfaceError(f"the stage {name} of {packages} failed to load: {_one_line(error)}") from error
    if not isinstance(stage, Stage):
        raise StreamfaceError(f"the stage {name} of {packages} failed to load: it has no apply method")
    return stage


def _package(entry: "EntryPoint") -> str:
    return f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module


def _one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())
