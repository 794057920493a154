"""The I vectors, by which each population of a module drives the frequency bands."""

from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

import zoo
import zoo_dem

from .backbone import Birdsong
from .buffers import add_open_buffers, as_array
from .module import Array
from .words import stretch

TEMPLATE_STEPS = 25
WORDS_PER_CHECKPOINT = 16


class IVectorsOptions(zoo_dem.Scheme):
    modules_per_word: int = Field(24, ge=1, le=1000)
    """A word's training clips are clustered into at most this many groups, each with a module."""
    learning: Literal["dem", "regression"] = "regression"
    """By DEM from a zero-mean prior, as in the paper, or by ridge regression on the free-running
    channel, which is far quicker. The other options are for DEM."""
    causal: zoo.Listed[zoo_dem.LogPrecision] = Field((7, 16), min_length=2, max_length=2)
    """The log-precision of each level's output while learning, lowest first."""
    hidden: zoo.Listed[zoo_dem.LogPrecision] = Field((0, 24), min_length=2, max_length=2)
    """The log-precision of each level's flow."""
    sweeps: int = Field(8, ge=1, le=128)
    """The most passes through each clip."""
    mean_field: bool = True
    """Whether the states' uncertainty bears on I, and that of I on the states."""


class IVectors(zoo_dem.Modules):
    """I is learned from each training clip alone. A module has the mean over a group of clips."""

    Options = IVectorsOptions
    needs = frozenset({"birdsong"})
    thread_safe = True
    drives: Tensor
    """``[modules, bands, populations]``"""
    targets: Tensor
    templates: Tensor
    """Each module's mean training word, by which modules are shortlisted."""

    def __init__(self, backbone: Birdsong, **options: Any) -> None:
        super().__init__(backbone, **options)
        self.module = backbone.module
        add_open_buffers(self, "drives", "targets", "templates")

    def predict(self, level: int, activity: Tensor) -> Tensor:
        """Level 2's output ``[batch, populations, time]`` gives every module's drive to its bands.

        Level 1 is its own prediction of the sound.
        """
        return activity if level == 1 else self.drives.to(activity) @ activity[:, None]

    def candidates(self, data: Array, most: int | None) -> tuple[Array, np.ndarray]:
        words = torch.from_numpy(stretch(data, TEMPLATE_STEPS)).flatten(1)
        distances = torch.cdist(words, self.templates.cpu().double().flatten(1))
        nearest = distances.argsort(dim=1, stable=True)[:, :most].numpy()
        return as_array(self.drives.flatten(1))[nearest], as_array(self.targets)[nearest]

    def invert(self, words: Array, priors: Array | None = None) -> list[zoo_dem.Posterior]:
        """DEM on each of ``[words, steps, bands]``, with I centred on ``priors`` or on zero."""
        options = self.options

        def one(index: int) -> zoo_dem.Posterior:
            prior = None if priors is None else priors[index]
            hierarchy = self.module.hierarchy(options.causal, options.hidden, options, prior)
            return zoo_dem.invert(
                hierarchy, words[index], sweeps=options.sweeps, mean_field=options.mean_field
            )

        return zoo_dem.in_parallel(one, range(len(words)), torch.get_num_threads())

    def learn(self, words: Array, priors: Array | None = None) -> Array:
        """I for each word. Where DEM does not converge, it is the last estimate."""
        if self.options.learning == "regression":
            return self.module.regress(words)
        drives = np.array([posterior.parameters.mean for posterior in self.invert(words, priors)])
        return drives.reshape(len(words), self.module.bands, -1)

    def form_modules(self, words: Array, targets: np.ndarray, drives: Array) -> None:
        """From training words, their positions among the labels, and the I of each."""
        from scipy.cluster import hierarchy  # slow to import

        coarse, groups = stretch(words, TEMPLATE_STEPS), []
        for target in np.unique(targets):
            clips = np.flatnonzero(targets == target)
            clusters = np.arange(len(clips))
            if len(clips) > self.options.modules_per_word:
                tree = hierarchy.ward(coarse[clips].reshape(len(clips), -1))
                clusters = hierarchy.fcluster(tree, self.options.modules_per_word, "maxclust")
            groups += [clips[clusters == cluster] for cluster in np.unique(clusters)]
        self.drives, self.templates = (
            torch.from_numpy(np.array([each[group].mean(axis=0) for group in groups], np.float32))
            for each in (drives, coarse)
        )
        self.targets = torch.from_numpy(targets[[group[0] for group in groups]])

    def fit(self, backbone: Birdsong, lessons: zoo.Lessons, training: zoo.Training) -> None:
        words, targets = backbone.training_words(lessons, training.seed)
        drives = torch.zeros(len(words), self.module.bands, self.module.populations).double()
        batches = torch.arange(len(words)).split(WORDS_PER_CHECKPOINT)
        for batch, _ in training.batches(
            len(batches), learned=nn.ParameterList([drives]).requires_grad_(False)
        ):
            drives[batches[batch]] = torch.from_numpy(self.learn(words[batches[batch].numpy()]))
        self.form_modules(words, targets, drives.numpy())
