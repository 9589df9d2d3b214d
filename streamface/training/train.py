"""`streamface.train`: every model, from folders of photographs."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import streamface_models
from streamface import weights
from streamface.errors import StreamfaceError
from streamface.training.portraits import Portrait, load_portraits, photographs

SHIPPED = "shipped"
MOST_PHOTOGRAPHS = 50_000
_STEPS, _TUNING_STEPS = 24_000, 1_000
_FEWEST_FACES = 2


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


@dataclass(frozen=True)
class Step:
    task: str
    done: int
    total: int


Watcher = Callable[[Skipped | Step], None]


def train(
    faces: str | Path | Sequence[str | Path],
    output: str | Path,
    *,
    start: str | Path | None = None,
    steps: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    watch: Watcher = lambda event: None,
) -> int:
    """Write a folder for `models=`, and return how many faces it learned from.

    With `start`, "shipped" or a folder, only the hallucinator is trained, on from there, and the other
    models are copied. `steps` is for each network. An interrupted run goes on from its checkpoints.
    """
    output = Path(output)
    origin = None if start is None else streamface_models.FOLDER if start == SHIPPED else Path(start)
    steps = steps if steps is not None else _TUNING_STEPS if origin else _STEPS
    if steps < 1 or seed < 0:
        raise StreamfaceError("steps must be at least 1, and the seed at least 0")
    if not overwrite and any(output.glob("*.npz")):
        raise StreamfaceError(f"{output} already holds models: give --overwrite to replace them")
    paths = photographs(map(Path, [faces] if isinstance(faces, str | Path) else faces))
    if len(paths) > MOST_PHOTOGRAPHS:
        raise StreamfaceError(f"{len(paths)} files are too many to train on: the limit is {MOST_PHOTOGRAPHS}")
    if not find_spec("torch"):
        raise StreamfaceError("training needs PyTorch: install streamface with its extra, [train]")

    from streamface.stages.hallucinator import load_model
    from streamface.training.hallucinator import DESIGNS

    starts = {design.name: load_model(origin, design.name) for design in DESIGNS} if origin else {}
    # Checkpoints count only for the same run, and the models appear only when all are made.
    run = repr(([(path, path.stat().st_mtime_ns) for path in paths], origin, steps, seed))
    work = output / f".training-{hashlib.sha256(run.encode(errors='replace')).hexdigest()[:12]}"
    try:
        work.mkdir(parents=True, exist_ok=True)
        portraits = _find_faces(paths, watch)
        if len(portraits) < _FEWEST_FACES:
            work.rmdir()
            raise StreamfaceError(
                f"training needs at least {_FEWEST_FACES} faces, and found {len(portraits)}"
            )
        if origin:
            for model in origin.glob("*.npz"):
                shutil.copyfile(model, work / model.name)
        _fit(portraits, work, starts, steps, seed, watch)
        for model in work.glob("*.npz"):
            model.replace(output / model.name)
        shutil.rmtree(work)
    except OSError as error:
        raise StreamfaceError(f"cannot write to {output}: {error.strerror}") from None
    return len(portraits)


def _find_faces(paths: Sequence[Path], watch: Watcher) -> list[Portrait]:
    def counted(index: int) -> Path:
        watch(Step("finding faces", index + 1, len(paths)))
        return paths[index]

    return load_portraits(map(counted, range(len(paths))), lambda path, reason: watch(Skipped(path, reason)))


def _fit(
    portraits: list[Portrait],
    folder: Path,
    starts: dict[str, weights.Weights],
    steps: int,
    seed: int,
    watch: Watcher,
) -> None:
    from streamface.training.deoccluder import train_deoccluders
    from streamface.training.hallucinator import DESIGNS, train_hallucinator
    from streamface.training.paper import train_paper_hallucinator
    from streamface.training.segmenter import train_segmenter

    def telling(task: str, total: int) -> Callable[[int, float], None]:
        return lambda step, loss: watch(Step(task, step, total))

    for design in DESIGNS:
        start, progress = starts.get(design.name), telling(design.name, steps)
        train_hallucinator(design, portraits, folder, steps=steps, seed=seed, start=start, progress=progress)
    if not starts:
        train_segmenter(portraits, folder, steps, seed, telling("segmenter", steps))
        train_deoccluders(portraits, folder, seed)
        train_paper_hallucinator(portraits, folder, seed)
