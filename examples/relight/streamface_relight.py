"""A streamface stage for people who sit with their back to a window."""

from dataclasses import dataclass, replace
from math import exp

import numpy as np

from streamface import Face


@dataclass(frozen=True)
class Light:
    """What is remembered of one track."""

    gain: float
    time: float


@dataclass(frozen=True)
class Relight:
    """Brightens a face that is in shadow, as a fill light would.

    It goes by the face's highlights, which depend less on the skin's own tone than its mean does.
    """

    highlight: float = 0.55  # the luma that the brightest parts should reach
    max_gain: float = 2.0  # more would show mostly noise
    settling: float = 0.5  # seconds

    def apply(self, face: Face, previous: Light | None) -> tuple[Face, Light]:
        # The face is upright and centred, so a place on it is a place in the array.
        (x, y), eyes = face.layout.origin, face.layout.eyes
        rows, columns = np.ogrid[: face.pixels.shape[1], : face.pixels.shape[2]]
        distance = np.hypot((columns - x) / (1.3 * eyes), (rows - y - 0.4 * eyes) / (1.7 * eyes))

        seen = face.pixels[0][(distance < 0.5) & (face.inside > 0)]
        brightest = float(np.quantile(seen, 0.98)) if seen.size else self.highlight
        gain = min(max(self.highlight / max(brightest, 0.01), 1), self.max_gain)
        if previous:  # follow the light slowly, or the face would flicker
            gain += (previous.gain - gain) * exp(-abs(face.time - previous.time) / self.settling)

        # Lift the shadows and not the window behind, most in the middle and not at all at the rim.
        spot = np.clip(2.5 * (1 - distance), 0, 1).astype(np.float32)
        lift = 1 + (gain - 1) * spot * spot * (3 - 2 * spot) * (1 - face.pixels[0].clip(0, 1)) ** 2
        grey = np.float32([0, 0.5, 0.5])[:, None, None]
        pixels = (face.pixels - grey) * lift + grey
        return replace(face, pixels=pixels, done={**face.done, "relit": round(gain, 2)}), Light(
            gain, face.time
        )
