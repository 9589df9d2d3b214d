"""Which files a batch takes, and the name that each gets."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from streamface.errors import StreamfaceError
from streamface.jobs.names import is_folder, real
from streamface.jobs.summary import Outcome
from streamface.jobs.targets import check_folder
from streamface.jobs.task import Task
from streamface.video.encoder import Encoding
from streamface.video.mark import job_of
from streamface.video.pictures import PICTURES
from streamface.video.reading import PIPE, open_file, videos_of

FORMATS = ("mp4", "mkv", "mov", "webm")
_STILLS = {*PICTURES, ".avif", ".bmp", ".heic", ".heif", ".jfif", ".pgm", ".ppm", ".tif", ".tiff", ".webp"}
# A file with one of these suffixes is meant to be a video, so that one which cannot be read has failed.
_VIDEOS = {".3gp", ".asf", ".avi", ".dav", ".dv", ".flv", ".gif", ".h264", ".m2ts", ".m4v", ".mkv", ".mov"}
_VIDEOS |= {".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ts", ".vob", ".webm", ".wmv"}
_SIDECARS = {".aae", ".ass", ".csv", ".db", ".idx", ".ini", ".json", ".jsonl", ".log", ".m3u8", ".md", ".nfo"}
_SIDECARS |= {".srt", ".sub", ".txt", ".vtt", ".xml", ".xmp"}
_SIDECARS |= {".lrf", ".lrv", ".thm"}  # a camera's previews


def plan(sources: Sequence[Path], like: Task, video_format: str) -> list[Task | Outcome]:
    """Give each file a task like this one, whose output and report are folders, or say why it has none."""
    if video_format not in FORMATS:
        raise StreamfaceError(f"format must be {', '.join(FORMATS)}, not {video_format!r}")
    _check_folders(sources, like)
    found: dict[Path, Path] = {}  # each file, and its place in the tree
    seen: set[Path] = set()
    steps: list[Task | Outcome] = []
    for source in sources:
        root = source if is_folder(source) else source.parent
        top = Path(real(root).name if is_folder(source) and len(sources) > 1 else "")
        for path in _files(source, like, steps):
            if real(path) in seen:
                continue
            seen.add(real(path))
            if outcome := _left_out(path):
                steps.append(outcome)
            else:
                found[path] = top / path.relative_to(root)
    if not found and not steps:
        raise StreamfaceError(f"there is no video or picture in {', '.join(map(str, sources))}")
    for path, name in _names(found, f".{video_format}", like.output).items():
        task = replace(
            like,
            source=path,
            output=like.output and like.output / name,
            report=like.report and like.report / f"{name}.jsonl",
            keeps_file_times=True,
        )
        is_still = path.suffix.lower() in _STILLS
        steps.append(replace(task, encoding=Encoding(), start=0, end=None) if is_still else task)
    return steps


def _check_folders(sources: Sequence[Path], like: Task) -> None:
    if PIPE in (*sources, like.output):
        raise StreamfaceError("- stands for one video, and cannot be part of a batch")
    for folder, suffixes in (like.output, {*_VIDEOS, *PICTURES}), (like.report, {".jsonl"}):
        if folder and not folder.is_dir() and (folder.exists() or folder.suffix.lower() in suffixes):
            raise StreamfaceError(f"several files go to a folder, and {folder} is a file's name")
    for folder in filter(None, (like.output, like.report, like.faces)):
        check_folder(folder)
    if like.output and {real(source) for source in sources} == {real(like.output)}:
        raise StreamfaceError(f"{like.output} is the input, which is never replaced: choose another folder")


def _files(source: Path, like: Task, steps: list[Task | Outcome]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        steps.append(_unreadable(error))

    if not is_folder(source):
        if source.suffix.lower() not in _SIDECARS:
            yield source
        return
    walked = {real(folder) for folder in (like.output, like.faces) if folder} - {real(source)}
    for folder, folders, files in os.walk(source, onerror=note, followlinks=True):
        if real(Path(folder)) in walked:
            folders.clear()
            continue
        walked.add(real(Path(folder)))
        folders[:] = sorted(name for name in folders if not name.startswith((".", "@eaDir")))
        paths = (Path(folder, name) for name in sorted(files) if not name.startswith("."))
        yield from filter(_is_media, paths)


def _left_out(path: Path) -> Outcome | None:
    try:
        return None if job_of(path) is None else Outcome(path, None, "skipped", reason="streamface made it")
    except OSError as error:
        return _unreadable(error)


def _unreadable(error: OSError) -> Outcome:
    reason = f"cannot read {error.filename}: {error.strerror}"
    return Outcome(Path(error.filename), None, "failed", reason=reason)


def _is_media(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in _STILLS or suffix in _VIDEOS:
        return True
    if suffix in _SIDECARS:
        return False
    try:
        with open_file(path) as container:
            return any(video.cctx and video.cctx.width for video in videos_of(container))
    except (StreamfaceError, OSError):
        return False


def _names(found: dict[Path, Path], video_suffix: str, output: Path | None) -> dict[Path, Path]:
    """Name each output. Those that would meet another, or an input, get longer names."""

    def suffix(path: Path) -> str:
        if path.suffix.lower() in PICTURES:
            return path.suffix
        return ".png" if path.suffix.lower() in _STILLS else video_suffix

    def clashing() -> list[Path]:
        counts = Counter(_key(name) for name in names.values())
        return [
            path
            for path, name in names.items()
            if counts[_key(name)] > 1 or (output and _key(real(output / name)) in taken)
        ]

    taken = {_key(real(path)) for path in found}
    names = {path: place.with_suffix(suffix(path)) for path, place in found.items()}
    for path in clashing():  # a.avi beside a.mp4
        if path.suffix.lower() != suffix(path).lower():
            names[path] = found[path].with_name(path.name + suffix(path))
    for path in clashing():  # one/a.mp4 and two/a.mp4
        names[path] = names[path].with_name(f"{path.absolute().parent.name}-{names[path].name}")
    while rest := clashing():
        for number, path in enumerate(rest, 1):
            names[path] = names[path].with_stem(f"{names[path].stem}-{number}")
    return names


def _key(path: Path) -> str:
    """Fold the differences that Windows and macOS ignore."""
    return normalize("NFC", str(path)).casefold()
