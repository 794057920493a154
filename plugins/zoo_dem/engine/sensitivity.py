"""How the errors depend on the free parameters, by central differences of the equations."""

from typing import NamedTuple

import numpy as np

from .filtering import Sweep
from .generalised import Array
from .hierarchy import Level, Place

STEP = 2.0**-14


class Probe(NamedTuple):
    """One level's parameters, with each free one moved down, and then with each moved up."""

    level: Level
    place: Place
    among_free: slice
    varied: Array
    spans: Array


class Sensitivity:
    """It covers only the `channels` and `variables` of the levels that have free parameters."""

    def __init__(self, sweep: Sweep, free: np.ndarray) -> None:
        hierarchy, self.sweep, self.probes = sweep.hierarchy, sweep, []
        for level, place, parameters in zip(
            hierarchy.levels, hierarchy.places, sweep.parameters, strict=True
        ):
            if (own := np.flatnonzero(free[place.parameters])).size:
                steps = STEP * np.maximum(1, np.abs(parameters[0, own]))[:, None]
                moves = np.eye(parameters.size)[own] * steps
                first = np.count_nonzero(free[: place.parameters.start])
                varied = parameters + np.concatenate([-moves, moves])
                self.probes.append(
                    Probe(level, place, slice(first, first + len(own)), varied, 2 * steps)
                )
        places = [probe.place for probe in self.probes] or hierarchy.places[:1]
        self.channels = slice(places[0].channels.start, places[-1].channels.stop)
        self.variables = slice(places[0].states.start, places[-1].inputs.stop)
        self.values = np.zeros((np.count_nonzero(free), self.channels.stop))
        self.slopes = np.zeros((*self.values.shape, self.variables.stop))

    def now(self) -> tuple[Array, Array]:
        """E and M, as ``[parameters, channels, orders]`` and ``[..., variables]``."""
        mean = self.sweep.means[0, :, : self.sweep.plan.orders]
        for level, place, among_free, varied, spans in self.probes:
            states, inputs = (
                mean[None, part, 0].repeat(len(varied), 0) for part in (place.states, place.inputs)
            )
            values, jacobians = level.equations(states, inputs, varied)
            half = len(spans)  # an error falls as its prediction rises
            self.values[among_free, place.channels] = (values[:half] - values[half:]) / spans
            change = jacobians[:half] - jacobians[half:]
            self.slopes[among_free, place.channels, place.variables] = change / spans[:, None]
        slopes = np.ascontiguousarray(self.slopes[:, self.channels, self.variables])
        errors = slopes @ mean[self.variables]
        errors[:, :, 0] = self.values[:, self.channels]
        return errors, slopes
