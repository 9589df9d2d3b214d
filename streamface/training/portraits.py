"""A folder of photographs, as faces to train on."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamface.alignment import fit
from streamface.detection.portrait import PortraitFinder
from streamface.errors import StreamfaceError
from streamface.face import Landmarks, Layout
from streamface.geometry import Affine
from streamface.picture import Picture
from streamface.stages.deocclusion.stills import read_still

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
FEWEST_PIXELS = 28  # between the eyes; a smaller face has no detail to teach
_MOST_PIXELS = 192  # a larger face is shrunk, which bounds the memory that a photograph takes
_SURROUNDINGS = 3  # eye distances kept on each side of the face


@dataclass(frozen=True, eq=False)
class Portrait:
    """A photograph, cut down to the surroundings of its main face."""

    path: Path
    picture: Picture  # of an RGB array
    landmarks: Landmarks


def photographs(folders: Iterable[Path]) -> list[Path]:
    """List the files under some folders, in a fixed order, less the hidden ones."""
    paths: list[Path] = []
    for folder in folders:
        try:
            os.scandir(folder).close()  # `rglob` would pass over every fault in silence
        except OSError as error:
            raise StreamfaceError(f"cannot read the folder {folder}: {error.strerror}") from None
        paths += sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    return paths


def load_portraits(
    paths: Iterable[Path], skipped: Callable[[Path, str], None] = lambda path, reason: None
) -> list[Portrait]:
    """Find each photograph's face. `skipped` is told of those that cannot be used, and why."""
    finder, portraits = PortraitFinder(), []
    for path in paths:
        try:
            portraits.append(_load(path, finder))
        except StreamfaceError as error:
            skipped(path, str(error))
    return portraits


def _load(path: Path, finder: PortraitFinder) -> Portrait:
    if path.suffix.lower() not in SUFFIXES:
        raise StreamfaceError("not a photograph")
    try:
        pixels = read_still(path, "photograph")
    except StreamfaceError:
        raise StreamfaceError("cannot be read") from None
    landmarks = finder.find(Picture.of(pixels))
    if landmarks is None:
        raise StreamfaceError("no face found")
    if landmarks.eye_distance < FEWEST_PIXELS:
        raise StreamfaceError(f"the face is too small: its eyes are {landmarks.eye_distance:.0f} px apart")
    (across, _, _), (_, down, _) = np.abs(fit(landmarks.points, Layout.tight(4)).matrix)
    if down > 1.6 * across:
        raise StreamfaceError("the face is turned too far")
    return _cut_down(path, pixels, landmarks)


def _cut_down(path: Path, pixels: np.ndarray, landmarks: Landmarks) -> Portrait:
    centre, reach = landmarks.points.mean(axis=0), _SURROUNDINGS * landmarks.eye_distance
    (left, top), (right, bottom) = np.maximum(centre - reach, 0).astype(int), (centre + reach).astype(int)
    cut, shrink = pixels[top:bottom, left:right], min(_MOST_PIXELS / landmarks.eye_distance, 1)
    cut = cv2.resize(cut, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    to_cut = Affine.zoom(shrink, shrink) @ Affine.shift(-left, -top)
    mesh = None if landmarks.mesh is None else to_cut(landmarks.mesh)
    return Portrait(path, Picture.of(cut), Landmarks(to_cut(landmarks.points), mesh))
