"""Which stages a set of options asks for, and on which grid they work."""

from streamface.face import Landmarks, Layout
from streamface.settings import Settings
from streamface.stage import Stage
from streamface.stages import hallucinator, installed
from streamface.stages.deocclusion.stage import Deoccluder
from streamface.stages.paper_deoccluder import PaperDeoccluder
from streamface.stages.paper_hallucinator import PaperHallucinator


def deoccluders_for(settings: Settings) -> list[Stage]:
    """One or none. It runs first."""
    if not settings.deocclude:
        return []
    make = PaperDeoccluder.load if settings.method == "paper" else Deoccluder
    return [make(settings.model_folder, settings.deocclude)]


def stages_for(settings: Settings) -> list[Stage]:
    """The hallucinator, and the user's own stages."""
    make = PaperHallucinator.load if settings.method == "paper" else hallucinator.Hallucinator
    return [make(settings.model_folder), *map(installed.resolve, settings.stages)]


def layout_for(method: str, landmarks: Landmarks, scale: float, previous: Layout | None) -> Layout:
    return (
        Layout.paper()
        if method == "paper"
        else hallucinator.layout_for(landmarks.eye_distance, scale, previous)
    )
