"""Where a face is: optical flow, corrected by the mesh in proportion to its confidence."""

from math import exp, hypot

import numpy as np

from streamface.detection.flow import Motion
from streamface.detection.mesh import Reading

# Errors are in eye distances. The mesh's own, by its presence:
_MESH_ERROR = (-8, -3, 3, 8, 15, 20), (0.3, 0.15, 0.08, 0.05, 0.025, 0.02)
# An occluder drags the mesh and lowers its presence: this far for each unit that it falls by.
_DRAG = 0.015
_USUAL_WOBBLE = 2  # a fall in presence that means nothing
_USUAL_DECAY = 1.5  # a second, so that a lasting fall becomes the usual
# Flow's error grows with time (a second), with the way shifted, and with each radian turned.
_DRIFT, _SHIFT_ERROR, _TURN_ERROR = 0.02, 0.01, 0.12
_EASING = 0.08  # seconds over which a correction is spread


class Estimate:
    """A Kalman filter with one variance for the whole mesh.

    Motion passes straight through, so nothing lags; only the network's corrections are smoothed.
    """

    def __init__(self, reading: Reading) -> None:
        self.mesh = self._best = reading.mesh
        self.usual_presence = reading.presence
        self.fall = 0.0  # of the last reading's presence, beyond what means nothing
        self._error = self._mesh_error = _mesh_error(reading.presence)

    @property
    def is_stale(self) -> bool:
        """Would a reading be truer than the estimate?"""
        return self._error > self._mesh_error

    def move(self, motion: Motion, elapsed: float) -> None:
        self._error += (
            _DRIFT * elapsed
            + _SHIFT_ERROR * abs(motion.shift) / self.mesh.unit
            + _TURN_ERROR * (abs(motion.turn) + abs(motion.tilt))
        )
        self.usual_presence -= _USUAL_DECAY * elapsed
        self.mesh, self._best = motion(self.mesh), motion(self._best)

    def distrust(self) -> None:
        """Let the next reading all but replace the estimate."""
        self._error = max(self._error, 2 * self._mesh_error)

    def correct(self, reading: Reading) -> None:
        self.usual_presence = max(self.usual_presence, (self.usual_presence + reading.presence) / 2)
        self.fall = max(self.usual_presence - reading.presence - _USUAL_WOBBLE, 0)
        self._mesh_error = _mesh_error(reading.presence) + _DRAG * self.fall
        # A gap that neither error explains means that the flow has slipped.
        gap = float(abs(reading.mesh.points - self._best.points).mean()) / self.mesh.unit
        error = max(self._error, gap - 2 * hypot(self._error, self._mesh_error))
        gain = error**2 / (error**2 + self._mesh_error**2)
        self._best = self._best.towards(reading.mesh, gain)
        self._error = error * (1 - gain) ** 0.5

    def ease(self, elapsed: float) -> None:
        self.mesh = self.mesh.towards(self._best, 1 - exp(-elapsed / _EASING))


def _mesh_error(presence: float) -> float:
    return float(np.interp(presence, *_MESH_ERROR))
