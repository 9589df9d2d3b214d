"""Drawn things that only look like occluders. Numbers in brackets are mesh points."""

import cv2
import numpy as np

from streamface.stages.deocclusion.grid import ACROSS, DOWN, GRID, SHAPE, blurred
from streamface.training.canvas import JAW, Canvas, circle, polygon, stroke

_LIPS = [61, 39, 0, 269, 291, 405, 17, 181]
_LIDS = ([33, 160, 158, 133, 153, 144], [362, 385, 387, 263, 373, 380])


def shadow(canvas: Canvas) -> None:
    edge = canvas.ramp() + canvas.between(0, 1) * canvas.field(4, 4) + canvas.between(-0.5, 0.5)
    canvas.darken((edge * canvas.between(2, 20)).clip(0, 1) * canvas.between(0.2, 0.7))


def sunken_eyes(canvas: Canvas) -> None:
    """Light from above, or from behind, leaves the eyes in shade."""
    sockets = np.maximum(*(polygon(canvas.mesh[eye]) for eye in _LIDS))
    shade = blurred(sockets, canvas.between(3, 6))
    canvas.darken(
        (shade * canvas.between(1, 2.5) / (shade.max() + 1e-6)).clip(0, 1) * canvas.between(0.2, 0.6)
    )


def coating(canvas: Canvas) -> None:
    """Lenses that dull and tint what lies behind them, but let the eyes be seen, are clear still."""
    rims = np.argwhere((canvas.labels[1] > 0.5) & (np.abs(ACROSS) < 1.05) & (np.abs(DOWN) < 0.7))[:, ::-1]
    halves = rims[rims[:, 0] < canvas.mesh[168, 0] - 3], rims[rims[:, 0] > canvas.mesh[168, 0] + 3]
    if min(map(len, halves)) < 20:
        return
    glass = blurred(np.maximum(*(polygon(cv2.convexHull(half.astype(np.int32))[:, 0]) for half in halves)), 1)
    grey = canvas.pixels.mean(axis=2, keepdims=True)
    dulled = canvas.pixels + canvas.between(0, 1) * (grey - canvas.pixels)
    dulled += canvas.between(0, 0.65) * (blurred(dulled, canvas.between(1.5, 4)) - dulled)  # reflections
    canvas.paint(glass, dulled * canvas.between(0.5, 0.95) * canvas.random.normal(1, 0.07, 3))
    canvas.darken(canvas.labels[1] * canvas.between(0, 0.7))


def unshade(canvas: Canvas, stranger: Canvas) -> None:
    """Let a stranger's eyes show through real sunglasses, so that the lenses decide, not the frame."""
    rim = 2 * int(canvas.random.integers(2, 5)) + 1
    glass = cv2.erode(canvas.labels[0], cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (rim, rim)))
    eyes = stranger.pixels * canvas.relit(stranger) * canvas.between(0.5, 1)
    eyes += canvas.between(0, 0.5) * (blurred(eyes, 2).mean(axis=2, keepdims=True) - eyes)
    canvas.paint(blurred(np.asarray(glass, np.float32), 0.8) * canvas.between(0.7, 1), eyes)
    canvas.labels[0] = 0


def beard(canvas: Canvas) -> None:
    mesh = canvas.mesh
    jaw = mesh[1] + (mesh[JAW[1:-1]] - mesh[1]) * (1, canvas.between(1, 1.3))
    opacity = blurred(polygon(np.vstack([jaw, mesh[[207, 203, 2, 423, 427]]])), canvas.between(1.2, 3))
    opacity *= 1 - blurred(polygon(mesh[_LIPS]), 0.8)
    hair = (
        canvas.skin() * canvas.between(0.05, 0.5)
        if canvas.chance(0.8)
        else np.full(3, canvas.between(0.4, 0.8))
    )
    grain = canvas.field(60, 36)
    canvas.paint(
        (opacity * (canvas.between(0.6, 1) + 0.12 * grain)).clip(0, 1), hair * (1 + 0.2 * grain[..., None])
    )


def gape(canvas: Canvas) -> None:
    """A mouth wide open, with teeth and perhaps a tongue."""
    skin, top = canvas.skin(), canvas.mesh[13]
    radii = GRID.eyes * np.array([canvas.between(0.2, 0.45), canvas.between(0.12, 0.36)])
    outline = (canvas.mesh[[61, 291]].mean(axis=0)[0], top[1] + radii[1] - 1) + radii * circle(16)
    opening = blurred(polygon(outline), 0.6)
    canvas.paint((2.2 * blurred(opening, 2.2)).clip(0, 1), skin * (0.85, 0.62, 0.65))
    depth = np.arange(SHAPE[0], dtype=np.float32)[:, None] - np.float32(top[1])
    canvas.paint(opening, skin * (0.3, 0.15, 0.15) * canvas.between(0.2, 1))
    canvas.paint(
        opening * (canvas.between(-1, 5) - depth).clip(0, 1), np.full(3, skin[0] * canvas.between(0.7, 1.1))
    )
    canvas.paint(opening * (depth / radii[1] - canvas.between(0.5, 2)).clip(0, 1), skin * (0.85, 0.55, 0.6))


def blink(canvas: Canvas) -> None:
    lid = canvas.skin() * canvas.between(0.65, 0.95)
    for eye in _LIDS:
        canvas.paint((2 * blurred(polygon(canvas.mesh[eye]), 1.2)).clip(0, 1), lid)
    canvas.darken(stroke([canvas.mesh[[*eye[3:], eye[0]]] for eye in _LIDS], 1) * canvas.between(0.4, 0.8))
