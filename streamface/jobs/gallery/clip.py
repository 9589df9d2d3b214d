"""A steadied, enlarged video of one track."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import exp
from pathlib import Path

import av
import numpy as np

from streamface.alignment import paste
from streamface.drawing import AMBER, label
from streamface.face import Face
from streamface.geometry import Affine
from streamface.jobs.gallery.view import HEAD, head_of
from streamface.picture import Picture
from streamface.video.encoder import Encoding
from streamface.video.form import Form, is_yuv
from streamface.video.sink import Sink, open_container

_FACE = 80, 256  # the least and the most pixels that a face's size is shown at
_ZOOM_LAG = 0.5  # seconds
# A crowd has many clips open at once, so none may hold frames back.
_ENCODING = Encoding("libx264", "veryfast", is_realtime=True)


class Clip:
    """The head is pinned to the middle, at one size. The file takes its name when it is whole."""

    def __init__(self, path: Path, source: Form, first: Face, job: str) -> None:
        self._path, self._partial = path, path.with_name(f".{path.name}")
        self._aspect, self._time = float(source.aspect), first.time
        _, self._unit = head_of(first.landmarks)
        self._shown = int(np.clip(self._unit, *_FACE)) // 4 * 4
        self._size = int(HEAD[0] * self._shown), int(HEAD[1] * self._shown)
        eight_bits = "yuv420p" if is_yuv(source.pix_fmt) else "rgb24"  # browsers play no deeper H.264
        form = replace(source, size=self._size, pix_fmt=eight_bits, aspect=Fraction(1))
        self._container = open_container(f"file:{self._partial.absolute()}", "mp4")
        self._sink = Sink(self._container, form, _ENCODING, start=first.time, job=job)

    def write(self, picture: Picture, before: Face, after: Face, strength: float) -> None:
        (x, y), unit = head_of(before.landmarks)
        self._unit = unit + (self._unit - unit) * exp(-max(before.time - self._time, 0) / _ZOOM_LAG)
        self._time, zoom = before.time, self._shown / self._unit
        width, height = self._size
        to_clip = Affine.shift(width / 2, height / 2) @ Affine.zoom(zoom * self._aspect, zoom)
        to_clip @= Affine.shift(-x - 0.5, -y - 0.5)
        shown = picture.resized(self._size, to_clip)
        paste(shown, to_clip, before, after, strength)
        label(shown, "ENHANCED: DETAIL IS A GUESS", (width / 2, 0), self._shown // 8, AMBER)
        assert isinstance(shown.image, av.VideoFrame)
        self._sink.write(shown.image)

    def finish(self) -> None:
        self._sink.finish()
        self._partial.replace(self._path)

    def abandon(self) -> None:
        with suppress(av.FFmpegError):  # perhaps on a full disk
            self._container.close()
        self._partial.unlink(missing_ok=True)
