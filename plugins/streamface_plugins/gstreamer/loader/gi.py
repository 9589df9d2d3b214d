"""Stands on PYTHONPATH, and hands over to the real `gi`: this Python's own, or else the system's.

GStreamer's embedded Python takes its packages from the first `python3` on PATH. While a virtual
environment is active it would find no `gi`, and load no Python element at all.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

_folders = [*sys.path, *filter(None, [os.environ.get("STREAMFACE_GI")])]
_spec = PathFinder.find_spec("gi", [folder for folder in _folders if not Path(folder, "gi.py").exists()])
if _spec is None or _spec.loader is None:
    raise ModuleNotFoundError("No module named 'gi'", name="gi")
sys.modules["gi"] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["gi"])
