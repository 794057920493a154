"""The Muon optimiser: momentum, with each weight matrix's update made nearly orthogonal.

torch's own takes no convolution kernels, and computes in bfloat16, which many CPUs do slowly.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 5
UPDATE_RMS = 0.2  # about that of Adam, so that learning rates carry over


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix


class Muon:
    def __init__(self, weights: Sequence[Tensor], weight_decay: float) -> None:
        self.weights, self.weight_decay = weights, weight_decay
        self.momenta = [torch.zeros_like(weight) for weight in weights]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        for weight, momentum in zip(self.weights, self.momenta, strict=True):
            if weight.grad is not None:
                momentum.lerp_(weight.grad, 1 - MOMENTUM)
                update = orthogonalise(weight.grad.lerp(momentum, MOMENTUM).flatten(1))
                size = learning_rate * UPDATE_RMS * math.sqrt(max(update.shape))
                weight.mul_(1 - learning_rate * self.weight_decay)
                weight.sub_(update.reshape(weight.shape), alpha=size)

    def state_dict(self) -> list[Tensor]:
        return self.momenta

    def load_state_dict(self, state: list[Tensor]) -> None:
        for momentum, saved in zip(self.momenta, state, strict=True):
            momentum.copy_(saved)
