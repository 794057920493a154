"""One module: a stable heteroclinic channel that drives a Hopfield network through I."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numba
import numpy as np
from numpy.typing import NDArray

import zoo_dem

Array = NDArray[np.float64]

HOPFIELD_RATE = 2.0
HOPFIELD_LEAK = 0.2
HOPFIELD_COUPLING = 0.15
CHANNEL_LEAK = 1 / 8
INITIAL_LEAD = 4.0
REGRESSION_PENALTY = 1e-3


@numba.njit(cache=True, nogil=True)
def hopfield(units: Array, causes: Array, drives: Array, weights: Array) -> tuple[Array, Array]:
    """The output is the units themselves. ``drives`` is I, one row after another."""
    (count, bands), populations = units.shape, causes.shape[1]
    values = np.empty((count, 2 * bands))
    jacobian = np.zeros((count, 2 * bands, bands + populations))
    for n in range(count):
        squashed = np.tanh(units[n])
        for i in range(bands):
            rate = -HOPFIELD_LEAK * units[n, i]
            for j in range(bands):
                rate += weights[i, j] * squashed[j]
                jacobian[n, bands + i, j] = HOPFIELD_RATE * weights[i, j] * (1 - squashed[j] ** 2)
            for k in range(populations):
                drive = drives[n, i * populations + k]
                rate += drive * causes[n, k]
                jacobian[n, bands + i, bands + k] = HOPFIELD_RATE * drive
            values[n, i], values[n, bands + i] = units[n, i], HOPFIELD_RATE * rate
            jacobian[n, i, i] = 1
            jacobian[n, bands + i, i] -= HOPFIELD_RATE * HOPFIELD_LEAK
    return values, jacobian


@numba.njit(cache=True, nogil=True)
def channel(states: Array, inhibition: Array, rate: float) -> tuple[Array, Array]:
    """The states are the populations a, then the output b, which tracks their softmax."""
    count, size = len(states), len(inhibition)
    values, jacobian = np.empty((count, 3 * size)), np.zeros((count, 3 * size, 2 * size))
    for n in range(count):
        raised = np.exp(states[n, :size])
        active, total = raised / (1 + raised), raised.sum()
        for i in range(size):
            a, b = states[n, i], states[n, size + i]
            change = 1 - CHANNEL_LEAK * a
            for j in range(size):
                change -= inhibition[i, j] * active[j]
                jacobian[n, size + i, j] = -rate * inhibition[i, j] * active[j] * (1 - active[j])
                jacobian[n, 2 * size + i, j] = -b * raised[j]
            values[n, i], values[n, size + i] = b, rate * change
            values[n, 2 * size + i] = raised[i] - b * total
            jacobian[n, i, size + i] = 1
            jacobian[n, size + i, i] -= rate * CHANNEL_LEAK
            jacobian[n, 2 * size + i, i] += raised[i]
            jacobian[n, 2 * size + i, size + i] = -total
    return values, jacobian


@dataclass(frozen=True)
class Module:
    """The structure that every module of an agent shares. They differ only in I."""

    bands: int = 6
    populations: int = 8
    sequence_rate: float = 1.0

    @cached_property
    def weights(self) -> Array:
        """W"""
        i, j = np.indices((self.bands, self.bands)) + 1
        return HOPFIELD_COUPLING / self.bands * np.sin(i + 2 * j) * (i != j)

    @cached_property
    def inhibition(self) -> Array:
        """ρ: each population yields to the next."""
        same = np.eye(self.populations)
        return 1 - same + (np.roll(same, 1, axis=1) - np.roll(same, -1, axis=1)) / 2

    @cached_property
    def initial_sequence(self) -> Array:
        """a and b, with the first population in the lead."""
        leads = np.where(np.arange(self.populations), -INITIAL_LEAD, INITIAL_LEAD)
        return np.concatenate([leads, np.exp(leads) / np.exp(leads).sum()])

    def hierarchy(
        self,
        causal: Sequence[float],
        hidden: Sequence[float],
        scheme: zoo_dem.Scheme,
        drives: Array | None = None,
    ) -> zoo_dem.Hierarchy:
        """I has a prior of unit variance about ``drives``, or about zero."""
        weights, inhibition, rate = self.weights, self.inhibition, float(self.sequence_rate)
        prior = np.zeros((self.bands, self.populations)) if drives is None else drives
        network = zoo_dem.Level(
            lambda units, causes, drives: hopfield(units, causes, drives, weights),
            states=np.zeros(self.bands),
            inputs=self.initial_sequence[self.populations :],
            parameters=zoo_dem.Gaussian(prior),
            causal=causal[0],
            hidden=hidden[0],
        )
        sequence = zoo_dem.Level(
            lambda states, *_: channel(states, inhibition, rate),
            states=self.initial_sequence,
            causal=causal[1],
            hidden=hidden[1],
        )
        return zoo_dem.Hierarchy([network, sequence], scheme)

    def generate(self, drives: Array, steps: int) -> tuple[Array, Array]:
        """What it does unaided: its output ``[steps, bands]``, and its populations' shares."""
        from scipy.integrate import solve_ivp  # slow to import

        def flow(_: float, state: Array) -> Array:
            units, sequence = state[None, : self.bands], state[None, self.bands :]
            shares = sequence[:, self.populations :].copy()
            lower = hopfield(units.copy(), shares, drives.reshape(1, -1), self.weights)[0]
            upper = channel(sequence.copy(), self.inhibition, float(self.sequence_rate))[0]
            return np.concatenate([lower[0, self.bands :], upper[0, self.populations :]])

        start = np.concatenate([np.zeros(self.bands), self.initial_sequence])
        times = np.arange(steps)
        path = solve_ivp(flow, (0, steps), start, "LSODA", times, rtol=1e-9, atol=1e-9).y.T
        return path[:, : self.bands], path[:, -self.populations :]

    def regress(self, words: Array) -> Array:
        """I for each of ``[..., steps, bands]``, by regression on the free-running channel."""
        shares = free_run(self, words.shape[-2])
        change = np.gradient(words, axis=-2) / HOPFIELD_RATE
        needed = change + HOPFIELD_LEAK * words - np.tanh(words) @ self.weights.T
        gram = shares.T @ shares + REGRESSION_PENALTY * np.eye(self.populations)
        return (np.linalg.solve(gram, shares.T) @ needed).mT


@lru_cache(maxsize=8)
def free_run(module: Module, steps: int) -> Array:
    return module.generate(np.zeros((module.bands, module.populations)), steps)[1]
