"""MediaPipe's two face detectors, BlazeFace short-range and full-range."""

import cmath
from dataclasses import dataclass
from math import log
from pathlib import Path

import cv2
import numpy as np

import streamface_models
from streamface.arrays import F32
from streamface.detection.crop import Crop, Points, as_points
from streamface.errors import StreamfaceError
from streamface.network.runtime import open_interpreter
from streamface.picture import Picture

MODELS = streamface_models.FOLDER / "mediapipe"
SHORT_RANGE = MODELS / "face_detection_short_range.tflite"
FULL_RANGE = MODELS / "face_detection_full_range_sparse.tflite"
MARGIN = 1.5  # the mesh's crop, over the face's longer side
_SAME_FACE = 0.5  # boxes whose centres are nearer than this many sides show one face
_CONTRAST, _MOST_GAIN = 0.12, 4
# A small face on a plain wall must not be burnt out: unless the crop is dark, its extremes limit the gain.
_SPAN, _DARK = 0.6, 0.35


class Model:
    """One of MediaPipe's networks: a square of a picture in, two arrays out."""

    def __init__(self, path: Path, black: float, *, is_wide: bool = False) -> None:
        """The network takes values from `black` to 1. In a wide one's view, a face may be a mere spot."""
        self._black, self._is_wide = black, is_wide
        try:
            self._interpreter = open_interpreter(path.read_bytes())
        except (OSError, ValueError, RuntimeError):
            raise StreamfaceError(f"the model {path} is missing or damaged: install it again") from None
        (given,) = self._interpreter.get_input_details()
        self.pixels = int(given["shape"][1])
        self._input = given["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, picture: Picture, crop: Crop) -> list[F32]:
        """The networks miss dark and dull faces, so such a crop is stretched first."""
        rgb = crop.rgb(picture, self.pixels)
        middle = rgb[self.pixels // 6 : -self.pixels // 6 : 4, self.pixels // 6 : -self.pixels // 6 : 4, 1]
        mean, contrast = (value.item() for value in cv2.meanStdDev(middle))
        gain = min(max(_CONTRAST / (contrast + 1e-6), 1), _MOST_GAIN)
        if self._is_wide:
            span = float(np.ptp(rgb[::3, ::3, 1]))
            gain = min(gain, max(_SPAN / (span + 1e-6), _DARK / (abs(mean) + 1e-6), 1))
        rgb *= gain * (1 - self._black)
        rgb += self._black + (1 - self._black) * (min(mean * gain, max(mean, 0.5)) - mean * gain)
        self._interpreter.set_tensor(self._input, rgb.clip(self._black, 1, out=rgb)[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


@dataclass(frozen=True)
class Detection:
    crop: Crop  # what to show the mesh
    score: float  # 0..1


class Detector:
    """Finds the faces in a square of a picture."""

    def __init__(self, path: Path, grids: list[tuple[int, int]]) -> None:
        """`grids` gives the anchors: cells a side, and anchors a cell."""
        self._model = Model(path, -1, is_wide=path == FULL_RANGE)
        self._anchors = np.concatenate([self._cell_centres(cells).repeat(each) for cells, each in grids])

    @classmethod
    def short_range(cls) -> "Detector":
        """For eyes from a twentieth to two fifths of the square apart."""
        return cls(SHORT_RANGE, [(16, 2), (8, 6)])

    @classmethod
    def full_range(cls) -> "Detector":
        """For eyes from a sixtieth to a third of the square apart, at three times the cost."""
        return cls(FULL_RANGE, [(48, 1)])

    def detect(self, picture: Picture, crop: Crop, least: float = 0.5) -> list[Detection]:
        """Return the faces that score at least `least`, the surest first."""
        pixels = self._model.pixels
        boxes, logits = self._model(picture, crop)
        chosen = np.flatnonzero(logits > log(least / (1 - least)))
        chosen = chosen[np.argsort(-logits[chosen, 0], kind="stable")]
        scores = 1 / (1 + np.exp(-logits[chosen, 0]))
        # Each row: the centre, the longer side, and the two eyes.
        rows = as_points(boxes[chosen, :8].reshape(-1, 4, 2))
        rows[:, 0] = crop.to_source(rows[:, 0] + self._anchors[chosen], pixels)
        rows[:, 1] = boxes[chosen, 2:4].max(axis=1).clip(1) * crop.side / pixels
        found = []
        while len(rows):
            same = abs(rows[:, 0] - rows[0, 0]) <= _SAME_FACE * rows[0, 1].real
            centre, side, left, right = np.average(rows[same], 0, scores[same]).tolist()
            across = cmath.rect(MARGIN * side.real, cmath.phase((right - left) * crop.across))
            found.append(Detection(Crop(centre, across), float(scores[0])))
            rows, scores = rows[~same], scores[~same]
        return found

    def _cell_centres(self, cells: int) -> Points:
        centres = (np.arange(cells) + 0.5) * self._model.pixels / cells - 0.5
        return np.asarray(centres + 1j * centres[:, None], np.complex128).ravel()
