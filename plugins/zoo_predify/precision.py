"""Dynamics that weigh drive against prediction by their reliability."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import torch
from torch import Tensor

import zoo

from .gate import Gate
from .gated import Gated
from .update import first_drive, report


class Precision(Gated):
    """Each unit weighs drive against prediction by a reliability estimated from the sound at hand.

    One fit serves every noise and SNR: the model is not told the condition.
    """

    needs = frozenset({"staged", "predictions"})
    offers = frozenset({"activity", "errors", "coefficients"})
    default_feedback = "deconv"
    gated_levels = slice(1, -1)

    def unroll(
        self, network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters, steps: int
    ) -> Iterator[zoo.Step]:
        states = settle(network, sounds.features, Gate.unpack(parameters))
        for activity, _ in islice(states, steps + 1):
            yield report(network, activity)

    @torch.no_grad()
    def coefficients(
        self, network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters, steps: int
    ) -> dict[str, Tensor]:
        """Each term's weight, as a mean over units, sounds and steps."""
        gates, counted = Gate.unpack(parameters), max(1, steps)
        feedback, memory = sounds.features.new_zeros(2, len(network.backbone.levels))
        for _, doubts in islice(settle(network, sounds.features, gates), 1, counted + 1):
            for level, doubt in doubts.items():
                remembered = gates[level].memory.sigmoid()
                feedback[level - 1] += (doubt * (1 - remembered)).mean() / counted
                memory[level - 1] += (doubt * remembered).mean() / counted
        return {"feedforward": 1 - feedback - memory, "feedback": feedback, "memory": memory}


def settle(
    network: zoo.Network, features: Tensor, gates: Mapping[int, Gate]
) -> Iterator[tuple[list[Tensor], dict[int, Tensor]]]:
    """Each step's activity and doubts, without end. The top level follows its drive."""
    activity, doubts = network.backbone.sweep(features), dict[int, Tensor]()
    drive = first_drive(activity)
    while True:
        yield activity, doubts
        activity, doubts = network.compiled(advance)(*network.modules, activity, drive, gates)


def advance(
    backbone: Any, decoders: Any, activity: list[Tensor], drive: Tensor, gates: Mapping[int, Gate]
) -> tuple[list[Tensor], dict[int, Tensor]]:
    """``drive`` is the first level's."""
    updated, doubts = [activity[0]], {}
    for level in range(1, len(activity)):
        if level > 1:
            drive = backbone.stage(level, updated[-1])
        if gate := gates.get(level):
            prediction = decoders.predict(level + 1, activity[level + 1]).to(drive.dtype)
            doubts[level] = gate.doubt(drive, prediction)
            drive = drive.lerp(gate.prior(prediction, activity[level]), doubts[level])
        updated.append(drive)
    return updated, doubts
