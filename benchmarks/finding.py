"""Measure finding: python benchmarks/finding.py CLIP... [--faceless FILE...]

Each CLIP shows one sharp face for at least two seconds. The heads are shrunk, and drift over a
1080p background; a frame counts from the second second on. Each faceless FILE is a video, or a
photograph to pan across, in which every face found is false. Exits non-zero if a goal is missed.
"""

import argparse
import sys
import tempfile
import time
from itertools import cycle, islice, product
from pathlib import Path

import av
import cv2
import numpy as np

from streamface.detection.portrait import PortraitFinder
from streamface.detection.tracking import open_tracker
from streamface.picture import Picture

RATE, LENGTH = 30, 60
WIDTH, HEIGHT = 1920, 1080
RECALL_GOALS = {4: 0.5, 6: 0.9, 8: 0.95, 12: 0.98, 24: 0.98}  # by pixels between the eyes
FALSE_GOAL = 0.05  # faces a frame
EACH = 4  # heads of a size
EYES, SIDE = 48, 288  # of a head before it is shrunk
PAN = (960, 540), 90  # the window that crosses a photograph, and its frames


def decoded(path, count=None):
    with av.open(str(path)) as container:
        yield from islice(container.decode(video=0), count)


def head_in(clip, finder):
    """Square cuts around the clip's face, and where the point between its eyes is in each."""
    frames = [frame.to_ndarray(format="rgb24") for frame in decoded(clip, LENGTH)]
    found = [finder.find(Picture.of(frame)) for frame in frames]
    if len(frames) < LENGTH or not all(found):
        sys.exit(f"{clip} does not show a face in each of its first {LENGTH} frames")
    zoom = EYES / np.median([each.eye_distance for each in found])
    eyes = np.array([each.points[:2].mean(axis=0) for each in found]) * zoom
    centre = np.median(eyes, axis=0) + np.array([0, EYES / 2])
    sized = (cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for frame in frames)
    return [cv2.getRectSubPix(frame, (SIDE, SIDE), centre) for frame in sized], eyes - centre + SIDE / 2


def film(heads, path):
    """Write the scene as H.264. Return each head's size, and its eyes' place in every frame."""
    random = np.random.default_rng(0)
    layers = [cv2.resize(random.normal(0, 16, (9 * n, 16 * n, 3)), (WIDTH, HEIGHT)) for n in (1, 4, 16)]
    background = (115 + sum(layers)).clip(0, 255).astype(np.uint8)
    walkers = []
    for n, ((size, _), head) in enumerate(zip(product(RECALL_GOALS, range(EACH)), cycle(heads))):
        start = np.array([n % 5 * 380, n // 5 * 265]) + random.uniform((60, 30), (150, 80))
        way = np.arange(LENGTH)[:, None] * random.uniform((-1, -0.4), (1, 0.4))
        walkers.append((size, *head, (start + way).round().astype(int)))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, {"qp": "20", "preset": "veryfast"})
        stream.cctx.width, stream.cctx.height = WIDTH, HEIGHT
        for index in range(LENGTH):
            frame = background.copy()
            for size, cuts, _, corners in walkers:
                side, (x, y) = SIDE * size // EYES, corners[index]
                frame[y : y + side, x : x + side] = cv2.resize(
                    cuts[index], (side, side), interpolation=cv2.INTER_AREA
                )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return [(size, corners + eyes * size / EYES) for size, _, eyes, corners in walkers]


def follow(frames):
    """Yield each frame's sightings."""
    timed = ((Picture.of(frame), index / RATE) for index, frame in enumerate(frames))
    return (scene.sightings for scene in open_tracker("litert").look_ahead(timed))


def crowd(clips):
    """Print the figures of the staged scene, and return whether they meet the goals."""
    finder = PortraitFinder()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.mp4")
        truths = film([head_in(clip, finder) for clip in clips], path)
        frames = list(decoded(path))
    start = time.process_time()
    scenes = list(follow(frames))
    cost = (time.process_time() - start) / LENGTH
    tracks, false = [[] for _ in truths], 0
    for index in range(RATE, LENGTH):
        for sighting in scenes[index]:
            between = sighting.landmarks.points[:2].mean(axis=0)
            gaps = [np.hypot(*(eyes[index] - between)) / size for size, eyes in truths]
            if min(gaps) < 0.6:
                tracks[np.argmin(gaps)].append(sighting.track)
            else:
                false += 1 / RATE
    recalls = np.reshape([len(numbers) / RATE for numbers in tracks], (-1, EACH)).mean(axis=1)
    for size, recall in zip(RECALL_GOALS, recalls, strict=True):
        print(f"eyes {size:2} px apart: recall {recall:.2f}")
    switches = sum(len(set(numbers)) - 1 for numbers in tracks if numbers)
    print(f"{false:.2f} false faces a frame, {switches} switches, {cost * 1000:.0f} CPU ms a frame")
    return all(recalls >= list(RECALL_GOALS.values())) and false <= FALSE_GOAL and switches <= 1


def footage(path):
    """A video's frames, or a pan across a photograph at about twice the window's width."""
    if not cv2.haveImageReader(path):
        return decoded(path)
    photograph, (window, length) = cv2.imread(path, cv2.IMREAD_COLOR_RGB), PAN
    zoom = 2 * max(window[0] / photograph.shape[1], window[1] / photograph.shape[0])
    photograph = cv2.resize(photograph, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    margin = np.array(window) / 2
    centres = np.linspace(margin, photograph.shape[1::-1] - margin, length)
    return (cv2.getRectSubPix(photograph, window, centre) for centre in centres)


def faceless(paths):
    """Print the false faces of each file, and return whether they are few enough in all."""
    counts = []
    for path in paths:
        found = [len(sightings) for sightings in follow(footage(path))]
        print(f"{path.name}: {sum(found)} false faces in {len(found)} frames")
        counts += found
    return np.mean(counts) <= FALSE_GOAL


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path)
    parser.add_argument("--faceless", nargs="+", type=Path, default=[])
    arguments = parser.parse_args()
    parts = (crowd, arguments.clips), (faceless, arguments.faceless)
    verdicts = [measure(paths) for measure, paths in parts if paths]
    if not verdicts:
        parser.error("give some clips, or --faceless files")
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
