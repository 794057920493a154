"""Backbones, feedback and dynamics under test."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Self

import torch

from ..components.component import Choice
from ..components.interfaces import Backbone, Network, Sounds
from ..learning.fits import fingerprint
from ..running.assembly import HARNESS_OFFERS, connect, require
from ..settings.experiment import Experiment
from . import bench
from .batched import ALL, copies
from .listening import Listening
from .subject import BreachError, Outputs, Specimen, remade


class BackboneSubject(Listening):
    def prepare(self, specimen: Specimen) -> None:
        super().prepare(specimen)
        backbone = specimen.make() if specimen.instance else self.untrained(specimen)
        if not backbone.trained and set(backbone.labels) & set(bench.labels()):
            backbone.fit(bench.lessons(backbone, "train"), bench.BRIEF)
        self.network = Network(backbone.eval())
        if "staged" not in backbone.offers:
            self.network, self.dynamics = connect(backbone, Experiment())
            self.setting = f"with {self.dynamics.name}"
            bench.teach_feedback(self.network)
            self.fit_dynamics()

    @staticmethod
    def untrained(specimen: Specimen) -> Backbone:
        frontend = specimen.cls.default_frontend(specimen.cls.check_options(specimen.options))
        if frontend is None:
            raise BreachError("it has no default_frontend, so zoo train would need --frontend")
        backbone = specimen.make(frontend.build("frontend"), bench.labels())
        backbone.initialise()
        return backbone.eval()

    def answer(self, sounds: Sounds) -> Outputs:
        if self.dynamics:
            return super().answer(sounds)
        backbone = self.network.backbone
        _, *activity = backbone.sweep(sounds.features)
        levels = {f"level {name}": x for name, x in zip(backbone.levels, activity, strict=True)}
        return copies(levels) | copies({"readout's scores": backbone.readout(activity[-1])})

    def reloaded(self) -> Self:
        other, old = copy(self), self.network.backbone
        new = bench.given_the_weights(remade(old, remade(old.frontend), old.labels), old)
        other.network = replace(self.network, backbone=new)
        return other


class FeedbackSubject(Listening):
    def prepare(self, specimen: Specimen) -> None:
        super().prepare(specimen)

        def pair(model: Choice, backbone: Backbone) -> None:
            require(specimen.cls, HARNESS_OFFERS | backbone.offers, backbone)
            self.network = Network(backbone, specimen.make(backbone))
            self.setting = f"on {model.name}"
            if "staged" not in backbone.offers:
                given = Experiment(feedback=Choice.model_validate(self.network.feedback))
                _, self.dynamics = connect(backbone, given)

        bench.with_a_partner(specimen.partner, pair)
        bench.teach_feedback(self.network, stored_will_do=False)
        if self.dynamics:
            self.fit_dynamics()

    def answer(self, sounds: Sounds) -> Outputs:
        if self.dynamics:
            return super().answer(sounds)
        feedback, activity = self.network.feedback, self.network.backbone.sweep(sounds.features)
        predicted = {f"predict({n})": feedback.predict(n, activity[n]) for n in self.targets()}
        return copies(predicted)

    def targets(self) -> dict[int, int]:
        """For each level, the one that it predicts."""
        levels = range(1, len(self.network.backbone.levels) + 1)
        if "adaptation" in self.network.feedback.offers:
            return {level: level for level in levels[1:]}
        return {level: level - 1 for level in levels}

    def misshapen(self, outputs: Outputs) -> Iterator[str]:
        if self.dynamics:
            yield from super().misshapen(outputs)
            return
        feedback, shapes = self.network.feedback, self.network.backbone.level_shapes()
        for (name, tensor), target in zip(outputs.items(), self.targets().values(), strict=True):
            if tensor.shape != (wanted := (len(ALL), *shapes[target])):
                yield f"{name} is {[*tensor.shape]}, but level {target} is {[*wanted]}"
        if "reach" in feedback.offers and not hasattr(feedback, "reach"):
            yield "it offers 'reach', but has no method reach(level)"

    def reloaded(self) -> Self:
        other, backbone, old = copy(self), self.network.backbone, self.network.feedback
        other.network = Network(backbone, bench.given_the_weights(remade(old, backbone), old))
        return other


class DynamicsSubject(Listening):
    def prepare(self, specimen: Specimen) -> None:
        super().prepare(specimen)
        given = Experiment(dynamics=Choice.model_validate(specimen.make()))

        def pair(model: Choice, backbone: Backbone) -> None:
            self.network, self.dynamics = connect(backbone, given)
            self.setting = f"on {model.name}"

        bench.with_a_partner(specimen.partner, pair)
        bench.teach_feedback(self.network)
        self.weights = fingerprint(*self.network.modules)
        self.fit_dynamics()

    def outputs(self) -> Outputs:
        outputs = super().outputs()
        if fingerprint(*self.network.modules) != self.weights:
            raise BreachError("it changes the network's weights. What it learns, fit must return")
        if any(layer.training for module in self.network.modules for layer in module.modules()):
            raise BreachError("it leaves the network in training mode. Do not call its train()")
        return outputs

    @torch.no_grad()
    def first_step(self, outputs: Outputs) -> tuple[Outputs, Outputs]:
        backbone, name = self.network.backbone, "step 0's scores"
        if "staged" not in backbone.offers or "step 1's scores" not in outputs:
            return super().first_step(outputs)
        return {name: backbone(self.sounds(ALL, bench.CPU).features)}, outputs

    @torch.no_grad()
    def misshapen(self, outputs: Outputs) -> Iterator[str]:
        yield from super().misshapen(outputs)
        if not outputs or not [*self.unroll(self.sounds(ALL, bench.CPU), 0)]:
            yield "with steps=0, unroll yields nothing. Loop over range(steps + 1)"
        offers = self.dynamics.offers
        for field in ("activity", "errors"):
            if field in offers and not any(f"'s {field}[" in name for name in outputs):
                yield f"it offers {field!r}, but its steps hold none"
        if "coefficients" in offers and not hasattr(self.dynamics, "coefficients"):
            yield "it offers 'coefficients', but has no such method"

    def reloaded(self) -> Self:
        other = copy(self)
        other.dynamics = remade(self.dynamics)
        other.parameters = bench.through_a_file(dict(self.parameters)).tensors
        return other
