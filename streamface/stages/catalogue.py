"""Which stages a set of options asks for, and on which grid they work."""

from streamface.face import Landmarks, Layout
from streamface.settings import Settings
from streamface.stage import Stage
from streamface.stages import hallucinator, installed
from streamface.stages.deocclusion.stage import Deoccluder
from streamface.stages.paper_deoccluder import PaperDeoccluder
from streamface.stages.paper_hallucinator import PaperHallucinator


def stages_for(settings: Settings) -> list[Stage]:
    folder, stages = settings.model_folder, list[Stage]()
    if settings.method == "paper":
        if settings.deocclude:
            stages.append(PaperDeoccluder.load(folder, settings.deocclude))
        stages.append(PaperHallucinator.load(folder))
    else:
        if settings.deocclude:
            stages.append(Deoccluder(folder, settings.deocclude))
        stages.append(hallucinator.Hallucinator(folder))
    return stages + [installed.resolve(stage) for stage in settings.stages]


def layout_for(method: str, landmarks: Landmarks, scale: float, previous: Layout | None) -> Layout:
    return (
        Layout.paper()
        if method == "paper"
        else hallucinator.layout_for(landmarks.eye_distance, scale, previous)
    )
