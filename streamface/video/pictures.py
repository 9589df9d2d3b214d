"""Turn a frame into the bytes of a PNG or a JPEG."""

import struct
import zlib

import av
import cv2
import numpy as np

from streamface.errors import StreamfaceError
from streamface.picture import Picture
from streamface.video import mark
from streamface.video.form import Form

PICTURES = (".png", ".jpg", ".jpeg")
_JPEG_OPTIONS = [cv2.IMWRITE_JPEG_QUALITY, 95]
_JPEG_OPTIONS += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
_METADATA = {"EXIF": cv2.IMAGE_METADATA_EXIF, "ICC_PROFILE": cv2.IMAGE_METADATA_ICCP}
_PNG_HEADER = 33  # bytes, to the end of IHDR
_JPEG_APP = range(0xE0, 0xF0)


def picture_bytes(frame: av.VideoFrame, form: Form, suffix: str, job: str = "") -> bytes:
    """Encode a marked picture with the form's EXIF and colour profile. PNG keeps alpha and 16 bits."""
    is_png = suffix.lower() == ".png"
    is_deep, has_alpha = is_png and form.bits > 8, is_png and form.has_alpha
    if form.pix_fmt.startswith(("gray", "mono")):
        pixels = Picture.of(form.convert(frame, "gray16le" if is_deep else "gray")).planes[0]
    else:
        layout = (("rgb24", "rgba"), ("rgb48le", "rgba64le"))[is_deep][has_alpha]
        rgb = Picture.of(form.convert(frame, layout)).planes[0]
        pixels = cv2.cvtColor(rgb, cv2.COLOR_RGBA2BGRA if has_alpha else cv2.COLOR_RGB2BGR)
    kept = {kind: form.side_data[name] for name, kind in _METADATA.items() if name in form.side_data}
    metadata = [np.frombuffer(data, np.uint8) for data in kept.values()]
    is_done, encoded = cv2.imencodeWithMetadata(
        suffix.lower(), pixels, list(kept), metadata, [] if is_png else _JPEG_OPTIONS
    )
    if not is_done:
        raise StreamfaceError(f"a picture of {frame.width}×{frame.height} cannot be written as {suffix}")
    return (_marked_png if is_png else _marked_jpeg)(encoded.tobytes(), mark.mark(job).encode())


def _marked_png(data: bytes, text: bytes) -> bytes:
    body = b"tEXt" + mark.KEY.encode() + b"\0" + text
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return data[:_PNG_HEADER] + chunk + data[_PNG_HEADER:]


def _marked_jpeg(data: bytes, text: bytes) -> bytes:
    at = 2
    while data[at + 1] in _JPEG_APP:  # JFIF and EXIF must come first
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return data[:at] + b"\xff\xfe" + struct.pack(">H", len(text) + 2) + text + data[at:]
