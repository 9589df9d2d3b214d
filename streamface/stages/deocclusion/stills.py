"""Small pictures that options name, such as a mask or a reference."""

from pathlib import Path

import cv2
import numpy as np

from streamface.arrays import Array
from streamface.errors import StreamfaceError


def read_still(path: Path, role: str, mode: int = cv2.IMREAD_COLOR_RGB) -> Array:
    """`role` is what the user gave it as, for the message."""
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), mode)
    except (OSError, cv2.error):
        pixels = None
    if pixels is None:
        raise StreamfaceError(f"cannot read the {role} {path}: it must be a picture, such as a PNG or a JPEG")
    return pixels
