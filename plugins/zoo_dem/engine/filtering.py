"""Recognition: the D-step over a stretch of data, for many filters at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

import zoo

from . import d_step
from .generalised import Array, embed
from .hierarchy import Gaussian, Hierarchy
from .lanes import aligned_zeros
from .plan import KINDS, Plan, make_plan, make_workspace
from .threads import in_parallel, workers

FILTERS_PER_PASS = 24  # enough to hide Python's overhead, and few enough to stay in the cache
RUNAWAY = 100  # times the largest input, where a sound birdsong filter's errors reach 0.4


@dataclass(frozen=True)
class Trace:
    """What filters believed at each sample before they met it, as ``[..., time, channels]``.

    Levels are stacked lowest first. A filter that has diverged holds only NaN.
    """

    states: Array
    causes: Array
    causal_errors: Array
    """Of the data, then of the causes."""
    hidden_errors: Array

    @property
    def diverged(self) -> np.ndarray:
        return np.isnan(self.causal_errors[..., 0, 0])


class Sweep:
    """One pass of several filters through their data. Iterating gives each sample's number."""

    def __init__(
        self, hierarchy: Hierarchy, plan: Plan, data: Array, prior_mean: Array, parameters: Array
    ) -> None:
        self.hierarchy, self.plan, self.work = hierarchy, plan, make_workspace(plan)
        self.data, self.prior_mean = data, prior_mean
        self.parameters = [parameters[:, place.parameters].copy() for place in hierarchy.places]
        self.precision = hierarchy.precision
        count, samples, (channels, variables) = *data.shape[:2], self.work.slopes.shape
        self.means = aligned_zeros(count, *self.work.gradient.shape)
        self.means[:, : len(hierarchy.initial), 0] = hierarchy.initial
        self.predictions = np.zeros((count, channels))
        self.jacobians = np.zeros((count, channels, variables))
        self.given = aligned_zeros(count, *self.work.smoothed.shape)
        self.errors = aligned_zeros(*self.given.shape)
        self.extra_gradient = aligned_zeros(*self.work.gradient.shape)
        self.extra_coupling = aligned_zeros(len(KINDS) * variables, variables)
        self.past_means = np.zeros((count, samples, variables))
        self.past_errors = np.zeros((count, samples, channels))

    def __iter__(self) -> Iterator[int]:
        """The model is linearised before each sample is given. Call `advance` once on each."""
        hierarchy, orders = self.hierarchy, self.plan.orders
        cause_orders = hierarchy.scheme.cause_order + 1
        data, prior_mean = embed(self.data, orders).mT, -embed(self.prior_mean, cause_orders).mT
        # Views are made once, as slicing would take longer than the equations do.
        now, errors = self.means[:, :, 0], self.errors[:, :, 0]
        heard = self.given[:, : self.plan.data_size, :orders]
        expected = self.given[:, hierarchy.top_channels, :cause_orders]
        levels = [
            (
                *(level.equations, now[:, place.states], now[:, place.inputs], parameters),
                self.predictions[:, place.channels],
                self.jacobians[:, place.channels, place.variables],
            )
            for level, place, parameters in zip(
                hierarchy.levels, hierarchy.places, self.parameters, strict=True
            )
        ]
        for sample in range(self.data.shape[1]):
            heard[...], expected[...] = data[:, sample], prior_mean[:, sample]
            self.past_means[:, sample] = now
            for equations, states, inputs, parameters, predictions, jacobians in levels:
                values, jacobian = equations(states.copy(), inputs.copy(), parameters)
                if not len(values) == len(jacobian) == len(now):
                    raise zoo.InputError(
                        f"A level's equations were given {len(now)} points, and must answer for "
                        "each. Wrap functions of one point in zoo_dem.Equations."
                    )
                predictions[...], jacobians[...] = values, jacobian
            yield sample
            self.past_errors[:, sample] = errors

    def advance(self) -> None:
        d_step.advance(
            *(self.plan, self.work, self.precision, self.means, self.predictions, self.jacobians),
            *(self.given, self.errors, self.extra_gradient, self.extra_coupling),
        )

    def outcome(self) -> tuple[Array, Array]:
        """The means and errors of order 0, or NaN for a filter that ran away."""
        errors = self.past_errors[..., : len(self.hierarchy.is_hidden)]
        means = self.past_means[..., : len(self.hierarchy.initial)]
        scale = np.max(
            [
                np.abs(part).max(axis=(1, 2), initial=1)
                for part in (self.data, self.prior_mean, errors[:, :1], means[:, :1])
            ],
            axis=0,
        )
        bounded = np.abs(errors).max(axis=(1, 2)) < RUNAWAY * scale
        means[~bounded] = errors[~bounded] = np.nan
        return means, errors


def as_trace(hierarchy: Hierarchy, means: Array, errors: Array) -> Trace:
    is_state, is_hidden = hierarchy.is_state, hierarchy.is_hidden
    return Trace(
        means[..., is_state], means[..., ~is_state], errors[..., ~is_hidden], errors[..., is_hidden]
    )


def checked(hierarchy: Hierarchy, data: ArrayLike, prior_mean: ArrayLike) -> tuple[Array, Array]:
    """The data, and the prior mean with the same leading axes."""
    data, top = np.asarray(data, np.float64), hierarchy.top_channels
    if data.ndim < 2 or data.shape[-1] != hierarchy.data_size or not data.shape[-2]:
        raise zoo.InputError(
            f"The data must be [time, {hierarchy.data_size}], as the lowest level has that many "
            f"outputs, not {list(data.shape)}."
        )
    shape = (*data.shape[:-1], top.stop - top.start)
    try:
        prior_mean = np.broadcast_to(np.asarray(prior_mean, np.float64), shape)
    except ValueError:
        raise zoo.InputError(
            f"prior_mean must be {list(shape[-2:])}, for time and the top level's inputs."
        ) from None
    if not (np.isfinite(data).all() and np.isfinite(prior_mean).all()):
        raise zoo.InputError(
            "The data or prior_mean hold NaN or infinity. Fill or cut those parts."
        )
    return data, prior_mean


def recognise(
    hierarchy: Hierarchy,
    data: ArrayLike,
    parameters: ArrayLike | Gaussian | None = None,
    *,
    prior_mean: ArrayLike = 0.0,
    threads: int | None = None,
) -> Trace:
    """Infer states and causes from data, with known parameters and precisions: the D-step alone.

    Parameters
    ----------
    data
        ``[..., time, channels]``.
    parameters
        Every level's in turn, ``[..., parameters]``. By default, the hierarchy's own. The leading
        axes broadcast against the data's, and each pair is an independent filter.
    prior_mean
        Of the top level's inputs, ``[time, inputs]``.
    threads
        By default, one for each core. The result does not depend on it.
    """
    data, prior_mean = checked(hierarchy, data, prior_mean)
    if isinstance(parameters, Gaussian):
        parameters = parameters.mean
    parameters = np.asarray(hierarchy.parameters if parameters is None else parameters, np.float64)
    try:
        shape = np.broadcast_shapes(data.shape[:-2], parameters.shape[:-1])
        fits = parameters.shape[-1:] == hierarchy.parameters.shape
    except ValueError:
        fits = False
    if not fits:
        raise zoo.InputError(
            f"parameters must be [..., {len(hierarchy.parameters)}], with leading axes that "
            f"broadcast against the data's {list(data.shape[:-2])}, not {list(parameters.shape)}."
        )
    plan, count = make_plan(hierarchy), int(np.prod(shape))
    means = np.empty((count, data.shape[-2], len(hierarchy.initial)))
    errors = np.empty((count, data.shape[-2], len(hierarchy.is_hidden)))

    def run(filters: np.ndarray) -> None:
        def mine(array: Array, axes: int) -> Array:
            whole = np.broadcast_to(array, (1, *shape, *array.shape[-axes:]))
            return whole[np.unravel_index(filters, (1, *shape))]

        sweep = Sweep(hierarchy, plan, mine(data, 2), mine(prior_mean, 2), mine(parameters, 1))
        with np.errstate(all="ignore"):  # divergence is reported in the trace
            for _ in sweep:
                sweep.advance()
            means[filters], errors[filters] = sweep.outcome()

    threads = workers(threads, count)
    passes = min(count, threads * -(-count // (threads * FILTERS_PER_PASS)))
    in_parallel(run, np.array_split(np.arange(count), passes) if count else [], threads)
    return as_trace(
        hierarchy,
        means.reshape(*shape, *means.shape[1:]),
        errors.reshape(*shape, *errors.shape[1:]),
    )
