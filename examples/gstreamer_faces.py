"""Print the faces that the element posts on the bus. Run it with the Python that GStreamer uses:

eval "$(streamface plugins --gstreamer-env)"
/usr/bin/python3 gstreamer_faces.py IN.mp4
"""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
pipeline = Gst.parse_launch("filesrc name=file ! decodebin ! videoconvert ! streamface scale=1 ! fakesink")
pipeline.get_by_name("file").set_property("location", sys.argv[1])
pipeline.set_state(Gst.State.PLAYING)
wanted = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
while True:
    message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, wanted)
    if message.type != Gst.MessageType.ELEMENT:
        break
    if message.has_name("streamface"):
        found = message.get_structure()
        for face in found["faces"]:
            x, y, *_ = face["points"]
            print(f"{found['timestamp'] / Gst.SECOND:.2f} s: face {face['track']} at {x:.0f}, {y:.0f}")
pipeline.set_state(Gst.State.NULL)
if message.type == Gst.MessageType.ERROR:
    sys.exit(message.parse_error()[0].message)
