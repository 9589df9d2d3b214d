"""GStreamer's Python bindings, at the versions that the element is written for."""

from streamface_plugins.gstreamer.environment import INSTALL

try:
    import gi

    gi.require_versions({"Gst": "1.0", "GstBase": "1.0", "GstVideo": "1.0"})
    from gi.repository import GLib, GObject, Gst, GstBase, GstVideo
except (ImportError, ValueError) as error:
    raise ModuleNotFoundError(
        f"this Python cannot reach GStreamer: {INSTALL}. Then see `streamface plugins`", name="gi"
    ) from error

__all__ = ["GLib", "GObject", "Gst", "GstBase", "GstVideo"]

Gst.init(None)
