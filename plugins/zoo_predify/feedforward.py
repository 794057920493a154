"""Inference without recurrence."""

from collections.abc import Iterator

import zoo


class Feedforward(zoo.Dynamics):
    """One upward pass, reported as step 0."""

    needs = frozenset({"staged"})
    offers = frozenset({"activity"})
    thread_safe = True
    max_steps = 0

    def unroll(
        self, network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters, steps: int
    ) -> Iterator[zoo.Step]:
        backbone = network.backbone
        _, *activity = backbone.sweep(sounds.features)
        yield zoo.Step(
            backbone.readout(activity[-1]), dict(zip(backbone.levels, activity, strict=True))
        )
