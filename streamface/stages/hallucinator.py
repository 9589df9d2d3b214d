"""The default hallucinator: a learned map between local-PCA coefficients, with a memory."""

from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

import cv2
import numpy as np

from streamface import weights
from streamface.face import Face, Layout
from streamface.network.graph import Graph
from streamface.network.patch_map import PatchMap
from streamface.stages.grain import Softness, noise_share
from streamface.stages.ramp import toward
from streamface.stages.recall import Memory, Recall

SMALL, LARGE, CLOSE = "hallucinator-small", "hallucinator-large", "hallucinator-close"
# The sizes that faces are restored at, in pixels between the eyes, and the model for each.
MODELS = {32: SMALL, 64: LARGE, 96: CLOSE, 128: CLOSE}
_SLACK = 0.85  # a grid may be this much coarser than the detail wanted
_HYSTERESIS = 1.1
_BOLDNESS = 0.75  # real footage is not quite like the lessons, and overshooting looks worse than softness
_UNSEEN_LEVELS = 1.1, 1.7  # of 255, RMS: a change is dropped below the first, and kept whole above the second
_AVERAGING = 1.7  # a coarse grid has averaged away a part of the noise before the network sees it
_FADE = 0.2  # the most that the share kept moves in a frame
# Seconds until a face that needed nothing is looked at again, by the levels that it would have changed by.
_REST = (0.55, _UNSEEN_LEVELS[0]), (1.0, 0.3)


def layout_for(eyes: float, scale: float, previous: Layout | None = None) -> Layout:
    """Choose the smallest grid that holds the detail to be had from eyes this far apart in the source."""
    # A tiny face gains up to four times its resolution, a large one only its own.
    wanted = _SLACK * min(eyes * scale, max(eyes, 10 * eyes**0.5))
    if previous and _size_for(wanted / _HYSTERESIS) <= previous.eyes <= _size_for(wanted * _HYSTERESIS):
        return previous
    return Layout.tight(_size_for(wanted))


def load_model(folder: Path | None, name: str) -> weights.Weights:
    """A folder need not have a model for close-ups: its large one then serves them."""
    is_lacking = name == CLOSE and folder is not None and not (folder / f"{name}.npz").exists()
    return weights.load(folder, LARGE if is_lacking else name)


def _size_for(wanted: float) -> int:
    return next((size for size in MODELS if size >= wanted), max(MODELS))


@dataclass(frozen=True)
class _State:
    memory: Memory | None
    share: float  # of the network's change that is shown
    wakes: float = -inf  # the time until which the face is left alone
    softness: Softness | None = None


class Hallucinator:
    """Sharpens and cleans a face. It judges blur, noise and coding damage from the face itself."""

    def __init__(self, folder: Path | None = None) -> None:
        self._weights = {name: load_model(folder, name) for name in (SMALL, LARGE, CLOSE)}
        self._graphs: dict[tuple[str, Layout, bool], Graph] = {}

    def apply(self, face: Face, previous: _State | None) -> tuple[Face, _State]:
        if previous and face.time < previous.wakes:
            return face, previous
        recall = Recall.of(face, previous.memory if previous else None)
        softness = previous.softness if previous else None
        is_coarse = softness is not None and softness.enough == face.layout.eyes
        model = CLOSE if is_coarse else MODELS[face.layout.eyes]
        change, tint = self._graph(model, recall, enlarges=face.scale > 1)(*recall.inputs)
        memory = recall.restored(change[0], tint[0])
        levels = 255 * cv2.norm(memory.luma, recall.luma) / recall.luma.size**0.5
        # Unless it is given more pixels, a sharp, clean face has nothing to gain, and is left as it was.
        is_enlarged = face.scale > 1 and _oversampling(face) > 0
        shown = levels * (_AVERAGING if is_coarse else 1)
        share = 1.0 if is_enlarged else float(np.interp(shown, _UNSEEN_LEVELS, (0, 1)))
        if previous:
            share = toward(previous.share, share, _FADE)
        if not share:
            return face, _State(None, 0, face.time + float(np.interp(shown, *_REST)))
        is_close_up = MODELS[layout_for(face.size, face.scale).eyes] == CLOSE and not _oversampling(face)
        softness = Softness.of(memory, recall.gain, softness) if is_close_up and share == 1 else None
        noise = 1 if is_coarse else max(noise_share(memory), _oversampling(face))
        done = {**face.done, "changed": round(share * levels, 2)}
        enough = softness.enough if softness else None
        mended = replace(_mended(face, recall, memory, share, share * noise), done=done, enough=enough)
        return mended, _State(memory, share, softness=softness)

    def _graph(self, model: str, recall: Recall, *, enlarges: bool) -> Graph:
        if (key := (model, recall.layout, enlarges)) not in self._graphs:
            arrays = self._weights[model]
            network = replace(PatchMap.read(arrays), boldness=_BOLDNESS, enlarges=enlarges)
            self._graphs[key] = Graph(network, arrays, [x.shape for x in recall.inputs])
        return self._graphs[key]


def _mended(face: Face, recall: Recall, memory: Memory, share: float, noise: float) -> Face:
    """Keep a `share` of the network's change, and drop `noise` of what is too fine for it to see."""
    pixels = np.empty_like(face.pixels)
    cv2.addWeighted(memory.luma, share, recall.luma, 1 - share, 0, pixels[0])
    # Colour is restored at half size; what is finer than that is noise as much as the luma's is.
    colours = cv2.addWeighted(memory.chroma, share, recall.chroma, noise - share, 0)
    for colour, old, new in zip(cv2.split(colours), face.pixels[1:], pixels[1:], strict=True):
        cv2.scaleAdd(old, 1 - noise, cv2.resize(colour, face.layout.size), new)
    replaced = np.full_like(memory.luma, noise) if face.replaced is None else np.maximum(face.replaced, noise)
    return replace(face, pixels=pixels, replaced=replaced)


def _oversampling(face: Face) -> float:
    """1 where the grid is so much finer than the source that the frame holds nothing beyond it."""
    return float(np.interp(face.transform.step, (0.55, 0.75), (1, 0)))
