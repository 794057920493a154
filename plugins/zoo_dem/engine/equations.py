"""A level's equations, and their derivatives by differences."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

import zoo

from .generalised import Array

Function = Callable[[Array, Array, Array], ArrayLike]
Linearisation = Callable[[Array, Array, Array], tuple[Array, Array]]
"""Takes states, inputs and parameters, each ``[batch, size]``. Returns the output followed by the
flow, ``[batch, rows]``, and their Jacobian by the states and then the inputs."""

STEP = 2.0**-10
OFFSETS = np.array([-2, -1, 1, 2])


@dataclass(frozen=True)
class Equations:
    """Plain functions of ``(states, inputs, parameters)``, which are differentiated for you.

    They should be smooth over a thousandth of each state and input, or of 1 if that is more.
    """

    flow: Function | None
    """The states' rate of change per sample, or ``None`` for a level without states."""
    output: Function

    def __call__(self, states: Array, inputs: Array, parameters: Array) -> tuple[Array, Array]:
        values, jacobians = zip(*map(self.linearise, states, inputs, parameters), strict=True)
        return np.array(values), np.array(jacobians)

    def linearise(self, states: Array, inputs: Array, parameters: Array) -> tuple[Array, Array]:
        def call(name: str, point: Array) -> Array:
            # Copies, in case the function changes its arguments.
            at = point[: len(states)].copy(), point[len(states) :].copy(), parameters.copy()
            returned = getattr(self, name)(*at)
            try:
                return np.ravel(np.asarray(returned) + 0.0)
            except (TypeError, ValueError):
                raise zoo.InputError(
                    f"The {name} must return a flat list or array of numbers, not {returned!r}."
                ) from None

        def evaluate(point: Array) -> Array:
            rates = call("flow", point) if self.flow else ()
            if len(rates) != len(states):
                raise zoo.InputError(
                    f"The flow gave {len(rates)} rate(s). Give one for each state: {len(states)}."
                )
            return np.append(call("output", point), rates)

        point = np.concatenate([states, inputs])
        steps = STEP * np.maximum(1, np.abs(point))
        moved = point + OFFSETS[:, None, None] * np.diag(steps)
        far_left, left, right, far_right = np.array([[*map(evaluate, some)] for some in moved])
        return evaluate(point), (8 * (right - left) - (far_right - far_left)).T / (12 * steps)
