"""Matching a fill's light and colour to the face around it."""

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.stages.deocclusion.grid import blurred, resized
from streamface.stages.deocclusion.view import Fill, View

_BLACK = np.float32(0.08)  # added to luma, so that its ratios stay calm in the dark
_COLOURFUL = 0.02  # the chroma below which footage counts as less and less in colour
_SMALL = np.float32(1e-6)


def matched(fill: Fill, view: View, seen: F32) -> F32:
    """Return the fill on the view's layout, changed so that it meets what is seen without a seam.

    The mismatch on the visible side is continued over the fill: light as a ratio, colour as a difference.
    The face and its surroundings are matched apart, or a dark collar would bleed into the chin.
    """
    colour = min(
        float(np.vdot(seen, np.abs(view.planes[1:] - 0.5).sum(axis=0)) / (seen.sum() + 1)) / _COLOURFUL, 1
    )
    tints = 0.5 + colour * (fill.planes[1:] - 0.5)
    light = np.log((view.planes[0].clip(0) + _BLACK) / (fill.planes[0].clip(0) + _BLACK))
    mismatch = cv2.merge([light, *(view.planes[1:] - tints), np.ones_like(light)])
    on_face = blurred(view.face, 1.5)
    within, beyond = (_spread(mismatch, seen * (2 * side - 1).clip(0.02)) for side in (on_face, 1 - on_face))
    change = resized(cv2.blendLinear(within, beyond, on_face, 1 - on_face), view.layout.size)
    light, *shifts, _ = cv2.split(change)
    colours = (resized(tint, view.layout.size) + shift for tint, shift in zip(tints, shifts, strict=True))
    return np.stack([(fill.luma + _BLACK) * np.exp(light) - _BLACK, *colours])


def _spread(values: F32, weights: F32) -> F32:
    """Continue (height, width, 4) values, the last of them 1, smoothly over where their weights are 0."""
    return _pull(values * cv2.merge([weights] * 4))


def _pull(weighted: F32) -> F32:
    """Push and pull: each level of a pyramid takes what it lacks from the coarser one."""
    height, width = weighted.shape[:2]
    weights = np.asarray(cv2.merge([weighted[..., 3]] * 4), np.float32)
    if height <= 2:
        mean: F32 = weighted / (weights + _SMALL)
        return mean
    coarse = np.asarray(cv2.pyrDown(weighted), np.float32)
    coarse /= np.maximum(coarse[..., 3:], np.float32(0.5))
    return weighted + (1 - weights) * np.asarray(
        cv2.pyrUp(_pull(coarse), dstsize=(width, height)), np.float32
    )
