"""Carrying a mesh from one frame to the next by optical flow: steadier and cheaper than the network."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamface.arrays import F64, Array
from streamface.detection.crop import Crop, Points, are_inside, as_pairs, as_points
from streamface.detection.mesh import Mesh
from streamface.picture import Picture

_PIXELS = 64  # 16 between the eyes
_WINDOW = 9, 9
_AROUND = (np.arange(-4, 5) + 1j * np.arange(-4, 5)[:, None]).ravel().astype(np.complex64)
_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02
# Vertices spread over the face, with few on the jaw, which moves by itself, and none on the outline.
_FOLLOWED = np.array(
    [
        *(151, 69, 299, 9, 70, 105, 107, 336, 334, 300),  # forehead and brows
        *(33, 133, 362, 263, 230, 450),  # eyes
        *(168, 197, 4, 2, 129, 358),  # nose
        *(117, 346, 205, 425, 214, 434),  # cheeks
        *(61, 291, 0, 18),  # mouth
    ]
)
# These are in eye distances.
_AGREEMENT = 0.012  # how far a point of the face strays from the fitted motion
_STRAY = 0.2  # the most that a point is held to have strayed
_STRANGE = 0.03  # the say of a point whose surroundings are nothing like what they were on the clear face
_FORGIVENESS = 0.85  # the share of its straying that still counts against a point a frame later
# Leans the fit towards a plain shift: for the shift, the turn and zoom, and the turn in depth.
_RESTRAINT = np.diag([1e-9, 0.02, 0.012])


@dataclass(frozen=True)
class Motion:
    """A small rigid move of a head, as the camera sees it."""

    centre: complex
    shift: complex
    turn: complex = 0  # zoom, and turn in the picture's plane
    tilt: complex = 0  # yaw and pitch, in radians

    def __call__(self, mesh: Mesh) -> Mesh:
        offsets = mesh.points - self.centre
        points = mesh.points + self.shift + self.turn * offsets + self.tilt * mesh.depth
        return Mesh(points, abs(1 + self.turn) * mesh.depth - (offsets * self.tilt.conjugate()).real)


class Flow:
    """Follows the texture of one face.

    A point loses its say while its surroundings differ from the clear face's, and for a while after it
    strays from the rest. So an occluder, which covers one point after another, does not outvote the face.
    """

    def __init__(self, picture: Picture, mesh: Mesh) -> None:
        self._crop = mesh.crop
        self._patch = _texture(picture, self._crop)
        self._straying = np.zeros(len(_FOLLOWED))
        self.anchor(mesh)

    def anchor(self, mesh: Mesh) -> None:
        """Take the last picture, in which the face has this mesh, for the clear face."""
        self._clear = _surroundings(self._patch, _on_patch(self._crop, mesh.points[_FOLLOWED]))

    def advance(self, picture: Picture, mesh: Mesh, expected: complex) -> Motion:
        """Return how the mesh of the last picture has moved in this one, given a guess at its shift."""
        crop = Crop(mesh.crop.centre + expected, mesh.crop.across)
        patch = _texture(picture, crop)
        before = mesh.points[_FOLLOWED]
        start, guess = _on_patch(self._crop, before), _on_patch(crop, before + expected)
        end, found, mismatch = cv2.calcOpticalFlowPyrLK(
            self._patch, patch, start, guess, None, None, _WINDOW, 2, _STOP, cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        self._crop, self._patch = crop, patch
        after = crop.to_source(as_points(end), _PIXELS)
        is_usable = (found[:, 0] > 0) & are_inside(before, picture.size) & are_inside(after, picture.size)
        if not is_usable.any():
            return Motion(crop.centre, expected)
        centre, unit = mesh.crop.centre, mesh.unit
        terms = np.ones((len(before), 3), complex)
        terms[:, 1], terms[:, 2] = (before - centre) / unit, mesh.depth[_FOLLOWED] / unit
        mismatch = np.where(is_usable, mismatch[:, 0], 255).astype(np.float64)
        low = np.sort(mismatch)[len(mismatch) // 4]
        trust = is_usable / (_AGREEMENT**2 + self._straying**2) / (1 + low + mismatch) ** 3
        trust *= _STRANGE + np.vecdot(_surroundings(patch, end), self._clear).clip(0) ** 2
        (shift, turn, tilt), misses = _fit(terms, (after - before - expected) / unit, trust)
        self._straying = np.maximum(self._straying * _FORGIVENESS, np.minimum(misses, _STRAY))
        return Motion(centre, expected + shift * unit, turn, tilt)


def _fit(terms: Points, moves: Points, trust: F64) -> tuple[list[complex], F64]:
    """Solve terms @ x = moves by reweighted least squares. Return x, and how far each move misses it."""
    misses, adjoint = abs(moves), terms.conj().T
    for tolerance in (4 * _AGREEMENT, 2 * _AGREEMENT, _AGREEMENT, _AGREEMENT):
        weights = trust / (tolerance**2 + misses**2)
        weighted = adjoint * (weights / weights.sum())
        solution = np.linalg.solve(weighted @ terms + _RESTRAINT, weighted @ moves)
        misses = abs(moves - terms @ solution)
    return solution.tolist(), np.asarray(misses, np.float64)


def _texture(picture: Picture, crop: Crop) -> Array:
    """The crop's detail at a fixed contrast, which neither darkness nor a change of light upsets."""
    # The blur hides the source's pixel grid, which does not move with a small face.
    luma = cv2.GaussianBlur(crop.luma(picture, _PIXELS), (0, 0), min(max(0.6 * _PIXELS / crop.side, 0.5), 4))
    detail = luma - cv2.blur(luma, _WINDOW)
    gain = 24 / (cv2.norm(detail, cv2.NORM_L1) / detail.size + 1e-4)
    return np.asarray(cv2.addWeighted(detail, gain, detail, 0, 128, dtype=cv2.CV_8U))


def _surroundings(patch: Array, places: Array) -> Array:
    """The window around each place, as a row with no mean and of unit length."""
    lookup = (places.view(np.complex64) + _AROUND)[..., None].view(np.float32)
    windows = cv2.remap(patch, lookup, None, cv2.INTER_LINEAR).astype(np.float32)
    windows -= windows.sum(axis=1, keepdims=True) / _AROUND.size
    return np.asarray(windows / np.sqrt(np.vecdot(windows, windows) + 1)[:, None])


def _on_patch(crop: Crop, points: Points) -> Array:
    return as_pairs(crop.to_grid(points, _PIXELS)).astype(np.float32)
