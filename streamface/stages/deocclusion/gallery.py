"""A track's own face space: the PCA of a bounded number of its clear views."""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.face import Layout
from streamface.pca.basis import Basis, decompose
from streamface.pca.recursive import Recursion
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.view import View, relaid

CAPACITY = 24
_RECURSION = Recursion(epsilon=0.01, cap=4, noise=0.02)
_NOVEL = 0.006  # the RMS distance from face space, in 0..1, from which a view is worth keeping


@dataclass(frozen=True, eq=False)
class Gallery:
    views: tuple[View, ...]  # the oldest first
    basis: Basis
    mix: F32  # (views, components), as `decompose` gives it

    @classmethod
    def of(cls, views: tuple[View, ...]) -> "Gallery":
        return cls(views, *decompose(np.stack([view.vector for view in views]) * grid.FOCUS, CAPACITY))

    def with_view(self, view: View) -> "Gallery":
        """Learn a view if it is new. When full, forget the older of the two that are most alike."""
        vector = view.vector * grid.FOCUS
        if np.sqrt(np.square(vector - self.basis.reconstruct(vector)).mean()) < _NOVEL:
            return self
        views = list(self.views)
        if len(views) == CAPACITY:
            places = self.mix * self.basis.variances  # each view's coefficients, up to a factor
            gaps = np.square(places[:, None] - places).sum(axis=2) + np.tril(np.full((CAPACITY,) * 2, np.inf))
            del views[gaps.min(axis=1).argmin()]
        return Gallery.of((*views, view))

    def solve(self, vector: F32, seen: F32, start: F32 | None) -> tuple[F32, int]:
        """The likeliest coefficients, and the steps taken. seen: on the grid, 1 where the face shows."""
        return _RECURSION.solve(self.basis, vector * grid.FOCUS, grid.to_vector((seen,) * 3), start)

    def project(self, vector: F32) -> F32:
        return self.basis.project(vector * grid.FOCUS)

    def instance(self, coefficients: F32) -> F32:
        return self.basis.instance(coefficients) / grid.FOCUS

    def luma(self, coefficients: F32, layout: Layout) -> F32:
        """The instance's luma in full detail: the same mix of the views, as in an eigentransform."""
        shares = self.mix @ coefficients
        shares += (1 - shares.sum()) / len(shares)
        sums = {each: np.zeros(each.size[::-1], np.float32) for each in {view.layout for view in self.views}}
        for view, share in zip(self.views, shares.tolist(), strict=True):
            cv2.scaleAdd(view.luma, share, sums[view.layout], sums[view.layout])
        return reduce(np.add, (relaid(luma, each, layout) for each, luma in sums.items()))
