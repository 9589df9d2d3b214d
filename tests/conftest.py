import subprocess
import sys
from pathlib import Path

import av
import cv2
import pytest
from hypothesis import settings

pytest_plugins = ["hosts.required"]

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def hello():
    """The path of a real talking face with sound: 248×184, 30 frames a second, six seconds."""
    return ROOT / "examples/hello.mp4"


@pytest.fixture(scope="session")
def hello_frames(hello):
    with av.open(hello) as container:
        return list(container.decode(video=0))


@pytest.fixture(scope="session")
def astronaut():
    """A 512×512 RGB portrait with a bare face."""
    return cv2.imread(ROOT / "tests/data/astronaut.jpg", cv2.IMREAD_COLOR_RGB)


@pytest.fixture(scope="session")
def hopper():
    """A 512×600 RGB portrait with clear glasses."""
    return cv2.imread(ROOT / "tests/data/hopper.jpg", cv2.IMREAD_COLOR_RGB)


@pytest.fixture(scope="session")
def cli():
    """Run the command line in a process of its own."""

    def run(*words, **options):
        command = [sys.executable, "-m", "streamface", *map(str, words)]
        return subprocess.run(command, **{"capture_output": True, "text": True, "check": False, **options})

    return run
