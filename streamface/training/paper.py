"""Fit the two papers' models. Both are closed-form, and take seconds."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from streamface import weights
from streamface.alignment import fit
from streamface.arrays import Array
from streamface.face import Layout
from streamface.pca.basis import Basis
from streamface.pca.local import LocalPCA, shrink
from streamface.stages import paper_deoccluder, paper_hallucinator
from streamface.stages.deocclusion import grid
from streamface.training.bare import on_grid
from streamface.training.portraits import Portrait

EIGENFACES = 100
_MOST_FACES = 2000  # more would change little, and PCA's time grows with the cube of their number


def train_paper_hallucinator(portraits: Sequence[Portrait], folder: Path, seed: int = 0) -> None:
    layout = Layout.paper()
    high = np.stack(
        [p.picture.yuv(fit(p.landmarks.points, layout), layout.size)[0] for p in some(portraits, seed)]
    )
    arrays = {
        f"x{factor}.{name}": array.astype(np.float16)
        for factor in paper_hallucinator.FACTORS
        for name, array in asdict(LocalPCA.fit(shrink(high, factor), high)).items()
    }
    weights.save(folder, paper_hallucinator.MODEL, arrays)


def train_paper_deoccluder(bare: Sequence[Portrait], folder: Path, seed: int = 0) -> None:
    """The portraits must show bare faces: an eigenface that has learned glasses paints them back."""
    vectors = np.stack([grid.to_vector(on_grid(portrait)) for portrait in some(bare, seed)])
    weights.save(folder, paper_deoccluder.MODEL, stored(Basis.fit(vectors, EIGENFACES)))


def some(portraits: Sequence[Portrait], seed: int) -> list[Portrait]:
    """As many of the portraits as PCA needs, chosen at random."""
    return [
        portraits[index] for index in np.random.default_rng(seed).permutation(len(portraits))[:_MOST_FACES]
    ]


def stored(basis: Basis) -> dict[str, Array]:
    return {**asdict(basis), "components": basis.components.astype(np.float16)}
