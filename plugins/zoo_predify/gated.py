"""Fits the gates of a dynamics once, for all noises and SNRs."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

import zoo

from .gate import Gate
from .objective import FIRST_TEMPERATURE, clean_moments, cosine_decay, scale_free_cross_entropy
from .options import Unrolling


class GateOptions(zoo.Augmentation, Unrolling):
    clean_share: float = Field(0.15, ge=0, le=1)
    """The share of words that get no noise."""
    clean_weight: float = Field(16, ge=0)
    """How much more it costs to disturb the activity for a clean word than for a noisy one."""
    batches: int = Field(600, ge=1)
    """Batches of freshly mixed words."""
    batch_size: int = Field(16, ge=2, le=4096)
    """Words in each batch."""
    learning_rate: float = Field(0.1, gt=0)
    """Adam's first step size, which falls to 0 along a cosine."""


class Candidate(nn.Module):
    """The numbers of one fit."""

    def __init__(self, backbone: zoo.StagedBackbone, lessons: zoo.Lessons, gated: slice) -> None:
        super().__init__()
        self.spreads = [spread for _, spread in clean_moments(backbone, lessons)]
        self.free, self.packed = nn.ParameterList(), zoo.Parameters()
        for level, spread in [*enumerate(self.spreads)][gated]:
            free = [*map(nn.Parameter, Gate.neutral(spread)[1:])]
            self.free.extend(free)
            self.packed |= Gate(spread, *free).pack(level)
        self.log_temperature = nn.Parameter(self.spreads[0].new_tensor(math.log(FIRST_TEMPERATURE)))

    def distance(self, activity: Sequence[Tensor], clean: Sequence[Tensor]) -> Tensor:
        """For each sound, the mean squared gap to the clean word's upper levels."""
        upper = [*zip(activity, clean[1:], self.spreads[1:], strict=True)][len(activity) // 2 :]
        gaps = [((now - wanted) / spread).square() for now, wanted, spread in upper]
        return torch.stack([gap.mean(dim=(1, 2, 3)) for gap in gaps]).mean(dim=0)


class Gated(zoo.Dynamics):
    """A rule with a `Gate` at some levels.

    The gates learn to name the word at the last step, and to end near the clean word's activity.
    The second aim is what a Wiener filter minimises, and keeps the gates shut in quiet.
    """

    Options = GateOptions
    thread_safe = True
    gated_levels: ClassVar[slice]
    """Which levels have a gate, counting the input as 0."""

    def fit(
        self, network: zoo.Network, lessons: Sequence[zoo.Lessons], training: zoo.Training
    ) -> list[zoo.Parameters]:
        options = self.options
        lessons = [one.without(options.withheld_noise) for one in lessons]
        candidates = [Candidate(network.backbone, one, self.gated_levels) for one in lessons]
        together = nn.ModuleList(candidates)
        optimiser = torch.optim.Adam(together.parameters(), betas=(0.8, 0.95))
        for batch, rng in training.batches(options.batches, gates=together, optimiser=optimiser):
            optimiser.zero_grad()
            for candidate, one in zip(candidates, lessons, strict=True):
                own = zoo.branch(rng, options.start + one.start)
                self.loss(network, candidate, one, own).backward(inputs=[*candidate.parameters()])
            remaining = cosine_decay(batch, options.batches)
            optimiser.param_groups[0]["lr"] = options.learning_rate * remaining
            optimiser.step()
        return [{name: value.detach() for name, value in one.packed.items()} for one in candidates]

    def loss(
        self,
        network: zoo.Network,
        candidate: Candidate,
        lessons: zoo.Lessons,
        rng: np.random.Generator,
    ) -> Tensor:
        options = self.options
        picked = lessons.pick(options.batch_size, rng)
        sounds: Any = zoo.varied_sounds(lessons, picked, options, rng, clean=True)
        with zoo.computing_in(options.fit_precision, lessons.device):
            clean = network.backbone.sweep(sounds.clean.features)
            *_, last = self.unroll(network, sounds, candidate.packed, options.fit_steps)
        targets, temperature = lessons.targets(picked), candidate.log_temperature
        naming = scale_free_cross_entropy(last.scores.float(), targets, temperature)
        distance = candidate.distance([*last.activity.values()], clean)
        is_clean = (sounds.features == sounds.clean.features).flatten(1).all(dim=1)
        return naming + (distance * (1 + options.clean_weight * is_clean)).mean()
