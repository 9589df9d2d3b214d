"""Watch one input's tracks, and shelve each one's best view as it ends."""

from dataclasses import dataclass, replace
from math import inf

from streamface.face import Face, Scene, Sighting
from streamface.jobs import report
from streamface.jobs.gallery.clip import Clip
from streamface.jobs.gallery.command import command_for
from streamface.jobs.gallery.index import clock
from streamface.jobs.gallery.merit import merit
from streamface.jobs.gallery.shelf import Shelf, plain_name, replace_file
from streamface.jobs.gallery.view import View
from streamface.jobs.task import Task
from streamface.pipeline import Pipeline
from streamface.settings import MAX_SCALE
from streamface.video.reading import PIPE
from streamface.video.source import Source

_FUSED = 8  # frames, past which the hallucinator's memory gains little
_UNFUSED = 0.7  # what a frame with no memory is worth beside one with all of it
_PROMISING = 1.1  # of the best view's worth
_BURST = 12  # frames that are restored from a promising one on


@dataclass
class _Candidate:
    """A track that has not ended."""

    first: float  # seconds
    last: float = 0
    merit: float = 0  # of the latest frame
    due: int = 0  # frames still to restore
    run: int = 0  # frames restored in a row
    worth: float = -inf  # of the view
    view: View | None = None
    frame: int = 0  # of the view
    clip: Clip | None = None


class Collector:
    """Restores faces on its own, as finely as the models can, and only around frames that could be the best.

    It holds one small view for each track in sight, however long the input is.
    """

    def __init__(self, task: Task, source: Source, job: str) -> None:
        self._task, self._form, self._job = task, source.form, job
        self._suffix = ".png" if source.is_still else ".mp4"
        self._makes_clips = task.face_clips and not source.is_still
        # The de-occluder fills in from all that it has seen of a track.
        self._needs_every_frame = self._makes_clips or bool(task.settings.deocclude)
        self._pipeline = Pipeline(**report.settings_of(task.settings))
        self._candidates: dict[int, _Candidate] = {}
        self._first_track: int | None = None  # to be restored, which is the one that gets any reference
        self._frames, self._time = 0, 0.0
        self.shelved = 0
        self._shelf = Shelf.of(task)
        self._shelf.begin(task, job)

    def see(self, frame: int, scene: Scene) -> None:
        """Take every frame from the first, with a weight on the faces that were chosen."""
        self._frames, self._time = frame + 1, scene.time
        for track in sorted(self._candidates.keys() - scene.alive):
            self._shelve(track)
        due = {each.track for each in scene.sightings if each.weight and self._is_due(scene, each)}
        for track in self._candidates.keys() - due:
            self._candidates[track].run = 0
        sightings = tuple(each if each.track in due else replace(each, weight=0) for each in scene.sightings)
        # After a pause a track starts afresh, as its memory would be stale.
        alive = scene.alive if self._needs_every_frame else frozenset(due)
        for mended in self._pipeline.mend(replace(scene, sightings=sightings, alive=alive), MAX_SCALE):
            self._consider(frame, scene, *mended)

    def finish(self) -> None:
        for track in sorted(self._candidates):
            self._shelve(track)
        self._shelf.add({"frames": self._frames, "end": round(self._time, 6)})

    def close(self) -> None:
        for candidate in self._candidates.values():
            if candidate.clip:
                candidate.clip.abandon()

    def _is_due(self, scene: Scene, sighting: Sighting) -> bool:
        candidate = self._candidates.setdefault(sighting.track, _Candidate(scene.time))
        candidate.last, candidate.merit = scene.time, merit(scene.picture, sighting)
        is_promising = candidate.merit > _PROMISING * candidate.worth
        candidate.due = _BURST if is_promising else candidate.due - 1
        return self._needs_every_frame or candidate.due > 0

    def _consider(self, frame: int, scene: Scene, sighting: Sighting, before: Face, after: Face) -> None:
        candidate = self._candidates[sighting.track]
        candidate.run += 1
        self._first_track = self._first_track or sighting.track
        fusion = _UNFUSED + (1 - _UNFUSED) * (min(candidate.run, _FUSED) - 1) / (_FUSED - 1)
        worth = candidate.merit * fusion * (1 - after.done.get("filled", 0))
        if worth > candidate.worth:
            candidate.worth, candidate.frame = worth, frame
            candidate.view = View.of(scene.picture, before, after, float(self._form.aspect))
        if self._makes_clips:
            candidate.clip = candidate.clip or Clip(
                self._shelf.clip(sighting.track), self._form, before, self._job
            )
            candidate.clip.write(scene.picture, before, after, self._task.settings.strength * sighting.weight)

    def _shelve(self, track: int) -> None:
        task, candidate = self._task, self._candidates[track]
        assert candidate.view
        if candidate.clip:
            candidate.clip.finish()
        face, name = candidate.view.after, plain_name(task.source)
        caption = (
            f"Track {track} at {clock(face.time)}, {face.size:.0f} px between the eyes. It identifies no one."
        )
        png = candidate.view.png(caption, task.settings.strength, float(self._form.aspect), self._job)
        replace_file(self._shelf.picture(track), png)
        output = f"{name}-track-{track}{self._suffix}"
        if track != self._first_track:  # or its command would give it another person's face
            task = replace(task, settings=replace(task.settings, reference=()))
        self._shelf.add(
            {
                "track": track,
                "first": round(candidate.first, 6),
                "last": round(candidate.last, 6),
                "time": round(face.time, 6),
                "frame": candidate.frame,
                "size": round(face.size, 2),
                "box": [*candidate.view.corner, *candidate.view.cut.size],
                "command": None if task.source == PIPE else command_for(task, track, output),
            }
        )
        del self._candidates[track]
        self.shelved += 1
