"""Which tiles of a frame to search for new faces, and when."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil, sqrt

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.detection.crop import Crop
from streamface.detection.tiles import detail_in, tiles_for
from streamface.geometry import Box, Size
from streamface.picture import Picture

_FAST_ROUND, _SLOW_ROUND = 0.92, 9.5  # seconds
_EAGERNESS = 3  # how many times a round the whole frame is searched while no face is known
_CLOSE_UP = 0.2  # a face whose crop takes this share of the whole frame's tile
# Faces are small below this share of a finest tile: the next tiles would miss them, or in a still nearly.
_SMALL, _SMALLISH = 0.2, 0.4
_FEW_TILES = 60  # a still with no more of the finest than this is always searched in them
_STIR = 0.025, 0.09  # the change in brightness that counts as motion, without noise and at the most
# The detail that a tile needs in the fast round, and at other times. A dull frame needs less.
_DETAILED, _NOT_FLAT = 0.032, 0.01
_USUAL_CONTRAST = 0.15
_LOWERING = 0.12j  # of a tile's side, at every second search
_GOLDEN = (sqrt(5) - 1) / 2


class Search:
    """Spreads the search of one shot over its frames. All is counted in tiles and stream time.

    Each tile has its own moment in a fast round, used if the tile has changed, and in a slow one.
    """

    def __init__(self, size: Size, thumbnail: F32, *, still: bool) -> None:
        self._tiles = tiles_for(size, still=still)
        self._cells = complex(thumbnail.shape[1] / size[0], thumbnail.shape[0] / size[1])
        self._thumbnail, self._settled = thumbnail, thumbnail.copy()
        self._boxes = np.array([self._box(tile) for tile in self._tiles])
        count = len(self._tiles)
        self._coarse = max(sum(tile.side > self._tiles[-1].side for tile in self._tiles), 1)
        self._phases = np.tile(np.arange(count) * _GOLDEN % 1, (2, 1))
        self._phases[1] /= 2  # a shot begins with a whole search, so the slow round may start late
        self._is_stirred = np.zeros(count, bool)
        self._waiting = dict.fromkeys(range(count), _NOT_FLAT)  # in order, with the detail that each needs
        self._searches = [0] * count

    def watch(self, thumbnail: F32, elapsed: float, faces: Sequence[Crop], hindsight: float) -> None:
        """Take in the next frame. What moves within the `faces` that are known does not count.

        `hindsight` is the seconds for which a new face will be followed back. Small faces are rare
        among large ones, and all others behind a close-up: their search may take that much longer.
        """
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
        is_close_up = self._is_close_up(faces)
        self._phases[0, 0] += elapsed / _FAST_ROUND * (1 if faces else _EAGERNESS)
        coarse, are_large = self._coarse, self._are_large(faces, _SMALL)
        self._phases[0, 1:coarse] += elapsed / (_FAST_ROUND + is_close_up * hindsight)
        self._phases[0, coarse:] += elapsed / (_FAST_ROUND + (is_close_up or are_large) * hindsight)
        self._phases[1] += elapsed / _SLOW_ROUND
        rounds, self._phases = np.divmod(self._phases, 1)
        for index in np.flatnonzero(rounds[0] * self._is_stirred).tolist():
            self._waiting.setdefault(index, _DETAILED)
        self._waiting |= dict.fromkeys(np.flatnonzero(rounds[1]).tolist(), _NOT_FLAT)

    def budget(self, elapsed: float) -> int:
        """The tiles that a frame may cost: enough to keep up when everything moves."""
        return ceil((len(self._tiles) + _EAGERNESS) * elapsed / _FAST_ROUND)

    def take(self, picture: Picture, most: int | None, faces: Sequence[Crop]) -> list[Crop]:
        """Return the tiles that have waited longest, or all that wait, of those that could hold a face."""
        return list(islice(self._worthwhile(picture, faces, len(self._tiles)), most))

    def take_coarse(self, picture: Picture) -> list[Crop]:
        """Begin a whole search. The faces in these tiles may spare some of the finest."""
        return list(self._worthwhile(picture, (), self._coarse))

    def put_off_dull(self, faces: Sequence[Crop]) -> None:
        """Behind a close-up, leave the waiting tiles that have little detail to the slow round."""
        if self._is_close_up(faces):
            self._waiting = dict.fromkeys(self._waiting, _DETAILED)

    def needs_finest(self, faces: Sequence[Crop]) -> bool:
        """Is a still worth its finest tiles? A large photograph of large faces is not."""
        return len(self._tiles) - self._coarse <= _FEW_TILES or not self._are_large(faces, _SMALLISH)

    def _is_close_up(self, faces: Sequence[Crop]) -> bool:
        return any(face.side > _CLOSE_UP * self._tiles[0].side for face in faces)

    def _are_large(self, faces: Sequence[Crop], share: float) -> bool:
        return min((face.side for face in faces), default=0) > share * self._tiles[-1].side

    def _worthwhile(self, picture: Picture, faces: Sequence[Crop], before: int) -> Iterator[Crop]:
        while (index := next(iter(self._waiting), before)) < before:
            needed, tile = self._waiting.pop(index), self._nudged(index)
            self._is_stirred[index] = False
            if index == 0 or detail_in(picture, tile, faces) > needed * self._contrast:
                if needed == _DETAILED:  # this search serves the slow round too
                    self._phases[1, index] = 0
                yield tile

    @property
    def _contrast(self) -> float:
        """As a share of the usual, and at most 1."""
        return min((float(cv2.meanStdDev(self._thumbnail)[1].item()) + 0.01) / _USUAL_CONTRAST, 1)

    def _nudged(self, index: int) -> Crop:
        """Elsewhere each time, so that a face that was missed, as at a tile's bottom, gets a new chance."""
        tile, turn = self._tiles[index], self._searches[index]
        self._searches[index] += 1
        is_lowered = turn % 2 == 1 and tile.centre.imag > tile.side * 0.6  # the top row stays
        nudge = (turn > 0) * 0.01 * 1j ** (turn * 4 * _GOLDEN) + is_lowered * _LOWERING
        return Crop(tile.centre + nudge * tile.side, tile.across)

    def _box(self, crop: Crop) -> Box:
        """The thumbnail's cells under a crop."""
        height, width = self._thumbnail.shape
        x, y, half = crop.centre.real, crop.centre.imag, crop.side / 2
        left, right = (min(max(edge * self._cells.real, 0), width) for edge in (x - half, x + half))
        top, bottom = (min(max(edge * self._cells.imag, 0), height) for edge in (y - half, y + half))
        return int(left), int(top), ceil(right), ceil(bottom)
