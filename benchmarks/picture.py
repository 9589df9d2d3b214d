"""Draw the README's picture: python benchmarks/picture.py

The sample clip is made small, noisy or covered, and each is shown before and after.
"""

from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

import streamface

ROOT = Path(__file__).parent.parent
FRAMES, SIDE = 134, 264
SHOWN = np.s_[22:154, 60:192]


def small(frame, number):
    return cv2.resize(frame, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)


def noisy(frame, number):
    return (frame + np.random.default_rng(number).normal(0, 12, frame.shape)).clip(0, 255).astype(np.uint8)


def covered(frame, number):
    card = cv2.boxPoints(((112 + 5 * (FRAMES - number), 120), (36, 24), -12)).astype(np.int32)
    return cv2.fillConvexPoly(frame.copy(), card, (190, 120, 50), cv2.LINE_AA)


def pair(frames, damage, caption, **options):
    pipeline = streamface.Pipeline(order="bgr", **options)
    *_, last = (pipeline.process(damage(frame, n), n / 30) for n, frame in enumerate(frames))
    tiles = []
    for image, text in (last.untouched().image, caption), (last.image, "streamface"):
        tile = cv2.resize(image[SHOWN], (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        tile = cv2.copyMakeBorder(tile, 2, 28, 2, 2, cv2.BORDER_CONSTANT, value=(30, 30, 30))
        tiles.append(cv2.putText(tile, text, (8, SIDE + 22), 0, 0.55, (235, 235, 235), 1, cv2.LINE_AA))
    return np.vstack(tiles)


if __name__ == "__main__":
    with av.open(ROOT / "examples/hello.mp4") as container:
        frames = [frame.to_ndarray(format="bgr24") for frame in islice(container.decode(video=0), FRAMES)]
    columns = (
        pair(frames, small, "small: bicubic x3", scale=3),
        pair(frames, noisy, "noisy", scale=1),
        pair(frames, covered, "covered", scale=1, deocclude="auto"),
    )
    cv2.imwrite(ROOT / "docs/before-after.jpg", np.hstack(columns))
