"""streamface as a GStreamer element. GStreamer's own Python loads it, by way of `loader/`."""
