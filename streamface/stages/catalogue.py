"""Which stages a set of options asks for, and on which grid they work."""

from streamface.face import Landmarks, Layout
from streamface.settings import Settings
from streamface.stage import Stage
from streamface.stages import hallucinator


def stages_for(settings: Settings) -> list[Stage]:
    return [hallucinator.Hallucinator(settings.model_folder)]


def layout_for(method: str, landmarks: Landmarks, scale: float, previous: Layout | None) -> Layout:
    return (
        Layout.paper()
        if method == "paper"
        else hallucinator.layout_for(landmarks.eye_distance, scale, previous)
    )
