"""Layers with TensorFlow's conventions, in which the published network was defined."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

import zoo

POOL_SIZE, POOL_STRIDE = 3, 2
NORM_CHANNELS, NORM_GAIN = 5, 1e-3
CPU_CELLS_PER_PASS = 2**18
WHITE = 255


def as_image(features: Tensor, size: Sequence[int]) -> Tensor:
    """Each sound scaled to span 0 to 255, then resized as Pillow's Lanczos filter does."""
    low, high = features.amin((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)
    image = (features - low) * (WHITE / (high - low).clamp(min=1e-12))
    rows, columns = (lanczos(*pair).to(image) for pair in zip(image.shape[2:], size, strict=True))
    return rows @ image @ columns.T


@cache
@torch.inference_mode(False)
def lanczos(size: int, resized: int) -> Tensor:
    """``[resized, size]``. Resizing is linear, so what it does to the identity is its matrix."""
    identity = Image.fromarray(np.eye(size, dtype=np.float32))
    return torch.tensor(np.array(identity.resize((size, resized), Image.Resampling.LANCZOS)))


def same_padding(size: int, kernel: int, stride: int) -> tuple[int, int]:
    """Cells before and after that give ceil(size / stride) outputs. The odd cell goes after."""
    total = max(0, (-(-size // stride) - 1) * stride + kernel - size)
    return total // 2, total - total // 2


class SameConv(nn.Conv2d):
    def forward(self, below: Tensor) -> Tensor:
        if (self.kernel_size, self.stride) == ((3, 3), (1, 1)):
            return zoo.convolve_3x3(below, self.weight, self.bias)
        (top, bottom), (left, right) = map(
            same_padding, below.shape[2:], self.kernel_size, self.stride
        )
        if (top, left) != (bottom, right):
            below, top, left = F.pad(below, (left, right, top, bottom)), 0, 0
        return F.conv2d(below, self.weight, self.bias, self.stride, (top, left))


def pool_padding(activity: Tensor) -> tuple[int, ...]:
    """The cells before. Pooling in ceiling mode supplies the odd cell after, without a copy."""
    return tuple(same_padding(size, POOL_SIZE, POOL_STRIDE)[0] for size in activity.shape[2:])


def max_pool(activity: Tensor) -> Tensor:
    return F.max_pool2d(activity, POOL_SIZE, POOL_STRIDE, pool_padding(activity), ceil_mode=True)


def average_pool(activity: Tensor) -> Tensor:
    rows, columns = (
        averaging(size, activity.dtype, activity.device) for size in activity.shape[2:]
    )
    return torch.einsum("bchw,ih,jw->bcij", activity, rows, columns)


@cache
@torch.inference_mode(False)
def averaging(size: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    first = torch.arange(0, size, POOL_STRIDE) - same_padding(size, POOL_SIZE, POOL_STRIDE)[0]
    offset = torch.arange(size) - first[:, None]
    inside = ((offset >= 0) & (offset < POOL_SIZE)).to(device, dtype)
    return inside / inside.sum(dim=1, keepdim=True)


@cache
@torch.inference_mode(False)
def neighbourhood(channels: int, dtype: torch.dtype, device: torch.device) -> tuple[Tensor, Tensor]:
    index = torch.arange(channels)
    near = ((index[:, None] - index).abs() <= NORM_CHANNELS // 2).to(device, dtype)
    return NORM_GAIN * near[..., None, None], near.new_ones(channels)


def normalise(activity: Tensor) -> Tensor:
    """x / (1 + 0.001 * the sum of x^2 over five neighbouring channels)^0.75.

    A 1 x 1 convolution and two roots are several times quicker than torch's own layer.
    """
    weights = neighbourhood(activity.shape[1], activity.dtype, activity.device)
    root = F.conv2d(activity.square(), *weights).rsqrt_()
    return activity * root * root.sqrt()


def normalise_and_pool(activity: Tensor) -> Tensor:
    """ReLU, normalisation and max-pooling. On a CPU, a few sounds at a time stay in the cache."""
    rows = len(activity) if activity.is_cuda else max(1, CPU_CELLS_PER_PASS // activity[0].numel())
    return torch.cat([max_pool(normalise(some.relu())) for some in activity.split(rows)])
