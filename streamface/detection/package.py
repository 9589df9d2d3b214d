"""The mesh as the `mediapipe` package runs it, for `--landmarker mediapipe`."""

import io
import weakref
import zipfile
from contextlib import ExitStack

import numpy as np

from streamface.arrays import Array
from streamface.detection.crop import Crop
from streamface.detection.detector import SHORT_RANGE
from streamface.detection.mesh import MESH, Reading, mesh_in
from streamface.errors import StreamfaceError
from streamface.network.runtime import native_logs_hidden
from streamface.picture import Picture

_PIXELS = 288
_VERTICES, _IRIS_VERTICES = 468, 10
_MARGIN = 1.5  # the package detects the face anew, and wants room around it
_PRESENCE = 15.0  # the package only says whether there is a face
_OWN_FACE = 0.2  # in sides of the crop; a face that is farther from its middle is a neighbour


class PackageLandmarker:
    """Shows each crop to MediaPipe's own FaceLandmarker."""

    def __init__(self) -> None:
        # At exit the task prints a traceback unless it is closed just after the package's own hook,
        # and hooks run last to first.
        closing = ExitStack()
        weakref.finalize(self, closing.close)
        try:
            import mediapipe
        except ImportError as error:
            raise StreamfaceError(
                f"the landmarker mediapipe cannot load ({error}): pip install 'streamface[mediapipe]'"
            ) from None
        self._mediapipe = mediapipe
        vision = mediapipe.tasks.vision
        options = vision.FaceLandmarkerOptions(mediapipe.tasks.BaseOptions(model_asset_buffer=_bundle()))
        try:
            with native_logs_hidden():
                self._task = closing.enter_context(vision.FaceLandmarker.create_from_options(options))
                self._vertices(np.zeros((_PIXELS, _PIXELS, 3), np.uint8))  # its first run logs too
        except OSError as error:
            raise StreamfaceError(
                f"the landmarker mediapipe lacks a system library ({error}): install libegl1 and libgles2"
            ) from None

    def read(self, picture: Picture, crop: Crop) -> Reading | None:
        wide = crop.scaled(_MARGIN)
        vertices = self._vertices((wide.rgb(picture, _PIXELS) * 255).round().clip(0, 255).astype(np.uint8))
        if not vertices:
            return None
        mesh = mesh_in(wide, np.array(vertices[:_VERTICES]) * _PIXELS, _PIXELS)
        return Reading(mesh, _PRESENCE) if mesh.crop.gap(crop) < _OWN_FACE else None

    def _vertices(self, rgb: Array) -> list[tuple[float, float, float]]:
        image = self._mediapipe.Image(self._mediapipe.ImageFormat.SRGB, rgb)
        return [
            (point.x, point.y, point.z) for face in self._task.detect(image).face_landmarks for point in face
        ]


def _bundle() -> bytes:
    """Our two model files, packed as the task expects them."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("face_detector.tflite", SHORT_RANGE.read_bytes())
        archive.writestr("face_landmarks_detector.tflite", _padded_mesh())
    return packed.getvalue()


def _padded_mesh() -> bytes:
    """The mesh's model with zeros for the irises. The task scrambles any output that lacks them."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    model = schema.ModelT.InitFromPackedBuf(MESH.read_bytes(), 0)
    graph = model.subgraphs[0]
    widths = np.array([[0, 0], [0, 0], [0, 0], [0, 3 * _IRIS_VERTICES]], "<i4")
    first = len(graph.tensors)
    graph.tensors += [
        schema.TensorT(shape=[4, 2], type=schema.TensorType.INT32, buffer=len(model.buffers)),
        schema.TensorT(shape=[1, 1, 1, 3 * (_VERTICES + _IRIS_VERTICES)], name="padded"),
    ]
    model.buffers.append(schema.BufferT(data=widths.ravel().view(np.uint8)))
    graph.operators.append(schema.OperatorT(len(model.operatorCodes), [graph.outputs[0], first], [first + 1]))
    pad = schema.BuiltinOperator.PAD
    model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=pad, builtinCode=pad))
    graph.outputs = [first + 1, graph.outputs[1]]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
