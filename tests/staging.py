"""Scenes whose faces are known: the two portraits' heads, placed on a textured wall."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from streamface.detection.portrait import PortraitFinder
from streamface.detection.tracking import open_tracker
from streamface.picture import Picture


@cache
def _portrait(name):
    rgb = cv2.imread(Path(__file__).parent / f"data/{name}.jpg", cv2.IMREAD_COLOR_RGB)
    return rgb, PortraitFinder().find(Picture.of(rgb))


@cache
def _shrunk(name, eyes):
    rgb, landmarks = _portrait(name)
    zoom = eyes / landmarks.eye_distance
    return cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), (
        landmarks.points + 0.5
    ) * zoom - 0.5


def wall(width=320, height=180, seed=0):
    random = np.random.default_rng(seed)
    layers = [cv2.resize(random.normal(0, 22, (3 * n, 5 * n, 3)), (width, height)) for n in (1, 5)]
    return (115 + sum(layers)).clip(0, 255).astype(np.uint8)


def place(frame, name, x, y, eyes=16, degrees=0):
    """Paint a head with the point between its eyes at (x, y). Return its four points."""
    rgb, points = _shrunk(name, eyes)
    between = points[:2].mean(axis=0)
    matrix = cv2.getRotationMatrix2D(between, degrees, 1)
    matrix[:, 2] += (x, y) - between
    head = np.zeros(rgb.shape[:2], np.uint8)
    cv2.ellipse(head, (between + np.array([0, 0.3 * eyes]), (3.4 * eyes, 5 * eyes), 0), 255, -1)
    size = frame.shape[1::-1]
    covered = cv2.warpAffine(head, matrix, size) > 127
    frame[covered] = cv2.warpAffine(rgb, matrix, size, flags=cv2.INTER_CUBIC)[covered]
    return points @ matrix[:, :2].T + matrix[:, 2]


def staged(*heads, on=None):
    """A frame with these heads, each given as `place` takes it, the last in front."""
    frame = wall() if on is None else on.copy()
    for head in heads:
        place(frame, *head)
    return frame


def timed(frames, rate=30):
    return ((Picture.of(frame), index / rate) for index, frame in enumerate(frames))


def live(frames, rate=30):
    tracker = open_tracker("litert")
    return [tracker.update(*frame) for frame in timed(frames, rate)]


def filed(frames, rate=30):
    return list(open_tracker("litert").look_ahead(timed(frames, rate)))


def still(frame):
    return open_tracker("litert").update(Picture.of(frame), 0, still=True).sightings


def at(scene, x, y, within=6):
    """The sighting whose eyes are around this point, or None."""
    near = (s for s in scene.sightings if np.hypot(*(s.landmarks.points[:2].mean(axis=0) - (x, y))) < within)
    return next(near, None)


def weights(scenes):
    return np.array([max((each.weight for each in scene.sightings), default=0) for scene in scenes])


def numbers(scenes):
    return {each.track for scene in scenes for each in scene.sightings}
