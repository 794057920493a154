"""Divisive normalisation, whose pool is the activity of the step before."""

from collections.abc import Iterator, Sequence

import torch
from pydantic import Field
from torch.nn import functional as F

import zoo


class NormalisationOptions(zoo.Options):
    batches: int = Field(100, ge=1)
    """Batches of freshly mixed words in the fit."""
    fit_steps: int = Field(4, ge=1)
    """Steps that are unrolled in the fit."""
    learning_rate: float = Field(0.05, gt=0)
    """Adam's first step size, which falls to 0."""


def first_guess(backbone: zoo.StagedBackbone) -> torch.nn.ParameterDict:
    """For each level, the logarithms of its channels' gains and strengths."""
    pair = torch.tensor([0.0, -2.0]).view(2, 1, 1, 1)
    shapes = zip(backbone.levels, backbone.level_shapes()[1:], strict=True)
    return torch.nn.ParameterDict({name: pair.repeat(1, shape[0], 1, 1) for name, shape in shapes})


class Normalisation(zoo.Dynamics):
    """Each unit becomes gain * drive / (1 + strength * pool), with a gain and a strength for each
    channel. The pool is the last step's mean rate in the unit's band, over channels and time, so a
    band that steady noise fills is turned down.
    """

    Options = NormalisationOptions
    needs = frozenset({"staged"})
    offers = frozenset({"activity"})
    thread_safe = True

    def unroll(
        self, network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters, steps: int
    ) -> Iterator[zoo.Step]:
        backbone = network.backbone
        activity = backbone.sweep(sounds.features)
        for step in range(steps + 1):
            for level, name in enumerate(backbone.levels if step else (), 1):
                gain, strength = parameters[name].exp()
                pool = activity[level].relu().mean(dim=(1, 3), keepdim=True)
                drive = backbone.stage(level, activity[level - 1])
                activity[level] = drive * (gain / (1 + strength * pool))
            levels = dict(zip(backbone.levels, activity[1:], strict=True))
            yield zoo.Step(backbone.readout(activity[-1]), levels)

    def fit(
        self, network: zoo.Network, lessons: Sequence[zoo.Lessons], training: zoo.Training
    ) -> list[zoo.Parameters]:
        fits = [first_guess(network.backbone) for _ in lessons]
        logs = torch.nn.ModuleList(fits).to(lessons[0].device)
        optimiser = torch.optim.Adam(logs.parameters(), self.options.learning_rate)
        for batch, rng in training.batches(self.options.batches, logs=logs, optimiser=optimiser):
            optimiser.zero_grad()
            for fit, some in zip(fits, lessons, strict=True):
                own = zoo.branch(rng, some.start)  # so that no fit depends on the others
                picked = some.pick(32, own)
                sounds = some.hear([some.noisy(index, own) for index in picked])
                *_, last = self.unroll(network, sounds, dict(fit), self.options.fit_steps)
                F.cross_entropy(last.scores, some.targets(picked)).backward()
            remaining = 1 - batch / self.options.batches
            optimiser.param_groups[0]["lr"] = self.options.learning_rate * remaining
            optimiser.step()
        return [{name: value.detach() for name, value in fit.items()} for fit in fits]
