"""The supplement's first, feedforward step: taking away what the noise adds on average."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import torch
from pydantic import Field

import zoo

from .engine.generalised import Array

BATCH_SIZE = 50


class SubtractionOptions(zoo.Options):
    subtract_noise: bool = False
    """Subtract the mean that the noise adds to each channel. It is fitted for each noise and SNR,
    so the model is told them."""
    offset_clips: int = Field(400, ge=1)
    """The most words from which that mean is estimated."""


class Subtracting(zoo.Dynamics):
    """A dynamics that listens to a generative backbone's data, less the noise's offset."""

    Options = SubtractionOptions
    thread_safe = True

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if self.learns:
            self.needs |= {"condition"}

    @property
    def learns(self) -> bool:
        return self.options.subtract_noise

    def blind(self) -> Self:
        return type(self)(**dict(self.options) | {"subtract_noise": False})

    def fit(
        self, network: zoo.Network, lessons: Sequence[zoo.Lessons], training: zoo.Training
    ) -> list[zoo.Parameters]:
        return [
            {"offset": mean_offset(some, self.options.offset_clips, training.seed)}
            for some in zoo.track(lessons, training.title)
        ]


def mean_offset(lessons: zoo.Lessons, most: int, seed: int) -> torch.Tensor:
    rng = zoo.generator(seed, lessons.start)
    picked, offsets = lessons.pick(min(most, len(lessons)), rng), []
    for first in range(0, len(picked), BATCH_SIZE):
        mixtures = [lessons.noisy(index, rng) for index in picked[first : first + BATCH_SIZE]]
        noisy = lessons.hear(mixtures, clean=True)
        assert noisy.clean is not None
        offsets.append(channel_means(noisy) - channel_means(noisy.clean))
    return torch.cat(offsets).mean(dim=0)


def channel_means(sounds: zoo.Sounds) -> torch.Tensor:
    return sounds.features.sum(dim=2) / sounds.frames[:, None]


def data_heard(network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters) -> Array:
    if "offset" in parameters:
        sounds = replace(sounds, features=sounds.features - parameters["offset"][:, None])
    return network.backbone.data(sounds)
