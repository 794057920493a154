"""The dem dynamics: an agent whose modules compete to explain a word."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

import zoo

from .engine.filtering import Trace, recognise
from .engine.generalised import Array
from .engine.hierarchy import (
    CauseOrder,
    Hierarchy,
    LastRow,
    LogPrecision,
    Scheme,
    StateOrder,
    Terms,
)
from .subtraction import Subtracting, SubtractionOptions, data_heard

FILTERS_HELD = 512  # a trace takes about 0.1 MB


class DemOptions(SubtractionOptions, Scheme):
    causal: zoo.Listed[LogPrecision] = (3, 3)
    """The log-precision of each level's output, lowest first."""
    hidden: zoo.Listed[LogPrecision] = (12, 20)
    """The log-precision of each level's flow."""
    score: Literal["causal", "sensory", "hidden"] = "sensory"
    """The squared errors that are summed: every level's causal ones, as in the paper; the lowest
    level's alone; or the top level's hidden ones."""
    shortlist: int | None = Field(6, ge=1)
    """Run only this many modules on each sound, those whose mean training word is nearest. With
    null, run them all. 1 is a control: it leaves the decision to that nearness."""
    state_order: StateOrder = 2
    cause_order: CauseOrder = 0
    last_row: LastRow = "consistent"
    terms: Terms = 8


class Dem(Subtracting):
    """Every module filters the word by the D-step of Dynamic Expectation Maximization. The one that
    accumulates the least prediction error names it. If any of them diverges, there is no word.

    The defaults are the light configuration's, with the supplement's precisions for recognition.
    """

    Options = DemOptions
    needs = frozenset({"generative", "modules"})
    offers = frozenset({"activity", "errors", "trajectories"})
    default_feedback = "i-vectors"
    max_steps = 0
    uses_precision = False

    def unroll(
        self, network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters, steps: int
    ) -> Iterator[zoo.Step]:
        backbone, options = network.backbone, self.options
        if {len(options.causal), len(options.hidden)} != {len(backbone.levels)}:
            raise zoo.InputError(
                f"dynamics.causal and dynamics.hidden each need {len(backbone.levels)} values, "
                f"for {' and '.join(backbone.levels)}."
            )
        hierarchy = backbone.hierarchy(options.causal, options.hidden, options)
        data = data_heard(network, sounds, parameters)
        modules, words = network.feedback.candidates(data, options.shortlist)

        costs, winners, size = [], [], max(1, FILTERS_HELD // words.shape[1])
        for rows in (slice(first, first + size) for first in range(0, len(data), size)):
            trace = recognise(
                hierarchy, data[rows, None], modules[rows], threads=torch.get_num_threads()
            )
            costs.append(cost := accumulated_error(hierarchy, trace, options.score))
            best = np.arange(len(cost)), cost.argmin(axis=1)  # a NaN counts as the least
            winners.append([part[best] for part in vars(trace).values()])

        least = np.full((len(data), len(backbone.labels)), np.inf)
        with np.errstate(invalid="ignore"):  # a NaN carries over to its word
            np.minimum.at(least, (np.arange(len(data))[:, None], words), np.concatenate(costs))
        winner = Trace(*map(np.concatenate, zip(*winners, strict=True)))
        activity, errors = by_level(hierarchy, backbone.levels, winner, sounds.features)
        yield zoo.Step(
            torch.from_numpy(-least).to(sounds.features.device), activity, lambda: errors
        )


def accumulated_error(hierarchy: Hierarchy, trace: Trace, score: str) -> Array:
    top = hierarchy.places[-1].states
    errors = {
        "causal": trace.causal_errors,
        "sensory": trace.causal_errors[..., : hierarchy.data_size],
        "hidden": trace.hidden_errors[..., trace.states.shape[-1] - (top.stop - top.start) :],
    }[score]
    return np.einsum("...tc,...tc->...", errors, errors)


def by_level(
    hierarchy: Hierarchy, names: list[str], trace: Trace, like: Tensor
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Activity and errors by name, as ``[batch, units, time]``."""
    states = [place.states.stop - place.states.start for place in hierarchy.places]
    inputs = [place.inputs.stop - place.inputs.start for place in hierarchy.places]

    def split(stacked: Array, sizes: list[int]) -> list[Tensor]:
        return list(torch.from_numpy(stacked).to(like).mT.split(sizes, dim=1))

    activity: dict[str, Tensor] = {}
    errors: dict[str, Tensor] = {}
    for name, own, driving, causal, hidden in zip(
        names,
        split(trace.states, states),
        split(trace.causes, inputs),
        split(trace.causal_errors, [hierarchy.data_size, *inputs])[:-1],
        split(trace.hidden_errors, states),
        strict=True,
    ):
        activity |= {name: own, f"{name}-inputs": driving}
        errors |= {name: causal, f"{name}-hidden": hidden}
    return {name: units for name, units in activity.items() if units.numel()}, errors
