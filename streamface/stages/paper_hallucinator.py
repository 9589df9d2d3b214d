"""The local-PCA paper's hallucinator, as a stage."""

from dataclasses import dataclass, fields, replace
from math import log2, sqrt
from pathlib import Path

import cv2
import numpy as np

from streamface import weights
from streamface.arrays import F32
from streamface.face import Face
from streamface.pca.local import LocalPCA, blend_where_alike

FACTORS = (4, 8, 16)
MODEL = "paper-hallucinator"

_LOYALTY = 0.15  # octaves by which a face must pass the midpoint between two models to change over
_TOLERANCE = 0.015  # of luma: a patch that changes by less is taken for the same, with other noise
_MEMORY = 0.6


@dataclass(frozen=True, eq=False)
class _State:
    model: LocalPCA
    coefficients: F32


@dataclass(frozen=True, eq=False)
class PaperHallucinator:
    """Enlarges luma ×4, ×8 or ×16, whichever suits the face's size. It takes `Layout.paper()`."""

    models: tuple[LocalPCA, ...]

    @classmethod
    def load(cls, folder: Path | None) -> "PaperHallucinator":
        arrays = weights.load(folder, MODEL)
        parts = [field.name for field in fields(LocalPCA)]
        return cls(tuple(LocalPCA(*(arrays[f"x{factor}.{part}"] for part in parts)) for factor in FACTORS))

    def apply(self, face: Face, previous: _State | None) -> tuple[Face, _State | None]:
        enlargement = face.layout.eyes / face.size  # grid pixels to a source pixel
        last = previous and previous.model
        model = min(self.models, key=lambda m: abs(log2(m.factor / enlargement)) - 2 * _LOYALTY * (m is last))
        # A face with twice the model's pixels holds all that the model could guess, and an output
        # no larger than the source has no room for more.
        share = min(2 - model.factor / enlargement, 1) * min(face.scale - 1, 1)
        if share <= 0 or face.scale <= 1:
            return face, None
        luma = face.pixels[0]
        low = _resized(_widened(luma, enlargement, model.factor), model.mean_low, cv2.INTER_LINEAR)
        coefficients = model.project(low)
        if previous and model is last:
            coefficients = blend_where_alike(coefficients, previous.coefficients, _TOLERANCE, _MEMORY)
        # Adding the difference keeps whatever true detail the face has beyond the model's input.
        detail = model.instance(coefficients) - _resized(low, luma, cv2.INTER_CUBIC)
        pixels = face.pixels.copy()
        pixels[0] += share * _widened(detail, 1, enlargement / face.scale)
        done = {**face.done, "factor": model.factor}
        return replace(face, pixels=pixels, done=done), _State(model, coefficients)


def _widened(plane: F32, has: float, wants: float) -> F32:
    """Blur a plane whose pixels each average a square of side `has`, as if that side were `wants`."""
    if wants <= has:
        return plane
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sqrt((wants**2 - has**2) / 12)), np.float32)


def _resized(plane: F32, like: F32, interpolation: int) -> F32:
    return np.asarray(cv2.resize(plane, like.shape[::-1], interpolation=interpolation), np.float32)
