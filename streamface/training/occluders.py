"""Drawn occluders. Numbers in brackets are mesh points."""

import cv2
import numpy as np

from streamface.arrays import F32, F64
from streamface.geometry import Affine, warp
from streamface.stages.deocclusion.grid import ACROSS, GRID, SHAPE, blurred
from streamface.training import hands
from streamface.training.canvas import JAW, Canvas, circle, polygon, rounded, stroke

_EYES = GRID.eyes


def hand(canvas: Canvas, drawing: F32) -> None:
    """Lay one of `hands.draw_hand`'s drawings over the face, mostly in the face's own colour."""
    angle = canvas.random.normal(0, 0.7) if canvas.chance(0.7) else canvas.between(-np.pi, np.pi)
    zoom = canvas.between(1, 2) * _EYES / hands.PALM
    cos, sin, mirror = zoom * np.cos(angle), zoom * np.sin(angle), canvas.random.choice([-1, 1])
    x, y = _somewhere(canvas) + np.array([-sin, cos]) * canvas.between(0, hands.PALM)
    place = Affine.of(mirror * cos, -sin, x, mirror * sin, cos, y) @ Affine.shift(*[-hands.SIDE / 2] * 2)
    drawn = warp(drawing, place.inverse, GRID.size, cv2.INTER_LINEAR)
    if canvas.chance(0.3):  # in motion
        drawn = np.asarray(cv2.blur(drawn, canvas.random.integers(1, 7, 2).tolist()), np.float32)
    opacity, brightness, pink = cv2.split(drawn)
    skin = canvas.skin() * canvas.between(0.75, 1.25) * canvas.random.normal(1, 0.025, 3)
    light = brightness * (1 + canvas.between(0, 0.2) * canvas.ramp() + 0.025 * canvas.field(14, 16))
    # Light that passes through skin comes out red, so shade is redder.
    redness = canvas.between(0, 0.3) * (1 - brightness) + canvas.between(0, 0.08) * pink
    colour = cv2.merge([light * (1 + redness), light, light]) * (
        canvas.colour() if canvas.chance(0.06) else skin
    )
    canvas.cover(np.asarray(opacity, np.float32), colour)


def thing(canvas: Canvas) -> None:
    """A card, a cup, a stick or a lump."""
    kind, size = canvas.random.integers(4), _EYES * canvas.between(0.3, 0.9)
    look = canvas.material()
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) + canvas.random.normal(0, 0.06, 4)
    turn = np.exp(1j * canvas.between(0, 2 * np.pi))
    if kind == 0:
        outline = corners.real * canvas.between(0.6, 1.8) + 1j * corners.imag
    elif kind == 1:
        outline = np.array([-1 - 1j, -0.5 - 1.2j, 0.5 - 1.2j, 1 - 1j, 0.7 + 1.6j, 1.8j, -0.7 + 1.6j])
        turn = np.exp(1j * canvas.random.normal(0, 0.3))
        look *= (0.8 + 0.25 * np.sin(3 * ACROSS + canvas.between(0, 6)))[..., None]
    elif kind == 2:
        outline = corners.real * canvas.between(0.2, 0.45) + 3j * (corners.imag + 0.8)
    else:
        count = canvas.random.integers(4, 12)
        outline = np.exp(2j * np.pi * np.arange(count) / count) * canvas.random.uniform(0.6, 1.7, count)
    outline = outline * turn * size
    points = np.column_stack([outline.real, outline.imag]) + _somewhere(canvas)
    opacity = polygon(rounded(points) if kind == 3 else points)
    if canvas.chance(0.3):
        opacity = blurred(opacity, canvas.between(0.5, 1.8))
    canvas.cover(opacity, _bulging(canvas, opacity, look))


def microphone(canvas: Canvas) -> None:
    """A ball of mesh or foam on a stick, held near the mouth."""
    centre, radius = canvas.mesh[14] + _EYES * canvas.random.normal((0, 0.3), 0.35), canvas.between(5, 15)
    angle = canvas.random.normal(0, 0.9)
    handle = stroke(
        [centre + np.outer((0, 150), (np.sin(angle), np.cos(angle)))], radius * canvas.between(0.5, 1.3)
    )
    canvas.cover(
        handle, _bulging(canvas, handle, np.full((*SHAPE, 3), canvas.colour() * canvas.between(0, 1)))
    )
    ball = polygon(centre + radius * circle(16) * canvas.random.uniform(0.85, 1.2, 2))
    grey = np.full(3, canvas.between(0.03, 0.7)) if canvas.chance(0.7) else canvas.colour()
    grain = 1 + canvas.between(0, 0.3) * canvas.field(60, 70) + 0.3 * canvas.field(10, 12)
    canvas.cover(ball, _bulging(canvas, ball, grain[..., None] * grey.astype(np.float32)))


def borrowed(canvas: Canvas, lender: Canvas) -> None:
    """Cut a real occluder out of another face. Sunglasses stay over the eyes; the rest moves."""
    is_worn = lender.wears_sunglasses
    turn, zoom = canvas.random.normal((0, 1), (0.01, 0.04) if is_worn else (0.3, 0.12))
    shift = canvas.random.normal(0, 0.5, 2) if is_worn else canvas.random.normal((0, -6), 9)
    (x, y), (to_x, to_y) = (each.mesh[168 if is_worn else 14] for each in (lender, canvas))
    back = Affine.of(zoom, -turn, x, turn, zoom, y) @ Affine.shift(-to_x - shift[0], -to_y - shift[1])
    opacity, look = (
        warp(each, back, GRID.size, cv2.INTER_LINEAR) for each in (lender.labels[0], lender.pixels)
    )
    canvas.cover(
        (2 * blurred(opacity, 1.2) - 1).clip(0, 1), look * canvas.relit(lender) ** canvas.between(0.5, 1)
    )


def face_mask(canvas: Canvas) -> None:
    """A mask from the nose to the jaw, or a scarf that goes on down."""
    mesh, random = canvas.mesh, canvas.random
    nose = mesh[168] + (mesh[2] - mesh[168]) * (
        canvas.between(0.1, 0.7) if canvas.chance(0.7) else canvas.between(0.7, 1.25)
    )
    sag = canvas.between(0, 0.3) * _EYES
    jaw = mesh[JAW[1:-1]] + random.normal(0, 0.7, (len(JAW) - 2, 2))
    is_scarf, middle = canvas.chance(0.2), (nose + mesh[152]) / 2
    if is_scarf:
        jaw = jaw[[0, 0, -1, -1]] + _EYES * np.array([[0.3, 0], [0.9, 3], [-0.9, 3], [-0.3, 0]])
    else:
        growth = random.uniform((0.65, 0.7) if canvas.chance(0.3) else (0.95, 1.05), (1.15, 1.5))
        jaw = middle + (jaw - middle) * growth
    jaw[:, 1] = jaw[:, 1].clip(nose[1] + sag)
    left, right = (
        [(2 * nose[0] + end[0]) / 3, nose[1] + sag * canvas.between(0.3, 1)] for end in jaw[[-1, 0]]
    )
    opacity = polygon(rounded(np.vstack([jaw[-1], left, nose, right, jaw[0], jaw])))
    look = canvas.material()
    if canvas.chance(0.5):  # pleats
        look *= 1 + canvas.between(0.03, 0.15) * canvas.field(3, int(random.integers(12, 40)))[..., None]
    if canvas.chance(0.3):  # a fold down the middle
        look *= (
            1 + canvas.between(-0.2, 0.2) * np.tanh(np.arange(SHAPE[1]) - nose[0], dtype=np.float32)[:, None]
        )
    if canvas.chance(0.25):  # a hem
        look += (opacity - blurred(opacity, 1.5)).clip(0, 0.3)[..., None] * 3 * (canvas.colour() - look)
    if not is_scarf and canvas.chance(0.6):
        ears = mesh[[356, 127]] + np.array([[4, 0], [-4, 0]])
        straps = stroke([np.array([jaw[0], ears[0]]), np.array([jaw[-1], ears[1]])], canvas.between(0.7, 2))
        opacity = np.maximum(opacity, straps)
    canvas.cover(opacity, _bulging(canvas, opacity, look))


def glasses(canvas: Canvas, *, dark: bool) -> None:
    """Sunglasses are an occluder. Of clear glasses only the frame is labelled, in a class of its own."""
    lenses, bars = _eyewear(canvas)
    glass = np.maximum(*map(polygon, lenses))
    width = canvas.between(0.5, 1.3) if canvas.chance(0.55) else canvas.between(1.3, 3.8)
    frame = stroke([np.vstack([lens, lens[:1]]) for lens in lenses] + bars, width)
    colour = canvas.colour() if canvas.chance(0.4) else canvas.skin() * (0.02 + canvas.between(0, 0.8) ** 2)
    metal = colour * (1 + canvas.between(0, 0.5) * canvas.field(12, 12))[..., None]
    if dark:
        tint = canvas.material() * (canvas.between(0.02, 0.3) if canvas.chance(0.8) else 1)
        canvas.paint(glass, tint + canvas.pixels * canvas.random.choice([0, 0, 0.08, 0.18]))
        _glint(canvas, glass)
        np.maximum(canvas.labels[0], glass, out=canvas.labels[0])
        if canvas.chance(0.85):
            canvas.cover(frame, metal)
        return
    canvas.darken(np.roll(blurred(frame, 1), canvas.random.integers(1, 5), axis=0) * canvas.between(0, 0.35))
    if canvas.chance(0.4):  # shaded, and hard to see through, but clear
        canvas.paint(glass * canvas.between(0, 0.7), blurred(canvas.pixels, 1))
        canvas.darken(blurred(glass, 1.5) * canvas.between(0, 0.4))
    canvas.paint(glass * canvas.between(0, 0.2), canvas.colour() * canvas.skin()[0] * 1.5)
    _glint(canvas, glass)
    strength = canvas.between(0.75, 1.3) + canvas.between(0, 0.3) * canvas.field(8, 10)
    if canvas.chance(0.35):  # rimless below
        strength[round(lenses[0][:, 1].mean()) :] *= canvas.between(0.25, 0.6)
    canvas.paint(frame * strength.clip(0.2, 1), metal)
    canvas.labels[1] = (2 * frame).clip(0, 1)


def _somewhere(canvas: Canvas) -> F64:
    return GRID.origin + _EYES * canvas.random.normal((0, 0.75), (0.65, 0.7))


def _bulging(canvas: Canvas, opacity: F32, look: F32) -> F32:
    """Half of all things darken toward their outline."""
    if canvas.chance(0.5):
        return look
    return look * (1 - canvas.between(0, 0.8) * (1 - blurred(opacity, canvas.between(1, 4))))[..., None]


def _eyewear(canvas: Canvas) -> tuple[list[F64], list[F64]]:
    """The two lenses' outlines, and the lines of the bridge and the temples."""
    mesh, ring = canvas.mesh, circle(24)
    shape = np.sign(ring) * np.abs(ring) ** canvas.between(0.45, 1)
    shape[:, 1] *= 1 + canvas.between(-0.1, 0.25) * shape[:, 0]
    shape[:, 0] *= 1 - canvas.between(0, 0.15) * shape[:, 1]
    radii = np.array([canvas.between(0.36, 0.48), canvas.between(0.2, 0.48)])
    shape = _EYES * (
        shape * radii + (radii[0] + canvas.between(0.06, 0.13), radii[1] * canvas.between(-0.05, 0.55))
    )
    eyes = mesh[[33, 133, 362, 263]].mean(axis=0)
    middle = np.array([1.3 * mesh[168, 0] - 0.3 * eyes[0], eyes[1]]) + canvas.random.normal(0, (0.7, 1))
    lenses = [middle + shape * (side, 1) for side in (-1, 1)]
    bridge = np.array([lenses[0][13], (lenses[0][13] + lenses[1][13]) / 2 - (0, 1.2), lenses[1][13]])
    bars = [bridge] + [
        np.array([lens[22], mesh[ear] - (0, 2)]) for lens, ear in zip(lenses, (127, 356), strict=True)
    ]
    return lenses, bars + [np.array([lenses[0][16], lenses[1][16]])] * canvas.chance(0.25)


def _glint(canvas: Canvas, glass: F32) -> None:
    if canvas.chance(0.4):
        canvas.paint(glass * (canvas.field(16, 20) - canvas.between(0.8, 2)).clip(0, 0.7), np.ones(3))
