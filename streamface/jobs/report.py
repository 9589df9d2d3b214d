"""The lines of a report, whose format docs/report.md gives."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import streamface_models
from streamface.face import Scene
from streamface.pipeline import Result
from streamface.settings import Settings
from streamface.video.mark import mark

FORMAT = 1
Line = dict[str, Any]


def header(
    source: str, sha256: str | None, settings: Settings, options: Mapping[str, Any], job: str = ""
) -> Line:
    """Return the first line. `source` must hold no secret, and `options` are the job's own."""
    from importlib.metadata import version  # slow to import, and most jobs write no report

    return {
        "format": FORMAT,
        "version": version("streamface"),
        "notice": mark(job),
        "input": {"name": source, "sha256": sha256},
        "models": model_checksums(settings.model_folder),
        "settings": settings_of(settings) | dict(options),
    }


def entry(frame: int, result: Result) -> Line:
    """Return a frame's line."""
    restored = {face.track: face.done for face in result.faces}
    faces = [
        {
            "track": sighting.track,
            "points": sighting.landmarks.points.round(2).tolist(),
            "size": round(sighting.landmarks.eye_distance, 2),
            "weight": round(float(sighting.weight), 3),
            "restored": sighting.track in restored,
            "done": {
                name: round(float(value), 4) for name, value in restored.get(sighting.track, {}).items()
            },
        }
        for sighting in result.scene.sightings
    ]
    return {"frame": frame, "time": time_of(result.scene), "faces": faces}


def time_of(scene: Scene) -> float:
    return round(scene.time, 6)


def encoded(line: Line) -> bytes:
    return json.dumps(line, default=_plain).encode() + b"\n"


def settings_of(settings: Settings) -> Line:
    return {field.name: getattr(settings, field.name) for field in fields(settings) if field.name != "order"}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def model_files(folder: Path | None) -> list[Path]:
    shipped = streamface_models.FOLDER
    return sorted((folder or shipped).glob("*.npz")) + sorted(shipped.rglob("*.tflite"))


def model_checksums(folder: Path | None) -> dict[str, str]:
    return {path.name: sha256(path) for path in model_files(folder)}


def _plain(value: object) -> object:
    """Name what JSON cannot hold: a path, an array of points, or a stage."""
    if isinstance(value, Path):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else repr(value)
