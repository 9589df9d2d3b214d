"""The hosts, and what each needs. This module imports none of them."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

from streamface.errors import StreamfaceError
from streamface_plugins.gstreamer.environment import system_python

INSTALL_AIORTC = "install streamface with the extra [aiortc], or run: pip install aiortc"
INSTALL_VAPOURSYNTH = (
    "under Python 3.12 or newer, " * (sys.version_info < (3, 12))
    + "install streamface with the extra [vapoursynth], or run: pip install vapoursynth"
)


@dataclass(frozen=True)
class Host:
    """A program that streamface plugs into."""

    usage: str
    remedy: Callable[[], str | None]  # what the user must do first, if anything

    def status(self) -> str:
        remedy = self.remedy()
        return f"missing: {remedy}" if remedy else f"ready: {self.usage}"


def _gstreamer_remedy() -> str | None:
    try:
        system_python()
    except StreamfaceError as error:
        return str(error)
    return None


HOSTS = {
    "gstreamer": Host('eval "$(streamface plugins --gstreamer-env)"', _gstreamer_remedy),
    "aiortc": Host(
        "streamface_plugins.aiortc.EnhancedTrack(track)",
        lambda: None if find_spec("aiortc") else INSTALL_AIORTC,
    ),
    "vapoursynth": Host(
        "streamface_plugins.vapoursynth.enhance(clip)",
        lambda: None if find_spec("vapoursynth") else INSTALL_VAPOURSYNTH,
    ),
    "ffmpeg": Host(
        "ffmpeg ... -f yuv4mpegpipe - | streamface enhance - -o - | ffmpeg -i - ...",
        lambda: None if shutil.which("ffmpeg") else "install ffmpeg, and put it on PATH",
    ),
}
