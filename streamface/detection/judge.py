"""Deciding what is a face, by asking three networks."""

from functools import reduce

import numpy as np

from streamface.detection.crop import Crop
from streamface.detection.detector import Detection, Detector
from streamface.detection.mesh import SURE, Landmarker, Reading
from streamface.picture import Picture

# The score in a tile that earns a closer look, by the share of the tile. A face that is large there is plain.
_SHARES, _CANDIDATE = (0.09, 0.13), (0.26, 0.42)
# Evidence is the two detectors' scores plus this share of the mesh's presence.
_PRESENCE_SHARE = 0.05
# The evidence that a new face needs, by its eye distance. A tiny face cannot look as sure as a large one.
_NEEDED = (5, 10, 30), (1.12, 1.24, 1.36)
_LENIENCY = 0.35  # how much less a face needs that is already followed
_THUMBNAIL = 64  # so small a frame has little room for false faces, and gets half that
_SHORT_VIEW, _FULL_VIEW = 2.5, 5  # each detector is surest of a face whose crop is so many times smaller
_PROMISING = 0.5  # a closer look that scores less ends the matter
_STRONG = 0.55  # unless the tile scored this: then the look is tried again, a little farther off
_FARTHER = 1.35
_LARGE, _CONVINCING = 24, 0.75  # an eye distance, and a closer look's score


class Judge:
    """Holds the networks of one stream."""

    def __init__(self, landmarker: Landmarker) -> None:
        self.landmarker = landmarker
        self._short, self._full = Detector.short_range(), Detector.full_range()

    def candidates(self, picture: Picture, tile: Crop, *, still: bool = False) -> list[Detection]:
        """Return what might be faces in a tile."""
        found = self._full.detect(picture, tile, min(_CANDIDATE))
        if tile.side > max(picture.size):  # a face may fill the frame, which is too near for full range
            found += self._short.detect(picture, Crop(tile.centre, 1.4 * max(picture.size)), _PROMISING)
        elif not still:  # which has no second chance
            found = [
                one for one in found if one.score >= np.interp(one.crop.side / tile.side, _SHARES, _CANDIDATE)
            ]
        return sorted(found, key=lambda each: -each.score)

    def admit(self, picture: Picture, candidate: Detection) -> Reading | None:
        """Return the mesh of a candidate, if it is a face."""
        # A tile's guess at the tilt and place is often far off, so the first look is upright and lax.
        upright = Crop(candidate.crop.centre, candidate.crop.side)
        closer = _centred(self._short, picture, upright, _SHORT_VIEW, within=0.5)
        if closer.score < _PROMISING and candidate.score >= _STRONG:
            closer = _centred(self._short, picture, candidate.crop, _SHORT_VIEW * _FARTHER)
        if closer.score < _PROMISING:
            return None
        if closer.crop.across.real < abs(closer.crop.across.imag):  # lying down, but which way up?
            ways = (_centred(self._short, picture, closer.crop.scaled(way), _SHORT_VIEW) for way in (1, -1))
            closer = max(ways, key=lambda each: each.score)
        reading = self._weigh(picture, closer, _LENIENCY / 2 if max(picture.size) <= _THUMBNAIL else 0)
        # A blurred room can half convince all three networks. A large face, even masked, convinces one.
        is_doubtful = reading is not None and reading.presence < SURE and closer.score < _CONVINCING
        return None if is_doubtful and closer.crop.side / 4 >= _LARGE else reading

    def uphold(self, picture: Picture, crop: Crop) -> Reading | None:
        """Return a fresh mesh of a followed face that the mesh alone is unsure of, if it is still there."""
        return self._weigh(picture, _centred(self._short, picture, crop, _SHORT_VIEW), _LENIENCY)

    def _weigh(self, picture: Picture, closer: Detection, leniency: float) -> Reading | None:
        reading = self.landmarker.read(picture, closer.crop)
        # A second pass is truer, unless the face is so small that the first was a guess.
        if reading and (reading.presence >= SURE or closer.crop.side / 4 > _NEEDED[0][1]):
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


def _centred(
    detector: Detector, picture: Picture, crop: Crop, view: float, within: float = 0.25
) -> Detection:
    """Detect again, at the best size. Where the face is not seen again, it scores 0."""
    found = detector.detect(picture, crop.scaled(view), least=0.15)
    same = (each for each in found if each.crop.gap(crop) < within and each.crop.ratio(crop) < 1.8)
    return next(same, Detection(crop, 0))


def _pooled(one: Reading, other: Reading) -> Reading:
    """Average two readings, leaning towards the surer."""
    share = (1 + np.tanh((other.presence - one.presence) / 4)) / 2
    return Reading(one.mesh.towards(other.mesh, share), max(one.presence, other.presence))
