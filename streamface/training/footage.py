"""Make a short clip out of a still portrait: the head drifts, the face talks, blinks and is covered."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from streamface.alignment import fit
from streamface.arrays import F32, F64, Array
from streamface.face import Layout
from streamface.geometry import Affine, Size, resize

_FIELD = 28  # nodes along each side of the deformation's grid
_UNIT = Layout(1, (1, 1), 0.5)  # eye distances, from the point between the eyes


@dataclass(frozen=True, eq=False)
class Take:
    """One true frame."""

    pixels: F32  # (height, width, 3) full-range YUV
    to_frame: Affine  # from where the face began in the frame to where it is now


def film(
    photo: F32, points: F64, to_frame: Affine, size: Size, length: int, random: np.random.Generator
) -> Iterator[Take]:
    """Yield frames of `size` that show a (height, width, 3) YUV photo, first placed by `to_frame`."""
    # Rendering finer than the frame, then averaging, is what a sensor does.
    fineness = 2 if to_frame.step < 0.75 else 1
    if (shrink := to_frame.step * fineness) < 0.8:
        small = resize(
            photo, (round(photo.shape[1] * shrink), round(photo.shape[0] * shrink)), cv2.INTER_AREA
        )
        to_small = Affine.zoom(small.shape[1] / photo.shape[1], small.shape[0] / photo.shape[0])
        photo, points, to_frame = small, to_small(points), to_frame @ to_small.inverse
    to_photo = fit(points, _UNIT)
    to_face = (to_frame @ to_photo).inverse
    fine = size[0] * fineness, size[1] * fineness
    grid = Affine.zoom(1 / fineness, 1 / fineness)(np.stack(np.meshgrid(*map(np.arange, fine)), -1))
    pixels = to_face(grid).astype(np.float32)
    nodes = resize(pixels, (_FIELD, _FIELD), cv2.INTER_LINEAR)
    pace = np.exp(random.triangular(*np.log([0.05, 1.2, 4])))
    covers = _covers(pixels, photo, length, random) if random.random() < 0.12 else None
    light = (1 + _wander((12, 12), length, 0.7, random) * 0.004 * pace**0.7).astype(np.float32)
    moves = zip(_poses(length, pace, random), _expressions(nodes, length, pace, random), light, strict=True)
    for pose, expression, gain in moves:
        places = cv2.transform(pixels + resize(expression, fine, cv2.INTER_LINEAR), (to_photo @ pose).matrix)
        frame = np.asarray(
            cv2.remap(photo, places, None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT), np.float32
        )
        if covers:
            opacity, texture = next(covers)
            frame += opacity[..., None] * (texture - frame)
        frame = resize(frame, size, cv2.INTER_AREA)
        frame[..., 0] *= resize(gain, size, cv2.INTER_CUBIC)
        yield Take(frame, to_face.inverse @ pose.inverse @ to_face)


def _wander(shape: tuple[int, ...], length: int, inertia: float, random: np.random.Generator) -> F64:
    """Return (length, *shape) positions, 0 midway, whose speed has a spread of 1 and changes slowly."""
    speeds = random.standard_normal((length, *shape))
    for t in range(1, length):
        speeds[t] = inertia * speeds[t - 1] + (1 - inertia**2) ** 0.5 * speeds[t]
    path = speeds.cumsum(0)
    return np.asarray(path - path[length // 2])


def _poses(length: int, pace: float, random: np.random.Generator) -> Iterator[Affine]:
    for x, y, turn, zoom, squeeze in _wander((5,), length, 0.85, random) * pace:
        x, y, turn, zoom, squeeze = 0.013 * x, 0.01 * y, 0.004 * turn, 1 + 0.002 * zoom, 0.002 * squeeze
        yield Affine.of(zoom + squeeze, -turn, x, turn, zoom - squeeze, y)


def _expressions(nodes: F32, length: int, pace: float, random: np.random.Generator) -> Iterator[F32]:
    """Yield displacements of the nodes, in eye distances."""
    x, y = nodes[..., 0], nodes[..., 1]
    side = int(random.integers(4, 9))
    sway = (_wander((side, side, 2), length, 0.8, random) * 0.0035 * pace**0.7).astype(np.float32)
    jaw = np.exp(-((x / 0.5) ** 2) - ((y - 1.4) / 0.6) ** 2) / (1 + np.exp(((1.1 - y) / 0.04).clip(-30, 30)))
    gape = _wander((), length, 0.4, random) * random.choice([0, 0.015, 0.03, 0.05])
    eyes = np.exp(-(((np.abs(x) - 0.5) / 0.22) ** 2) - (y / 0.11) ** 2)
    gaze = _wander((), length, 0.2, random) * random.choice([0, 0.012])
    lids = np.exp(-(((np.arange(length) - random.uniform(-length, 2 * length)) / 1.3) ** 2))
    # A turning head slides its near parts past its outline.
    depth = np.sqrt((1 - (x / 1.15) ** 2 - ((y - 0.3) / 1.7) ** 2).clip(0))[..., None] - 0.85
    turn = (_wander((2,), length, 0.85, random) * (0.012, 0.007) * pace).clip(-0.2, 0.2).astype(np.float32)
    for t in range(length):
        field = resize(sway[t], (_FIELD, _FIELD), cv2.INTER_CUBIC) + turn[t] * depth
        field[..., 0] += gaze[t] * eyes
        field[..., 1] -= np.clip(gape[t], -0.1, 0.15) * jaw + 0.16 * lids[t] * eyes
        yield field


def _covers(pixels: F32, photo: F32, length: int, random: np.random.Generator) -> Iterator[tuple[F32, Array]]:
    """Yield the opacity and texture of a thing that crosses the face, which must not be painted over."""
    centre = pixels[random.integers(len(pixels)), random.integers(pixels.shape[1])]
    speed, angle = random.normal(0, 0.1, 2), random.uniform(0, np.pi)
    radii, softness = random.uniform((0.1, 0.4), (0.6, 1.5)), random.uniform(0.03, 0.2)
    turn = Affine.of(np.cos(angle), np.sin(angle), 0, -np.sin(angle), np.cos(angle), 0)
    corner, zoom = random.uniform(0, 1, 2) * photo.shape[1::-1], random.uniform(0.05, 0.2) * len(photo)
    for t in range(length):
        local = cv2.transform(pixels, (turn @ Affine.shift(*(speed * (length / 2 - t) - centre))).matrix)
        reach = np.hypot(local[..., 0] / radii[0], local[..., 1] / radii[1])
        places = (local * zoom + corner).astype(np.float32)
        texture = cv2.remap(photo, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        yield ((1 - reach) / softness).clip(0, 1).astype(np.float32), texture
