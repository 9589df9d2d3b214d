"""How a picture's stored values become colours."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from streamface.arrays import F32

# The weights of red and blue in luma, by AVColorSpace. Untagged video is taken for BT.601.
_BT601 = (0.299, 0.114)
_LUMA_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}


@dataclass(frozen=True, eq=False)
class Colours:
    """The affine map from stored values to full-range YUV in 0..1, and from that to RGB."""

    to_yuv: F32  # (3, 4)
    from_yuv: F32  # (3, 4)
    to_rgb: F32  # (3, 4), from stored values
    peak: int
    is_rgb: bool

    def yuv(self, planes: list[F32]) -> F32:
        """From three planes of stored values to (3, height, width)."""
        if self.is_rgb:
            mixed = np.tensordot(self.to_yuv[:, :3], np.stack(planes), 1)
        else:  # between two kinds of YUV the map is diagonal, and three times cheaper
            mixed = np.empty((3, *planes[0].shape), np.float32)
            for index, plane in enumerate(planes):
                np.multiply(plane, self.to_yuv[index, index], out=mixed[index])
        mixed += self.to_yuv[:, 3, None, None]
        return mixed


@cache
def colours_of(bits: int, is_rgb: bool, is_full: bool, colorspace: int | None = None) -> Colours:
    red, blue = _BT601 if colorspace is None else _LUMA_WEIGHTS.get(colorspace, _BT601)
    luma = np.array([red, 1 - red - blue, blue])
    rgb_to_yuv = np.eye(4)
    rgb_to_yuv[:3, :3] = luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)
    rgb_to_yuv[1:3, 3] = 0.5
    peak, level = 2**bits - 1, 2 ** (bits - 8)
    if is_rgb:
        to_yuv = rgb_to_yuv @ np.diag([1 / peak] * 3 + [1])
    else:
        black, white, swing = (0, peak, peak) if is_full else (16 * level, 219 * level, 224 * level)
        to_yuv = np.diag([1 / white, 1 / swing, 1 / swing, 1])
        to_yuv[:3, 3] = -black / white, 0.5 - 128 * level / swing, 0.5 - 128 * level / swing
    maps = to_yuv, np.linalg.inv(to_yuv), np.linalg.inv(rgb_to_yuv) @ to_yuv
    to_yuv, from_yuv, to_rgb = (matrix[:3].astype(np.float32) for matrix in maps)
    return Colours(to_yuv, from_yuv, to_rgb, peak, is_rgb)
