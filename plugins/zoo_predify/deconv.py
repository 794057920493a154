"""Linear feedback, fitted to reconstruct each level from the one above."""

from itertools import pairwise
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn

import zoo

from .decoder import Decoder
from .spreading import TAPS

BATCH_SIZE = 32


class DeconvOptions(zoo.Options):
    clips: int = Field(4096, ge=1)
    """The most training words to fit on."""
    cells_per_clip: int = Field(256, ge=1)
    """The most positions of a level that are sampled from each word."""
    ridge: float = Field(1e-3, gt=0)
    """The penalty on weights, as a share of the inputs' mean variance."""


class Moments(nn.Module):
    """The running sums that least squares needs. The last regressor is the constant 1."""

    gram: Tensor
    cross: Tensor

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        size = decoder.above[0] * TAPS**2 + 1
        self.register_buffer("gram", torch.zeros(size, size, dtype=torch.float64))
        self.register_buffer("cross", torch.zeros(size, decoder.below[0], dtype=torch.float64))

    def add(self, regressors: Tensor, targets: Tensor) -> None:
        regressors = nn.functional.pad(regressors, (0, 1), value=1)
        self.gram += regressors.T @ regressors
        self.cross += regressors.T @ targets

    def solve(self, ridge: float) -> tuple[Tensor, Tensor]:
        count, sums = self.gram[-1, -1], self.gram[-1, :-1]
        variance = (self.gram.diagonal()[:-1] - sums**2 / count).mean().clamp(min=1e-12)
        penalised = self.gram.clone()
        penalised.diagonal()[:-1] += ridge * variance
        solution = torch.linalg.solve(penalised, self.cross)
        return solution[:-1].contiguous(), solution[-1]


class Deconv(zoo.Feedback):
    """For each level, bilinear upsampling and a 3 x 3 transposed convolution.

    The decoders are linear, so their squared error on clean words is minimised in closed form.
    """

    Options = DeconvOptions
    needs = frozenset({"staged"})
    offers = frozenset({"predictions", "reach"})
    thread_safe = True

    def __init__(self, backbone: zoo.StagedBackbone, **options: Any) -> None:
        super().__init__(backbone, **options)
        shapes = backbone.level_shapes()
        self.decoders: Any = nn.ModuleList(
            Decoder(above, below) for below, above in pairwise(shapes)
        )

    def predict(self, level: int, activity: Tensor) -> Tensor:
        return self.decoders[level - 1](activity)

    def error_gradient(self, level: int, activity: Tensor, error: Tensor) -> Tensor:
        return self.decoders[level - 1].adjoint(error).mul_(2)

    def reach(self, level: int) -> int:
        return self.decoders[level - 1].reach

    @torch.no_grad()
    def fit(
        self, backbone: zoo.StagedBackbone, lessons: zoo.Lessons, training: zoo.Training
    ) -> None:
        moments = [Moments(decoder).to(lessons.device) for decoder in self.decoders]
        batches = torch.tensor(lessons.spaced(self.options.clips)).split(BATCH_SIZE)
        for batch, rng in training.batches(len(batches), moments=nn.ModuleList(moments)):
            sounds = lessons.hear([lessons.clean(index) for index in batches[batch].tolist()])
            levels = pairwise(backbone.sweep(sounds.features))
            for decoder, sums, (below, above) in zip(self.decoders, moments, levels, strict=True):
                chosen = rng.permutation(below[0, 0].numel())[: self.options.cells_per_clip]
                cells = torch.from_numpy(chosen).to(lessons.device)
                targets = below.permute(0, 2, 3, 1).flatten(1, 2)[:, cells].flatten(0, 1)
                sums.add(decoder.regressors(above, cells), targets)
        for decoder, sums in zip(self.decoders, moments, strict=True):
            decoder.set_weights(*sums.solve(self.options.ridge))
