"""The birdsong backbone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

import zoo
import zoo_dem

from .exemplars import Exemplars
from .module import Array, Module
from .words import bandwidth_hz, find_in_noise, stretch, trim

NORMAL_RMS = 0.3
BATCH_SIZE = 64


class BirdsongOptions(zoo.Options):
    bands: int = Field(16, ge=1, le=128)
    """The front end's channels are averaged into this many, one for each Hopfield unit."""
    populations: int = Field(8, ge=3, le=64)
    """In the heteroclinic channel. At a sequence_rate of 1, each leads for about 13 steps."""
    sequence_rate: float = Field(1, gt=0, le=10)
    """The speed of the channel."""
    word_steps: int = Field(100, ge=10, le=2000)
    """Every word is stretched to this length."""
    boundaries: Literal["found", "given"] = "found"
    """Whether it finds the word in the noise, or is given where the clean word starts and ends."""
    normalise: bool = True
    """Take part of each word's mean spectrum away, and bring it to one level."""
    train_snr_db: zoo.Listed[zoo.Decibels] = (0, 5, 10)
    """Besides clean, each training word is heard once in one of --noise at one of these. With [],
    it is heard only clean."""
    baseline_steps: int = Field(32, ge=2, le=2000)
    """The length at which the training words are kept for the dtw baseline."""


class Birdsong(zoo_dem.GenerativeBackbone):
    """A stable heteroclinic channel, whose populations lead one after another, above a Hopfield
    network with one unit for each frequency band (Yildiz, von Kriegstein and Kiebel 2013).

    All that it learns about words is in its feedback. It keeps the training words for the baseline.
    The defaults are the light configuration's; the model birdsong.paper has the faithful one.
    """

    Options = BirdsongOptions
    offers = frozenset({"generative", "birdsong", "exemplars"})
    default_analyses = ("baseline",)
    levels = ("hopfield", "sequence")
    fixed_size = True
    thread_safe = True
    in_use: Tensor

    def __init__(self, frontend: zoo.Frontend, labels: Sequence[str], **options: Any) -> None:
        super().__init__(frontend, labels, **options)
        if self.options.boundaries == "given":
            self.needs |= {"boundaries"}
        self.module = Module(
            self.options.bands, self.options.populations, self.options.sequence_rate
        )
        self.exemplars = Exemplars()
        self.register_buffer("in_use", torch.tensor(0))
        self.use_channels_below(max(frontend.centres_hz))

    @classmethod
    def default_frontend(cls, options: BirdsongOptions) -> zoo.Choice:
        return zoo.Choice(name="lyon", frame_rate_hz=200)

    def use_channels_below(self, high_hz: float) -> None:
        """Channels above the recordings' bandwidth would make bands that hold nothing."""
        self.in_use.fill_(int(np.count_nonzero(np.less_equal(self.frontend.centres_hz, high_hz))))
        if self.in_use < self.options.bands:
            raise zoo.InputError(
                f"backbone.bands is {self.options.bands}, but {self.frontend.name} has only "
                f"{int(self.in_use)} channels below {high_hz:.0f} Hz. Lower it."
            )

    def find_word(self, sound: zoo.Waveform, rate_hz: int) -> slice:
        return (trim if self.options.boundaries == "given" else find_in_noise)(sound, rate_hz)

    def data(self, sounds: zoo.Sounds) -> Array:
        """Bands run from high to low, as Lyon's cascade does."""
        channels = sounds.features[:, : int(self.in_use)].flip(1).cpu().double().numpy()
        groups = np.array_split(channels, self.options.bands, axis=1)
        bands = np.stack([group.mean(axis=1) for group in groups], axis=-1)
        lengths = zip(bands, sounds.frames.tolist(), strict=True)
        words = np.array(
            [stretch(word[:frames], self.options.word_steps) for word, frames in lengths]
        )
        if not self.options.normalise:
            return words
        # The mean spectrum tells of the voice and the noise, but also of the word: keep half.
        words -= (words.mean(axis=1, keepdims=True) + words.mean(axis=(1, 2), keepdims=True)) / 2
        return words * NORMAL_RMS / words.std(axis=(1, 2), keepdims=True).clip(min=1e-9)

    def hierarchy(
        self, causal: Sequence[float], hidden: Sequence[float], scheme: zoo_dem.Scheme
    ) -> zoo_dem.Hierarchy:
        return self.module.hierarchy(causal, hidden, scheme)

    def training_words(self, lessons: zoo.Lessons, seed: int) -> tuple[Array, np.ndarray]:
        """Their data, and their positions among the labels."""
        noises = dict.fromkeys(c.noise for c in lessons.conditions if not c.noise.silent)
        grid = [zoo.Condition(n, snr_db) for n in noises for snr_db in self.options.train_snr_db]
        in_noise, rng = replace(lessons, conditions=grid), zoo.generator(seed)
        words, targets = [], []
        for first in zoo.track(range(0, len(lessons), BATCH_SIZE), "Hearing the training words"):
            indices = range(len(lessons))[first : first + BATCH_SIZE]
            noisy = [in_noise.noisy(index, rng) for index in indices if grid]
            words.append(self.data(lessons.hear([*map(lessons.clean, indices), *noisy])))
            targets += lessons.targets(indices).tolist() * (2 if grid else 1)
        return np.concatenate(words), np.array(targets)

    def remember(self, words: Array, targets: np.ndarray) -> None:
        self.exemplars.keep(stretch(words, self.options.baseline_steps), targets)

    def fit(self, lessons: zoo.Lessons, training: zoo.Training) -> None:
        some = map(lessons.clips.speech, range(0, len(lessons), len(lessons) // BATCH_SIZE or 1))
        self.use_channels_below(bandwidth_hz(some, lessons.clips.corpus.rate_hz))
        self.remember(*self.training_words(lessons, training.seed))
