"""From the segmenter's chances to a mask: whole, soft-edged, and steady from frame to frame."""

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.known import REGIONS

_VOTES = grid.blob((0, 0.5), (0.8, 1), 2.3, edge=0.3)  # a pixel counts less toward the outline
_LIKELY, _SURE = 0.3, 0.9
_SEED = 60  # sure pixels on the face that make an occluder
_KNOWN_DOUBT, _KNOWN_VOTES = 0.3, 3  # under the last frame's mask, a pixel may be less sure, and counts more
_KEPT = 0.5  # of the last frame's chance, where this frame's is lower
_MARGIN = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_GAPS = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))

EYEWEAR = grid.blob((0, 0), (1.25, 0.6), 4)


def steadied(chance: F32, last: F32 | None) -> F32:
    """A chance rises at once, since a missed pixel shows, and falls over a few frames."""
    return chance if last is None else np.maximum(chance, chance + _KEPT * (last - chance))


def is_clear(chance: F32) -> bool:
    """Whether a view is fit to learn.

    An occluder beside the face would be painted back with it. But there, moving scenery is suspect too.
    """
    return grid.share(chance > 0.6) < 0.01 and bool((chance > 0.8).mean() < 0.02)


def occluders(chance: F32, face: F32, last: F32 | None) -> F32 | None:
    """The likely regions that hold enough sure pixels, widened. None if there are none.

    face: 1 within its outline, since a turning head uncovers scenery. last: the previous frame's mask.
    """
    known = 0 if last is None else last
    votes = (chance > _SURE - _KNOWN_DOUBT * known) * (_VOTES + _KNOWN_VOTES * known * grid.FACE) * face
    if votes.sum() < _SEED:
        return None
    # Lenses come in pairs: a sure one speaks for a doubtful one over the other eye.
    chance = np.maximum(chance, EYEWEAR * np.sqrt(chance * chance[:, ::-1]))
    votes = np.maximum(votes, votes[:, ::-1] * REGIONS["eyes"])
    count, regions = cv2.connectedComponents((chance > _LIKELY).view(np.uint8))
    is_occluder = np.bincount(regions.ravel(), votes.ravel(), count) >= _SEED
    is_occluder[0] = False  # the region of all unlikely pixels
    if not is_occluder.any():
        return None
    found = cv2.morphologyEx(
        is_occluder.view(np.uint8)[np.asarray(regions, np.int32)], cv2.MORPH_CLOSE, _GAPS
    )
    outlines, _ = cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(found, outlines, -1, 1, cv2.FILLED)
    return softened(np.asarray(cv2.dilate(found, _MARGIN), np.float32), 1.2)


def softened(mask: F32, sigma: float) -> F32:
    """Blur outward, and end at exactly 0 and 1."""
    return (1.8 * grid.blurred(mask, sigma) - 0.1).clip(0, 1)
