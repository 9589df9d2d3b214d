"""Glasses: telling clear ones from dark ones, and the masks for each."""

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.known import EYEBALLS, REGIONS
from streamface.stages.deocclusion.mask import EYEWEAR, softened

_EYES = [grid.blob((side, 0), (0.25, 0.15)) for side in (-0.5, 0.5)]
_DARK_LENSES = 0.6  # the share of the eyes' region that they hide
_FAINT_FRAME, _PLAIN_FRAME = 0.05, 0.25
_TRACE, _PAIR = 40, 300  # pixels of frame: the first may be brows or lines, but the second are glasses
_LENSES, _CHEEKS = (grid.blob((-0.5, y), (0.2, 0.1)) + grid.blob((0.5, y), (0.2, 0.1)) for y in (0.08, 0.65))
_TINTED = 0.5  # the brightness behind a lens, over that of the cheek
_BROW = grid.blob((0, -0.65), (0.4, 0.1))
_LENS, _MARGIN = (np.ones((side, side), np.uint8) for side in (19, 7))
_SUSPECT, _CERTAIN = 0.2, 0.995
_CONFINED, _FRAMED = 0.8, 0.04  # the shares of a suspect region that lie where glasses do, and on their frame


def is_pair(frames: F32, *, was_seen: bool = False) -> bool:
    return bool((frames > 0.5).sum() >= _PAIR / (1 + was_seen))


def is_tinted(luma: F32, seen: F32 | float = 1) -> bool:
    """Whether the eyes, on the grid, are as dark as behind sunglasses, beside the skin that is seen."""
    skin = (_CHEEKS + 0.05 * _BROW) * seen
    return bool(np.vdot(luma, _LENSES) * skin.sum() < _TINTED * np.vdot(luma, skin) * _LENSES.sum())


def spared(occluder: F32, frames: F32, luma: F32, *, is_guess: bool) -> tuple[F32, F32]:
    """Return both chances, with a frame whose lenses are not dark taken for clear glasses.

    Against the light, the segmenter can take coated lenses for sunglasses.
    """
    rims = (frames * EYEWEAR > _PLAIN_FRAME).view(np.uint8)
    if rims.sum() < _TRACE or is_tinted(luma, 1 - occluder):
        return occluder, frames
    is_lens = np.zeros(grid.SHAPE, bool)
    if is_guess:  # which would paint a stranger's eyes, even where the lenses only adjoin a mask
        within = cv2.dilate(cv2.morphologyEx(rims, cv2.MORPH_CLOSE, _LENS), _MARGIN) > 0
        is_lens = within & (occluder < _CERTAIN)
    count, regions = cv2.connectedComponents((occluder > _SUSPECT).view(np.uint8))
    for region in (regions == number for number in range(1, count)):
        if EYEWEAR[region].mean() > _CONFINED and frames[region].mean() > _FRAMED:
            is_lens |= region
    cleared = occluder * is_lens
    return occluder - cleared, (frames / (1 - cleared).clip(0.1)).clip(0, 1)


def is_one_lens(hidden: F32) -> bool:
    """Whether a mask takes half of a pair of sunglasses, which looks worse than leaving them."""
    least, most = sorted(np.vdot(hidden, eye) / eye.sum() for eye in _EYES)
    return bool(least < 0.5 < most and np.vdot(hidden, EYEWEAR) > 0.9 * hidden.sum())


def mask_of(frames: F32, occluder: F32 | None, *, was_seen: bool) -> F32 | None:
    """The frame of clear glasses, which never takes in the eyes, or dark glasses whole."""
    frame = softened(((frames - _FAINT_FRAME) / (_PLAIN_FRAME - _FAINT_FRAME)).clip(0, 1), 1)
    if occluder is not None and np.vdot(occluder, REGIONS["eyes"]) > _DARK_LENSES * REGIONS["eyes"].sum():
        return np.maximum(occluder, frame) * EYEWEAR
    return frame * EYEWEAR * (1 - EYEBALLS) if is_pair(frames, was_seen=was_seen) else None
