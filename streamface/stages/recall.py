"""What the hallucinator's network is shown: this face, and the last one moved onto it."""

from dataclasses import dataclass
from math import ceil, log, tau

import cv2
import numpy as np

from streamface.arrays import F32
from streamface.face import Face, Layout
from streamface.geometry import Affine, resize, warp
from streamface.network.patch_map import MARGIN, STEP
from streamface.stages import motion

_USUAL_SLOPE = 0.07
_WIDEST_GAP = 0.2  # past this the frames simply disagree, and a larger number would only upset the network
_UNLIKE = 0.15, 0.25  # mean gaps between which the past is forgotten
_CLOSE_UP = 80  # pixels between the eyes, past which coarser motion will do
_OLDEST = 8  # frames past which a memory grows no surer


@dataclass(frozen=True, eq=False)
class Memory:
    """A track's last frame."""

    layout: Layout
    seen: F32  # (height, width) luma as it came
    luma: F32  # (height, width) restored
    chroma: F32  # (height / 2, width / 2, 2) restored
    age: int  # frames that went into it

    def on(self, layout: Layout) -> "Memory":
        """Carry the memory over to another grid, so that a change of size makes no jump."""
        if layout == self.layout:
            return self
        back, (width, height) = layout.to(self.layout), layout.size
        half_back = Affine.zoom(0.5, 0.5) @ back @ Affine.zoom(2, 2)
        seen, luma = (warp(plane, back, layout.size, cv2.INTER_CUBIC) for plane in (self.seen, self.luma))
        chroma = warp(self.chroma, half_back, (width // 2, height // 2), cv2.INTER_LINEAR)
        return Memory(layout, seen, luma, chroma, self.age)


@dataclass(frozen=True, eq=False)
class Recall:
    """One frame of one track, ready for the network."""

    layout: Layout
    luma: F32
    chroma: F32
    age: int
    gain: float  # that brought the inputs to the usual contrast
    inputs: tuple[F32, ...]  # the arguments of `PatchMap`, each a batch of one

    @classmethod
    def of(cls, face: Face, memory: Memory | None) -> "Recall":
        luma, chroma = face.pixels[0], halved_chroma(face.pixels)
        gain = _gain(luma)
        if memory is None:
            age, last, coarse, last_chroma = 0, luma, luma, chroma
        else:
            memory = memory.on(face.layout)
            shrink = 4 if max(face.layout.eyes, face.size) > _CLOSE_UP else 2
            age, field = memory.age, motion.estimate(memory.seen, luma, shrink)
            last = _where_alike(motion.follow(memory.luma, field), luma, gain)
            coarse = _through_source(last, face)
            last_chroma = motion.follow(memory.chroma, field, cv2.INTER_LINEAR)
        arrays = (
            cv2.addWeighted(luma, gain, luma, 0, -gain * cv2.mean(luma)[0]),
            _gap(last, coarse, gain),
            _gap(coarse, luma, gain),
            gain * cv2.subtract(chroma, np.array(cv2.mean(chroma))),
            _gap(last_chroma, chroma, gain),
            _hints(face, age, gain),
        )
        inputs = tuple(np.asarray(array, np.float32).reshape(1, *array.shape[:2], -1) for array in arrays)
        return cls(face.layout, luma, chroma, age, gain, inputs)

    def restored(self, change: F32, tint: F32) -> Memory:
        """Apply the network's two outputs for this frame, without their batch axis."""
        luma = self.luma + change[MARGIN:-MARGIN, MARGIN:-MARGIN, 0] / self.gain
        luma.clip(-0.1, 1.1, out=luma)
        return Memory(
            self.layout, self.luma, luma, self.chroma + tint / self.gain, min(self.age + 1, _OLDEST)
        )


def halved_chroma(pixels: F32) -> F32:
    size = pixels.shape[2] // 2, pixels.shape[1] // 2
    return np.asarray(cv2.merge([resize(plane, size, cv2.INTER_AREA) for plane in pixels[1:]]), np.float32)


def _where_alike(last: F32, now: F32, gain: float) -> F32:
    """Forget the last face wherever something else has plainly taken its place."""
    size = now.shape[1], now.shape[0]
    gaps = np.asarray(cv2.absdiff(last, now), np.float32)
    cells = resize(gaps, (size[0] // 8, size[1] // 8), cv2.INTER_AREA)
    forgotten = np.interp(gain * cells, _UNLIKE, (0, 1)).astype(np.float32)
    if not forgotten.any():
        return last
    forgotten = np.asarray(cv2.dilate(forgotten, np.ones((3, 3), np.uint8)), np.float32)
    return last + resize(forgotten, size, cv2.INTER_LINEAR) * (now - last)


def _gap(a: F32, b: F32, gain: float) -> F32:
    gap = np.asarray(cv2.addWeighted(a, gain, b, -gain, 0), np.float32)
    return gap.clip(-_WIDEST_GAP, _WIDEST_GAP, out=gap)


def _through_source(luma: F32, face: Face) -> F32:
    """Return what the source's pixels would make of a restored face.

    They fall on it a little differently in each frame. What they lose of the last frame's face can be
    added to this one without contradicting it, so true detail builds up over time.
    """
    if face.scale <= 1 or face.transform.step >= 1:
        return luma
    size = luma.shape[1], luma.shape[0]
    # The face is already averaged over the output's pixels, so a narrower box completes the source's.
    widths = (1 - face.scale**-2) ** 0.5 / np.hypot(*face.transform.matrix[:, :2])
    averaged = cv2.sepFilter2D(luma, -1, _box(widths[0]), _box(widths[1]))
    left, top, right, bottom = face.transform.bounds(size, face.frame, margin=2)
    to_cut = Affine.shift(-left, -top) @ face.transform
    source = warp(averaged, to_cut.inverse, (right - left, bottom - top), cv2.INTER_CUBIC)
    return warp(source, to_cut, size, cv2.INTER_CUBIC)


def _box(width: float) -> F32:
    reach = ceil(width / 2)
    taps = ((width + 1) / 2 - np.abs(np.arange(-reach, reach + 1))).clip(0, 1)
    return np.asarray(taps / taps.sum(), np.float32)


def _gain(luma: F32) -> float:
    """Dim and harsh faces look alike to the network once their slopes are made as steep."""
    coarse = resize(luma, (luma.shape[1] // 4, luma.shape[0] // 4), cv2.INTER_AREA)[2:-2, 2:-2]
    slope = cv2.norm(coarse[1:, 1:], coarse[:-1, :-1], cv2.NORM_L1) / coarse.size
    return _USUAL_SLOPE / (slope + 0.2 * _USUAL_SLOPE)


def _hints(face: Face, age: int, gain: float) -> F32:
    """For each patch: the source's and the output's resolution, the memory's age, and where the
    source's pixels lie under it, which tells aliasing from detail."""
    rows, columns = (side // STEP for side in face.pixels.shape[1:])
    (xx, xy, x), (yx, yy, y) = (face.transform @ Affine.zoom(STEP, STEP)).rows
    across, down = log(np.hypot(xx, yx) / STEP), log(np.hypot(xy, yy) / STEP)
    hints = np.zeros((rows, columns, 10), np.float32)
    output = min((across + down) / 2 + log(face.scale), 0)
    hints[..., :6] = across + 0.7, down + 0.7, 2 * output, float(age == 0), age / _OLDEST, log(gain)
    if across < log(0.6):
        i, j = np.arange(columns), np.arange(rows)[:, None]
        phases = tau * np.stack([xx * i + xy * j + x, yx * i + yy * j + y], -1)
        hints[..., 6:8], hints[..., 8:] = np.cos(phases), np.sin(phases)
    return hints
