"""The default hallucinator: a learned map between local-PCA coefficients, with a memory."""

from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

import cv2
import numpy as np

from streamface import weights
from streamface.arrays import F32
from streamface.face import Face, Layout
from streamface.network.graph import Graph
from streamface.network.patch_map import PatchMap
from streamface.stages.recall import Memory, Recall

# The sizes that faces are restored at, in pixels between the eyes, and the model for each.
MODELS = {
    32: "hallucinator-small",
    64: "hallucinator-large",
    96: "hallucinator-large",
    128: "hallucinator-large",
}
_SLACK = 0.85  # a grid may be this much coarser than the detail wanted
_HYSTERESIS = 1.1
_BOLDNESS = 0.75  # real footage is not quite like the lessons, and overshooting looks worse than softness
_UNSEEN_LEVELS = 1.1, 1.7  # of 255, RMS: a change is dropped below the first, and kept whole above the second
_FADE = 0.2  # the most that the share kept moves in a frame
_REST = 0.3  # seconds until a face that needed nothing is looked at again


def layout_for(eyes: float, scale: float, previous: Layout | None = None) -> Layout:
    """Choose the smallest grid that holds the detail to be had from eyes this far apart in the source."""
    # A tiny face gains up to four times its resolution, a large one only its own.
    wanted = _SLACK * min(eyes * scale, max(eyes, 10 * eyes**0.5))
    if previous and _size_for(wanted / _HYSTERESIS) <= previous.eyes <= _size_for(wanted * _HYSTERESIS):
        return previous
    return Layout.tight(_size_for(wanted))


def _size_for(wanted: float) -> int:
    return next((size for size in MODELS if size >= wanted), max(MODELS))


@dataclass(frozen=True)
class _State:
    memory: Memory | None
    share: float  # of the network's change that is shown
    wakes: float = -inf  # the time until which the face is left alone


class Hallucinator:
    """Sharpens and cleans a face. It judges blur, noise and coding damage from the face itself."""

    def __init__(self, folder: Path | None = None) -> None:
        self._weights = {name: weights.load(folder, name) for name in set(MODELS.values())}
        self._graphs: dict[Layout, Graph] = {}

    def apply(self, face: Face, previous: _State | None) -> tuple[Face, _State]:
        if previous and face.time < previous.wakes:
            return face, previous
        recall = Recall.of(face, previous.memory if previous else None)
        change, tint = self._graph(face.layout, recall)(*recall.inputs)
        memory = recall.restored(change[0], tint[0])
        levels = 255 * cv2.norm(memory.luma, recall.luma) / recall.luma.size**0.5
        # Unless it is given more pixels, a sharp, clean face has nothing to gain, and is left as it was.
        is_enlarged = face.scale > 1 and _oversampling(face) > 0
        share = 1.0 if is_enlarged else float(np.interp(levels, _UNSEEN_LEVELS, (0, 1)))
        if previous:
            share = min(max(share, previous.share - _FADE), previous.share + _FADE)
        if not share:
            return face, _State(None, 0, face.time + _REST)
        done = {**face.done, "changed": round(share * levels, 2)}
        return replace(_mended(face, recall, memory, share), done=done), _State(memory, share)

    def _graph(self, layout: Layout, recall: Recall) -> Graph:
        if layout not in self._graphs:
            arrays = self._weights[MODELS[layout.eyes]]
            self._graphs[layout] = Graph(
                replace(PatchMap.read(arrays), boldness=_BOLDNESS), arrays, [x.shape for x in recall.inputs]
            )
        return self._graphs[layout]


def _mended(face: Face, recall: Recall, memory: Memory, share: float) -> Face:
    noise = share * max(_noise_share(recall.luma, memory.luma), _oversampling(face))
    pixels = np.empty_like(face.pixels)
    cv2.addWeighted(memory.luma, share, recall.luma, 1 - share, 0, pixels[0])
    # Colour is restored at half size; what is finer than that is noise as much as the luma's is.
    colours = cv2.addWeighted(memory.chroma, share, recall.chroma, noise - share, 0)
    for colour, old, new in zip(cv2.split(colours), face.pixels[1:], pixels[1:], strict=True):
        cv2.scaleAdd(old, 1 - noise, cv2.resize(colour, face.layout.size), new)
    replaced = np.full_like(memory.luma, noise) if face.replaced is None else np.maximum(face.replaced, noise)
    return replace(face, pixels=pixels, replaced=replaced)


def _noise_share(before: F32, after: F32) -> float:
    """How much of the finest detail the network took for noise, 0..1.

    The frame may hold detail finer than the grid, which the network never saw. It is judged the same.
    """
    rows, columns = (slice(side // 4, -side // 4) for side in before.shape)
    old, new = (cv2.Sobel(luma[rows, columns], -1, 2, 2) for luma in (before, after))
    kept = float(np.vdot(old, new)) / (float(np.vdot(old, old)) + 1e-6)
    return float(np.clip(1.15 - 1.3 * kept, 0, 1))


def _oversampling(face: Face) -> float:
    """1 where the grid is so much finer than the source that the frame holds nothing beyond it."""
    return float(np.interp(face.transform.step, (0.55, 0.75), (1, 0)))
