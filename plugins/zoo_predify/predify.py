"""The Predify dynamics as a component."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

import zoo

from .fitting import constrain, fit_coefficients
from .options import PredifyOptions
from .update import Coefficients, error_shares, unroll


class Predify(zoo.Dynamics):
    """Each level blends feedforward drive, feedback and memory, and descends its prediction error.

    The four coefficients of each level are fitted for each noise and SNR, unless pooled.
    """

    Options = PredifyOptions
    needs = frozenset({"staged", "predictions", "reach"})
    offers = frozenset({"activity", "errors", "coefficients"})
    thread_safe = True
    default_feedback = "deconv"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if self.learns and not self.options.pooled:
            self.needs |= {"condition"}

    @property
    def learns(self) -> bool:
        return None in (self.options.feedforward, self.options.feedback, self.options.error)

    def blind(self) -> "Predify":
        return type(self)(**dict(self.options) | {"pooled": True})

    def fit(
        self, network: zoo.Network, lessons: Sequence[zoo.Lessons], training: zoo.Training
    ) -> list[zoo.Parameters]:
        return [one._asdict() for one in fit_coefficients(network, lessons, training, self.options)]

    def coefficients(
        self, network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters, steps: int
    ) -> dict[str, Tensor]:
        fitted = self._in_force(network, parameters)
        return {
            **{
                role: getattr(fitted, role)
                for role in ("feedforward", "feedback", "memory", "error")
            },
            "error_share": error_shares(network, sounds.features, fitted, steps),
        }

    def _in_force(self, network: zoo.Network, parameters: zoo.Parameters) -> Coefficients:
        if self.learns:
            return Coefficients(**parameters)
        like = next(network.backbone.parameters(), torch.empty(0))
        unused = like.new_zeros(4, len(network.backbone.levels))
        return constrain(unused, torch.ones_like(unused[0]), self.options)

    def unroll(
        self, network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters, steps: int
    ) -> Iterator[zoo.Step]:
        yield from unroll(network, sounds.features, self._in_force(network, parameters), steps)
