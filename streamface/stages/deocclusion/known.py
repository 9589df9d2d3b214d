"""Masks that the user names or paints. A mask is on the grid, with 1 where the face is hidden."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isclose
from pathlib import Path

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.errors import StreamfaceError
from streamface.face import Face, Layout
from streamface.geometry import Affine, sample
from streamface.stages.deocclusion.grid import GRID, blob
from streamface.stages.deocclusion.stills import read_still

KnownMask = Callable[[Face], F32]

_EYES = blob((0, 0), (0.92, 0.3), 4)
EYEBALLS = np.maximum(*(blob((side, 0), (0.2, 0.07), edge=0.05) for side in (-0.5, 0.5)))
REGIONS = {
    "eyes": _EYES,
    "mouth": blob((0, 1.1), (0.68, 0.42), 3),
    "glasses": blob((0, 0.06), (1.02, 0.4), 5) * (1 - EYEBALLS),
}
_STANDARD = Layout.paper()


def known_mask(name: str | Path) -> KnownMask:
    """One of the `REGIONS`, or the mask in a picture's file."""
    if name in REGIONS:
        return lambda face: REGIONS[str(name)]
    return _Painted(Path(name), _read(Path(name)))


@dataclass(frozen=True, eq=False)
class _Painted:
    """A mask in the frame's proportions lies on the frame; one in the standard face's, on each face."""

    path: Path
    plane: F32

    def __call__(self, face: Face) -> F32:
        height, width = self.plane.shape
        places = [(face.frame, face.transform @ GRID.to(face.layout)), (_STANDARD.size, GRID.to(_STANDARD))]
        for (across, down), to_place in reversed(places) if (width, height) == _STANDARD.size else places:
            if isclose(width / height, across / down, rel_tol=0.02):
                to_plane = Affine.zoom(width / across, height / down) @ to_place
                return sample(self.plane, to_plane, GRID.size, cv2.INTER_LINEAR)
        raise StreamfaceError(
            f"the mask {self.path} is {width}×{height}: give it the shape of the frame,"
            f" {face.frame[0]}×{face.frame[1]}, or of the standard face, 96×128"
        )


def _read(path: Path) -> F32:
    """White hides. In a picture with transparent parts, whatever is painted hides."""
    planes = np.atleast_3d(read_still(path, "mask", cv2.IMREAD_UNCHANGED)).astype(np.float32)
    is_transparent = planes.shape[2] == 4 and np.ptp(planes[..., 3]) > 0
    plane: F32 = planes[..., 3] if is_transparent else planes[..., :3].max(axis=2)
    if plane.min() == plane.max():
        raise StreamfaceError(f"the mask {path} is blank: paint what hides the face in white on black")
    plane -= plane.min()
    plane /= plane.max()
    return plane
