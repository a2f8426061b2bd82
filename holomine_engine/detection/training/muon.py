"""Muon, by Jordan and others, 2024. Small convolutional networks learn in far fewer steps with it than with AdamW.

torch has one too, but it takes no kernels, and works in 16 bits, which is far slower on a processor without them.
"""

from typing import Any

import torch

MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ROUNDS = 5
_ADAMW_STEP = 0.2  # The usual size of AdamW's step, as a share of its rate. With it, one rate serves both.


class Muon(torch.optim.Optimizer):
    """For kernels with no more outputs than inputs. Each step moves all directions of a kernel equally far."""

    def __init__(self, kernels: list[torch.nn.Parameter], rate: float, weight_decay: float) -> None:
        super().__init__([{"params": kernels}], {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            mean = self.state[kernel].setdefault("exp_avg", torch.zeros_like(kernel))
            mean.lerp_(kernel.grad, 1 - MOMENTUM)
            change = _orthogonalised(kernel.grad.lerp(mean, MOMENTUM).flatten(1))
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            kernel.sub_(change.view(kernel.shape), alpha=group["lr"] * _ADAMW_STEP * max(change.shape) ** 0.5)


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with all its singular values near 1."""
    first, second, third = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = first * matrix + (second * gram + third * gram @ gram) @ matrix
    return matrix
