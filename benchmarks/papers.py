"""Reproduce both papers' findings: python benchmarks/papers.py FACES CLIP

FACES is a folder of at least 200 frontal portraits, and CLIP a video of one quiet face. Exits
non-zero if a finding does not hold.
"""

import argparse
import sys
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from streamface import Pipeline
from streamface.alignment import fit
from streamface.face import Layout
from streamface.pca.basis import Basis
from streamface.pca.local import Eigentransform, LocalPCA, shrink
from streamface.pca.recursive import Recursion
from streamface.stages.deocclusion.grid import GRID
from streamface.stages.deocclusion.known import REGIONS
from streamface.training.portraits import load_portraits, photographs

SPLIT = 100  # portraits to train, and as many to test, as in Table I
EIGENFACES = 100
HELD_OUT = 20  # faces on which the recursion's steps are counted
NEAR = 0.01  # of the length of the fixed point's coefficients
FRAMES = 60
SEEN = 1 - REGIONS["eyes"].round().ravel()


def luma(picture, landmarks, layout):
    return picture.yuv(fit(landmarks.points, layout), layout.size)[0].clip(0, 1)


def table(faces, factor):
    """The mean RMS error, in levels of 255, of bilinear, global and local enlargement."""
    train, test = faces[:SPLIT], faces[SPLIT : 2 * SPLIT]
    methods = (
        lambda low: cv2.resize(low, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR),
        Eigentransform.fit(shrink(train, factor), train, SPLIT // 2).hallucinate,
        LocalPCA.fit(shrink(train, factor), train).hallucinate,
    )
    errors = [[method(shrink(face, factor)).clip(0, 1) - face for face in test] for method in methods]
    return 255 * np.sqrt(np.square(errors).mean(axis=(2, 3))).mean(axis=1)


def approach(basis, face, alpha, start=None):
    """Return the steps that bring the recursion near its fixed point, and the coefficients there."""
    seen = basis.components * SEEN[:, None]
    fixed = np.linalg.solve(seen.T @ seen, (face - basis.mean) @ seen)
    for steps, coefficients in enumerate(islice(Recursion(alpha).steps(basis, face, SEEN, start), 10_000)):
        if np.linalg.norm(coefficients - fixed) <= NEAR * np.linalg.norm(fixed):
            return steps, coefficients
    sys.exit("the recursion does not converge")


def clip_faces(path):
    pipeline = Pipeline(scale=1, method="paper")
    with av.open(path) as container:
        scenes = (pipeline.find(frame, frame.time) for frame in islice(container.decode(video=0), FRAMES))
        return [luma(s.picture, s.sightings[0].landmarks, GRID).ravel() for s in scenes if s.sightings]


def warm_steps(basis, faces):
    counts, start = [], None
    for face in faces:
        steps, start = approach(basis, face, 0.5, start)
        counts.append(steps)
    return np.mean(counts[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("clip", type=Path)
    args = parser.parse_args()
    portraits = load_portraits(photographs([args.faces]))
    frames = clip_faces(args.clip)
    if len(portraits) < 2 * SPLIT or len(frames) < 2:
        sys.exit(f"found {len(portraits)} portraits and a face in {len(frames)} frames: too few")

    faces = np.stack([luma(p.picture, p.landmarks, Layout.paper()) for p in portraits[: 2 * SPLIT]])
    errors = {factor: table(faces, factor) for factor in (4, 8, 16)}
    print("RMS error  bilinear  global   local  local ÷ bilinear")
    for factor, (bilinear, whole, local) in errors.items():
        print(f"×{factor:<8}{bilinear:10.2f}{whole:8.2f}{local:8.2f}{local / bilinear:18.3f}")

    vectors = np.stack([luma(p.picture, p.landmarks, GRID).ravel() for p in portraits])
    basis = Basis.fit(vectors[:-HELD_OUT], EIGENFACES)
    classic, fast = (np.mean([approach(basis, face, a)[0] for face in vectors[-HELD_OUT:]]) for a in (0, 0.5))
    cold, warm = np.mean([approach(basis, face, 0)[0] for face in frames]), warm_steps(basis, frames)
    print(f"\nSteps to come within {NEAR:.0%} of the fixed point, eyes hidden")
    print(f"portraits  classic {classic:.1f}, α = 0.5 {fast:.1f} ({fast / classic:.2f})")
    print(f"clip       classic {cold:.1f}, warm start {warm:.1f} ({warm / cold:.2f})")

    findings = {
        "local ÷ bilinear is at most 0.89": errors[4][2] <= 0.89 * errors[4][0],
        "local beats global": all(local < whole for _, whole, local in errors.values()),
        "α = 0.5 takes at most 0.55 of the classic steps": fast <= 0.55 * classic,
        "a warm start takes at most 0.25 of them": warm <= 0.25 * cold,
    }
    failed = [finding for finding, holds in findings.items() if not holds]
    sys.exit("not so: " + "; ".join(failed) if failed else 0)


if __name__ == "__main__":
    main()
