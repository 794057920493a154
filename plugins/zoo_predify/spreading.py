"""Interpolation along one axis, with the shift that each tap of a convolution makes."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

TAPS = 3

Axis = tuple[int, int]
"""Its size, and its size when upsampled."""


def spreading(size: int, upsampled: int) -> Tensor:
    """``[upsampled, size, tap]``: interpolation with half-pixel centres, shifted by each tap."""
    identity = torch.eye(size, dtype=torch.float64)[None]
    interpolation = F.pad(F.interpolate(identity, upsampled, mode="linear")[0], (1, 1))
    return interpolation.unfold(1, TAPS, 1).flip(2).transpose(0, 1).contiguous()


@lru_cache(maxsize=64)
@torch.inference_mode(False)
def bags(axis: Axis, reverse: bool, count: int, dtype: torch.dtype) -> tuple[Tensor, ...]:
    """For ``count`` copies of a spreading: the entries' columns, each row's first, and values."""
    matrix = spreading(*axis).flatten(1).movedim(0, int(reverse))
    rows, columns = matrix.nonzero().T.contiguous()
    each = torch.arange(count)[:, None]
    row_starts = torch.searchsorted(rows, torch.arange(len(matrix)))
    return (
        (each * matrix.shape[1] + columns).flatten().int(),
        (each * len(columns) + row_starts).flatten().int(),
        matrix[rows, columns].to(dtype).repeat(count),
    )


class SparseProduct(torch.autograd.Function):
    """Each row of the product is a weighted sum of a few rows, which is an embedding bag."""

    @staticmethod
    def forward(context: Any, axis: Axis, reverse: bool, stack: Tensor) -> Tensor:
        context.transpose = axis, not reverse
        columns, row_starts, values = bags(axis, reverse, len(stack), stack.dtype)
        table = stack.detach().flatten(0, 1).contiguous()
        rows = F.embedding_bag(columns, table, row_starts, mode="sum", per_sample_weights=values)
        return rows.unflatten(0, (len(stack), -1))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, SparseProduct.apply(*context.transpose, gradient)


class Spreader(torch.nn.Module):
    """Multiplies ``[count, size * taps, any]`` by a `spreading`, or in reverse by its transpose."""

    matrix: Tensor

    def __init__(self, size: int, upsampled: int) -> None:
        super().__init__()
        self.axis = size, upsampled
        self.register_buffer("matrix", spreading(*self.axis).flatten(1), persistent=False)

    def forward(self, stack: Tensor, *, reverse: bool = False) -> Tensor:
        if stack.is_cpu and not torch.compiler.is_compiling():
            return SparseProduct.apply(self.axis, reverse, stack)
        # A GPU's matrix units make the zeros nearly free.
        return (self.matrix.T if reverse else self.matrix).to(stack.dtype) @ stack

    def reached(self, radius: int = 0) -> int:
        """How many cells the central one reaches, with its neighbours up to that far."""
        centre = self.axis[0] // 2
        near = spreading(*self.axis)[:, max(0, centre - radius) : centre + radius + 1]
        return int(near.flatten(1).any(dim=1).sum())
