"""The one path from a frame to a frame with restored faces."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from streamface.alignment import normalize, paste
from streamface.detection.tracking import open_tracker
from streamface.face import Face, Landmarks, Layout, Scene, Sighting
from streamface.geometry import Affine, Size
from streamface.picture import Image, Picture
from streamface.settings import Settings
from streamface.stages.catalogue import layout_for, stages_for


@dataclass(frozen=True, eq=False)
class Result:
    """One processed frame."""

    image: Image  # new, and of the kind and pixel format that came in
    faces: tuple[Face, ...]  # those that were restored, as the last stage left them
    scene: Scene  # the untouched frame, and every face found in it


@dataclass(frozen=True)
class _Memory:
    layout: Layout
    states: tuple[Any, ...]  # one a stage


class Pipeline:
    """Finds and restores the faces of one stream. It takes the fields of `Settings` as keywords.

    `find` and `restore` may run in two threads; neither may be called from two at once.
    """

    def __init__(self, *, first_track: int = 1, **options: Any) -> None:
        self.settings = Settings(**options)
        self._stages = stages_for(self.settings)
        self._tracker = open_tracker(self.settings.landmarker, first_track)
        self._memories: dict[int, _Memory] = {}

    def process(self, frame: Image, time: float) -> Result:
        """Restore the stream's next frame, shown at `time` seconds. The frame is not changed."""
        return self.restore(self.find(frame, time))

    def find(self, frame: Image, time: float, *, still: bool = False) -> Scene:
        """Find the faces in the stream's next frame. A still is searched whole."""
        picture = Picture.of(frame, self.settings.order)
        if self.settings.points is not None:
            sighting = Sighting(1, Landmarks(np.array(self.settings.points, np.float64)))
            return Scene(picture, time, (sighting,), frozenset({1}))
        return self._tracker.update(picture, time, still=still)

    def find_ahead(self, frames: Iterable[tuple[Image, float]]) -> Iterator[Scene]:
        """Like `find` on each frame, but late, so that a face is known from when it appears."""
        return self._tracker.look_ahead(
            (Picture.of(frame, self.settings.order), time) for frame, time in frames
        )

    def restore(self, scene: Scene, size: Size | None = None) -> Result:
        """Restore a scene's faces into a new frame, of `size` or else of the size that `scale` gives."""
        width, height = scene.picture.size
        size = size or self.output_size(width, height)
        output = scene.picture.resized(size)
        to_output = Affine.zoom(size[0] / width, size[1] / height)
        self._memories = {track: self._memories[track] for track in scene.alive & self._memories.keys()}
        faces = []
        for sighting in scene.sightings:
            before, after = self._mend(scene, sighting, to_output.step)
            paste(output, to_output, before, after, self.settings.strength * sighting.weight)
            faces.append(after)
        return Result(output.image, tuple(faces), scene)

    def output_size(self, width: int, height: int) -> Size:
        scale = self.settings.scale_for(width, height)
        return round(width * scale), round(height * scale)

    def _mend(self, scene: Scene, sighting: Sighting, scale: float) -> tuple[Face, Face]:
        memory = self._memories.get(sighting.track)
        layout = layout_for(self.settings.method, sighting.landmarks, scale, memory and memory.layout)
        before = face = normalize(scene.picture, sighting, layout, scene.time, scale)
        states = []
        for index, stage in enumerate(self._stages):
            face, state = stage.apply(face, memory.states[index] if memory else None)
            states.append(state)
        self._memories[sighting.track] = _Memory(layout, tuple(states))
        return before, face
