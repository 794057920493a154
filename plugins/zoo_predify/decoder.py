"""One decoder: bilinear upsampling, then a 3 x 3 transposed convolution.

Upsampling commutes with mixing channels. So the nine taps are mixed at the low resolution, and two
small matrices then upsample and shift them. The result is exact, and so is its adjoint.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import zoo

from .spreading import TAPS, Spreader

NARROW = 16


class Decoder(nn.Module):
    """Predicts a level of shape ``below`` from one of shape ``above``, both (channels, h, w)."""

    def __init__(self, above: Sequence[int], below: Sequence[int]) -> None:
        super().__init__()
        self.above, self.below = tuple(above), tuple(below)
        self.upsamples = self.above[1:] != self.below[1:]
        weight = torch.zeros(above[0], below[0], TAPS, TAPS).to(memory_format=torch.channels_last)
        self.weight = nn.Parameter(weight, requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(below[0]), requires_grad=False)
        self.rows, self.columns = Spreader(above[1], below[1]), Spreader(above[2], below[2])
        self.reach = below[0] * self.rows.reached() * self.columns.reached()
        """How many predicted cells the central unit reaches."""

    @property
    def mixing(self) -> Tensor:
        """A 1 x 1 convolution from (column tap, row tap, channel) to the channels above."""
        return self.weight.permute(0, 3, 2, 1).reshape(self.above[0], -1, 1, 1)

    def forward(self, activity: Tensor) -> Tensor:
        if not self.upsamples:
            return zoo.convolve_3x3(activity, self.weight, self.bias, transposed=True)
        # The central tap's interpolation sums to 1 everywhere, so it can carry the bias.
        bias = F.pad(self.bias, [TAPS**2 // 2 * len(self.bias)] * 2)
        taps = F.conv_transpose2d(activity, self.mixing, bias).permute(0, 2, 3, 1)
        taps = self.widened(taps.unflatten(3, (TAPS**2, -1)).flatten(1, 3))
        (_, height, width), (_, low_height, low_width) = self.below, self.above
        depth = taps.shape[2]
        wide = self.columns(taps.reshape(-1, low_width * TAPS, TAPS * depth))
        wide = wide.view(-1, width, TAPS, depth).transpose(1, 2)
        full = self.rows(wide.reshape(-1, low_height * TAPS, width * depth))
        full = self.narrowed(full.view(-1, height * width, depth))
        return full.unflatten(1, (height, width)).permute(0, 3, 1, 2)

    def adjoint(self, error: Tensor) -> Tensor:
        """The transpose of ``forward``, its bias aside."""
        if not self.upsamples:
            return zoo.convolve_3x3(error, self.weight)
        full = self.widened(error.permute(0, 2, 3, 1).flatten(1, 2))
        (_, height, width), low_size, depth = self.below, self.above[1:], full.shape[2]
        wide = self.rows(full.reshape(-1, height, width * depth), reverse=True)
        wide = wide.view(-1, TAPS, width, depth).transpose(1, 2)
        taps = self.columns(wide.reshape(-1, width, TAPS * depth), reverse=True)
        taps = self.narrowed(taps.view(len(full), -1, depth))
        return F.conv2d(taps.view(len(error), *low_size, -1).permute(0, 3, 1, 2), self.mixing)

    def widened(self, cells: Tensor) -> Tensor:
        """Of ``[batch, cells, channels]``. Few channels are slow, so the batch joins them."""
        if self.below[0] >= NARROW:
            return cells
        return cells.flatten(1).T.contiguous().view(1, cells.shape[1], -1)

    def narrowed(self, cells: Tensor) -> Tensor:
        if (channels := self.below[0]) >= NARROW:
            return cells
        by_sound = cells.view(cells.shape[1] * channels, -1).T.contiguous()
        return by_sound.view(len(by_sound), -1, channels)

    def regressors(self, activity: Tensor, cells: Tensor) -> Tensor:
        """``[batch * cells, channels * 9]``: what each weight multiplies at those flat cells."""
        width = self.below[2]
        upsampled = F.interpolate(activity, self.below[1:], mode="bilinear")
        padded = F.pad(upsampled, (1, 1, 1, 1)).permute(0, 2, 3, 1)
        offsets = torch.arange(TAPS - 1, -1, -1, device=cells.device)
        rows = (cells // width)[:, None, None] + offsets[:, None]
        columns = (cells % width)[:, None, None] + offsets
        return padded[:, rows, columns].flatten(2).flatten(0, 1)

    def set_weights(self, solution: Tensor, bias: Tensor) -> None:
        """From ``[regressors, channels below]``."""
        self.weight.copy_(solution.view(TAPS, TAPS, self.above[0], -1).permute(2, 3, 0, 1))
        self.bias.copy_(bias)
