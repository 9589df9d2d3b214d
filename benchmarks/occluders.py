"""Count the real occluders that `--deocclude auto` finds in photographs, and the bare faces that it touches.

The photographs need masks, as for training, and should be ones that the models were not trained on.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from streamface.alignment import normalize
from streamface.face import Sighting
from streamface.stages.deocclusion import grid
from streamface.stages.deocclusion.known import REGIONS
from streamface.stages.deocclusion.stage import Deoccluder
from streamface.training.bare import marks_on
from streamface.training.portraits import load_portraits, photographs

FOUND = 0.7  # of an occluder's part on the face


def kind_of(marks):
    if np.vdot(marks == 1, REGIONS["eyes"]) > 0.4 * REGIONS["eyes"].sum():
        return "sunglasses"
    if grid.share(marks == 1) > 0.05:
        return "a hand, a microphone or another thing"
    return "nothing" if grid.share(marks > 0) < 0.01 else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("--models", type=Path)
    args = parser.parse_args()
    stage, outcomes = Deoccluder(args.models, "auto"), defaultdict(list)
    for portrait in load_portraits(photographs([args.photographs])):
        marks = marks_on(portrait, grid.GRID)
        if portrait.mask is not None and (kind := kind_of(marks)):
            face, state = stage.apply(
                normalize(portrait.picture, Sighting(1, portrait.landmarks), grid.GRID), None
            )
            wanted = FOUND * grid.share(marks == 1)
            is_found = bool(state.mending) and grid.share(state.mending.hidden * (marks == 1)) >= wanted
            outcomes[kind].append((is_found, is_found and face.done["filled"] > 0))
    print("| on the face | photographs | found | painted |\n|---|---|---|---|")
    for kind, rows in sorted(outcomes.items(), reverse=True):
        print("|", " | ".join(map(str, [kind, len(rows), *np.sum(rows, axis=0)])), "|")


if __name__ == "__main__":
    main()
