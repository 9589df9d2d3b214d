"""Points, ids and masks on a picture of any format. Only the pixels around each mark are touched."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from streamface.alignment import feather
from streamface.arrays import F32, F64, Array
from streamface.face import Face, Layout, Sighting
from streamface.geometry import Affine
from streamface.picture import Picture

Colour = tuple[float, float, float]  # Y, U and V. All but black are bright, so that they show on grey video.
GREEN, AMBER, GREY = (0.72, 0.45, 0.24), (0.78, 0.24, 0.65), (0.75, 0.5, 0.5)
_MAGENTA, _BLACK = (0.6, 0.68, 0.79), (0.04, 0.5, 0.5)
_WASH, _HALO = 0.45, 0.55  # opacities
_LINE = 500  # the frame's shorter side, in widths of a line
_SMALLEST_TEXT = 9  # pixels
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_BITS = 4  # of a pixel's fraction, so that marks move as smoothly as the face does


def draw(output: Picture, to_output: Affine, sightings: Sequence[Sighting], faces: Sequence[Face]) -> None:
    """Mark every face found: in green with its outline if it was restored, and otherwise in grey."""
    line = max(min(output.size) / _LINE, 1)
    restored = {face.track: face for face in faces}
    labels = []
    for sighting in sightings:
        points, face = to_output(sighting.landmarks.points), restored.get(sighting.track)
        eyes = sighting.landmarks.eye_distance * to_output.step
        if (points.max(axis=0) < -eyes).any() or (points.min(axis=0) - eyes > output.size).any():
            continue  # `follow` has left it out of the view
        outline, colour = np.empty((0, 2)), GREEN if face else GREY
        if face:
            to_face = to_output @ face.transform
            outline = to_face(_outline() * face.layout.size - 0.5)
            if face.filled is not None:
                _lay(output, to_face, _WASH * face.filled, _MAGENTA)
        _trace(output, points, outline, eyes, line, colour)
        x, y = points[:2].mean(axis=0).tolist()
        top = outline[:, 1].min() if face else y - eyes
        labels.append((str(sighting.track), x, top - line, colour))
    for text, x, bottom, colour in labels:  # last, so that no neighbour's marks cross them
        label(output, text, (x, bottom), max(round(8 * line), _SMALLEST_TEXT), colour)


def label(picture: Picture, text: str, foot: tuple[float, float], height: int, colour: Colour) -> None:
    """Stand a plate with dark letters on the point `foot`, or as near it as the picture allows."""
    letters = lettering(text, height)
    rows, columns = letters.shape
    left = max(min(round(foot[0] - columns / 2), picture.size[0] - columns), 0)
    top = max(min(round(foot[1] - rows), picture.size[1] - rows), 0)
    _lay(picture, Affine.shift(left, top), np.ones_like(letters), colour)
    _lay(picture, Affine.shift(left, top), letters, _BLACK)


def lettering(text: str, height: int) -> F32:
    """Return the coverage, 0..1, of a line whose capitals are about `height` pixels high, with a margin."""
    weight, margin = 1 + height // 14, height // 3
    scale = height / cv2.getTextSize("H", _FONT, 1, 1)[0][1] * 1.2
    (width, _), _ = cv2.getTextSize(text, _FONT, scale, weight)
    ink = np.zeros((height + 2 * margin, width + 2 * margin), np.uint8)
    cv2.putText(ink, text, (margin, margin + height), _FONT, scale, 255, weight, cv2.LINE_AA)
    return _coverage(ink)


def _trace(output: Picture, points: F64, outline: F64, eyes: float, line: float, colour: Colour) -> None:
    """Draw dots and a closed line, with a dark halo that sets them off from any ground."""
    # A tiny face must not vanish under its own marks.
    line, dot, halo = min(line, max(eyes / 12, 1)), min(1.8 * line, eyes / 9), _HALO * min(eyes / 24, 1) ** 2
    every, reach = np.concatenate([points, outline]), 2 * max(line, dot) + 3
    corner = np.floor(every.min(axis=0) - reach).clip(0, output.size)
    width, height = (np.ceil(every.max(axis=0) + reach).clip(0, output.size) - corner).astype(int)
    if not (width and height):
        return
    ink = np.zeros((height, width), np.uint8)
    dots, path = (np.rint((each - corner) * 2**_BITS).astype(np.int32) for each in (points, outline))
    cv2.polylines(ink, [path], True, 255, round(line), cv2.LINE_AA, _BITS)
    for centre in dots.tolist():
        cv2.circle(ink, centre, round(dot * 2**_BITS), 255, cv2.FILLED, cv2.LINE_AA, _BITS)
    place = Affine.shift(*corner)
    _lay(output, place, halo * _coverage(cv2.dilate(ink, np.ones((3, 3), np.uint8))), _BLACK)
    _lay(output, place, _coverage(ink), colour)


def _lay(picture: Picture, to_picture: Affine, cover: F32, colour: Colour) -> None:
    picture.paint(to_picture, np.stack([np.full_like(cover, value) for value in colour]), 1, cover)


def _coverage(ink: Array) -> F32:
    return np.multiply(ink, 1 / 255, dtype=np.float32)


@cache
def _outline() -> F64:
    """(points, 2), in parts of the grid's sides: where the feather lets half of the change through."""
    layout = Layout.tight(256)
    [contour], _ = cv2.findContours(
        (feather(layout) > 0.5).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    return np.asarray((contour[::32, 0] + 0.5) / layout.size, np.float64)
