"""One look at a face, in the forms that de-occlusion needs."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.face import Face, Layout
from streamface.geometry import Affine, sample
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.shape import inside, shape_of


@dataclass(frozen=True, eq=False)
class View:
    planes: F32  # (3, height, width) on the grid
    vector: F32  # the same, from `grid.to_vector`
    luma: F32  # on `layout`, with all the detail that the face came with
    layout: Layout
    shape: F32 | None
    to_source: Affine  # from the grid

    @classmethod
    def of(cls, face: Face) -> "View":
        planes, to_source = grid.on_grid(face), face.transform @ grid.GRID.to(face.layout)
        return cls(
            planes, grid.to_vector(planes), face.pixels[0].copy(), face.layout, shape_of(face), to_source
        )

    @property
    def length(self) -> float:
        """From the eyes to the mouth, in eye distances, as the face was in the source."""
        across, down = np.hypot(*self.to_source.matrix[:, :2])
        return float(down / across) * grid.GRID.mouth_drop

    @cached_property
    def face(self) -> F32:
        """On the grid: 1 within this face's outline, and 0 beyond it."""
        return grid.FACE if self.shape is None else inside(self.shape)

    def misfit(self, luma: F32, seen: F32) -> float:
        """How far a luma's pattern is from that of the visible face: 0 if the same, about 1 if unrelated."""
        planes = self.planes[0], luma, seen, seen * grid.FACE
        real, other, seen, weight = (grid.resized(plane, grid.HALF.size) for plane in planes)
        # Light is averaged over what is seen alone, or a bright occluder would darken its surroundings.
        nearby = grid.blurred(seen, 3) + np.float32(1e-4)
        real, other = (plane - grid.blurred(plane * seen, 3) / nearby for plane in (real, other))
        return float(np.vdot(weight, np.square(real - other)) / (np.vdot(weight, real**2 + other**2) + 1e-3))


def relaid(luma: F32, old: Layout, new: Layout) -> F32:
    return luma if old == new else sample(luma, new.to(old), new.size, cv2.INTER_CUBIC)


@dataclass(frozen=True, eq=False)
class Fill:
    """A guess at a view without its occluder."""

    planes: F32  # (3, height, width) on the grid
    luma: F32  # on the view's layout
    steps: int  # that the recursion took

    def mixed(self, other: "Fill", share: float) -> "Fill":
        planes, luma = (
            (1 - share) * a + share * b for a, b in ((self.planes, other.planes), (self.luma, other.luma))
        )
        return Fill(planes, luma, max(self.steps, other.steps))
