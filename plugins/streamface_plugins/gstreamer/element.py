"""The element `streamface`."""

import time
import traceback
from typing import Any, ClassVar

from streamface.errors import StreamfaceError
from streamface.face import Face
from streamface.geometry import Size
from streamface.pipeline import Pipeline
from streamface.settings import Settings
from streamface_plugins.gstreamer import buffers
from streamface_plugins.gstreamer.bindings import GLib, GObject, Gst, GstBase, GstVideo
from streamface_plugins.gstreamer.properties import DECLARATIONS, options_of

_ANY_SIZE = (Gst.IntRange(range(1, GLib.MAXINT)),) * 2
_CAPS = Gst.Caps(
    f"video/x-raw, format={{{', '.join(buffers.FORMATS)}}}, width=[1, MAX], height=[1, MAX],"
    " framerate=[0/1, 2147483647/1]"
)
_PROPERTIES = DECLARATIONS | {
    "post-messages": (bool, "post-messages", "Post each frame's faces", True, GObject.ParamFlags.READWRITE)
}


class Element(GstBase.BaseTransform):  # type: ignore[misc]
    """Feeds buffers to a `Pipeline`, which starts afresh at a seek, a new size or a new option."""

    __gtype_name__ = "GstStreamface"
    __gstmetadata__ = ("streamface", "Filter/Effect/Video", "Restores faces in video", "streamface")
    __gsttemplates__ = (
        Gst.PadTemplate.new("sink", Gst.PadDirection.SINK, Gst.PadPresence.ALWAYS, _CAPS),
        Gst.PadTemplate.new("src", Gst.PadDirection.SRC, Gst.PadPresence.ALWAYS, _CAPS),
    )
    __gproperties__: ClassVar = dict(_PROPERTIES)

    def __init__(self) -> None:
        super().__init__()
        if not self.is_floating():  # PyGObject took the maker's reference, and GStreamer would complain
            self._ref()
            self._force_floating()
        self._given: dict[str, Any] = {}  # replaced whole, as any thread may set a property
        self._pipeline: Pipeline | None = None
        self._applied: dict[str, Any] | None = None  # the properties that the pipeline has
        self._formats: tuple[buffers.Format, buffers.Format] | None = None  # in and out
        self.sinkpad.add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, _forget_at_segment)

    def do_get_property(self, spec: GObject.ParamSpec) -> Any:
        return self._given.get(spec.name, _PROPERTIES[spec.name][-2])

    def do_set_property(self, spec: GObject.ParamSpec, value: Any) -> None:
        self._given = self._given | {spec.name: value}
        if spec.name == "scale":
            self.reconfigure_src()

    def do_start(self) -> bool:
        try:
            Settings(**options_of(self._given))
        except StreamfaceError as error:
            self._post_error(error)
            return False
        return True

    def do_stop(self) -> bool:
        self.forget()
        return True

    def do_transform_caps(self, direction: Gst.PadDirection, caps: Gst.Caps, wanted: Gst.Caps) -> Gst.Caps:
        others = Gst.Caps.new_empty()
        for index in range(caps.get_size()):
            structure = caps.get_structure(index)
            (has_width, width), (has_height, height) = map(structure.get_int, ("width", "height"))
            sizes = self._sizes_across(direction, width, height) if has_width and has_height else [_ANY_SIZE]
            for size in sizes:
                other = structure.copy()
                other["width"], other["height"] = size
                others.append_structure(other)
        return wanted.intersect_full(others, Gst.CapsIntersectMode.FIRST) if wanted else others

    def do_fixate_caps(self, direction: Gst.PadDirection, caps: Gst.Caps, others: Gst.Caps) -> Gst.Caps:
        """Name the colours of untagged video, since GStreamer guesses them from the size, which we change."""
        if direction == Gst.PadDirection.SINK and not caps.get_structure(0).has_field("colorimetry"):
            info = GstVideo.VideoInfo.new_from_caps(caps)  # held, as `colorimetry` points into it
            assumed = info.colorimetry.to_string()
            tagged = others.intersect(Gst.Caps(f"video/x-raw, colorimetry=(string){assumed}"))
            others = others if tagged.is_empty() else tagged
        return others.fixate()

    def do_transform_size(
        self, direction: Gst.PadDirection, caps: Gst.Caps, size: int, others: Gst.Caps
    ) -> tuple[bool, int]:
        return True, GstVideo.VideoInfo.new_from_caps(others).size

    def do_set_caps(self, incoming: Gst.Caps, outgoing: Gst.Caps) -> bool:
        old, self._formats = self._formats, (buffers.Format(incoming), buffers.Format(outgoing))
        if old and old[0].size != self._formats[0].size:
            self.forget()
        return True

    def do_transform(self, incoming: Gst.Buffer, outgoing: Gst.Buffer) -> Gst.FlowReturn:
        assert self._formats
        read, written = self._formats
        try:
            _refuse_fields(incoming, read.info)
            pipeline = self._current_pipeline()
            is_timed = incoming.pts != Gst.CLOCK_TIME_NONE
            seconds = incoming.pts / Gst.SECOND if is_timed else time.monotonic()
            with (
                read.viewed(incoming, Gst.MapFlags.READ) as source,
                written.viewed(outgoing, Gst.MapFlags.WRITE) as target,
            ):
                faces = pipeline.restore(pipeline.find(source, seconds), target.size, into=target).faces
        except Exception as error:  # PyGObject would print it, and pass on a frame that was never written
            self._post_error(error)
            return Gst.FlowReturn.ERROR
        if self._given.get("post-messages", True):
            self._post_faces(incoming.pts, faces)
        return Gst.FlowReturn.OK

    def forget(self) -> None:
        self._pipeline = None

    def _current_pipeline(self) -> Pipeline:
        given = self._given
        if self._pipeline and given is self._applied:
            return self._pipeline
        settings = Settings(**(options := options_of(given)))
        if self._pipeline:  # as a slider moves, the faces must not fade in anew
            self._pipeline.set_strength(settings.strength)
        if self._pipeline is None or self._pipeline.settings != settings:
            self._pipeline = Pipeline(**options)
        self._applied = given
        return self._pipeline

    def _sizes_across(self, direction: Gst.PadDirection, width: int, height: int) -> list[Size]:
        """Return the sizes that one pad may have when the other has this one."""
        try:
            settings = Settings(**options_of(self._given))
        except StreamfaceError:  # reported at the start, or with the next buffer
            return [(width, height)]
        if direction == Gst.PadDirection.SINK:
            return [settings.output_size(width, height)]
        scales = (1, 2, 4) if isinstance(settings.scale, str) else (settings.scale,)
        sources = [(round(width / scale), round(height / scale)) for scale in scales]
        return [size for size in sources if settings.output_size(*size) == (width, height)]

    def _post_faces(self, timestamp: int, faces: tuple[Face, ...]) -> None:
        # Parsing text is quicker than setting each field through the bindings.
        points = (", ".join(map(str, face.landmarks.points.ravel().tolist())) for face in faces)
        entries = ", ".join(
            f"[face, track=(int){face.track}, points=(double)<{text}>]"
            for face, text in zip(faces, points, strict=True)
        )
        text = f"streamface, timestamp=(guint64){timestamp}, faces=(structure)<{entries}>"
        structure = Gst.Structure.new_from_string(text)
        self.post_message(Gst.Message.new_element(self, structure))

    def _post_error(self, error: Exception) -> None:
        reason = GLib.Error.new_literal(Gst.StreamError.quark(), str(error), Gst.StreamError.FAILED)
        detail = "" if isinstance(error, StreamfaceError) else traceback.format_exc()
        self.post_message(Gst.Message.new_error(self, reason, detail))


def _refuse_fields(buffer: Gst.Buffer, info: GstVideo.VideoInfo) -> None:
    mode, modes = info.interlace_mode, GstVideo.VideoInterlaceMode
    is_flagged = mode == modes.MIXED and int(buffer.get_flags()) & int(GstVideo.VideoBufferFlags.INTERLACED)
    if is_flagged or mode not in (modes.MIXED, modes.PROGRESSIVE):
        raise StreamfaceError("the video is interlaced: put deinterlace before streamface")


def _forget_at_segment(pad: Gst.Pad, probe: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
    """A new segment follows every seek, flushing or not, and begins every stream."""
    if probe.get_event().type == Gst.EventType.SEGMENT:
        pad.get_parent_element().forget()
    return Gst.PadProbeReturn.OK
