"""Run by GStreamer's own Python: plays the job pickled on standard input, and pickles what came of it."""

import pickle
import sys

import gi

gi.require_versions({"Gst": "1.0", "GstVideo": "1.0"})
from gi.repository import Gst, GstVideo  # noqa: E402


def describe(sample):
    buffer, info = sample.get_buffer(), GstVideo.VideoInfo.new_from_caps(sample.get_caps())
    return {
        "data": buffer.extract_dup(0, buffer.get_size()),
        "size": (info.width, info.height),
        "layout": list(zip(info.offset, info.stride, strict=True)),
        "pts": buffer.pts,
        "duration": buffer.duration,
    }


def play(description, properties, after=0, seek=None, change=None):
    """Once `after` frames are out, seek to a (start, stop) or change properties."""
    pipeline = Gst.parse_launch(f"{description} ! streamface name=it ! appsink name=out sync=0 max-buffers=1")
    element, sink, bus = pipeline.get_by_name("it"), pipeline.get_by_name("out"), pipeline.get_bus()
    for name, value in properties.items():
        element.set_property(name, value)
    pipeline.set_state(Gst.State.PLAYING)
    frames, faces, error = [], [], None
    while True:
        sample = sink.emit("try-pull-sample", Gst.SECOND // 20)
        is_over = not sample and sink.props.eos
        while message := bus.pop_filtered(Gst.MessageType.ELEMENT | Gst.MessageType.ERROR):
            if message.type == Gst.MessageType.ERROR:
                error = error or message.parse_error()[0].message
            elif message.has_name("streamface"):
                found = message.get_structure()
                faces.append((found["timestamp"], [(f["track"], list(f["points"])) for f in found["faces"]]))
        if is_over or error:
            break
        if sample:
            frames.append(describe(sample))
            if len(frames) == after and seek is not None:
                start, stop = ((Gst.SeekType.SET, time) for time in seek)
                assert pipeline.seek(1, Gst.Format.TIME, Gst.SeekFlags.FLUSH, *start, *stop)
            if len(frames) == after and change:
                element.set_properties(**change)
    pipeline.set_state(Gst.State.NULL)
    return {"frames": frames, "faces": faces, "error": error}


Gst.init(None)
pickle.dump(play(**pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
