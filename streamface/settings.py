"""The options that every interface shares. This module imports nothing heavy."""

import os
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from math import isfinite
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamface.errors import StreamfaceError

if TYPE_CHECKING:
    from streamface.stage import Stage

METHODS = ("stream", "paper")
LANDMARKERS = ("litert", "mediapipe")
OCCLUDERS = ("auto", "glasses", "eyes", "mouth")
MAX_SCALE = 16
_AUTO_SIDES = (1152, 2048)


@dataclass(frozen=True)
class Settings:
    """How faces are found, chosen and restored. A bad value is refused on the spot."""

    scale: float | str = "auto"
    strength: float = 1.0
    method: str = "stream"
    deocclude: str | Path | None = None  # one of OCCLUDERS, or a picture of a mask
    reference: Sequence[str | Path] = ()  # clear photographs of the person to de-occlude
    models: str | Path | None = None
    landmarker: str = "litert"
    stages: "Sequence[str | Stage]" = ()  # run after ours
    points: Sequence[Sequence[float]] | None = None  # four (x, y), in place of finding a face
    track: Sequence[int] = ()
    min_face: float = 0  # source pixels between the eyes
    max_faces: int | None = None
    region: Sequence[float] | None = None  # x, y, width, height in source pixels
    draw: bool = False
    follow: bool = False
    order: str = "rgb"  # of an array's channels

    def __post_init__(self) -> None:
        if self.scale != "auto":
            object.__setattr__(self, "scale", _number("scale", self.scale, 1, MAX_SCALE, "auto or "))
        object.__setattr__(self, "strength", _number("strength", self.strength, 0, 1))
        for name, choices in ("method", METHODS), ("landmarker", LANDMARKERS), ("order", ("rgb", "bgr")):
            if getattr(self, name) not in choices:
                raise StreamfaceError(f"{name} must be {' or '.join(choices)}, not {getattr(self, name)!r}")
        for name in ["reference", "stages", "track"]:
            object.__setattr__(self, name, listed(getattr(self, name)))
        if self.deocclude is False:  # type: ignore[comparison-overlap]  # a natural way to say None
            object.__setattr__(self, "deocclude", None)
        self._check_files()
        self._check_choice()
        if self.points is not None:
            _check_points(self.points)

    def _check_files(self) -> None:
        given = [
            (name, value) for name in ("deocclude", "models") if (value := getattr(self, name)) is not None
        ]
        for name, value in *given, *(("reference", path) for path in self.reference):
            if not isinstance(value, str | os.PathLike):
                raise StreamfaceError(f"{name} must be a string or a path, not {type(value).__name__}")
        # Path.is_file would raise at a name that is too long, or in a forbidden folder.
        if self.deocclude and self.deocclude not in OCCLUDERS and not os.path.isfile(self.deocclude):  # noqa: PTH113
            known = ", ".join(OCCLUDERS)
            raise StreamfaceError(f"deocclude must be {known} or a mask's file, not {str(self.deocclude)!r}")
        if self.reference and not (self.deocclude and self.method == "stream"):
            raise StreamfaceError("reference needs deocclude, and the method stream")

    def _check_choice(self) -> None:
        if self.max_faces is not None and not is_count(self.max_faces):
            raise StreamfaceError(f"max-faces must be a whole number, at least 1, not {self.max_faces!r}")
        if not all(map(is_count, self.track)):
            raise StreamfaceError(
                f"a track is a whole number from 1 up, not {', '.join(map(repr, self.track))}"
            )
        if not (are_numbers([self.min_face], 1) and self.min_face >= 0):
            raise StreamfaceError(f"min-face must be a number, at least 0, not {self.min_face!r}")
        box = self.region
        if box is not None and not (are_numbers(box, 4) and min(box[2:]) > 0):
            raise StreamfaceError("region must be x, y, width, height, with a width and height above 0")

    @property
    def model_folder(self) -> Path | None:
        return None if self.models is None else Path(self.models)

    def output_size(self, width: int, height: int) -> tuple[int, int]:
        scale = self.scale_for(width, height)
        return round(width * scale), round(height * scale)

    def scale_for(self, width: int, height: int) -> float:
        """Return the factor for a frame of this size."""
        if not isinstance(self.scale, str):
            return self.scale
        short, long = sorted((width, height))
        return next((n for n in (4, 2) if short * n <= _AUTO_SIDES[0] and long * n <= _AUTO_SIDES[1]), 1)


def _number(name: str, value: float | str, least: float, most: float, other: str = "") -> float:
    try:
        if least <= (number := float(value)) <= most:
            return number
    except (TypeError, ValueError):
        pass
    raise StreamfaceError(f"{name} must be {other}a number from {least} to {most}, not {value!r}")


def listed(value: Any) -> tuple[Any, ...]:
    """Read an option that may be None, one item or many."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def are_numbers(values: Any, count: int) -> bool:
    """Tell whether these are so many finite numbers."""
    try:
        return len(values) == count and all(map(isfinite, values))
    except TypeError:
        return False


def _check_points(points: Sequence[Sequence[float]]) -> None:
    if not (isinstance(points, Sized) and len(points) == 4 and all(are_numbers(each, 2) for each in points)):
        raise StreamfaceError("points must be four x,y pairs: the eyes, then the corners of the mouth")
    left, right, *corners = (complex(*point) for point in points)
    eyes, drop = right - left, (sum(corners) - left - right) / 2
    if abs(eyes) < 1 or not 0.3 < (drop / eyes).imag < 5:
        raise StreamfaceError(
            "points make no face: give the picture's left eye, its right eye, then the mouth"
        )
