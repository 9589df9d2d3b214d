"""MediaPipe's face mesh: 468 points on a face that is roughly known."""

from dataclasses import dataclass
from functools import cached_property
from math import atan2, degrees
from typing import Protocol

import numpy as np

from streamface.arrays import F64, Array
from streamface.detection.crop import Crop, Points, as_pairs, as_points
from streamface.detection.detector import MARGIN, MODELS, Model
from streamface.face import Landmarks
from streamface.picture import Picture

MESH = MODELS / "face_landmark.tflite"
# The four points are the midpoints of these pairs: corners of the eyes, then of the mouth.
_CORNERS = np.array([[33, 133], [362, 263], [61, 61], [291, 291]])
_LEFT, _RIGHT = 33, 263
SURE = 3  # the presence that proves a face


@dataclass(frozen=True, eq=False)
class Mesh:
    """A face's surface, in source pixels."""

    points: Points  # (468,)
    depth: F64  # (468,) away from the camera

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(as_pairs(self.points[_CORNERS].sum(axis=1) / 2), as_pairs(self.points))

    @cached_property
    def crop(self) -> Crop:
        """The crop that the network expects of this face: level with its eyes, with a margin."""
        level = complex(np.exp(1j * np.angle(self.points[_RIGHT] - self.points[_LEFT])))
        upright = self.points / level
        low = complex(upright.real.min(), upright.imag.min())
        extent = complex(upright.real.max(), upright.imag.max()) - low
        return Crop((low + extent / 2) * level, MARGIN * max(extent.real, extent.imag, 1) * level)

    @property
    def unit(self) -> float:
        """The eye distance that this face would have from the front."""
        return self.crop.side / 4

    @property
    def yaw(self) -> float:
        """Degrees that the face is turned to either side."""
        across = abs(self.points[_RIGHT] - self.points[_LEFT])
        return degrees(atan2(abs(self.depth[_RIGHT] - self.depth[_LEFT]), across))

    def towards(self, other: "Mesh", share: float) -> "Mesh":
        return Mesh(
            self.points + share * (other.points - self.points),
            self.depth + share * (other.depth - self.depth),
        )


@dataclass(frozen=True, eq=False)
class Reading:
    """What a landmarker made of a crop."""

    mesh: Mesh
    presence: float  # a logit: about 20 for a clear face, 0 for one of 5 pixels, -5 for no face


class Landmarker(Protocol):
    def read(self, picture: Picture, crop: Crop) -> Reading | None:
        """Fit the mesh to the face that fills the crop. None means that there is no guess at all."""


class LiteRtLandmarker:
    """Runs the mesh's network on LiteRT."""

    def __init__(self) -> None:
        self._model = Model(MESH, 0)

    def read(self, picture: Picture, crop: Crop) -> Reading:
        vertices, presence = self._model(picture, crop)
        return Reading(mesh_in(crop, vertices.reshape(-1, 3), self._model.pixels), presence.item())


def mesh_in(crop: Crop, vertices: Array, pixels: int) -> Mesh:
    """Place (468, 3) vertices, measured from the corner of the crop's grid, in the source."""
    depth = vertices[:, 2].astype(np.float64) * crop.side / pixels
    return Mesh(crop.to_source(as_points(vertices[:, :2] - 0.5), pixels), depth)
