"""Run a network under PyTorch, to learn its weights."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from streamface.arrays import F32, Array


class TorchOps:
    """The `Ops` that learns. A weight is made when the network first asks for it, unless `start` has it."""

    def __init__(self, seed: int, start: Mapping[str, Array] | None = None) -> None:
        self.parameters: dict[str, Tensor] = {}
        self.paces: dict[str, float] = {}  # of the learning rate, for the weights that need less
        self._start = start or {}
        self._random = torch.Generator().manual_seed(seed)

    def arrays(self) -> dict[str, Array]:
        """The weights as a model file holds them."""
        return {name: value.detach().numpy().astype(np.float16) for name, value in self.parameters.items()}

    def conv(
        self, name: str, x: Tensor, channels: int, kernel: int = 1, *, relu: bool = False, gain: float = 1
    ) -> Tensor:
        fan_in = kernel * kernel * x.shape[3]
        spread = gain * ((1 + relu) / fan_in) ** 0.5
        weight = self._parameter(f"{name}.weight", (channels, kernel, kernel, x.shape[3]), spread)
        bias = self._parameter(f"{name}.bias", (channels,), 0)
        self.paces[f"{name}.weight"] = self.paces[f"{name}.bias"] = min(10 * gain, 1)
        y = _convolve(x, weight, bias, kernel // 2)
        return y.relu() if relu else y

    def mix(self, name: str, tensors: Sequence[Tensor], channels: int) -> Tensor:
        return self.conv(name, torch.cat(list(tensors), 3), channels)

    def filter(self, x: Tensor, kernel: F32) -> Tensor:
        return _convolve(x, self.constant(kernel), None, 0)

    def learned(self, name: str, shape: tuple[int, ...]) -> Tensor:
        return self._parameter(name, shape, 0)

    def constant(self, value: F32) -> Tensor:
        return torch.from_numpy(value)

    def fold(self, x: Tensor, block: int) -> Tensor:
        batch, height, width, _ = x.shape
        squares = x.reshape(batch, height // block, block, width // block, -1).transpose(2, 3)
        return squares.reshape(batch, height // block, width // block, -1)

    def unfold(self, x: Tensor, block: int) -> Tensor:
        batch, height, width, _ = x.shape
        rows = x.reshape(batch, height, width, block, -1).transpose(2, 3)
        return rows.reshape(batch, height * block, width * block, -1)

    def pad(self, x: Tensor, margin: int) -> Tensor:
        return functional.pad(x, (0, 0, margin, margin, margin, margin))

    def mean(self, x: Tensor) -> Tensor:
        return x.mean((1, 2), keepdim=True)

    def abs(self, x: Tensor) -> Tensor:
        return x.abs()

    def sigmoid(self, x: Tensor) -> Tensor:
        return x.sigmoid()

    def _parameter(self, name: str, shape: tuple[int, ...], spread: float) -> Tensor:
        if name not in self.parameters:
            if name in self._start:
                value = torch.tensor(self._start[name], dtype=torch.float32).reshape(shape)
            else:
                value = spread * torch.randn(shape, generator=self._random)
            self.parameters[name] = value.requires_grad_()
        return self.parameters[name]


def _convolve(x: Tensor, weight: Tensor, bias: Tensor | None, margin: int) -> Tensor:
    if weight.shape[1] == 1:
        return functional.linear(x, weight[:, 0, 0], bias)
    # These permutations move no memory: they are PyTorch's channels-last form.
    return functional.conv2d(x.permute(0, 3, 1, 2), weight.permute(0, 3, 1, 2), bias, 1, margin).permute(
        0, 2, 3, 1
    )
