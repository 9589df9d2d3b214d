"""Quick finding of the one face that a photograph is of."""

from streamface.detection.crop import Crop
from streamface.detection.detector import Detector
from streamface.detection.mesh import LiteRtLandmarker
from streamface.face import Landmarks
from streamface.picture import Picture


class PortraitFinder:
    """Holds the loaded models. Use one in each thread."""

    def __init__(self) -> None:
        self._detectors = Detector.short_range(), Detector.full_range()
        self._landmarker = LiteRtLandmarker()

    def find(self, picture: Picture) -> Landmarks | None:
        """Return the largest face, or None. One under a twentieth of the picture is missed."""
        whole = Crop.around(picture.size, max(picture.size))
        for detector in self._detectors:
            for detection in sorted(detector.detect(picture, whole), key=lambda found: -found.crop.side):
                rough = self._landmarker.read(picture, detection.crop)
                reading = self._landmarker.read(picture, rough.mesh.crop)
                if reading.presence > 0:
                    return reading.mesh.landmarks
        return None
