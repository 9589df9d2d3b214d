"""Finding and following the faces of one stream."""

from collections.abc import Iterable, Iterator
from itertools import count

from streamface.detection.cast import Cast
from streamface.detection.hindsight import Draft, Fader, hindsight_for, with_hindsight
from streamface.detection.judge import Judge
from streamface.detection.mesh import Landmarker, LiteRtLandmarker
from streamface.detection.overview import Cuts, thumbnail_of
from streamface.detection.package import PackageLandmarker
from streamface.detection.search import Search
from streamface.face import Scene
from streamface.geometry import Size
from streamface.picture import Picture

_TILES_AT_A_LIVE_CUT = 10  # the coarse ones; more would stall the stream
_USUAL_STEP = 1 / 30  # seconds between frames that have the same time
_LEAST_STEP = 1e-3


class Tracker:
    """Gives each frame its faces. The same frames and times always give the same result."""

    def __init__(self, landmarker: Landmarker, first_track: int = 1) -> None:
        self._judge = Judge(landmarker)
        self._numbers = count(first_track)
        self._cuts, self._fader = Cuts(), Fader()
        self._shot: tuple[Size, Search, Cast] | None = None
        self._time = self._clock = 0.0

    def update(self, picture: Picture, time: float, *, still: bool = False, search: bool = True) -> Scene:
        """Return the next frame's scene at once.

        A `still` stands alone, and is searched whole. Without `search`, only the known faces are
        followed, which sheds work; the search catches up afterwards.
        """
        return self._fader.finish(self._draft(picture, time, still=still, search=search))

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
        thumbnail = thumbnail_of(picture)
        step, self._time = time - self._time, time
        elapsed = max(step, _LEAST_STEP) if step > 0 else _USUAL_STEP
        self._clock += elapsed
        opens_shot = self._cuts.is_cut(thumbnail) or still or step < 0
        if opens_shot or self._shot is None or self._shot[0] != picture.size:
            opens_shot = True
            most = None if still or is_held or self._shot is None else _TILES_AT_A_LIVE_CUT
            schedule, cast = Search(picture.size, thumbnail), Cast(self._judge, self._numbers)
            self._shot = picture.size, schedule, cast
            lost, tiles = [], schedule.take(picture, most if search else 1, ())
        else:
            _, schedule, cast = self._shot
            lost = cast.follow(picture, elapsed)
            known = [track.crop for track in cast.tracks]
            schedule.watch(thumbnail, elapsed, known, hindsight_for(picture, elapsed) if is_held else 0)
            tiles = cast.whereabouts(picture, only_new=not search)
            tiles += schedule.take(picture, schedule.budget(elapsed) if search else 0, known)
        started = cast.search(picture, tiles)
        faces = {track.number: (track.sighting, track.crop) for track in cast.tracks}
        return Draft(picture, time, self._clock, opens_shot, faces, cast.alive, started, lost)


def open_tracker(landmarker: str, first_track: int = 1) -> Tracker:
    """Load the models for a landmarker's name. Tracks are numbered from `first_track`."""
    return Tracker(PackageLandmarker() if landmarker == "mediapipe" else LiteRtLandmarker(), first_track)
