"""Drawn hands: a jointed skeleton of capsules, posed at random and shaded."""

import cv2
import numpy as np

from streamface.arrays import F32, F64

SIDE = 112  # of a drawing, with the knuckles at its centre and the fingers pointing up
PALM = 34  # pixels across

# In palm widths, the index finger first: where each finger starts across the palm, and its length.
_FINGERS = ((-0.37, 0.98), (-0.12, 1.08), (0.13, 1.0), (0.37, 0.8))
_BONES = (0.44, 0.31, 0.25)
_FAR = -1e3

_Capsule = tuple[F64, F64, float]  # its two ends and its radius


def draw_hand(random: np.random.Generator) -> F32:
    """Return (SIDE, SIDE, 3): opacity, brightness near 1, and how pink the skin is."""
    turn = cv2.Rodrigues(random.normal(0, (0.4, 0.7, 0.05)))[0]
    height = np.full((SIDE, SIDE), _FAR, np.float32)
    marks = np.zeros((2, SIDE, SIDE), np.uint8)  # creases, nails
    body, fingers = _skeleton(random)
    for start, end, radius in body + [bone for finger in fingers for bone in finger]:
        _raise(height, PALM * turn @ start + SIDE / 2, PALM * turn @ end + SIDE / 2, PALM * radius)
    for finger in fingers:
        for index, (start, end, radius) in enumerate(finger):
            start, end = ((PALM * turn @ point + SIDE / 2)[:2] for point in (start, end))
            angle = float(np.degrees(np.arctan2(*(end - start)[::-1])))
            cv2.ellipse(marks[0], (tuple(start), (2, PALM * radius * 1.4), angle), 1, -1)
            if index == len(finger) - 1:
                cv2.ellipse(marks[1], (tuple(end), (PALM * radius * 1.5, PALM * radius * 1.2), angle), 1, -1)
    creases, nails = (cv2.GaussianBlur(mark.astype(np.float32), (0, 0), 0.7) for mark in marks)
    opacity = (height > _FAR).astype(np.float32)
    brightness = _shade(height, opacity, random) * (1 - random.uniform(0, 0.2) * creases)
    brightness *= 1 + random.uniform(-0.15, 0.3) * nails
    return np.dstack([opacity, brightness, nails + creases / 2]).astype(np.float32)


def _skeleton(random: np.random.Generator) -> tuple[list[_Capsule], list[list[_Capsule]]]:
    wrist = np.array([0, 1.05, 0])
    body: list[_Capsule] = [(wrist, wrist + np.array([random.normal(0, 0.4), 2, 0]), 0.33)]
    curl, spread, girth = (
        random.choice([0.1, 0.3, 0.6, 1.1]),
        random.exponential(0.2),
        random.uniform(0.1, 0.135),
    )
    toward = random.choice([-1, 1])
    fingers = []
    for across, length in _FINGERS:
        knuckle = np.array([across, 0.3 * across**2 + 0.1 * across, 0])
        body.append((knuckle, wrist + np.array([across * 0.45, 0, 0]), 0.17))
        bend = random.uniform(0, 1.2) if random.random() < 0.2 else curl + random.normal(0, 0.08)
        lean = across * (spread - 0.08) + random.normal(0, 0.04)
        fingers.append(_finger(knuckle, lean, toward * bend, [length * bone for bone in _BONES], girth))
    root = np.array([-0.25, 0.85, 0])
    thumb = _finger(
        root, random.uniform(-1.1, -0.35), toward * random.uniform(0, 0.4), [0.5, 0.35, 0.28], 0.16
    )
    return body, [*fingers, thumb]


def _finger(joint: F64, lean: float, bend: float, lengths: list[float], radius: float) -> list[_Capsule]:
    bones = []
    for index, length in enumerate(lengths):
        pitch = bend * (index + 0.7)
        tip = joint + length * np.array(
            [np.sin(lean) * np.cos(pitch), -np.cos(lean) * np.cos(pitch), np.sin(pitch)]
        )
        bones.append((joint, tip, radius * (1 - 0.09 * index)))
        joint = tip
    return bones


def _raise(height: F32, start: F64, end: F64, radius: float) -> None:
    """Lift the height map to a capsule's near surface."""
    low = (np.minimum(start, end)[:2] - radius).clip(0, SIDE).astype(int)
    high = (np.maximum(start, end)[:2] + radius + 2).clip(0, SIDE).astype(int)
    y, x = np.ogrid[low[1] : high[1], low[0] : high[0]]
    across, down, out = end - start
    along = (((x - start[0]) * across + (y - start[1]) * down) / (across**2 + down**2 + 1e-6)).clip(0, 1)
    room = radius**2 - (x - start[0] - along * across) ** 2 - (y - start[1] - along * down) ** 2
    surface = np.where(room > 0, start[2] + along * out + np.sqrt(room.clip(0)), _FAR)
    region = height[low[1] : high[1], low[0] : high[0]]
    np.maximum(region, surface, out=region)


def _shade(height: F32, opacity: F32, random: np.random.Generator) -> F32:
    """Diffuse light from one side, and darkness in the gaps between fingers."""
    floor = np.where(opacity > 0, height, height[opacity > 0].min() - 2)
    smooth = cv2.GaussianBlur(floor, (0, 0), random.uniform(0.5, 1.2))
    down, across = (slope.clip(-2.5, 2.5) for slope in np.gradient(smooth))
    light = random.normal(0, 0.6, 2)
    lit = ((1 - across * light[0] - down * light[1]) / np.sqrt(1 + across**2 + down**2)).clip(0)
    gaps = (cv2.GaussianBlur(floor, (0, 0), 2.5) - floor).clip(0, 2) / 2
    ambient = random.uniform(0.35, 0.85)
    shade = (ambient + (1 - ambient) * lit) * (1 - random.uniform(0.1, 0.55) * gaps)
    brightness: F32 = (shade / np.median(shade[opacity > 0])).astype(np.float32)
    return brightness
