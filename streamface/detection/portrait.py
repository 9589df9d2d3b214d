"""Quick finding of the one face that a photograph is of."""

from streamface.detection.crop import Crop
from streamface.detection.detector import Detector
from streamface.detection.mesh import Mesher, crop_around, landmarks_of
from streamface.face import Landmarks
from streamface.picture import Picture


class PortraitFinder:
    """Holds the loaded models. Use one in each thread."""

    def __init__(self) -> None:
        self._detectors = Detector.short_range(), Detector.full_range()
        self._mesher = Mesher()

    def find(self, picture: Picture) -> Landmarks | None:
        """Return the largest face, or None. One under a twentieth of the picture is missed."""
        width, height = picture.size
        whole = Crop.of((width - 1) / 2, (height - 1) / 2, max(width, height))
        for detector in self._detectors:
            for detection in sorted(detector.detect(picture, whole), key=lambda found: -found.crop.side):
                rough = self._mesher.read(picture, detection.crop)
                reading = self._mesher.read(picture, crop_around(rough.mesh))
                if reading.presence > 0:
                    return landmarks_of(reading.mesh)
        return None
