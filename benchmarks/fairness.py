"""Measure the hallucinator's gain on held-out people, by group and by glasses.

    python benchmarks/fairness.py PHOTOGRAPHS LABELS.csv

PHOTOGRAPHS is FairFace's folder, of which the files whose number ends in 3 are held out from training.
Each is filmed for six frames with its eyes 8 px apart, once by a clean camera and once by a random
bad one, and enlarged four times. Exits non-zero if a group gains under three quarters of the mean.
"""

import argparse
import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from streamface.stages.deocclusion.segmenter import Segmenter
from streamface.stages.hallucinator import Hallucinator
from streamface.training.bare import label
from streamface.training.lessons import Shot, lesson
from streamface.training.portraits import load_portraits

FRAMES = 6
LEAST_SHARE = 0.75


def gain(hallucinator, examples):
    """Mean luma PSNR on the face, less bicubic's."""
    gains, memory = [], None
    for example in examples:
        face, memory = hallucinator.apply(example.face, memory)
        before, after = (
            np.average((each.pixels[0] - example.truth[0]) ** 2, weights=example.weight)
            for each in (example.face, face)
        )
        gains.append(10 * np.log10(before / after))
    return np.mean(gains)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("labels", type=Path, help="FairFace's table, with the columns file and race")
    parser.add_argument("--models", type=Path)
    args = parser.parse_args()
    with args.labels.open(newline="") as table:
        groups = {row["file"]: row["race"] for row in csv.DictReader(table)}
    hallucinator, segmenter = Hallucinator(args.models), Segmenter.load(args.models)
    random, rows = np.random.default_rng(0), defaultdict(list)
    for portrait in load_portraits(sorted(args.photographs.glob("*3.jpg"))):
        lessons = (
            lesson(portrait, Shot(8, 4), FRAMES, random, is_clean=is_clean) for is_clean in (True, False)
        )
        gains = [gain(hallucinator, examples) for examples in lessons]
        glasses = "With glasses" if label(portrait, segmenter).glasses else "Without glasses"
        for name in "All", groups[portrait.path.name], glasses:
            rows[name].append(gains)
    means = {name: np.mean(gains, axis=0) for name, gains in sorted(rows.items())}
    for name, (clean, damaged) in means.items():
        print(f"| {name} | {len(rows[name])} | {clean:+.2f} | {damaged:+.2f} |")
    sys.exit(any((mean < LEAST_SHARE * means["All"]).any() for mean in means.values()))


if __name__ == "__main__":
    main()
