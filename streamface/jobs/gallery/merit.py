"""How good a view of a face one frame gives, judged from the source alone."""

import cv2
import numpy as np

from streamface.alignment import fit
from streamface.face import Landmarks, Layout, Sighting
from streamface.picture import Picture

_CORE = Layout(24, (40, 48), 0.5)  # brows to lips, with no background
_NOSE, _CHEEKS, _BROW, _CHIN = 1, [234, 454], 10, 152  # in the mesh
_LEVEL_NOSE = 0.57  # of the way from the brow to the chin
_TURN, _NOD = 0.3, 0.2  # shifts of the nose, in faces, that halve the merit
_FLAT = 1e-4


def merit(picture: Picture, sighting: Sighting) -> float:
    """Return a figure that compares the frames of one track: larger, more frontal and sharper is higher."""
    landmarks = sighting.landmarks
    luma = picture.luma(fit(landmarks.points, _CORE), _CORE.size)
    smooth, coarse, shading = (cv2.GaussianBlur(luma, (0, 0), sigma) for sigma in (0.7, 1.5, 4))
    # A ratio of two bands ignores the light, and the finest band is left out, as noise lives there.
    sharpness = cv2.norm(smooth, coarse) / (cv2.norm(coarse, shading) + _FLAT)
    # A hand or a passer-by adds edges, but seldom on both sides alike.
    features = cv2.subtract(coarse, shading)
    symmetry = float(np.vdot(features, features[:, ::-1])) / (cv2.norm(features) ** 2 + _FLAT)
    looks = sharpness * (1.5 + symmetry) ** 2 * _frontality(landmarks)
    return float(sighting.weight * landmarks.eye_distance**0.75 * looks * _shown(picture, landmarks))


def _frontality(landmarks: Landmarks) -> float:
    """1 where the nose lies in the middle of the face."""
    if (mesh := landmarks.mesh) is None:
        return 1

    def along(start: int, end: int) -> float:
        axis = mesh[end] - mesh[start]
        return float((mesh[_NOSE] - mesh[start]) @ axis / (axis @ axis))

    return 1 / (
        1 + ((along(*_CHEEKS) - 0.5) / _TURN) ** 2 + ((along(_BROW, _CHIN) - _LEVEL_NOSE) / _NOD) ** 2
    )


def _shown(picture: Picture, landmarks: Landmarks) -> float:
    """1 where the whole face lies in the frame, and far less where a part does not."""
    points = landmarks.points if landmarks.mesh is None else landmarks.mesh
    return float(((points >= 0) & (points < picture.size)).all(axis=1).mean()) ** 4
