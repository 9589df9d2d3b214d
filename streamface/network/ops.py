"""The operations that a network is written in. Tensors are batch × height × width × channels.

A network is a plain function of an `Ops` and its inputs. `training.torch_ops` runs it to learn its
weights; `network.graph` traces it into a LiteRT model. Tensors also add, subtract and multiply.
"""

from collections.abc import Sequence
from typing import Any, Protocol

from streamface.arrays import F32

Tensor = Any


class Ops(Protocol):
    def conv(
        self, name: str, x: Tensor, channels: int, kernel: int = 1, *, relu: bool = False, gain: float = 1
    ) -> Tensor:
        """A learned convolution that keeps the size. One of small `gain` starts and learns gently."""

    def mix(self, name: str, tensors: Sequence[Tensor], channels: int) -> Tensor:
        """A 1×1 `conv` of the tensors, joined along their channels."""

    def filter(self, x: Tensor, kernel: F32) -> Tensor:
        """A fixed convolution, out × height × width × in, over the places where it fits whole."""

    def learned(self, name: str, shape: tuple[int, ...]) -> Tensor:
        """A learned tensor that starts at 0."""

    def constant(self, value: F32) -> Tensor: ...

    def fold(self, x: Tensor, block: int) -> Tensor:
        """Turn each block × block square into channels, row by row."""

    def unfold(self, x: Tensor, block: int) -> Tensor:
        """The inverse of `fold`."""

    def pad(self, x: Tensor, margin: int) -> Tensor:
        """Add zeros on all four sides."""

    def mean(self, x: Tensor) -> Tensor:
        """Average over height and width, keeping both as 1."""

    def abs(self, x: Tensor) -> Tensor: ...

    def sigmoid(self, x: Tensor) -> Tensor: ...
