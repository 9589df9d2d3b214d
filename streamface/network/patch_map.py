"""The default hallucinator's network: local-PCA analysis, a learned map, and synthesis.

The paper's frame is kept. Overlapping patches become PCA coefficients, a map turns them into those
of the restored patches, and the overlaps are averaged. Here the map is convolutional, so it sees
neighbouring patches, and it is given the previous frame's coefficients. For each coefficient it
says how much to amplify it, how much of the previous frame's to take, and what to add.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamface.arrays import F32, Array
from streamface.network.ops import Ops, Tensor

PATCH, STEP = 6, 4  # the paper's 3×3 at step 2, on a grid twice as fine
MARGIN = 2  # that the luma's change has beyond the face, on each side
_TAPER = np.array([0.25, 0.75, 1, 1, 0.75, 0.25])  # of a patch's say, where patches overlap
_CHROMA_GAIN = 20


@dataclass(frozen=True, eq=False)
class PatchMap:
    """A network, in the sense of `Ops`."""

    # (count, 6, 6) orthonormal patches: the flat one, then principal components. 32 leave out the corners.
    basis: F32
    spread: F32  # (count,) the coefficients' standard deviations
    fine: int  # channels at each patch
    coarse: int  # channels at each square of four patches
    blocks: int
    knows_position: bool  # learns what lies where on a face, which ties it to one layout
    boldness: float = 1  # the share of its guess from a single frame that is used
    enlarges: bool = True  # if not, `detail` is always 0, and a graph need not analyse it

    @classmethod
    def read(cls, arrays: Mapping[str, Array]) -> "PatchMap":
        fine, coarse, blocks, knows_position = arrays["shape"].tolist()
        return cls(arrays["basis"], arrays["spread"], fine, coarse, blocks, bool(knows_position))

    def arrays(self) -> dict[str, Array]:
        """What `read` needs; the learned weights go beside these."""
        shape = np.array([self.fine, self.coarse, self.blocks, self.knows_position])
        return {"basis": self.basis, "spread": self.spread, "shape": shape}

    def __call__(
        self,
        ops: Ops,
        luma: Tensor,
        detail: Tensor,
        gap: Tensor,
        chroma: Tensor,
        drift: Tensor,
        hints: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Return the change to the luma, with a margin, and the change to the chroma.

        luma: (batch, height, width, 1), less its mean. detail, gap: the same shape; of the previous
        restored face, moved onto this one, the part too fine for the source's pixels, and the rest
        less this face. chroma: (batch, height / 2, width / 2, 2), less its mean. drift: the previous
        chroma less this one. hints: (batch, height / 4, width / 4, any).
        """
        count = len(self.basis)
        now, gap = self.analyse(ops, luma, self._dim_flat), self.analyse(ops, gap)
        nothing = np.zeros((1, 1, 1, count), np.float32)
        detail = self.analyse(ops, detail) if self.enlarges else ops.constant(nothing)
        grain = ops.filter(ops.pad(ops.fold(chroma, 2), 1), _chroma_smoother())
        drift = ops.fold(drift, 2)
        colours = (ops.abs(x) * ops.constant(np.full(1, _CHROMA_GAIN, np.float32)) for x in (grain, drift))
        x = self._map(ops, [now, detail, gap, ops.abs(now), ops.abs(gap), *colours, hints])

        alone = ops.conv("amplify", x, count, gain=0.02) * now + ops.conv("add", x, count, gain=0.02)
        alone = alone * ops.constant(np.full(1, self.boldness, np.float32))
        recalled = detail + ops.sigmoid(ops.conv("steady", x, count, gain=0.1)) * gap
        # A weighted mean of this frame's guess and the past cannot run away, however long the clip.
        change = alone + ops.sigmoid(ops.conv("recall", x, count, gain=0.1)) * (recalled - alone)
        # Colour is only ever mixed with its neighbours and its past, so tones hold and grey stays grey.
        tint = (
            ops.conv("smooth", x, 1, gain=0.02) * grain
            + ops.sigmoid(ops.conv("hold", x, 1, gain=0.1)) * drift
        )
        return self.synthesize(ops, change), ops.unfold(tint, 2)

    def analyse(self, ops: Ops, plane: Tensor, gains: F32 | float = 1) -> Tensor:
        """From a plane to each patch's coefficients."""
        return ops.filter(ops.fold(ops.pad(plane, MARGIN), STEP), self._analysis * np.float32(gains))

    def synthesize(self, ops: Ops, coefficients: Tensor) -> Tensor:
        """Back to a plane, with a margin."""
        return ops.unfold(ops.filter(ops.pad(coefficients, 1), self._synthesis), STEP)

    def _map(self, ops: Ops, features: list[Tensor]) -> Tensor:
        x = ops.mix("gather", features, self.fine)
        x = x + ops.conv("near", x, self.fine, 3, relu=True, gain=0.5)
        y = ops.conv("down", ops.fold(x, 2), self.coarse)
        if self.knows_position:
            y = y + ops.learned("position", (1, *y.shape[1:]))
        # What the whole face shows of blur, noise and coding damage.
        damage = ops.conv("survey", ops.mean(ops.abs(y)), self.coarse, relu=True)
        y = y + ops.conv("damage", damage, self.coarse, gain=0.3)
        for block in range(self.blocks):
            hidden = ops.conv(f"block{block}.in", y, self.coarse, 3, relu=True)
            y = y + ops.conv(f"block{block}.out", hidden, self.coarse, 3, gain=0.3)
        x = x + ops.unfold(ops.conv("up", y, 4 * self.fine, gain=0.5), 2)
        x = x + ops.conv("blend", x, self.fine, 3, relu=True, gain=0.5)
        return x * ops.sigmoid(ops.conv("temper", damage, self.fine, gain=0.3))

    @cached_property
    def _units(self) -> F32:
        """Coefficients are counted in these, which brings them all near 1."""
        return self.spread.clip(0.015, 0.15)[:, None, None]

    @cached_property
    def _dim_flat(self) -> F32:
        """A patch's brightness dwarfs its other coefficients."""
        return np.array([0.1] + [1] * (len(self.basis) - 1), np.float32)[:, None, None, None]

    @cached_property
    def _analysis(self) -> F32:
        return _over_cells(self.basis / self._units)

    @cached_property
    def _synthesis(self) -> F32:
        window = np.outer(_TAPER, _TAPER) * np.square(self.basis).sum(axis=0).round()
        overlaps = _over_cells(window[None]).sum(axis=(1, 2))
        patches = _over_cells(self.basis * self._units * window) / overlaps
        return np.ascontiguousarray(patches[:, ::-1, ::-1].transpose(3, 1, 2, 0))


def _over_cells(patches: F32) -> F32:
    """Lay (count, 6, 6) patches over 2×2 folded cells of 4×4 pixels, which convolves faster."""
    squares = np.pad(patches, ((0, 0), (1, 1), (1, 1))).reshape(-1, 2, STEP, 2, STEP)
    return squares.swapaxes(2, 3).reshape(-1, 2, 2, STEP * STEP).astype(np.float32)


def _chroma_smoother() -> F32:
    """A 5×5 blur less its input, as an (8, 3, 3, 8) kernel on folded U and V."""
    taps = np.array([[2, 3, 4, 3, 2, 0], [0, 2, 3, 4, 3, 2]]).reshape(2, 3, 2) / 14
    kernel = np.einsum("ayi,bxj,uv->abuyxijv", taps, taps, np.eye(2)).reshape(8, 3, 3, 8)
    kernel[:, 1, 1] -= np.eye(8)
    return np.asarray(kernel, np.float32)
