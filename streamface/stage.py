"""What a step of restoration must be."""

from typing import Any, Protocol, runtime_checkable

from streamface.face import Face


@runtime_checkable
class Stage(Protocol):
    """An immutable step. All that it remembers travels in the state, which the Pipeline keeps."""

    def apply(self, face: Face, previous: Any) -> tuple[Face, Any]:
        """Return the changed face and a new state.

        `previous` is the state returned for this track one frame ago, or None. The face's layout
        may differ from that frame's. Write into neither the face's arrays nor the state's.
        """
        ...
