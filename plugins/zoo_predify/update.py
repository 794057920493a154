"""The Predify update rule. From the lowest level up,

e_i(t+1) = feedforward_i F_i(e_{i-1}(t+1)) + feedback_i D_{i+1}(e_{i+1}(t))
           + memory_i e_i(t) - error_i g_i(t)

where F is a stage, D a decoder, and g the gradient by e_i of a sound's summed squared prediction
error, divided by the square root of the decoder's reach.

If the input features require a gradient, autograd differentiates through g, so every derivative is
exact. Otherwise the only derivatives are those of a fit, which treats g as a constant, as Predify
does.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

import zoo

from .blend import blend


class Coefficients(NamedTuple):
    """Each is ``[levels]``, or ``[batch, levels]`` to give every row its own."""

    feedforward: Tensor
    feedback: Tensor
    error: Tensor

    @property
    def memory(self) -> Tensor:
        return 1 - self.feedforward - self.feedback


def unroll(
    network: zoo.Network, features: Tensor, coefficients: Coefficients, steps: int
) -> Iterator[zoo.Step]:
    corrects, feeds_back = (
        bool(values.requires_grad or values.any())
        for values in (coefficients.error, coefficients.feedback)
    )
    activity = network.backbone.sweep(features)
    drive = first_drive(activity)
    weights = blend_weights(network, coefficients, corrects, feeds_back)
    yield report(network, activity)
    for _ in range(steps):
        activity = network.compiled(advance)(
            *network.modules, activity, drive, weights, corrects, feeds_back
        )
        yield report(network, activity)


def first_drive(activity: list[Tensor]) -> Tensor:
    """The input never changes, so neither does this. As a view, it compiles alike at every step."""
    return activity[1][:]


def blend_weights(
    network: zoo.Network, coefficients: Coefficients, corrects: bool, feeds_back: bool
) -> list[Tensor]:
    """For each level, the weights of the terms that `advance` gives it."""
    roles = coefficients.feedforward, coefficients.memory, coefficients.error, coefficients.feedback
    by_level = torch.stack(roles).reshape(len(roles), -1, len(network.backbone.levels)).unbind(2)
    weights = []
    for level, (drive, memory, error, feedback) in enumerate(by_level, 1):
        terms = [drive, memory]
        if corrects:
            terms.append(error * -gradient_scale(network.feedback, level))
        if feeds_back and level < len(by_level):
            terms.append(feedback)
        weights.append(torch.stack(terms))
    return weights


def advance(
    backbone: Any,
    decoders: Any,
    activity: list[Tensor],
    drive: Tensor,
    weights: list[Tensor],
    corrects: bool,
    feeds_back: bool,
) -> list[Tensor]:
    """One step. ``drive`` is the first level's."""
    updated = [activity[0]]
    differentiate_error = is_input_differentiated(activity)
    # Each prediction is made once: it is feedback below, then its error corrects above.
    with torch.set_grad_enabled(differentiate_error):
        prediction: Any = decoders.predict(1, activity[1]) if corrects else None
    for level in range(1, len(activity)):
        if level > 1:
            drive = backbone.stage(level, updated[-1])
        terms = [drive, activity[level]]
        if corrects:
            with torch.set_grad_enabled(differentiate_error):
                error = prediction - activity[level - 1]
                terms.append(decoders.error_gradient(level, activity[level], error))
        if level + 1 < len(activity) and (corrects or feeds_back):
            prediction = decoders.predict(level + 1, activity[level + 1])
            if feeds_back:
                terms.append(prediction)
        updated.append(blend(weights[level - 1].to(drive.dtype), *terms))
    return updated


def is_input_differentiated(activity: list[Tensor]) -> bool:
    return torch.is_grad_enabled() and activity[0].requires_grad


def report(network: zoo.Network, activity: list[Tensor]) -> zoo.Step:
    named = dict(zip(network.backbone.levels, activity[1:], strict=True))
    scores = network.backbone.readout(activity[-1])
    return zoo.Step(scores, named, partial(prediction_errors, network, activity))


@torch.no_grad()
def error_shares(
    network: zoo.Network, features: Tensor, coefficients: Coefficients, steps: int
) -> Tensor:
    """For each level, the error term's length over its activity's, as a mean of sounds and steps.

    The coefficient alone does not tell: its scale depends on the decoder.
    """
    decoders, shares = network.feedback, []
    for step in unroll(network, features, coefficients, max(0, steps - 1)):
        for level, (name, error) in enumerate(step.errors().items(), 1):
            gradient = decoders.error_gradient(level, step.activity[name], error)
            term, whole = (one.flatten(1).norm(dim=1) for one in (gradient, step.activity[name]))
            shares.append((term / whole).nanmean() * gradient_scale(decoders, level))
    return torch.stack(shares).view(-1, len(coefficients.error)).mean(dim=0) * coefficients.error


def gradient_scale(decoders: Any, level: int) -> float:
    return 1 / math.sqrt(decoders.reach(level))


def prediction_errors(network: zoo.Network, activity: list[Tensor]) -> dict[str, Tensor]:
    with torch.set_grad_enabled(is_input_differentiated(activity)):
        return {
            name: network.feedback.predict(level, activity[level]) - activity[level - 1]
            for level, name in enumerate(network.backbone.levels, 1)
        }
