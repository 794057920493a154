"""A whole model, in which one part is under test."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Self

import torch
from torch import Tensor

from ..components.interfaces import Network, Sounds, Step
from ..learning.fits import held_still
from ..running.model import steps_of
from ..stimuli.hearing import hear
from . import bench
from .batched import ALL, Batched, copies, has_shape
from .subject import BreachError, Outputs, Specimen

STEPS = 3


class Listening(Batched):
    """A part that hears sounds as a model does. By default it is seen through a dynamics."""

    network: Network
    dynamics: Any = None
    parameters: Mapping[str, Tensor] = {}

    def prepare(self, specimen: Specimen) -> None:
        self.mixtures = bench.mixtures()
        self.heard: dict[tuple[int, ...], Sounds] = {}

    def fit_dynamics(self) -> None:
        backbone, told = self.network.backbone, "condition" in self.dynamics.needs
        if self.dynamics.learns:
            with held_still(self.network.modules):
                lessons = [bench.lessons(backbone, "fit", pooled=not told)]
                fitted = self.dynamics.fit(self.network, lessons, bench.BRIEF)
            if not (isinstance(fitted, list) and len(fitted) == 1 and isinstance(fitted[0], dict)):
                raise BreachError("fit must return a list, with a dict of tensors for each lessons")
            self.parameters = copies(fitted[0])

    def sounds(self, rows: Sequence[int], device: torch.device) -> Sounds:
        if (key := tuple(rows)) not in self.heard:
            mixtures = [self.mixtures[row] for row in rows]
            self.heard[key] = hear(self.network.backbone, mixtures, bench.CPU, clean=True)
        noisy, needs = self.heard[key], self.dynamics.needs if self.dynamics else ()

        def on_device(some: Any) -> Sounds:
            return Sounds(some.features.to(device, copy=True), some.frames.to(device))

        return replace(
            on_device(noisy),
            clean=on_device(noisy.clean) if "clean" in needs else None,
            condition=bench.condition() if "condition" in needs else None,
        )

    def respond(self, rows: Sequence[int], device: torch.device) -> Outputs:
        sounds = self.sounds(rows, device)
        outputs = self.answer(sounds)
        if device == bench.CPU and not sounds.features.equal(self.heard[tuple(rows)].features):
            raise BreachError(
                "it changes its input in place, which others then hear. Copy it first"
            )
        return outputs

    def answer(self, sounds: Sounds) -> Outputs:
        outputs: Outputs = {}
        for index, step in enumerate(self.unroll(sounds, STEPS)):
            named = {f"activity[{name!r}]": tensor for name, tensor in step.activity.items()}
            named |= {f"errors[{name!r}]": tensor for name, tensor in step.errors().items()}
            named = {"scores": step.scores} | named
            outputs |= copies({f"step {index}'s {name}": x for name, x in named.items()})
        return outputs

    def unroll(self, sounds: Sounds, steps: int) -> Iterator[Step]:
        return steps_of(self.dynamics, self.network, sounds, dict(self.parameters), steps)

    def misshapen(self, outputs: Outputs) -> Iterator[str]:
        for name, tensor in outputs.items():
            if name.endswith("scores"):
                labels = len(self.network.backbone.labels)
                yield from has_shape(name, tensor, batch=len(ALL), labels=labels)
            elif tensor.shape[:1] != (len(ALL),):
                yield f"{name} is {[*tensor.shape]}, but the batch is of {len(ALL)}"

    def mistyped(self, outputs: Outputs) -> Iterator[str]:
        """Scores are only compared with each other, so they may be float64."""
        wide = [
            name for name, x in outputs.items() if x.dtype == torch.float64 and "scores" in name
        ]
        return super().mistyped({name: x for name, x in outputs.items() if name not in wide})

    def not_finite(self, outputs: Outputs) -> Iterator[str]:
        """A score of -inf rules a word out, so only the best must be finite."""
        best = {name: x.amax(dim=-1) for name, x in outputs.items() if name.endswith("scores")}
        return super().not_finite({**self.parameters, **outputs, **best})

    def moved(self, device: torch.device) -> Self:
        other = copy(self)
        other.network = deepcopy(self.network)
        other.parameters = {name: tensor.to(device) for name, tensor in self.parameters.items()}
        for module in other.network.modules:
            module.to(device)
        return other
