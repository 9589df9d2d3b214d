"""Which tiles of a frame to search for new faces, and when."""

from collections.abc import Iterable
from math import ceil, sqrt

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.detection.crop import Crop
from streamface.geometry import Size

_FINEST = 256  # the side of a tile in which eyes 4 pixels apart can be seen
_OVERLAP = 0.09  # of a tile's side: room for the largest face that the next size of tile misses
_GROWTH = 3
_MOST_FINE_TILES = 160  # what 4K takes; a larger picture gets larger tiles
# Seconds between searches: of the whole frame and of a tile when they have changed, and of either when not.
_WHOLE_PERIOD, _TILE_PERIOD, _IDLE_PERIOD = 0.45, 0.9, 9.0
_STIR = 0.025, 0.09  # the change in brightness that counts as motion, without noise and at the most
_FLAT = 0.02  # a tile with less range than this holds no face
_GOLDEN = (sqrt(5) - 1) / 2


def tiles_for(size: Size) -> list[Crop]:
    """Cover a frame with tiles of several sizes. The first shows it whole; the finest come last."""
    longer = max(size)
    # A face that fills the frame needs room around it, and a tiny frame must not be enlarged too much.
    whole = max(1.2 * longer, min(4 * longer, 192))
    side = max(_FINEST, sqrt(size[0] * size[1] / _MOST_FINE_TILES) / (1 - _OVERLAP))
    finer: list[Crop] = []
    while side < (whole / 1.5 if finer else whole):
        finer, side = _grid(size, side) + finer, side * _GROWTH
    return [Crop.around(size, whole), *finer]


def _grid(size: Size, most: float) -> list[Crop]:
    overlap = _OVERLAP * most
    counts = [max(ceil((length - overlap) / (most - overlap)), 1) for length in size]
    steps = [(length - overlap) / count for length, count in zip(size, counts, strict=True)]
    xs, ys = (
        (np.arange(count) + 0.5) * step + overlap / 2 for count, step in zip(counts, steps, strict=True)
    )
    return [Crop(complex(x, y), max(*steps, most / 2) + overlap) for y in ys for x in xs]


class Search:
    """Spreads the search of one shot over its frames. All is counted in tiles and stream time.

    Each tile has its own moment in a fast round, used if the tile has changed, and in a slow one.
    """

    def __init__(self, size: Size, thumbnail: F32) -> None:
        self._tiles = tiles_for(size)
        self._cells = complex(thumbnail.shape[1] / size[0], thumbnail.shape[0] / size[1])
        self._thumbnail, self._settled = thumbnail, thumbnail.copy()
        self._boxes = np.array([self._box(tile) for tile in self._tiles])
        count = len(self._tiles)
        self._periods = np.array([[_WHOLE_PERIOD] + [_TILE_PERIOD] * (count - 1), [_IDLE_PERIOD] * count])
        self._phases = np.tile(np.arange(count) * _GOLDEN % 1, (2, 1))
        self._is_stirred = np.zeros(count, bool)
        self._waiting = dict.fromkeys(range(count))  # an ordered set
        self._searches = [0] * count

    def watch(self, thumbnail: F32, elapsed: float, faces: Iterable[Crop]) -> None:
        """Take in the next frame. What moves within the `faces` that are known does not count."""
        noise = np.sort(abs(thumbnail[::5, ::5] - self._thumbnail[::5, ::5]), axis=None)
        least = min(_STIR[0] + 6 * float(noise[noise.size // 2]), _STIR[1])
        # Against the last value that counted, so that slow motion adds up.
        moved = cv2.absdiff(thumbnail, self._settled) > least
        np.copyto(self._settled, thumbnail, where=moved)
        self._thumbnail = thumbnail
        for left, top, right, bottom in map(self._box, faces):
            moved[top:bottom, left:right] = False
        sums = cv2.integral(moved.view(np.uint8))
        left, top, right, bottom = self._boxes.T
        self._is_stirred |= sums[bottom, right] + sums[top, left] > sums[top, right] + sums[bottom, left]
        rounds, self._phases = np.divmod(self._phases + elapsed / self._periods, 1)
        is_due = (rounds[0] * self._is_stirred + rounds[1]) > 0
        self._waiting |= dict.fromkeys(np.flatnonzero(is_due).tolist())

    def budget(self, elapsed: float) -> int:
        """The tiles that a frame may cost: enough to keep up when everything moves."""
        return ceil((len(self._tiles) + 1) * elapsed / _TILE_PERIOD)

    def take(self, most: int | None) -> list[Crop]:
        """Return the tiles that have waited longest, or all that wait."""
        taken: list[Crop] = []
        for index in list(self._waiting):
            if len(taken) == most:
                break
            del self._waiting[index]
            self._is_stirred[index] = False
            left, top, right, bottom = self._boxes[index]
            if np.ptp(self._thumbnail[top:bottom, left:right]) >= _FLAT:
                taken.append(self._nudged(index))
        return taken

    def _nudged(self, index: int) -> Crop:
        """A little elsewhere each time, so that a motionless face that was missed gets a new chance."""
        tile, turn = self._tiles[index], self._searches[index]
        self._searches[index] += 1
        return Crop(tile.centre + (turn > 0) * tile.side / 100 * 1j ** (turn * 4 * _GOLDEN), tile.across)

    def _box(self, crop: Crop) -> tuple[int, int, int, int]:
        """The thumbnail's cells under a crop."""
        height, width = self._thumbnail.shape
        x, y, half = crop.centre.real, crop.centre.imag, crop.side / 2
        left, right = (min(max(edge * self._cells.real, 0), width) for edge in (x - half, x + half))
        top, bottom = (min(max(edge * self._cells.imag, 0), height) for edge in (y - half, y + half))
        return int(left), int(top), ceil(right), ceil(bottom)
