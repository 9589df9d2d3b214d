"""Which photographs show glasses or an occluder. These labels are a model's, not a person's."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamface.alignment import fit
from streamface.arrays import F32
from streamface.face import Layout
from streamface.geometry import sample
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.eyewear import is_pair, is_tinted
from streamface.stages.deocclusion.grid import GRID
from streamface.stages.deocclusion.segmenter import Segmenter
from streamface.training.canvas import fraction
from streamface.training.portraits import Portrait

_BRIDGE = 0.06  # the step in log brightness, from one row of the grid to the next, that a bridge makes
_STRAY = 13  # doubtful pixels of frame that a bare face may have
_DOUBT, _SURE = 0.2, 0.85
_COVERED = 0.025  # of the face
_EYEWEAR = grid.blob((0, 0), (1.1, 0.45), 4)


@dataclass(frozen=True, eq=False)
class Label:
    frames: F32  # on the grid, the chance of a frame of clear glasses
    covered: bool  # by sunglasses, a hand or anything else
    is_deceptive: bool = False  # its mask says clear where the network sees an occluder

    @property
    def glasses(self) -> bool:
        return is_pair(self.frames)

    @property
    def is_bare(self) -> bool:
        return not self.covered and bool((self.frames > _DOUBT).sum() < _STRAY)


def label(portrait: Portrait, segmenter: Segmenter) -> Label:
    """Go by the photograph's mask, if it has one, and else by the network.

    That mixes up heavy frames and sunglasses at first, so there the lenses' darkness decides.
    """
    planes = on_grid(portrait)
    occluder, frames = segmenter(grid.to_vector(planes))
    if portrait.mask is not None:
        marked = marks_on(portrait, GRID) > 0
        return Label(
            frames, grid.share(marked) >= _COVERED, grid.share((occluder > 0.5) & ~marked) >= _COVERED / 2
        )
    found = np.where(_EYEWEAR > 0, (occluder > _DOUBT) & is_tinted(planes[0]), occluder > _SURE)
    return Label(frames, grid.share(found) >= _COVERED)


def has_line_across_nose(portrait: Portrait) -> bool:
    """A sign of glasses that needs no model. It errs toward yes, most of all on dark or lined skin."""
    assert portrait.landmarks.mesh is not None
    x, y = fit(portrait.landmarks.points, GRID).inverse(portrait.landmarks.mesh[168])
    profile = np.log(cv2.getRectSubPix(on_grid(portrait)[0], (5, 14), (x, y)).clip(0) + 0.1)
    return bool(np.ptp(np.median(np.diff(profile, axis=0), axis=1)) >= 2 * _BRIDGE)


def marks_on(portrait: Portrait, layout: Layout) -> F32:
    """The portrait's mask on a layout, in 0..1. With no mask, nothing is marked."""
    if portrait.mask is None:
        return np.zeros(layout.size[::-1], np.float32)
    return fraction(
        sample(portrait.mask, fit(portrait.landmarks.points, layout), layout.size, cv2.INTER_NEAREST)
    )


def on_grid(portrait: Portrait) -> F32:
    """The portrait's (3, height, width) pixels on the de-occluder's grid."""
    return portrait.picture.yuv(fit(portrait.landmarks.points, GRID), GRID.size)
