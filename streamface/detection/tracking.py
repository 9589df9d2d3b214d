"""Finding and following the faces of one stream."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from streamface.detection.cast import Cast
from streamface.detection.crop import Crop
from streamface.detection.hindsight import USUAL_STEP, Draft, Fader, hindsight_for, with_hindsight
from streamface.detection.judge import Judge
from streamface.detection.mesh import Landmarker, LiteRtLandmarker, Reading
from streamface.detection.overview import Cuts, thumbnail_of
from streamface.detection.package import PackageLandmarker
from streamface.detection.search import Search
from streamface.face import Scene
from streamface.geometry import Size
from streamface.picture import Picture

_TILES_AT_A_LIVE_CUT = 10  # the coarse ones; more would stall the stream
_LEAST_STEP = 1e-3


@dataclass(frozen=True)
class _Shot:
    size: Size
    search: Search
    cast: Cast

    def tiles(self, picture: Picture, elapsed: float) -> list[Crop]:
        """One frame's share of the search."""
        most = self.search.budget(elapsed)
        return self.cast.whereabouts(picture) + self.search.take(picture, most, self.cast.crops)

    def search_whole(self, picture: Picture, *, still: bool) -> list[tuple[int, Reading]]:
        """Search the shot's first frame, and return what `Cast.search` does."""
        started = self.cast.search(picture, self.search.take_coarse(picture))
        if not still:
            self.search.put_off_dull(self.cast.crops)
        if not still or self.search.needs_finest(self.cast.crops):
            started += self.cast.search(picture, self.search.take(picture, None, self.cast.crops))
        return started


class Tracker:
    """Gives each frame its faces. The same frames and times always give the same result."""

    def __init__(self, landmarker: Landmarker) -> None:
        self._judge = Judge(landmarker)
        self._numbers = count(1)
        self._cuts, self._fader = Cuts(), Fader()
        self._shot: _Shot | None = None
        self._unsearched: tuple[Picture, float] | None = None
        self._time = self._clock = 0.0

    def update(self, picture: Picture, time: float, *, still: bool = False, search: bool = True) -> Scene:
        """Return the next frame's scene at once.

        A `still` stands alone, and is searched whole. Without `search`, only the known faces are
        followed, which sheds work; the search catches up afterwards.
        """
        return self._fader.finish(self._draft(picture, time, still=still, search=search))

    def search(self) -> None:
        """Do the search that the last `update` left out. What it finds shows from the next one."""
        if self._shot and self._unsearched:
            (picture, elapsed), self._unsearched = self._unsearched, None
            self._shot.cast.search(picture, self._shot.tiles(picture, elapsed))

    def look_ahead(self, frames: Iterable[tuple[Picture, float]]) -> Iterator[Scene]:
        """Yield every frame's scene up to a second late, with each face known from when it appears."""
        drafts = (self._draft(picture, time, is_held=True) for picture, time in frames)
        return with_hindsight(drafts, self._judge, self._fader)

    def _draft(
        self,
        picture: Picture,
        time: float,
        *,
        still: bool = False,
        search: bool = True,
        is_held: bool = False,
    ) -> Draft:
        step, self._time = time - self._time, time
        elapsed = max(step, _LEAST_STEP) if step > 0 else USUAL_STEP
        self._clock += elapsed
        self._unsearched = None if search else (picture, elapsed)
        thumbnail, last = thumbnail_of(picture), self._shot
        if self._cuts.is_cut(thumbnail) or still or step < 0 or last is None or last.size != picture.size:
            schedule = Search(picture.size, thumbnail, still=still)
            shot, lost = _Shot(picture.size, schedule, Cast(self._judge, self._numbers, still=still)), []
            if still or is_held or last is None:
                started = shot.search_whole(picture, still=still)
            else:
                tiles = schedule.take(picture, _TILES_AT_A_LIVE_CUT if search else 1, ())
                started = shot.cast.search(picture, tiles)
        else:
            shot = last
            lost = shot.cast.follow(picture, elapsed)
            hindsight = hindsight_for(picture, elapsed) if is_held else 0
            shot.search.watch(thumbnail, elapsed, shot.cast.crops, hindsight)
            tiles = shot.tiles(picture, elapsed) if search else shot.cast.whereabouts(picture, only_new=True)
            started = shot.cast.search(picture, tiles)
        self._shot = shot
        faces = {track.number: (track.sighting, track.crop) for track in shot.cast.tracks}
        return Draft(picture, time, self._clock, shot is not last, faces, shot.cast.alive, started, lost)


def open_tracker(landmarker: str) -> Tracker:
    """Load the models for a landmarker's name."""
    return Tracker(PackageLandmarker() if landmarker == "mediapipe" else LiteRtLandmarker())
