"""Fit the general models that fill faces in: ours, and the paper's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamface import weights
from streamface.alignment import normalize
from streamface.face import Sighting
from streamface.pca.basis import Basis
from streamface.stages.deocclusion import general, grid
from streamface.stages.deocclusion.segmenter import Segmenter
from streamface.stages.deocclusion.shape import bend, bent
from streamface.stages.deocclusion.view import View
from streamface.stages.motion import follow
from streamface.training.bare import label
from streamface.training.paper import some, stored, train_paper_deoccluder
from streamface.training.portraits import Portrait

COMPONENTS = 64
_BRIGHTNESS = 0.5
_TYPICAL = 150
_CRISPNESS = 0.8  # of an unsharp mask, which undoes the blur of landmarks' error
_CLOSED = 0.06  # eye distances between the lips


def train_deoccluders(portraits: Sequence[Portrait], folder: Path, seed: int = 0) -> None:
    """Learn from the bare faces among the portraits. The folder must hold a segmenter, to tell which."""
    segmenter = Segmenter.load(folder)
    bare = _enough([portrait for portrait in portraits if label(portrait, segmenter).is_bare], portraits)
    train_paper_deoccluder(bare, folder, seed)
    # The mean of open and closed mouths is a blur of lips and teeth.
    train_general(some(_enough(list(filter(_has_closed_mouth, bare)), bare), seed), folder)


def train_general(bare: Sequence[Portrait], folder: Path) -> None:
    views = list(map(_evenly_lit, bare))
    shapes = np.array([view.shape for view in views])
    mean = shapes.mean(axis=0)
    fields = [bend(shape, mean) for shape in shapes]
    vectors = [grid.to_vector(bent(view.planes, field)) for view, field in zip(views, fields, strict=True)]
    basis = Basis.fit(np.stack(vectors) * grid.FOCUS, COMPONENTS)

    # Averaging blurs. The mean face gets its fine detail from the faces that need the least bending.
    typical = np.argsort(np.square(shapes - mean).sum(axis=(1, 2)))[:_TYPICAL]
    fine = np.mean([follow(views[index].luma, fields[index]) for index in typical], axis=0)
    coarse = grid.resized(grid.from_vector(basis.mean / grid.FOCUS)[0], general.DETAILED.size)
    luma = fine + grid.blurred(coarse - fine, 5) + _CRISPNESS * (fine - grid.blurred(fine, 2))
    weights.save(folder, general.MODEL, {**stored(basis), "shape": mean, "luma": luma})


def _evenly_lit(portrait: Portrait) -> View:
    face = normalize(portrait.picture, Sighting(0, portrait.landmarks), general.DETAILED)
    gain = _BRIGHTNESS / general.brightness(grid.on_grid(face), grid.FACE)
    return View.of(replace(face, pixels=general.exposed(face.pixels, gain)))


def _has_closed_mouth(portrait: Portrait) -> bool:
    mesh = portrait.landmarks.mesh
    return mesh is None or np.hypot(*(mesh[13] - mesh[14])) < _CLOSED * portrait.landmarks.eye_distance


def _enough(chosen: list[Portrait], among: Sequence[Portrait]) -> Sequence[Portrait]:
    """A folder with hardly any suitable face still gets a model."""
    return chosen if len(chosen) > 1 else among
