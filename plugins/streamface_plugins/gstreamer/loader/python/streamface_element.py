"""What GStreamer's Python loader imports: it adds streamface's environment, and names the element."""

import os
import site
import sys

_before = list(sys.path)
for _folder in filter(None, os.environ.get("STREAMFACE_SITES", "").split(os.pathsep)):
    site.addsitedir(_folder)  # follows .pth files, as editable installs need
sys.path.sort(key=_before.__contains__)  # ours go first, as the system may have an older NumPy

from streamface_plugins.gstreamer.bindings import Gst  # noqa: E402
from streamface_plugins.gstreamer.element import Element  # noqa: E402

__gstelementfactory__ = ("streamface", Gst.Rank.NONE, Element)
