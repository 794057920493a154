"""Wide 3 x 3 convolutions on a CPU, in about a third of the multiplications.

Winograd's F(4, 3) evaluates each 6 x 6 tile and each kernel at a few points, mixes the channels at
each point, and interpolates 4 x 4 outputs. In float32 the relative error is about 2e-6.
"""

from functools import lru_cache
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.weak import WeakIdKeyDictionary

TAPS, OUTPUTS = 3, 4
POINTS = (0, 2 / 3, -2 / 3, 3 / 2, -3 / 2)  # and infinity; these round less than whole numbers
TILE = len(POINTS) + 1
# With fewer weights the transforms cost what they save, and with fewer cells the larger kernels do.
LEAST_WEIGHTS, LEAST_CELLS = 2**20, 700

evaluated_kernels = WeakIdKeyDictionary()


def convolve_3x3(
    activity: Tensor, weight: Tensor, bias: Tensor | None = None, *, transposed: bool = False
) -> Tensor:
    """torch's ``conv2d`` or ``conv_transpose2d`` with a padding of 1, by the quickest way."""
    if not repays(activity, weight):
        return (F.conv_transpose2d if transposed else F.conv2d)(activity, weight, bias, padding=1)
    (rows, to_rows), (columns, to_columns) = map(tilings, activity.shape[2:])
    to_rows, to_columns = to_rows.mT.flatten(1), to_columns.flatten(1)
    points = along_rows(rows, columns @ activity.permute(0, 2, 3, 1))
    points = points.unflatten(2, (TILE, -1)).unflatten(1, (TILE, -1))
    kernels, mixed = evaluated(weight, transposed), []
    for row, column in product(range(TILE), repeat=2):
        tiles = points[:, row, :, column].contiguous().permute(0, 3, 1, 2)
        # oneDNN's product is quicker than BLAS on some processors, and takes this layout best.
        mixed.append(F.conv_transpose2d(tiles, kernels[row, column]).permute(0, 2, 3, 1))
    # [batch, row tile, row point, column point, column tile, channels]
    stacked = torch.stack(mixed, dim=2).unflatten(2, (TILE, TILE))
    output = to_columns @ along_rows(to_rows, stacked.flatten(3, 4).flatten(1, 2))
    return (output if bias is None else output + bias).permute(0, 3, 1, 2)


def repays(activity: Tensor, weight: Tensor) -> bool:
    if torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu"):
        return False
    learning = weight.requires_grad and torch.is_grad_enabled()
    large = weight.numel() >= LEAST_WEIGHTS and activity[:, 0].numel() >= LEAST_CELLS
    return large and activity.is_cpu and activity.dtype == torch.float32 and not learning


def along_rows(matrix: Tensor, sheets: Tensor) -> Tensor:
    """Transforms the second axis of ``[batch, height, width, channels]``."""
    return (matrix @ sheets.flatten(2)).unflatten(2, sheets.shape[2:])


def powers(count: int) -> Tensor:
    """``[points, count]``: evaluates a polynomial with that many coefficients."""
    finite = torch.tensor(POINTS, dtype=torch.float64)[:, None] ** torch.arange(count)
    return torch.cat([finite, torch.eye(count)[-1:]])


@lru_cache
@torch.inference_mode(False)
def tilings(size: int) -> tuple[Tensor, Tensor]:
    """For one axis, the matrix from cells to (point, tile), and ``[cells, point, tile]`` back."""
    tiles = -(-size // OUTPUTS)
    entering = torch.zeros(TILE, tiles, tiles * OUTPUTS + 2)
    leaving = torch.zeros(tiles * OUTPUTS, TILE, tiles)
    for tile, start in enumerate(range(0, size, OUTPUTS)):
        entering[:, tile, start : start + TILE] = powers(TILE).inverse().T
        leaving[start : start + OUTPUTS, :, tile] = powers(OUTPUTS).T
    return entering[..., 1 : size + 1].flatten(0, 1).contiguous(), leaving[:size]


@torch.inference_mode(False)
@torch.no_grad()
def evaluated(weight: Tensor, transposed: bool) -> Tensor:
    """``[point, point, in, out, 1, 1]``. A copy of the weights tells whether they have changed."""
    before, kernels = evaluated_kernels.get(weight, (None, {}))
    if before is None or not np.array_equal(before, weight.detach()):
        evaluated_kernels[weight] = weight.clone(), (kernels := {})
    if transposed not in kernels:
        taps = weight.flip(2, 3) if transposed else weight.transpose(0, 1)
        both_axes = torch.kron(powers(TAPS), powers(TAPS)).float()
        by_point = both_axes @ taps.permute(2, 3, 0, 1).reshape(TAPS**2, -1)
        kernels[transposed] = by_point.view(TILE, TILE, *taps.shape[:2], 1, 1)
    return kernels[transposed]
