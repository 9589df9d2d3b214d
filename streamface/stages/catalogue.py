"""Which stages a set of options asks for, and on which grid they work."""

from streamface.face import Landmarks, Layout
from streamface.settings import Settings
from streamface.stage import Stage


def stages_for(settings: Settings) -> list[Stage]:
    return []


def layout_for(method: str, landmarks: Landmarks, scale: float, previous: Layout | None) -> Layout:
    return Layout.paper() if method == "paper" else Layout.tight(32)
