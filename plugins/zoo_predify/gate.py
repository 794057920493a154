"""How far each unit trusts its drive, judged from the sound at hand.

A unit has two Gaussian estimates of its response to the clean word: the drive from below, and a
prior that blends the prediction from above with its memory. Their product has the mean

    drive + doubt * (prior - drive),    doubt = sigmoid(log prior precision - log drive precision)

As in DEM, the log-precisions are estimated from the prediction errors.
"""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

SCOPES = ((), (3,), (2,), (2, 3))  # a unit's place, its band, its moment and the whole sound
POWER_FLOOR = 0.01


class Gate(NamedTuple):
    """One level's numbers, by channel. Activity is ``[batch, channels, bands, time]``."""

    spread: Tensor
    """The unit of errors, which is stored. The rest are fitted."""
    bias: Tensor
    by_power: Tensor
    by_error: Tensor
    by_prediction: Tensor
    memory: Tensor
    """The log-odds of memory against prediction in the prior."""

    @classmethod
    def neutral(cls, spread: Tensor) -> "Gate":
        bias, by_error, by_prediction, memory = (torch.zeros_like(spread) for _ in range(4))
        by_power = spread.new_zeros(len(spread), len(SCOPES), 1, 1)
        return cls(spread, bias, by_power, by_error, by_prediction, memory - 1)

    @classmethod
    def unpack(cls, parameters: Mapping[str, Tensor]) -> dict[int, "Gate"]:
        levels = sorted({int(name.partition(".")[0]) for name in parameters})
        return {
            level: cls(*(parameters[f"{level}.{field}"] for field in cls._fields))
            for level in levels
        }

    def pack(self, level: int) -> dict[str, Tensor]:
        return {f"{level}.{field}": value for field, value in self._asdict().items()}

    def doubt(self, drive: Tensor, prediction: Tensor) -> Tensor:
        """The weight of the prior, unit by unit."""
        dtype = drive.dtype
        error = (drive - prediction).mul_(self.spread.reciprocal().to(dtype))

        # A variance is estimated by the power of errors, which is pooled here over four scopes.
        power = error.square().mean(dim=1, keepdim=True).to(self.bias.dtype)
        pooled = [power.mean(dim=axes, keepdim=True) if axes else power for axes in SCOPES]
        logs = torch.cat([(one + POWER_FLOOR).log().expand_as(power) + 1 for one in pooled], 1)
        logs = logs.contiguous(memory_format=torch.channels_last)
        odds = F.conv2d(logs, self.by_power, self.bias.flatten())

        # The unit's own values count with their signs, since noise adds energy but removes none.
        odds.addcmul_(error, self.by_error.to(dtype))
        odds.addcmul_(prediction, (self.by_prediction / self.spread).to(dtype))
        return odds.sigmoid_().to(dtype)

    def prior(self, prediction: Tensor, previous: Tensor) -> Tensor:
        return prediction.lerp(previous, self.memory.sigmoid().to(prediction.dtype))
