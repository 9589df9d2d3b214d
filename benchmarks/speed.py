"""Time every feature through every interface, each beside its floor, with peak memory.

A video's floor is ffmpeg doing only the resize and the same encode. Both run as whole processes, start-up
included, in turn. The first five cases are run several times, and give the median ratio of wall times; the
rest are run once, on a few seconds of video. It exits non-zero if a case is over its limit, or if its
faces were not restored. Use a quiet machine.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import yardstick as ys
from studio import X264, Studio

HERE = Path(__file__).parent
ENCODE = (*X264, 18)
ENHANCE = (*ys.PRODUCT, "enhance")
REPORT = "report.jsonl"
FEATURES = "--method paper", "--deocclude glasses", "--follow", "--draw", "--compare"
SPARE_MEGABYTES = 250  # over ffmpeg's, at 1080p
Command = Sequence[object]


@dataclass(frozen=True)
class Case:
    """Two commands that write into one folder, and what the first may take."""

    ours: Command
    floor: Command
    faces: float = 0  # the fewest that must be restored in the mean frame
    pairs: int = 1
    ratio: float = inf
    seconds: float = inf
    megabytes: float = inf  # more than the floor


def cases(args: argparse.Namespace, studio: Studio, out: Path) -> dict[str, Callable[[], Case]]:
    """Name each case. None makes its input until it is called."""
    one, video = args.clips[0], out / "out.mp4"

    def convert(source: Path, *options: object, scale: int = 1, **limits: float) -> Case:
        ours = [*ENHANCE, source, "-o", video, "--scale", scale, *options, "--report", out / REPORT]
        ours += ["--codec", "libx264", "--preset", "veryfast", "--crf", 18]
        shown = f"scale=iw*{scale}:ih*{scale}:flags=bicubic" + ",split,hstack" * ("--compare" in options)
        floor = ["ffmpeg", "-i", source, "-vf", shown, "-c:v", "libx264", *ENCODE, video]
        return Case(ours, floor, **{"faces": 0.9} | limits)

    def heads(height: int, seconds: int, eyes: int, columns: int = 1, rows: int = 1) -> Case:
        return convert(studio.heads(one, height, seconds, eyes, (columns, rows)), faces=0.9 * columns * rows)

    def crowd() -> Path:
        return studio.camera(args.crowd, 1080, 8) if args.crowd else studio.heads(one, 1080, 8, 24, (3, 2))

    def short() -> Path:
        return studio.camera(one, 720, 3)

    def loop(kind: str) -> Case:
        return Case([sys.executable, HERE / "loop.py", kind, short(), video], convert(short()).floor)

    def batch() -> Case:
        sources = [studio.camera(one, height, 3) for height in (240, 360, 480, 720)]
        floor = ["ffmpeg", *(word for source in sources for word in ("-i", source))]
        floor += [word for n in range(len(sources)) for word in ("-map", n, *ENCODE, out / f"{n}.mp4")]
        return Case([*ENHANCE, *sources, "-o", f"{out}/", "--scale", 1], floor)

    def gallery() -> Case:
        decode = ["ffmpeg", "-i", short(), "-f", "null", "-"]
        return Case([*ENHANCE, short(), "--faces", out / "faces", "--report", out / REPORT], decode)

    def still(width: int, height: int) -> Case:
        source, target = studio.still(one, width, height), out / "out.jpg"
        ours = [*ENHANCE, source, "-o", target, "--scale", 1, "--report", out / REPORT]
        return Case(ours, ["ffmpeg", "-i", source, "-q", 2, target], faces=1, pairs=args.pairs, seconds=1)

    def ten_times_the_frames() -> Case:
        source = studio.camera(one, 1080, 3)
        many = convert(studio.repeated(source, 10), ratio=10, megabytes=30)
        return replace(many, floor=convert(source).ours)

    def train() -> Case:
        ours = [*ys.PRODUCT, "train", args.photographs, "-o", out, "--from", "shipped", "--steps", 5]
        return Case(ours, [sys.executable, "-c", "import torch"])

    chief = {"pairs": args.pairs, "ratio": 2, "seconds": 20}  # and so faster than real time
    named = {
        "360p-x2": lambda: convert(studio.camera(one, 360, 20), scale=2, **chief),
        "720p": lambda: convert(studio.camera(one, 720, 20), **chief),
        "720p-noisy": lambda: convert(studio.camera(one, 720, 20, noise=10), **chief),
        "720p-deocclude": lambda: convert(studio.camera(one, 720, 20), "--deocclude", "auto", **chief),
        "1080p-crowd": lambda: convert(crowd(), faces=5, pairs=args.pairs, ratio=3),
        "240p": lambda: convert(studio.camera(one, 240, 10)),
        "1080p": lambda: convert(studio.camera(one, 1080, 3), megabytes=SPARE_MEGABYTES),
        "4K, 6 small faces": lambda: heads(2160, 1, 8, 3, 2),
        "720p, no face": lambda: convert(studio.faceless(3), faces=0),
        "720p, close-up": lambda: heads(720, 3, 200),
        "1080p, 30 faces": lambda: heads(1080, 1, 24, 10, 3),
    }
    named |= {f"720p, {c.stem}": lambda c=c: convert(studio.camera(c, 720, 3)) for c in args.clips[1:]}
    named |= {f"720p {words}": lambda w=words: convert(short(), *w.split()) for words in FEATURES}
    named |= {
        "720p --faces, against decoding": gallery,
        "Pipeline on 720p frames": lambda: loop("frames"),
        "Pipeline on 720p arrays": lambda: loop("arrays"),
        "batch of 4": batch,
        "still, 1 MP": lambda: still(1280, 720),
        "still, 12 MP": lambda: still(4000, 3000),
        "--help, against bare Python": lambda: Case(
            [*ys.PRODUCT, "--help"], [sys.executable, "-c", ""], pairs=args.pairs, seconds=0.3
        ),
        "ten times the frames, against 3 s of 1080p": ten_times_the_frames,
        "ten times the faces, against 3": lambda: replace(
            heads(1080, 1, 24, 10, 3), floor=heads(1080, 1, 24, 3, 1).ours, ratio=10
        ),
    }
    return named | ({"train 5 steps, against importing PyTorch": train} if find_spec("torch") else {})


def timed(command: Command, out: Path) -> tuple[float, float]:
    """Return the seconds and peak megabytes of a command, run with `out` empty."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    figures = out.with_name("figures")
    ys.run([sys.executable, HERE / "stopwatch.py", figures, *command])
    seconds, megabytes = map(float, figures.read_text().split())
    return seconds, megabytes


def run(name: str, case: Case, out: Path) -> Iterator[str]:
    """Print a case's row, and yield the limits that it breaks."""
    runs = [(*timed(case.floor, out), *timed(case.ours, out)) for _ in range(case.pairs)]
    floor, floor_memory, seconds, memory = map(statistics.median, zip(*runs, strict=True))
    ratio = statistics.median(ours / bare for bare, _, ours, _ in runs)
    lines = (out / REPORT).read_text().splitlines()[1:] if (out / REPORT).exists() else []
    counts = [sum(face["restored"] for face in json.loads(line)["faces"]) for line in lines]
    faces = statistics.mean(counts or [0])
    cells = f"{seconds:.2f}", f"{floor:.2f}", f"{ratio:.2f}", f"{memory:.0f}", f"{floor_memory:.0f}"
    rate = f"{len(counts) / seconds:.0f}" if len(counts) > 1 else ""
    print("|", " | ".join([name, *cells, rate, f"{faces:.1f}" if counts else ""]), "|", flush=True)
    for figure, limit, unit in (
        (ratio, case.ratio, "×"),
        (seconds, case.seconds, "s"),
        (memory - floor_memory, case.megabytes, "MB more"),
    ):
        if figure > limit:
            yield f"{name} {figure:.2f}/{limit} {unit}"
    if faces < case.faces:
        yield f"{name} {faces:.1f}/{case.faces:.1f} faces"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, root = parser.add_argument, HERE.parent
    add("clips", nargs="*", type=Path, default=[root / "examples/hello.mp4"], help="of one face each")
    add("--crowd", type=Path, help="a clip of five faces or more; default: six of the first clip's")
    add("--photographs", type=Path, default=root / "tests/data", help="a folder to train on")
    add("--pairs", type=int, default=3, help="how often the first five cases, stills and --help are run")
    add("--only", action="append", metavar="START", help="the cases whose names start so; may repeat")
    args = parser.parse_args()
    starts, short = tuple(args.only or [""]), []
    with TemporaryDirectory() as folder:
        studio, out = Studio(Path(folder)), Path(folder, "out")
        rows = cases(args, studio, out)
        scripts = {
            "hosts": lambda: [studio.heads(args.clips[0], 360, 3, 50, (1, 1))],
            "live": lambda: [args.clips[0], "--seconds", 3],
        }
        if not any(name.startswith(starts) for name in rows | scripts):
            parser.error(f"the cases are: {'; '.join(rows | scripts)}")
        print("| case | seconds | floor | ratio | peak MB | floor | frames a second | faces |")
        print("|---" * 8 + "|")
        for name in (name for name in rows if name.startswith(starts)):
            short += run(name, rows[name](), out)
        for name in (name for name in scripts if name.startswith(starts)):
            print(flush=True)
            if subprocess.call([sys.executable, HERE / f"{name}.py", *map(str, scripts[name]())]):
                short.append(name)
    ys.conclude(short)


if __name__ == "__main__":
    main()
