"""Deciding what is a face, by asking three networks."""

import numpy as np

from streamface.detection.crop import Crop
from streamface.detection.detector import Detection, Detector
from streamface.detection.mesh import Landmarker, Reading
from streamface.picture import Picture

_CANDIDATE = 0.35  # the score in a tile that earns a closer look
_CLOSER_LOOK = 0.45  # the short-range score that earns the mesh
# Evidence is the two detectors' scores plus this share of the mesh's presence.
_PRESENCE_SHARE = 0.05
# The evidence that a new face needs, by its eye distance. A tiny face cannot look as sure as a large one.
_NEEDED = (5, 10), (1.1, 1.35)
_LENIENCY = 0.45  # how much less a face needs that is already followed
# Each detector is surest of a face whose crop is this many times smaller than its own.
_SHORT_VIEW, _FULL_VIEW = 2.5, 5


class Judge:
    """Holds the networks of one stream."""

    def __init__(self, landmarker: Landmarker) -> None:
        self.landmarker = landmarker
        self._short, self._full = Detector.short_range(), Detector.full_range()

    def candidates(self, picture: Picture, tile: Crop) -> list[Detection]:
        """Return what might be faces in a tile."""
        return self._full.detect(picture, tile, _CANDIDATE)

    def admit(self, picture: Picture, crop: Crop) -> Reading | None:
        """Return the mesh of a candidate, if it is a face."""
        closer = _centred(self._short, picture, crop, _SHORT_VIEW)
        if closer.score < _CLOSER_LOOK:
            return None
        reading = self.landmarker.read(picture, closer.crop)
        if reading and reading.presence > 0:  # a second pass is truer, unless the first was a guess
            reading = self.landmarker.read(picture, reading.mesh.crop)
        return reading if reading and self._is_enough(picture, closer, reading.presence, 0) else None

    def upholds(self, picture: Picture, crop: Crop, presence: float) -> bool:
        """Is there still a face where the mesh is unsure of one?"""
        return self._is_enough(
            picture, _centred(self._short, picture, crop, _SHORT_VIEW), presence, _LENIENCY
        )

    def _is_enough(self, picture: Picture, closer: Detection, presence: float, leniency: float) -> bool:
        needed = float(np.interp(closer.crop.side / 4, *_NEEDED)) - leniency
        lacking = needed - closer.score - _PRESENCE_SHARE * presence
        return lacking <= 0 or (
            lacking < 1 and _centred(self._full, picture, closer.crop, _FULL_VIEW).score >= lacking
        )


def _centred(detector: Detector, picture: Picture, crop: Crop, view: float) -> Detection:
    """Detect again, upright and at the best size. Where the face is not seen again, it scores 0."""
    found = detector.detect(picture, crop.scaled(view), least=0.15)
    same = (each for each in found if each.crop.gap(crop) < 0.25 and each.crop.ratio(crop) < 1.8)
    return next(same, Detection(crop, 0))
