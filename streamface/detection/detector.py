"""MediaPipe's two face detectors, BlazeFace short-range and full-range."""

from dataclasses import dataclass
from math import atan2, exp, log

import numpy as np

import streamface_models
from streamface.arrays import F32
from streamface.detection.crop import Crop
from streamface.network.runtime import open_interpreter
from streamface.picture import Picture

MODELS = streamface_models.FOLDER / "mediapipe"
_SAME_FACE = 0.5  # boxes whose centres are nearer than this many sides show one face
_MESH_MARGIN = 1.5


@dataclass(frozen=True)
class Detection:
    crop: Crop  # what to show the mesh
    score: float  # 0..1


class Detector:
    """Finds the faces in a square of a picture."""

    def __init__(self, file: str, pixels: int, grids: list[tuple[int, int]]) -> None:
        """`grids` gives the anchors: cells a side, and anchors a cell."""
        self.pixels = pixels
        self._network = open_interpreter((MODELS / file).read_bytes())
        self._input = self._network.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._network.get_output_details()]
        self._anchors = np.concatenate([_cell_centres(cells, pixels).repeat(n, 0) for cells, n in grids])

    @classmethod
    def short_range(cls) -> "Detector":
        """For a face that fills a fifth of the square or more."""
        return cls("face_detection_short_range.tflite", 128, [(16, 2), (8, 6)])

    @classmethod
    def full_range(cls) -> "Detector":
        """For faces down to a twentieth of the square, at three times the cost."""
        return cls("face_detection_full_range_sparse.tflite", 192, [(48, 1)])

    def detect(self, picture: Picture, crop: Crop, least: float = 0.5) -> list[Detection]:
        """Return the faces that score at least `least`, the surest first."""
        to_picture = crop.from_grid(self.pixels)
        rgb = picture.rgb(to_picture, (self.pixels, self.pixels))
        self._network.set_tensor(self._input, rgb[None] * 2 - 1)
        self._network.invoke()
        boxes, logits = (self._network.get_tensor(index)[0] for index in self._outputs)
        chosen = np.flatnonzero(logits[:, 0] > log(least / (1 - least)))
        chosen = chosen[np.argsort(-logits[chosen, 0], kind="stable")]
        # Each row: the centre, the size, and the two eyes.
        boxes, logits = boxes[chosen, :8].reshape(-1, 4, 2), logits[chosen, 0]
        boxes[:, [0, 2, 3]] += self._anchors[chosen, None]
        found = []
        while len(boxes):
            same = np.abs(boxes[:, 0] - boxes[0, 0]).max(axis=1) <= _SAME_FACE * abs(boxes[0, 1].max())
            box = np.average(boxes[same], 0, 1 / (1 + np.exp(-logits[same])))
            (x, y), _, left, right = to_picture(box)
            side = _MESH_MARGIN * float(box[1].max()) * to_picture.step
            angle = atan2(right[1] - left[1], right[0] - left[0])
            found.append(Detection(Crop.of(x, y, side, angle), 1 / (1 + exp(-logits[0]))))
            boxes, logits = boxes[~same], logits[~same]
        return found


def _cell_centres(cells: int, pixels: int) -> F32:
    centres = (np.arange(cells, dtype=np.float32) + 0.5) * pixels / cells - 0.5
    return np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2)
