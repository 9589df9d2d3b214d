"""The one path from a frame to a frame with restored faces."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from streamface.alignment import normalize, paste
from streamface.detection.tracking import open_tracker
from streamface.drawing import draw
from streamface.errors import StreamfaceError
from streamface.face import Face, Landmarks, Layout, Scene, Sighting
from streamface.follow import Follower
from streamface.geometry import Affine, Size
from streamface.picture import Image, Picture
from streamface.reference import Reference
from streamface.selection import Selector
from streamface.settings import Settings
from streamface.stage import Stage
from streamface.stages.catalogue import deoccluders_for, layout_for, stages_for


@dataclass(frozen=True, eq=False)
class Result:
    """One processed frame."""

    image: Image  # new, and of the kind and pixel format that came in
    faces: tuple[Face, ...]  # those that were restored, as the last stage left them
    scene: Scene  # the untouched frame, and every face found in it: those not chosen have a weight of 0
    crop: Affine | None = None  # from the frame to `image`, where `follow` shows only a part

    def untouched(self) -> Picture:
        """Return what `image` would be with no face restored."""
        return self.scene.picture.resized(Picture.of(self.image).size, self.crop)


@dataclass(frozen=True)
class _Memory:
    layout: Layout
    enough: int | None  # see `Face.enough`
    states: tuple[tuple[Stage, Any], ...]

    def state_of(self, stage: Stage) -> Any:
        return next((state for owner, state in self.states if owner is stage), None)


class Pipeline:
    """Finds and restores the faces of one stream. It takes the fields of `Settings` as keywords.

    `find` and `restore` may run in two threads; neither may be called from two at once.
    """

    def __init__(self, **options: Any) -> None:
        self.settings = Settings(**options)
        self._deoccluders, self._stages = deoccluders_for(self.settings), stages_for(self.settings)
        self._tracker = open_tracker(self.settings.landmarker)
        self._memories: dict[int, _Memory] = {}
        self._selector, self._follower = Selector(self.settings), Follower()
        self._reference = Reference(self.settings) if self.settings.reference else None

    def set_strength(self, strength: float) -> None:
        """Change the strength from the next frame on. Any thread may call it."""
        self.settings = replace(self.settings, strength=strength)

    def set_deocclude(self, deocclude: str | Path | None, reference: Sequence[str | Path] = ()) -> None:
        """Change what is painted out, from any thread. Tracks and the other stages' memory are kept."""
        settings = replace(self.settings, deocclude=deocclude, reference=reference)
        if settings.reference and not (self._reference and self._reference.paths == settings.reference):
            self._reference = Reference(settings)
        self.settings, self._deoccluders = settings, deoccluders_for(settings)

    def process(self, frame: Image, time: float) -> Result:
        """Restore the stream's next frame, shown at `time` seconds. The frame is not changed."""
        return self.restore(self.find(frame, time))

    def find(self, frame: Image | Picture, time: float, *, still: bool = False, search: bool = True) -> Scene:
        """Find the next frame's faces. A still is searched whole; without `search`, none is sought anew."""
        picture, time = self._shot(frame, time)
        if self.settings.points is not None:
            sighting = Sighting(1, Landmarks(np.array(self.settings.points, np.float64)))
            return Scene(picture, time, (sighting,), frozenset({1}))
        return self._tracker.update(picture, time, still=still, search=search)

    def search(self) -> None:
        """Do the searching that the last `find` left out, once its frame no longer waits for it."""
        self._tracker.search()

    def find_ahead(self, frames: Iterable[tuple[Image, float]]) -> Iterator[Scene]:
        """Like `find` on each frame, but late, so that a face is known from when it appears."""
        return self._tracker.look_ahead(self._shot(frame, time) for frame, time in frames)

    def restore(
        self,
        scene: Scene,
        size: Size | None = None,
        *,
        finest: int | None = None,
        into: Picture | None = None,
    ) -> Result:
        """Restore a scene's faces into a new frame, of `size` or else of the size that `scale` gives.

        To save work, `finest` caps the pixels between a normalized face's eyes. A weight of 0 costs nothing.
        A host saves a copy by giving its own memory to paint `into`: then only the result's `faces` hold.
        """
        width, height = scene.picture.size
        size = size or self.output_size(width, height)
        scene = self.choose(scene)
        to_output, crop = Affine.zoom(size[0] / width, size[1] / height), None
        if self.settings.follow and (view := self._view(scene)):
            to_output = crop = to_output @ view
        output = scene.picture.resized(size, crop, into)
        faces = []
        for sighting, before, after in self.mend(scene, to_output.step, finest=finest):
            paste(output, to_output, before, after, self.settings.strength * sighting.weight)
            faces.append(after)
        if self.settings.draw:
            draw(output, to_output, scene.sightings, faces)
        return Result(output.image, tuple(faces), scene, crop)

    def choose(self, scene: Scene) -> Scene:
        """The first step of `restore`: fade the faces that the settings leave out to a weight of 0."""
        return self._selector.select(scene)

    def mend(
        self, scene: Scene, scale: float, *, finest: int | None = None
    ) -> list[tuple[Sighting, Face, Face]]:
        """The second step, which makes no frame: each face that has a weight, before and after the stages."""
        self._memories = {track: self._memories[track] for track in scene.alive & self._memories.keys()}
        return [(each, *self._mend(scene, each, scale, finest)) for each in scene.sightings if each.weight]

    def output_size(self, width: int, height: int) -> Size:
        return self.settings.output_size(width, height)

    def _shot(self, frame: Image | Picture, time: float | None) -> tuple[Picture, float]:
        if time is None or not isfinite(time):  # PyAV gives None for a raw H.264 stream
            raise StreamfaceError(f"a frame needs its time in seconds, not {time}: try number / frame rate")
        return Picture.of(frame, self.settings.order), float(time)

    def _view(self, scene: Scene) -> Affine | None:
        left = self._selector.passed_over
        chosen = [sighting for sighting in scene.sightings if sighting.track not in left]
        return self._follower.view(replace(scene, alive=scene.alive - left), chosen)

    def _mend(self, scene: Scene, sighting: Sighting, scale: float, finest: int | None) -> tuple[Face, Face]:
        memory = self._memories.get(sighting.track)
        previous = memory.layout if memory else None
        layout = layout_for(self.settings.method, sighting.landmarks, scale, previous)
        for most in finest, memory.enough if memory else None:
            if most and layout.eyes > most:
                layout = Layout.tight(most)
        before = face = normalize(scene.picture, sighting, layout, scene.time, scale)
        states = []
        for stage in *self._deoccluders, *self._stages:
            state = memory.state_of(stage) if memory else None
            if state is None and self._reference and self.settings.reference:
                state = self._reference.first_state(stage, scene, sighting.track)
            face, state = stage.apply(face, state)
            states.append((stage, state))
        self._memories[sighting.track] = _Memory(layout, face.enough, tuple(states))
        return before, face
