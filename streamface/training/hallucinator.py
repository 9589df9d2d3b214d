"""Train the hallucinator's networks.

Many clips are under way at once, and each step moves a few of them on by a frame. So the network
learns on its own earlier output, as it will run, and no gradient has to pass through time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from streamface import weights
from streamface.alignment import fit
from streamface.arrays import F32
from streamface.face import Layout
from streamface.geometry import Affine, warp
from streamface.network.patch_map import MARGIN, PATCH, PatchMap
from streamface.stages.hallucinator import CLOSE, LARGE, SMALL
from streamface.stages.recall import Memory, Recall, halved_chroma
from streamface.training.lessons import WINDOW, Example, Teachers, lesson, random_shot
from streamface.training.optimizer import descend
from streamface.training.portraits import Portrait
from streamface.training.torch_ops import TorchOps

_BATCH = 12
_CLIPS = 240
_RATE, _TUNING_RATE = 5e-3, 2.5e-3
_POWER = 0.3
_UNSEEN = (1.3 / 255) ** 2  # a mean squared error too small to see
_COLOUR_WEIGHT, _FLICKER_WEIGHT = 0.12, 1.0
_STEADY = 0.88  # of the plain enlargement's flicker


@dataclass(frozen=True)
class Design:
    name: str
    has_corners: bool  # whether its patches do: without, they have 32 pixels, and as many components
    fine: int
    coarse: int
    blocks: int


# The more patches a grid has, the less each may cost. LiteRT works on 16 channels at a time.
DESIGNS = Design(SMALL, True, 48, 64, 3), Design(LARGE, True, 24, 48, 1), Design(CLOSE, False, 16, 16, 1)


@dataclass
class _Clip:
    examples: list[Example]
    memory: Memory | None = None
    errors: tuple[F32, Affine] | None = None  # of the last luma, restored and plain, and where that lay


def train_hallucinator(
    design: Design,
    portraits: Sequence[Portrait],
    folder: Path,
    *,
    steps: int,
    seed: int,
    start: weights.Weights | None = None,
    progress: Callable[[int, float], None] = lambda step, loss: None,
) -> None:
    """Train one network, from nothing or from `start`, and save it and its checkpoint in the folder."""
    random, is_small = np.random.default_rng(seed), design.name == SMALL
    if start:
        network = PatchMap.read(start)
    else:
        basis, spread = _patch_basis(portraits, design.has_corners, random)
        network = PatchMap(basis, spread, design.fine, design.coarse, design.blocks, is_small)
    ops, teachers = TorchOps(seed, start), Teachers(portraits)
    clips = [_Clip([]) for _ in range(_CLIPS)]
    step = 0

    def loss() -> Tensor:
        batch = random.choice(_CLIPS, _BATCH, replace=False)
        for index in batch:
            if not clips[index].examples:
                shot = random_shot(design.name, random)
                length, is_clean = _course(step / steps if is_small and not start else 1, random)
                portrait = teachers.pick(shot.true_eyes, random)
                clips[index] = _Clip(lesson(portrait, shot, length, random, is_clean=is_clean))
        return _advance(network, ops, [clips[index] for index in batch])

    checkpoint = folder / f"{design.name}.checkpoint"
    for step, value in descend(ops, loss, steps, _TUNING_RATE if start else _RATE, checkpoint):
        progress(step, value)
    weights.save(folder, design.name, network.arrays() | ops.arrays())


def _course(progress: float, random: np.random.Generator) -> tuple[int, bool]:
    """Draw a lesson's length, and whether its camera is a clean one.

    Many short, clean lessons teach what faces look like soonest; long, damaged ones come later.
    """
    longest = np.interp(progress, (0.1, 0.3, 0.6), (2, 8, 18))
    clean_share = np.interp(progress, (0.05, 0.4), (0.7, 0.15))
    return int(random.integers(1, round(longest) + 1)), bool(random.random() < clean_share)


def _advance(network: PatchMap, ops: TorchOps, clips: list[_Clip]) -> Tensor:
    """Restore each clip's next frame, and return the loss."""
    examples = [clip.examples.pop(0) for clip in clips]
    recalls = [Recall.of(example.face, clip.memory) for example, clip in zip(examples, clips, strict=True)]
    inputs = (
        torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*(r.inputs for r in recalls), strict=True)
    )
    change, tint = network(ops, *inputs)

    weight, gain = _batch([example.weight for example in examples]), torch.tensor([r.gain for r in recalls])
    plain = _batch([example.face.pixels[0] - example.truth[0] for example in examples])
    error = plain + change[:, MARGIN:-MARGIN, MARGIN:-MARGIN, 0] / gain[:, None, None]
    plain_colour = _batch([r.chroma - halved_chroma(e.truth) for r, e in zip(recalls, examples, strict=True)])
    colour_error = plain_colour + tint / gain[:, None, None, None]

    errors, last_errors = torch.stack([error, plain], 3), []
    for index, (clip, recall) in enumerate(zip(clips, recalls, strict=True)):
        now, transform = errors[index].detach().numpy(), examples[index].face.transform
        last, last_transform = clip.errors or (now, transform)
        last_errors.append(warp(last, last_transform.inverse @ transform, WINDOW, cv2.INTER_CUBIC))
        clip.memory = recall.restored(change[index].detach().numpy(), tint[index].detach().numpy())
        clip.errors = now, transform
    # Flicker is a change in the error at one place in the frame. Less than the plain enlargement has is
    # enough: pressing it lower still would only make the face lag.
    ours, theirs = ((errors - _batch(last_errors)).square() + _UNSEEN / 16).sqrt().unbind(3)
    flicker = (_mean(ours, weight) / _mean(theirs, weight).detach() - _STEADY).relu().log1p().mean()
    colour = _mean(colour_error.square().mean(3), weight[:, ::2, ::2])
    return (
        _tempered(_mean(error.square(), weight), gain)
        + _COLOUR_WEIGHT * _tempered(colour, gain)
        + _FLICKER_WEIGHT * flicker
    )


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum((1, 2)) / weight.sum((1, 2))


def _tempered(errors: Tensor, gain: Tensor) -> Tensor:
    """A low power of each face's squared error, so that a badly damaged face does not outweigh the rest."""
    return ((errors / _UNSEEN + 1) * gain**2).pow(_POWER).mean()


def _batch(arrays: list[F32]) -> Tensor:
    return torch.from_numpy(np.stack(arrays))


def _patch_basis(
    portraits: Sequence[Portrait], has_corners: bool, random: np.random.Generator
) -> tuple[F32, F32]:
    """Return the flat patch and the principal components of the rest, with their spreads."""
    layout, patches, pixels = Layout.tight(32), [], np.ones((PATCH, PATCH), bool)
    pixels[:: PATCH - 1, :: PATCH - 1] = has_corners
    for index in random.integers(len(portraits), size=200):
        portrait = portraits[index]
        luma = portrait.picture.luma(fit(portrait.landmarks.points, layout), layout.size)
        patches.append(np.lib.stride_tricks.sliding_window_view(luma, (PATCH, PATCH))[::3, ::3, pixels])
    rows = np.concatenate(patches).reshape(-1, pixels.sum()).astype(np.float64)
    rows -= rows.mean(axis=1, keepdims=True)
    # Adding 1 everywhere makes the flat patch, which is orthogonal to the rest, the first component.
    variances, components = np.linalg.eigh(rows.T @ rows / len(rows) + 1)
    basis = np.zeros((len(components), PATCH, PATCH), np.float32)
    basis[:, pixels] = components.T[::-1]
    return basis, np.sqrt(variances[::-1].clip(0)).astype(np.float32)
