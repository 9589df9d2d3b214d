"""MediaPipe's face mesh: 468 points on a face that is roughly known."""

from dataclasses import dataclass

import numpy as np

from streamface.arrays import F64
from streamface.detection.crop import Crop
from streamface.detection.detector import MODELS
from streamface.face import Landmarks
from streamface.network.runtime import open_interpreter
from streamface.picture import Picture

PIXELS = 192
_MARGIN = 1.5
# The eyes' corners and the mouth's, from the picture's left. Each pair's midpoint is one of the four points.
_CORNERS = np.array([[33, 133], [362, 263], [61, 61], [291, 291]])


@dataclass(frozen=True, eq=False)
class Reading:
    """What the mesh made of a crop."""

    mesh: F64  # (468, 2) in source pixels
    depth: F64  # (468,) away from the camera, in the same unit
    presence: float  # the logit of there being a face


class Mesher:
    """Runs the mesh on LiteRT."""

    def __init__(self) -> None:
        self._network = open_interpreter((MODELS / "face_landmark.tflite").read_bytes())
        self._input = self._network.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._network.get_output_details()]

    def read(self, picture: Picture, crop: Crop) -> Reading:
        to_picture = crop.from_grid(PIXELS)
        self._network.set_tensor(self._input, picture.rgb(to_picture, (PIXELS, PIXELS))[None])
        self._network.invoke()
        points, presence = (self._network.get_tensor(index) for index in self._outputs)
        points = points.reshape(-1, 3).astype(np.float64)
        return Reading(to_picture(points[:, :2] - 0.5), points[:, 2] * to_picture.step, presence.item())


def landmarks_of(mesh: F64) -> Landmarks:
    return Landmarks(mesh[_CORNERS].mean(axis=1), mesh)


def crop_around(mesh: F64) -> Crop:
    """The crop that the mesh expects of this face: level with its eyes, with a margin."""
    points = mesh[:, 0] + 1j * mesh[:, 1]
    level = np.exp(1j * np.angle(points[263] - points[33]))
    upright = points / level
    low, high = (
        complex(upright.real.min(), upright.imag.min()),
        complex(upright.real.max(), upright.imag.max()),
    )
    extent = high - low
    return Crop(complex((low + high) / 2 * level), complex(_MARGIN * max(extent.real, extent.imag) * level))
