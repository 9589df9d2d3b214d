"""One frame of a track, kept small until it is made into a before-and-after picture."""

from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np

from streamface.alignment import paste
from streamface.arrays import F32, F64, Array
from streamface.drawing import lettering
from streamface.face import Face, Landmarks
from streamface.geometry import Affine
from streamface.picture import Picture
from streamface.video.form import Form
from streamface.video.pictures import picture_bytes

HEAD = np.array([4.0, 5.0])  # the width and height that a head is given, in face sizes
_PANEL = 400  # pixels across, at the least
_BAND = 0.1  # of a panel's width
_DARK, _LIGHT, _AMBER = (22, 27, 34), (232, 237, 243), (243, 185, 95)


def head_of(landmarks: Landmarks) -> tuple[F64, float]:
    """Return the middle of a head, and its face's size."""
    eyes, mouth = landmarks.points.reshape(2, 2, 2).mean(axis=1)
    return 0.85 * eyes + 0.15 * mouth, landmarks.span


@dataclass(frozen=True, eq=False)
class View:
    """The source's own pixels around a head, and what the stages made of the face."""

    cut: Picture
    corner: tuple[int, int]  # of the cut, in the source
    before: Face
    after: Face

    @classmethod
    def of(cls, picture: Picture, before: Face, after: Face, aspect: float) -> "View":
        middle, unit = head_of(before.landmarks)
        # Even numbers keep subsampled colour where it was.
        sides = np.minimum(np.ceil(HEAD * unit / (aspect, 1) / 2) * 2, picture.size)
        left, top = ((middle - sides / 2).clip(0, picture.size - sides) // 2 * 2).astype(int).tolist()
        cut = picture.resized((int(sides[0]), int(sides[1])), Affine.shift(-left, -top))
        return cls(cut, (left, top), before, after)

    def png(self, caption: str, strength: float, aspect: float, job: str) -> bytes:
        """Set the original, each pixel repeated and none changed, beside the enhanced head."""
        width, height = self.cut.size
        down = int(np.ceil(_PANEL / (width * aspect)))
        across = max(round(down * aspect), 1)
        large = self.cut.resized((width * across, height * down))
        to_large = Affine.zoom(across, down) @ Affine.shift(-self.corner[0], -self.corner[1])
        paste(large, to_large, self.before, self.after, strength)
        original, enhanced = _rgb(self.cut).repeat(down, 0).repeat(across, 1), _rgb(large)
        side = large.size[0]
        band = round(_BAND * side)
        titles = [
            _band("ORIGINAL PIXELS", side, band, _LIGHT, _DARK),
            _band("ENHANCED: DETAIL IS A GUESS", side, band, _DARK, _AMBER),
        ]
        rows = [
            np.hstack(titles),
            np.hstack([original, enhanced]),
            _band(caption, 2 * side, band, _LIGHT, _DARK),
        ]
        frame = av.VideoFrame.from_ndarray(np.vstack(rows), "rgb24")
        return picture_bytes(frame, Form.of(frame, Fraction(1)), ".png", job)


def _rgb(picture: Picture) -> Array:
    return _bytes(255 * picture.rgb(Affine.shift(0, 0), picture.size))


def _band(text: str, width: int, height: int, ink: tuple[int, ...], ground: tuple[int, ...]) -> Array:
    letters = lettering(text, round(0.35 * height))
    if (shrink := width / letters.shape[1]) < 1:
        letters = np.asarray(cv2.resize(letters, None, None, shrink, shrink, cv2.INTER_AREA), np.float32)
    rows, columns = height - letters.shape[0], width - letters.shape[1]
    cover = np.pad(letters, ((rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2)))
    return _bytes(ground + cover[..., None] * np.subtract(ink, ground))


def _bytes(values: F32) -> Array:
    return np.rint(values).clip(0, 255).astype(np.uint8)
