"""Time each host beside the library, on the same frames: python benchmarks/hosts.py CLIP

Start-up is left out: a time is that of all the frames, less that of the first few. Exits non-zero if
a host adds more than a tenth. A host that this Python lacks is named and passed over.
"""

import argparse
import asyncio
import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

from streamface import Pipeline
from streamface.picture import Picture
from streamface_plugins.gstreamer import environment
from streamface_plugins.hosts import HOSTS

FEW = 5
ALLOWED = 1.1
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


@dataclass(frozen=True)
class Job:
    """The same frames in each form that a host reads."""

    frames: list
    rate: object
    y4m: Path
    scale: float


@dataclass(frozen=True)
class Timing:
    """Milliseconds a frame."""

    host: float
    library: float


# Each of these prepares a job, and returns the work to be timed.


def library(job):
    pipeline = Pipeline(scale=job.scale)
    return lambda: sum(len(pipeline.process(frame, frame.time).faces) for frame in job.frames)


def library_looking_ahead(job):
    pipeline = Pipeline(scale=job.scale)
    scenes = pipeline.find_ahead((frame, frame.time) for frame in job.frames)
    return lambda: sum(len(pipeline.restore(scene).faces) for scene in scenes)


def aiortc(job):
    from aiortc import MediaStreamTrack

    from streamface_plugins.aiortc import EnhancedTrack

    queue = asyncio.Queue()

    class Source(MediaStreamTrack):
        kind, recv = "video", queue.get

    async def feed():
        track = EnhancedTrack(Source(), scale=job.scale)
        for frame in job.frames:  # one at a time, so that none is dropped
            queue.put_nowait(frame)
            await track.recv()
        track.stop()

    return lambda: asyncio.run(feed())


def vapoursynth(job):
    import vapoursynth as vs

    from streamface_plugins.vapoursynth import enhance

    size = job.frames[0].width, job.frames[0].height
    sources = [vs.core.create_video_frame(vs.YUV420P8, *size) for _ in job.frames]
    for source, frame in zip(sources, job.frames, strict=True):
        for index, plane in enumerate(Picture.of(frame).planes):
            np.asarray(source[index])[...] = plane
    rate = job.rate.numerator, job.rate.denominator
    blank = vs.core.std.BlankClip(None, *size, vs.YUV420P8, len(sources), *rate, keep=True)
    clip = enhance(blank.std.ModifyFrame(blank, lambda n, f: sources[n]), scale=job.scale)
    return lambda: sum(1 for _ in clip.frames())


def gstreamer(job):
    size, rate = (job.frames[0].width, job.frames[0].height), f"{job.rate.numerator}/{job.rate.denominator}"
    raw = job.y4m.with_suffix(".yuv")
    raw.write_bytes(b"".join(plane.tobytes() for frame in job.frames for plane in Picture.of(frame).planes))
    line = (
        f"gst-launch-1.0 -q fdsrc blocksize={size[0] * size[1] * 3 // 2} ! rawvideoparse width={size[0]}"
        f" height={size[1]} framerate={rate} ! streamface scale={job.scale} ! fakesink"
    )
    variables = environment.variables()
    return lambda: _run(line.split(), raw, variables)


def ffmpeg(job):
    command = [sys.executable, "-m", "streamface", "enhance", "-", "-o", "-", f"--scale={job.scale}"]
    return lambda: _run(command, job.y4m, {})


def _run(command, source, variables):
    with source.open("rb") as file:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        subprocess.run(command, stdin=file, env=os.environ | ONE_THREAD | variables, check=True, **quiet)


RUNNERS = {
    "gstreamer": (gstreamer, library),
    "aiortc": (aiortc, library),
    "vapoursynth": (vapoursynth, library),
    "ffmpeg": (ffmpeg, library_looking_ahead),
}


def cpu_time():
    """Seconds used by this process, and by those it has waited for."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(clip, count=300, scale=2, repeats=3, clock=time.perf_counter):
    """Return a `Timing` for each host that is installed: the best of `repeats` runs."""
    cv2.setNumThreads(1)
    with av.open(clip) as container:
        rate = container.streams.video[0].guessed_rate
        frames = [frame.reformat(format="yuv420p") for frame in islice(container.decode(video=0), count)]
    if len(frames) <= FEW or frames[0].width % 8 or frames[0].height % 2:
        raise ValueError(f"the clip needs over {FEW} frames, a width that 8 divides, and an even height")
    hosts = {name: pair for name, pair in RUNNERS.items() if not HOSTS[name].remedy()}
    best = {runner: [np.inf, np.inf] for pair in hosts.values() for runner in pair}
    with TemporaryDirectory() as folder:
        jobs = [_job(part, rate, Path(folder, f"{len(part)}.y4m"), scale) for part in (frames[:FEW], frames)]
        for _ in range(repeats):  # by turns, so that a busy spell falls on all alike
            for runner, times in best.items():
                for index, job in enumerate(jobs):
                    work = runner(job)
                    began = clock()
                    work()
                    times[index] = min(times[index], clock() - began)
    each = {runner: 1000 * (whole - few) / (len(frames) - FEW) for runner, (few, whole) in best.items()}
    return {name: Timing(each[host], each[own]) for name, (host, own) in hosts.items()}


def _job(frames, rate, path, scale):
    with path.open("wb") as file:
        header = f"W{frames[0].width} H{frames[0].height} F{rate.numerator}:{rate.denominator}"
        file.write(f"YUV4MPEG2 {header} Ip C420jpeg\n".encode())
        for frame in frames:
            file.write(b"".join([b"FRAME\n", *(plane.tobytes() for plane in Picture.of(frame).planes)]))
    return Job(frames, rate, path, scale)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--scale", type=float, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, which suits a busy machine")
    args = parser.parse_args()
    timings = measure(
        args.clip, args.frames, args.scale, args.repeats, cpu_time if args.cpu else time.perf_counter
    )
    print("| host | ms a frame | the library | added |\n|---|---|---|---|")
    for name, timing in timings.items():
        print(
            f"| {name} | {timing.host:.2f} | {timing.library:.2f} | {timing.host / timing.library - 1:+.0%} |"
        )
    for name in sorted(RUNNERS.keys() - timings.keys()):
        print(f"{name} is {HOSTS[name].status()}", file=sys.stderr)
    return any(timing.host > ALLOWED * timing.library for timing in timings.values())


if __name__ == "__main__":
    sys.exit(main())
