"""The environment variables with which GStreamer finds the element."""

import os
import re
import shlex
import shutil
import site
import subprocess
import sys
from pathlib import Path

from streamface.errors import StreamfaceError

INSTALL = (
    "install GStreamer with its Python loader. On Debian and Ubuntu: apt install gstreamer1.0-tools"
    " gstreamer1.0-plugins-base gstreamer1.0-python3-plugin-loader python3-gst-1.0"
    " gir1.2-gst-plugins-base-1.0"
)
_LOADER = str(Path(__file__).parent / "loader")
_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
_PROBE = "import gi.overrides._gi_gst, sys; print('%d.%d' % sys.version_info[:2], gi.__path__[0], sep='\\n')"


def shell_lines() -> str:
    """Return `export` lines for a POSIX shell, once GStreamer has found the element with them."""
    values = variables()
    command, env = ["gst-inspect-1.0", "streamface"], os.environ | values
    check = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if check.returncode:
        Path(values["GST_REGISTRY"]).unlink(missing_ok=True)  # or the failure would outlast its cause
        errors = re.findall(r"^\w+Error: .*", check.stderr, re.MULTILINE)
        raise StreamfaceError(f"GStreamer cannot load the element: {errors[-1] if errors else INSTALL}")
    return "\n".join(f"export {name}={shlex.quote(value)}" for name, value in values.items())


def variables() -> dict[str, str]:
    """Return what to add to this process's environment.

    This Python's packages stay off PYTHONPATH, where every other Python in the shell would meet them.
    """
    sites = [folder for folder in sys.path if folder in (site.getusersitepackages(), *site.getsitepackages())]
    plugin_path = "GST_PLUGIN_PATH_1_0" if "GST_PLUGIN_PATH_1_0" in os.environ else "GST_PLUGIN_PATH"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return {
        # The usual registry bans the Python loader for good, once it has failed under a virtual environment.
        "GST_REGISTRY": str(cache / "gstreamer-1.0/registry.streamface.bin"),
        plugin_path: _with_loader(plugin_path),
        "PYTHONPATH": _with_loader("PYTHONPATH"),
        "STREAMFACE_SITES": os.pathsep.join(sites),
        "STREAMFACE_GI": str(system_python()[1]),
    }


def system_python() -> tuple[str, Path]:
    """Return the Python that GStreamer embeds, and the folder that holds its `gi`.

    It will import this environment's compiled packages, so the versions must agree.
    """
    candidates = shutil.which("python3", path=os.defpath), shutil.which("python3")
    for python in filter(None, candidates if shutil.which("gst-inspect-1.0") else ()):
        probe = subprocess.run([python, "-I", "-c", _PROBE], capture_output=True, text=True, check=False)
        if probe.returncode == 0:
            theirs, gi = probe.stdout.splitlines()
            if theirs != _VERSION:
                raise StreamfaceError(
                    f"GStreamer runs Python {theirs}, and streamface is installed under Python {_VERSION}:"
                    f" install it in an environment made with {python} -m venv"
                )
            return python, Path(gi).parent
    raise StreamfaceError(INSTALL)


def _with_loader(name: str) -> str:
    others = os.environ.get(name, "").split(os.pathsep)
    return os.pathsep.join(dict.fromkeys(filter(None, [_LOADER, *others])))
