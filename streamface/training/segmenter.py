"""Train the network that finds occluders."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from streamface import weights
from streamface.stages.deocclusion.segmenter import MODEL, Segmenter, network
from streamface.training.bare import has_line_across_nose, label
from streamface.training.covered import Examples
from streamface.training.optimizer import descend
from streamface.training.portraits import Portrait
from streamface.training.torch_ops import TorchOps

_BATCH = 16
_RATE = 3e-3
_FIRST_ROUND = 0.25  # of the steps
_FRAME_WEIGHT = 2.5  # frames are thin, and would otherwise count for little


def train_segmenter(
    portraits: Sequence[Portrait],
    folder: Path,
    steps: int,
    seed: int = 0,
    progress: Callable[[int, float], None] = lambda step, loss: None,
) -> None:
    """Learn from drawn and marked occluders, and tell `progress` of each step and its loss.

    A real occluder that no mask marks would be taught as part of the face. So a short first round learns
    from the photographs least likely to show glasses, and its network sifts them for the second.
    """
    ops = TorchOps(seed)
    first = max(round(steps * _FIRST_ROUND), 1)
    checkpoints = [folder / f"{MODEL}.{name}.checkpoint" for name in ("first", "second")]

    plain = [(portrait, None) for portrait in portraits if not has_line_across_nose(portrait)]
    fallback = [(portrait, None) for portrait in portraits]
    for step, loss in descend(
        ops, _loss(ops, Examples(plain or fallback, seed)), first, _RATE, checkpoints[0]
    ):
        progress(step, loss)

    judge = Segmenter.of({name: array.astype(np.float32) for name, array in ops.arrays().items()})
    labels = [(portrait, label(portrait, judge)) for portrait in portraits]
    known = [
        (portrait, found) for portrait, found in labels if portrait.mask is not None or not found.covered
    ]
    examples = Examples(known or fallback, seed + 1)
    for step, loss in descend(ops, _loss(ops, examples), steps - first, _RATE, checkpoints[1]):
        progress(first + step, loss)

    weights.save(folder, MODEL, ops.arrays())
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)


def _loss(ops: TorchOps, examples: Examples) -> Callable[[], torch.Tensor]:
    classes = torch.tensor([1, _FRAME_WEIGHT])

    def loss() -> torch.Tensor:
        batch = [examples.draw() for _ in range(_BATCH)]
        inputs, labels, weight = (torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
        return 4 * functional.binary_cross_entropy_with_logits(network(ops, inputs), labels, weight * classes)

    return loss
