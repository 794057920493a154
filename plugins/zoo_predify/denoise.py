"""Feedback that predicts the clean word's activity from the noisy word's."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn

import zoo

from .cleaner import Cleaner
from .objective import clean_moments

WEIGHT_DECAY = 0.01


class CleaningOptions(zoo.Augmentation):
    hidden: int = Field(64, ge=0, le=4096)
    """Channels in each level's two hidden layers. 0 makes it linear."""
    clean_share: float = Field(0.1, ge=0, le=1)
    """The share of training words that get no noise."""
    batches: int = Field(2000, ge=1)
    """Batches of freshly mixed words."""
    batch_size: int = Field(16, ge=1, le=4096)
    """Words in each batch."""
    learning_rate: float = Field(6e-3, gt=0)
    """The peak step size. It rises over the first 5% of batches, then falls to 0."""


class Cleaning(zoo.Feedback):
    """Cleaners that learn by squared error from pairs of noisy and clean sounds, without labels."""

    Options = CleaningOptions
    needs = frozenset({"staged"})
    thread_safe = True
    cleaners: Any

    @abstractmethod
    def set_units(self, moments: list[tuple[Tensor, Tensor]]) -> None:
        """Take each level's mean and spread."""

    @abstractmethod
    def estimates(self, backbone: Any, features: Tensor) -> Iterator[tuple[int, Tensor]]:
        """Levels, each with the estimate of its activity for the clean word."""

    def fit(
        self, backbone: zoo.StagedBackbone, lessons: zoo.Lessons, training: zoo.Training
    ) -> None:
        options, moments = self.options, clean_moments(backbone, lessons)
        lessons = lessons.without(options.withheld_noise)
        self.set_units(moments)
        # torch has just been seeded, as it was not when the layers were made.
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                layer.reset_parameters()
        descent = zoo.Descent(self.parameters(), options.learning_rate, WEIGHT_DECAY)
        for batch, rng in training.batches(options.batches, feedback=self, descent=descent):
            picked = lessons.pick(options.batch_size, rng)
            sounds: Any = zoo.varied_sounds(lessons, picked, options, rng, clean=True)
            with torch.no_grad():
                clean = backbone.sweep(sounds.clean.features)
            unexplained = [
                ((estimate - clean[level]) / moments[level][1]).square().mean()
                for level, estimate in self.estimates(backbone, sounds.features)
            ]
            descent.step(torch.stack(unexplained).sum(), batch, options.batches)


class Denoise(Cleaning):
    """Each level predicts the one below as it would be without the noise.

    It learns from pairs of noisy and clean sounds, and never sees their labels.
    """

    offers = frozenset({"predictions", "reach"})

    def __init__(self, backbone: zoo.StagedBackbone, **options: Any) -> None:
        super().__init__(backbone, **options)
        # The input is never updated, so its predictor, which is the dearest, stays linear.
        self.cleaners = nn.ModuleList(
            Cleaner(above, below, self.options.hidden if level else 0)
            for level, (below, above) in enumerate(pairwise(backbone.level_shapes()))
        )

    def predict(self, level: int, activity: Tensor) -> Tensor:
        return self.cleaners[level - 1](activity)

    def reach(self, level: int) -> int:
        return self.cleaners[level - 1].reach

    def set_units(self, moments: list[tuple[Tensor, Tensor]]) -> None:
        for cleaner, (below, above) in zip(self.cleaners, pairwise(moments), strict=True):
            cleaner.set_units(above, below)

    def estimates(self, backbone: Any, features: Tensor) -> Iterator[tuple[int, Tensor]]:
        with torch.no_grad():
            _, *heard = backbone.sweep(features)
        for level, activity in enumerate(heard, 1):
            yield level - 1, self.predict(level, activity)
