"""What is known of a face, as frozen values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from streamface.arrays import F32, F64
from streamface.geometry import Affine, Size
from streamface.picture import Picture


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Where a face lies, in source pixels."""

    points: F64  # (4, 2): the eyes' centres, then the mouth's corners; the picture's left first
    mesh: F64 | None = None  # (468, 2) MediaPipe's mesh; None where the points were typed

    @property
    def eye_distance(self) -> float:
        return float(np.hypot(*(self.points[1] - self.points[0])))

    @property
    def span(self) -> float:
        """A steadier size: a turn brings the eyes together and a nod the mouth to them, but seldom both."""
        eyes, mouth = self.points.reshape(2, 2, 2).mean(axis=1)
        return max(self.eye_distance, float(np.hypot(*(mouth - eyes))))


@dataclass(frozen=True, eq=False)
class Sighting:
    """One track in one frame."""

    track: int
    landmarks: Landmarks
    weight: float = 1.0  # 0..1: falls as the face appears, turns to profile or leaves


@dataclass(frozen=True, eq=False)
class Scene:
    """A frame with the faces found in it: what finding hands to restoring."""

    picture: Picture
    time: float
    sightings: tuple[Sighting, ...]
    alive: frozenset[int]  # tracks that are seen now or may be again; the rest have ended


@dataclass(frozen=True)
class Layout:
    """The grid of a normalized face: the paper's standard face, at some size."""

    eyes: int  # pixels between the eyes, W0
    size: Size
    eye_line: float  # from the top edge, in eye distances
    mouth_drop: float = 1.0  # from the eyes to the mouth, in eye distances: H0 / W0

    @classmethod
    def tight(cls, eyes: int) -> "Layout":
        """Hairline to chin and ear to ear, with room to feather."""
        return cls(eyes, (eyes * 11 // 4, eyes * 13 // 4), 1.125)

    @classmethod
    def paper(cls, eyes: int = 32) -> "Layout":
        """The local-PCA paper's portrait: 96×128 with the eyes 32 apart."""
        return cls(eyes, (eyes * 3, eyes * 4), 1.625)

    @property
    def origin(self) -> tuple[float, float]:
        """The point between the eyes."""
        return (self.size[0] - 1) / 2, self.eye_line * self.eyes - 0.5

    def to(self, other: "Layout") -> Affine:
        """Map this grid's pixels to the same places on another."""
        across = other.eyes / self.eyes
        down = across * other.mouth_drop / self.mouth_drop
        (x, y), (other_x, other_y) = self.origin, other.origin
        return Affine.of(across, 0, other_x - across * x, 0, down, other_y - down * y)


class _OnDemand:
    """`Face.pixels`, which may be given as a function. A face that no stage reads is then never sampled."""

    def __get__(self, face: "Face | None", _: type) -> object:
        if face is None:
            return self
        if callable(pixels := vars(face)["pixels"]):
            pixels = vars(face)["pixels"] = pixels()
        return pixels

    def __set__(self, face: "Face", pixels: F32 | Callable[[], F32]) -> None:
        vars(face)["pixels"] = pixels


@dataclass(frozen=True, eq=False)
class Face:
    """A normalized face on its way through the stages. Change it with `dataclasses.replace`."""

    pixels: F32  # (3, height, width): full-range Y, U and V in 0..1; grey has U = V = 0.5
    layout: Layout
    track: int
    time: float  # seconds
    transform: Affine  # from `pixels` to the source
    landmarks: Landmarks
    frame: Size  # of the source
    inside: F32  # (height, width): 1 where the pixel lies in the frame, 0 where the edge was extended
    scale: float = 1.0  # output pixels to a source pixel
    # (height, width) in 0..1. The frame may hold detail finer than `pixels`. At 0 that stays, and only
    # the stages' change is added; at 1 it goes, as noise and occluders must. None means 0 throughout.
    replaced: F32 | None = None
    filled: F32 | None = None  # (height, width) in 0..1: where an occluder was painted out
    done: Mapping[str, float] = field(default_factory=dict)  # what the stages did, for the report
    enough: int | None = None  # pixels between the eyes that would hold all its detail, if a stage can tell

    @property
    def size(self) -> float:
        """Source pixels between the eyes."""
        return self.landmarks.eye_distance


# In the class's body it would be taken for a default.
Face.pixels = _OnDemand()  # type: ignore[assignment]
