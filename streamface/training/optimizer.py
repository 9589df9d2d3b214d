"""The training loop: Muon for the kernels and Adam for the rest, with checkpoints.

Muon orthogonalizes each kernel's step, and needs far fewer steps than Adam, which counts on a CPU.
PyTorch's own Muon computes in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor

from streamface.training.torch_ops import TorchOps

CHECKPOINT_STEPS = 200
_WARM_UP_STEPS = 60
_COOLING = 0.7  # the share of the run over which the rate falls to 0
_MOMENTUM = 0.9
_DECAY = 0.05
_QUINTIC = 3.4445, -4.7750, 2.0315  # the Newton-Schulz step that Muon's authors tuned


def descend(
    ops: TorchOps, loss: Callable[[], Tensor], steps: int, rate: float, checkpoint: Path
) -> Iterator[tuple[int, float]]:
    """Lower `loss`, a new batch's at each call, and yield each step's number and loss.

    A run goes on from `checkpoint` if that exists. Removing it is for the caller.
    """
    with torch.no_grad():
        loss()  # makes the weights
    groups = {
        name: {"params": [value], "pace": ops.paces.get(name, 1)} for name, value in ops.parameters.items()
    }
    kernels = [name for name in groups if name.endswith(".weight")]
    adam = torch.optim.Adam(
        [group for name, group in groups.items() if name not in kernels], rate, (0.9, 0.99)
    )
    momenta, first = {name: torch.zeros_like(ops.parameters[name]) for name in kernels}, 0
    if checkpoint.exists():
        first, weights, momenta, adam_state = torch.load(checkpoint, weights_only=True)
        adam.load_state_dict(adam_state)
        for name, value in ops.parameters.items():
            value.data.copy_(weights[name])
    for step in range(first + 1, steps + 1):
        now = rate * min(step / _WARM_UP_STEPS, 1, (1 - (step - 1) / steps) / _COOLING)
        value = loss()
        torch.autograd.backward(value)
        torch.nn.utils.clip_grad_norm_(ops.parameters.values(), 1.0)
        for group in adam.param_groups:
            group["lr"] = now * group["pace"]
        adam.step()
        adam.zero_grad()
        for name, momentum in momenta.items():
            _muon_step(ops.parameters[name], momentum, now * ops.paces[name])
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save((step, ops.parameters, momenta, adam.state_dict()), partial)
            partial.replace(checkpoint)
        yield step, value.item()


@torch.no_grad()
def _muon_step(kernel: Tensor, momentum: Tensor, rate: float) -> None:
    assert kernel.grad is not None
    momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
    direction = kernel.grad.lerp(momentum, _MOMENTUM).flatten(1)
    rows, columns = direction.shape
    wide = direction.T if rows > columns else direction
    wide = wide / (wide.norm() + 1e-12)
    a, b, c = _QUINTIC
    for _ in range(4):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    step = (wide.T if rows > columns else wide).reshape(kernel.shape)
    # This scale gives a step the size of Adam's, so that one rate serves both.
    kernel.mul_(1 - rate * _DECAY).sub_(step, alpha=rate * 0.2 * max(rows, columns) ** 0.5)
    kernel.grad = None
