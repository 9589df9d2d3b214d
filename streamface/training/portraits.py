"""A folder of photographs, as faces to train on."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamface.alignment import fit
from streamface.arrays import Array
from streamface.detection.portrait import PortraitFinder
from streamface.errors import StreamfaceError
from streamface.face import Landmarks, Layout
from streamface.geometry import Affine
from streamface.picture import Picture
from streamface.stages.deocclusion.stills import read_still

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
MASK_SUFFIX = ".mask.png"  # added to a photograph's whole name
FEWEST_PIXELS = 28  # between the eyes; a smaller face has no detail to teach
_MOST_PIXELS = 192  # a larger face is shrunk, which bounds the memory that a photograph takes
_SURROUNDINGS = 3  # eye distances kept on each side of the face


@dataclass(frozen=True, eq=False)
class Portrait:
    """A photograph, cut down to the surroundings of its main face."""

    path: Path
    picture: Picture  # of an RGB array
    landmarks: Landmarks
    to_picture: Affine  # from the photograph
    mask: Array | None  # bytes, of the picture's size: 255 on an occluder, 0 off any, between if unsure


def photographs(folders: Iterable[Path]) -> list[Path]:
    """List the files under some folders, in a fixed order, less the hidden ones and the masks."""
    paths: list[Path] = []
    for folder in folders:
        try:
            os.scandir(folder).close()  # `rglob` would pass over every fault in silence
        except OSError as error:
            raise StreamfaceError(f"cannot read the folder {folder}: {error.strerror}") from None
        paths += sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    return [path for path in paths if not path.name.endswith(MASK_SUFFIX)]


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
    return _cut_down(path, pixels, landmarks, _mask_of(path, pixels))


def _mask_of(path: Path, pixels: Array) -> Array | None:
    path = path.with_name(path.name + MASK_SUFFIX)
    mask = read_still(path, "mask", cv2.IMREAD_GRAYSCALE) if path.exists() else None
    if mask is not None and mask.shape != pixels.shape[:2]:
        raise StreamfaceError(f"its mask {path.name} is of another size")
    return mask


def _cut_down(path: Path, pixels: Array, landmarks: Landmarks, mask: Array | None) -> Portrait:
    centre, reach = landmarks.points.mean(axis=0), _SURROUNDINGS * landmarks.eye_distance
    (left, top), (right, bottom) = np.maximum(centre - reach, 0).astype(int), (centre + reach).astype(int)
    shrink = min(_MOST_PIXELS / landmarks.eye_distance, 1)

    def cut(whole: Array) -> Array:
        return cv2.resize(whole[top:bottom, left:right], None, None, shrink, shrink, cv2.INTER_AREA)

    to_cut = Affine.zoom(shrink, shrink) @ Affine.shift(-left, -top)
    mesh = None if landmarks.mesh is None else to_cut(landmarks.mesh)
    landmarks = Landmarks(to_cut(landmarks.points), mesh)
    return Portrait(path, Picture.of(cut(pixels)), landmarks, to_cut, None if mask is None else cut(mask))
