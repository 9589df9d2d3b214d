"""Filling in from a track's own face space."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.geometry import Affine, warp
from streamface.pca.recursive import weights_from
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.gallery import Gallery
from streamface.stages.deocclusion.grid import GRID
from streamface.stages.deocclusion.register import register
from streamface.stages.deocclusion.view import Fill, View

_UNMOVED = Affine.shift(0, 0)
_GOOD_FIT, _BAD_FIT = 0.18, 0.28  # of `View.misfit`
_NEAR, _FAR = 0.04, 0.1  # distances from face space, between which a pixel loses its say
_LEAST_SAY = 0.2  # or a change of expression could never be followed


@dataclass(frozen=True, eq=False)
class Recollection:
    """A point in a gallery's face space, laid over one view."""

    gallery: Gallery
    coefficients: F32
    placement: Affine  # from the gallery's grid to the view's
    to_source: Affine  # from the view's grid
    steps: int = 0  # that the recursion has taken on this view

    @classmethod
    def of_clear(cls, gallery: Gallery, view: View) -> "Recollection":
        return cls(gallery, gallery.project(view.vector), _UNMOVED, view.to_source)

    def followed(self, view: View, seen: F32) -> "Recollection":
        """Carry on to the next frame. The face may have stayed put, or moved as its landmarks did."""
        stayed = view.to_source.inverse @ self.to_source @ self.placement
        return replace(self, steps=0).fitted(view, seen, stayed, _UNMOVED)

    def fitted(self, view: View, seen: F32, *other_placements: Affine) -> "Recollection":
        """Line up with what is seen of a view, then solve."""
        placement = register(self._luma, view.planes[0], seen, [self.placement, *other_placements])
        return replace(self, placement=placement, to_source=view.to_source).solved(view, seen)

    def solved(self, view: View, seen: F32) -> "Recollection":
        """Go on with the recursion, on what is seen of a view less what lies far from face space."""
        planes = _moved(view.planes, self.placement)
        seen = warp(seen, self.placement, GRID.size, cv2.INTER_LINEAR, extend=False)
        seen *= weights_from(grid.blurred(np.abs(planes[0] - self._luma), 2), _NEAR, _FAR).clip(_LEAST_SAY)
        coefficients, steps = self.gallery.solve(grid.to_vector(planes), seen, self.coefficients)
        return replace(self, coefficients=coefficients, steps=self.steps + steps)

    def trust(self, view: View, seen: F32) -> float:
        """From 1 where its pattern is that of the visible face, to 0 where it is too far off to use."""
        return float(np.interp(view.misfit(self._planes[0], seen), (_GOOD_FIT, _BAD_FIT), (1, 0)))

    def vector(self) -> F32:
        if self.placement is _UNMOVED:
            return self.gallery.instance(self.coefficients)
        return grid.to_vector(self._planes)

    def fill(self, view: View) -> Fill:
        to_gallery = GRID.to(view.layout) @ self.placement.inverse @ view.layout.to(GRID)
        luma = warp(
            self.gallery.luma(self.coefficients, view.layout), to_gallery, view.layout.size, cv2.INTER_CUBIC
        )
        return Fill(self._planes, luma, self.steps)

    @property
    def _luma(self) -> F32:
        """On the gallery's grid."""
        return grid.luma_of(self.gallery.instance(self.coefficients))

    @cached_property
    def _planes(self) -> F32:
        return _moved(grid.from_vector(self.gallery.instance(self.coefficients)), self.placement.inverse)


def _moved(planes: F32, to_planes: Affine) -> F32:
    return np.stack([warp(plane, to_planes, GRID.size, cv2.INTER_LINEAR) for plane in planes])
