"""The `mediapipe` package as the landmarker, and as the oracle for the default one."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from staging import numbers, timed

from streamface.detection.tracking import open_tracker
from streamface.errors import StreamfaceError
from streamface.picture import Picture

needs_package = pytest.mark.skipif(not find_spec("mediapipe"), reason="needs the extra [mediapipe]")


def gap(ours, theirs):
    """The mean distance between two meshes, in eye distances."""
    (one,), (other,) = ours.sightings, theirs.sightings
    return np.hypot(*(one.landmarks.mesh - other.landmarks.mesh).T).mean() / one.landmarks.eye_distance


@needs_package
def test_the_landmarkers_agree_on_portraits(astronaut, hopper):
    trackers = open_tracker("litert"), open_tracker("mediapipe")
    for rgb in astronaut, hopper:
        assert gap(*(tracker.update(Picture.of(rgb), 0, still=True) for tracker in trackers)) < 0.04


@needs_package
def test_the_landmarkers_agree_on_video(hello_frames):
    ours, theirs = (
        list(open_tracker(name).look_ahead(timed(hello_frames[:45]))) for name in ("litert", "mediapipe")
    )
    assert numbers(theirs) == {1}
    assert np.mean(list(map(gap, ours, theirs))) < 0.05


@needs_package
def test_the_package_prints_nothing_from_start_to_exit():
    code = "import streamface.detection.tracking as t; kept = t.open_tracker('mediapipe')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""


def test_a_missing_package_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mediapipe", None)
    with pytest.raises(StreamfaceError, match=r"pip install 'streamface\[mediapipe\]'"):
        open_tracker("mediapipe")
