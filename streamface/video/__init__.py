"""Sources and sinks on PyAV. Nothing here knows of faces."""
