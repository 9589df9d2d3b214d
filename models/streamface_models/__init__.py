"""The weights that streamface ships, with their model card and licences."""

from pathlib import Path

FOLDER = Path(__file__).parent
