"""Time each frame of a noisy 720p30 camera through `streamface live - -o -`, Y4M in and out.

A frame's delay runs from the moment the camera would deliver it to the moment it has been read back,
so waiting in a pipe counts. Its number is drawn into its top left corner. Options that this script
does not know, such as --follow, go to streamface.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Thread
from typing import IO

import av
import numpy as np

WIDTH, HEIGHT, RATE = 1280, 720, 30
SETTLING_SECONDS = 4
BITS, BLOCK = 16, 16
READERS = {"camera": 0, "slow-reader": 0.1}  # seconds spent on each frame


def noisy_frames(clip: Path) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    with av.open(clip) as container:
        frames = [
            f.reformat(WIDTH, HEIGHT, "yuv420p").to_ndarray() for f in islice(container.decode(video=0), 90)
        ]
    frames = [
        (f + 4 * random.standard_normal(f.shape, np.float32)).clip(16, 235).astype(np.uint8) for f in frames
    ]
    return frames + frames[::-1]


def film(frames: list[np.ndarray], count: int, pipe: IO[bytes], start: float) -> None:
    with suppress(BrokenPipeError), pipe:
        pipe.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{RATE}:1 Ip A1:1 C420mpeg2\n".encode())
        for number in range(count):
            frame = frames[number % len(frames)]
            frame[:BLOCK, : BITS * BLOCK] = np.repeat(30 + 190 * (number >> np.arange(BITS) & 1), BLOCK)
            time.sleep(max(0, start + number / RATE - time.perf_counter()))
            pipe.writelines((b"FRAME\n", frame.data))
            pipe.flush()


def watch(pipe: IO[bytes], start: float, pause: float) -> list[float]:
    """Return the delay in milliseconds of each frame that came back after the settling time."""
    delays, frame = [], np.empty((HEIGHT * 3 // 2, WIDTH), np.uint8)
    pipe.readline()
    while pipe.readline() and pipe.readinto(frame.data) == frame.size:
        number = int((frame[BLOCK // 2, BLOCK // 2 :: BLOCK][:BITS] > 125) @ (1 << np.arange(BITS)))
        if number >= SETTLING_SECONDS * RATE:
            delays.append(1000 * (time.perf_counter() - start - number / RATE))
        time.sleep(pause)
    return delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "clip", type=Path, nargs="?", default=Path(__file__).parent.parent / "examples/hello.mp4"
    )
    parser.add_argument("--seconds", type=int, default=16, help="how long each case is measured")
    arguments, options = parser.parse_known_args()
    frames, count = noisy_frames(arguments.clip), (SETTLING_SECONDS + arguments.seconds) * RATE
    for name, pause in READERS.items():
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "report.jsonl")
            command = [
                sys.executable,
                "-m",
                "streamface",
                "live",
                "-",
                "-o",
                "-",
                "--report",
                report,
                *options,
            ]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
                start = time.perf_counter()
                Thread(target=film, args=(frames, count, process.stdin, start), daemon=True).start()
                delays = watch(process.stdout, start, pause)
            if process.returncode or not delays:
                sys.exit(f"{name}: exit status {process.returncode}, and {len(delays)} frames came back")
            _, *lines = map(json.loads, report.read_text().splitlines())
        restored = np.mean([sum(face["restored"] for face in line["faces"]) for line in lines])
        median, late = np.percentile(delays, (50, 95))
        delivered = len(delays) / (arguments.seconds * RATE)
        figures = f"delay {median:.0f} ms, p95 {late:.0f} ms, {delivered:.0%} delivered"
        print(f"{name:12}{figures}, {restored:.2f} faces restored")


if __name__ == "__main__":
    main()
