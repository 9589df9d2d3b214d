"""The default hallucinator: a learned map between local-PCA coefficients, with a memory."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from streamface import weights
from streamface.arrays import F32
from streamface.face import Face, Layout
from streamface.network.graph import Graph
from streamface.network.patch_map import PatchMap
from streamface.stages.motion import resize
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


def layout_for(eyes: float, scale: float, previous: Layout | None = None) -> Layout:
    """Choose the smallest grid that holds the detail to be had from eyes this far apart in the source."""
    # A tiny face gains up to four times its resolution, a large one only its own.
    wanted = _SLACK * min(eyes * scale, max(eyes, 10 * eyes**0.5))
    if previous and _size_for(wanted / _HYSTERESIS) <= previous.eyes <= _size_for(wanted * _HYSTERESIS):
        return previous
    return Layout.tight(_size_for(wanted))


def _size_for(wanted: float) -> int:
    return next((size for size in MODELS if size >= wanted), max(MODELS))


class Hallucinator:
    """Sharpens and cleans a face. It judges blur, noise and coding damage from the face itself."""

    def __init__(self, folder: Path | None = None) -> None:
        self._weights = {name: weights.load(folder, name) for name in set(MODELS.values())}
        self._graphs: dict[Layout, Graph] = {}

    def apply(self, face: Face, previous: Memory | None) -> tuple[Face, Memory]:
        recall = Recall.of(face, previous)
        change, tint = self._graph(face.layout, recall)(*recall.inputs)
        memory = recall.restored(change[0], tint[0])
        noise = _noise_share(recall.luma, memory.luma)
        pixels = face.pixels * np.float32(1 - noise)
        pixels[0] = memory.luma
        # Colour is restored at half size; what is finer than that is noise as much as the luma's is.
        colours = cv2.split(memory.chroma - np.float32(1 - noise) * recall.chroma)
        for plane, colour in zip(pixels[1:], colours, strict=True):
            plane += resize(np.asarray(colour, np.float32), face.layout.size, cv2.INTER_LINEAR)
        replaced = face.replaced
        if noise:
            replaced = np.full_like(memory.luma, noise) if replaced is None else np.maximum(replaced, noise)
        done = {**face.done, "restored": round(255 * _rms_gap(memory.luma, recall.luma), 2)}
        return replace(face, pixels=pixels, replaced=replaced, done=done), memory

    def _graph(self, layout: Layout, recall: Recall) -> Graph:
        if layout not in self._graphs:
            arrays = self._weights[MODELS[layout.eyes]]
            self._graphs[layout] = Graph(PatchMap.read(arrays), arrays, [x.shape for x in recall.inputs])
        return self._graphs[layout]


def _noise_share(before: F32, after: F32) -> float:
    """How much of the finest detail the network took for noise, 0..1.

    The frame may hold detail finer than the grid, which the network never saw. It is judged the same.
    """
    rows, columns = (slice(side // 4, -side // 4) for side in before.shape)
    old, new = (cv2.Sobel(luma[rows, columns], -1, 2, 2) for luma in (before, after))
    kept = float(np.vdot(old, new)) / (float(np.vdot(old, old)) + 1e-6)
    return float(np.clip(1.15 - 1.3 * kept, 0, 1))


def _rms_gap(a: F32, b: F32) -> float:
    return float(cv2.norm(a, b) / a.size**0.5)
