"""Deciding what is a face, by asking three networks."""

from functools import reduce

import numpy as np

from streamface.detection.crop import Crop
from streamface.detection.detector import Detection, Detector
from streamface.detection.mesh import SURE, Landmarker, Reading
from streamface.picture import Picture

_CANDIDATE = 0.26  # the score in a tile that earns a closer look
# Evidence is the two detectors' scores plus this share of the mesh's presence.
_PRESENCE_SHARE = 0.05
# The evidence that a new face needs, by its eye distance. A tiny face cannot look as sure as a large one.
_NEEDED = (5, 10), (1.12, 1.24)
_LENIENCY = 0.35  # how much less a face needs that is already followed
_SHORT_VIEW, _FULL_VIEW = 2.5, 5  # each detector is surest of a face whose crop is so many times smaller
_PROMISING = 0.5  # a closer look that scores less ends the matter
_STRONG = 0.65  # unless the tile scored this: then the look is tried again, a little farther off
_FARTHER = 1.35


class Judge:
    """Holds the networks of one stream."""

    def __init__(self, landmarker: Landmarker) -> None:
        self.landmarker = landmarker
        self._short, self._full = Detector.short_range(), Detector.full_range()

    def candidates(self, picture: Picture, tile: Crop) -> list[Detection]:
        """Return what might be faces in a tile."""
        return self._full.detect(picture, tile, _CANDIDATE)

    def admit(self, picture: Picture, candidate: Detection) -> Reading | None:
        """Return the mesh of a candidate, if it is a face."""
        closer = _centred(self._short, picture, candidate.crop, _SHORT_VIEW)
        if closer.score < _PROMISING and candidate.score >= _STRONG:
            closer = _centred(self._short, picture, candidate.crop, _SHORT_VIEW * _FARTHER)
        return self._weigh(picture, closer, 0) if closer.score >= _PROMISING else None

    def uphold(self, picture: Picture, crop: Crop) -> Reading | None:
        """Return a fresh mesh of a followed face that the mesh alone is unsure of, if it is still there."""
        return self._weigh(picture, _centred(self._short, picture, crop, _SHORT_VIEW), _LENIENCY)

    def _weigh(self, picture: Picture, closer: Detection, leniency: float) -> Reading | None:
        reading = self.landmarker.read(picture, closer.crop)
        # A second pass is truer, unless the face is so small that the first was a guess.
        if reading and (reading.presence >= SURE or closer.crop.side / 4 > _NEEDED[0][-1]):
            reading = self.landmarker.read(picture, reading.mesh.crop)
        if reading is None:
            return None
        needed = float(np.interp(closer.crop.side / 4, *_NEEDED)) - leniency
        lacking = needed - closer.score - _PRESENCE_SHARE * max(reading.presence, -SURE)
        if lacking <= 0 and reading.presence >= SURE:
            return reading
        if lacking >= 1 or (second := _centred(self._full, picture, closer.crop, _FULL_VIEW)).score < lacking:
            return None
        if reading.presence >= SURE:
            return reading
        # An unsure mesh leans on its crop, so ask it of other crops too.
        upright = Crop(
            (closer.crop.centre + second.crop.centre) / 2, (closer.crop.side + second.crop.side) / 2
        )
        others = (self.landmarker.read(picture, crop) for crop in (second.crop, upright))
        return reduce(_pooled, filter(None, others), reading)


def _centred(detector: Detector, picture: Picture, crop: Crop, view: float) -> Detection:
    """Detect again, upright and at the best size. Where the face is not seen again, it scores 0."""
    found = detector.detect(picture, crop.scaled(view), least=0.15)
    same = (each for each in found if each.crop.gap(crop) < 0.25 and each.crop.ratio(crop) < 1.8)
    return next(same, Detection(crop, 0))


def _pooled(one: Reading, other: Reading) -> Reading:
    """Average two readings, leaning towards the surer."""
    share = (1 + np.tanh((other.presence - one.presence) / 4)) / 2
    return Reading(one.mesh.towards(other.mesh, share), max(one.presence, other.presence))
