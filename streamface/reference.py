"""Clear photographs of one person, and the one track that they may be used on."""

from pathlib import Path

from streamface.alignment import normalize
from streamface.detection.tracking import open_tracker
from streamface.errors import StreamfaceError
from streamface.face import Face, Layout, Scene
from streamface.picture import Picture
from streamface.settings import Settings
from streamface.stage import Stage
from streamface.stages.deocclusion.stage import Deoccluder, State
from streamface.stages.deocclusion.stills import read_still

MOST_PHOTOGRAPHS = 64
_BYSTANDER = 0.5  # of the main face's size: a smaller face is not who the photograph is of


class Reference:
    """Gives the photographs to the track that the user named, or else to a first face that is alone."""

    def __init__(self, settings: Settings) -> None:
        if len(settings.track) > 1:
            raise StreamfaceError("a reference is of one person: name one track, not several")
        if len(settings.reference) > MOST_PHOTOGRAPHS:
            raise StreamfaceError(f"a reference takes at most {MOST_PHOTOGRAPHS} photographs")
        self.paths = settings.reference
        self._faces = [_read(Path(path), settings.landmarker) for path in self.paths]
        self._track = next(iter(settings.track), None)

    def first_state(self, stage: Stage, scene: Scene, track: int) -> State | None:
        """What a stage knows of a track before it has seen it."""
        if not isinstance(stage, Deoccluder):
            return None
        if self._track is None:
            if len(scene.sightings) > 1:
                tracks = ", ".join(str(sighting.track) for sighting in scene.sightings)
                raise StreamfaceError(f"name the reference's track with --track: the faces here are {tracks}")
            self._track = track
        return stage.introduce(self._faces) if track == self._track else None


def _read(path: Path, landmarker: str) -> Face:
    picture = Picture.of(read_still(path, "reference"))
    found = open_tracker(landmarker).update(picture, 0, still=True).sightings
    if not found:
        raise StreamfaceError(f"no face found in the reference {path}")
    main, *others = sorted(found, key=lambda sighting: -sighting.landmarks.eye_distance)
    if others and others[0].landmarks.eye_distance > _BYSTANDER * main.landmarks.eye_distance:
        raise StreamfaceError(f"the reference {path} shows several faces: crop it to the one person")
    return normalize(picture, main, Layout.tight(128))
