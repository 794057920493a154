"""A small network that estimates a level's response to the clean word from a noisy level."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .decoder import Decoder

HIDDEN_RADIUS = 2


class Hidden(nn.Module):
    """Two 3 x 3 layers. They know each band's place, and its mean over time, where noise shows."""

    def __init__(self, source: Sequence[int], channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(source[0], channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        self.steady = nn.Conv2d(channels, channels, 1)
        self.band_bias = nn.Parameter(torch.zeros(channels * source[1]))

    def forward(self, activity: Tensor) -> Tensor:
        first = self.first(activity)
        first = F.gelu(first + self.band_bias.view(first.shape[1], -1, 1).to(first.dtype))
        return first + F.gelu(self.second(first) + self.steady(first.mean(dim=3, keepdim=True)))


class Cleaner(nn.Module):
    """From a level of shape ``source`` to one of shape ``target``, both (channels, bands, time).

    With no hidden channels it is linear.
    """

    source_mean: Tensor
    source_spread: Tensor
    target_mean: Tensor
    target_spread: Tensor

    def __init__(self, source: Sequence[int], target: Sequence[int], hidden: int) -> None:
        super().__init__()
        self.hidden = Hidden(source, hidden) if hidden else nn.Identity()
        self.decoder = Decoder((hidden or source[0], *source[1:]), target).requires_grad_()
        for side, shape in (("source", source), ("target", target)):
            self.register_buffer(f"{side}_mean", torch.zeros(shape[0], 1, 1))
            self.register_buffer(f"{side}_spread", torch.ones(shape[0], 1, 1))
        self.to(memory_format=torch.channels_last)

    def set_units(self, source: Sequence[Tensor], target: Sequence[Tensor]) -> None:
        self.source_mean, self.source_spread = source
        self.target_mean, self.target_spread = target

    def forward(self, activity: Tensor) -> Tensor:
        dtype = activity.dtype
        standard = (activity - self.source_mean.to(dtype)) / self.source_spread.to(dtype)
        estimate = self.decoder(self.hidden(standard))
        return torch.addcmul(self.target_mean.to(dtype), estimate, self.target_spread.to(dtype))

    @cached_property
    def reach(self) -> int:
        """How many estimated cells the central unit reaches: through the means, all times."""
        if isinstance(self.hidden, nn.Identity):
            return self.decoder.reach
        channels, _, frames = self.decoder.below
        return channels * frames * self.decoder.rows.reached(HIDDEN_RADIUS)
