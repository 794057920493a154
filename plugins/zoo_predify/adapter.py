"""A control for denoise and precision: the same learning and gates, but nothing flows down."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

import zoo

from .cleaner import Cleaner
from .denoise import Cleaning
from .gate import Gate
from .gated import Gated
from .update import report

FIRST_ADAPTED = 2  # the lowest level from which denoise feeds back


class Adapter(Cleaning):
    """The networks of denoise, each adding a correction to the level that it reads.

    They learn from the same sounds, without labels. A gain that they match needs no feedback.
    Run it with --dynamics adapted.
    """

    offers = frozenset({"adaptation"})

    def __init__(self, backbone: zoo.StagedBackbone, **options: Any) -> None:
        super().__init__(backbone, **options)
        shapes = backbone.level_shapes()[FIRST_ADAPTED:]
        self.cleaners = nn.ModuleList(Cleaner(one, one, self.options.hidden) for one in shapes)

    def predict(self, level: int, activity: Tensor) -> Tensor:
        """Unlike feedback proper, it estimates the same level."""
        return activity + self.cleaners[level - FIRST_ADAPTED](activity)

    def set_units(self, moments: list[tuple[Tensor, Tensor]]) -> None:
        for cleaner, (mean, spread) in zip(self.cleaners, moments[FIRST_ADAPTED:], strict=True):
            cleaner.set_units((mean, spread), (torch.zeros_like(mean), spread))

    def estimates(self, backbone: Any, features: Tensor) -> Iterator[tuple[int, Tensor]]:
        with torch.no_grad():
            activity = backbone.stage(1, backbone.input_level(features))
        for level in range(FIRST_ADAPTED, len(backbone.levels) + 1):
            with torch.set_grad_enabled(level > FIRST_ADAPTED):
                drive = backbone.stage(level, activity)
            activity = self.predict(level, drive)
            yield level, activity


class Adapted(Gated):
    """Step 1 is one upward pass, in which each unit weighs its drive against its adapter's output.

    The gates are those of precision, and are fitted in the same way.
    """

    needs = frozenset({"staged", "adaptation"})
    offers = frozenset({"activity"})
    default_feedback = "adapter"
    max_steps = 1
    gated_levels = slice(FIRST_ADAPTED, None)

    def unroll(
        self, network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters, steps: int
    ) -> Iterator[zoo.Step]:
        plain = network.backbone.sweep(sounds.features)
        yield without_errors(report(network, plain))
        if not steps:
            return
        activity = plain[:FIRST_ADAPTED]
        for level, gate in Gate.unpack(parameters).items():
            drive = network.backbone.stage(level, activity[-1])
            mended = network.feedback.predict(level, drive).to(drive.dtype)
            activity.append(drive.lerp(mended, gate.doubt(drive, mended)))
        yield without_errors(report(network, activity))


def without_errors(step: zoo.Step) -> zoo.Step:
    """An adapter predicts no level below, so it has none."""
    return zoo.Step(step.scores, step.activity)
