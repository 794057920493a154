"""DEM in full: sweeps of the D-step, each followed by an M-step and an E-step."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

import zoo

from .evidence import Evidence
from .filtering import Sweep, Trace, as_trace, checked
from .generalised import Array
from .hierarchy import Gaussian, Hierarchy, as_vector
from .m_step import NEGLIGIBLE, Precisions
from .plan import make_plan
from .primitives import ascent, inverse, log_determinant
from .threads import one_blas_thread

M_STEP_REPEATS = 8
LONGEST_LOG_TIME, SHORTEST_LOG_TIME = 4, -8


class DivergenceError(zoo.ZooError):
    """The filter ran away before anything was learned."""


@dataclass(frozen=True)
class Posterior:
    trace: Trace
    """Of the last sweep that did not diverge."""
    state_variances: Array
    """``[time, states]``. As in SPM, it is 0 where a log-precision is fixed at 16 or more."""
    cause_variances: Array
    parameters: Gaussian
    """Every level's in turn, after the last update."""
    log_precisions: Gaussian
    """Those that were learned, lowest level first, and causal before hidden."""
    free_energy: Array
    """The best so far, for each sweep."""
    converged: bool
    """If not, it ran out of sweeps, or gave up because no step raised the free energy."""


def prior_covariance(hierarchy: Hierarchy) -> Array:
    blocks = []
    for number, level in enumerate(hierarchy.levels, 1):
        size = len(as_vector(level.parameters))
        learned = isinstance(level.parameters, Gaussian) and level.parameters.covariance
        block = np.asarray(learned, np.float64)
        if block.shape not in ((), (size,), (size, size)):
            raise zoo.InputError(
                f"Level {number} has {size} parameters. Give one variance, {size}, or a matrix."
            )
        blocks.append(block if block.ndim == 2 else block * np.eye(size))
    return block_diag(*blocks)


def complexity(departure: Array, covariance: ArrayLike, prior_precision: Array) -> float:
    shrunk = log_determinant(np.asarray(covariance) @ prior_precision)
    return float(departure @ prior_precision @ departure - shrunk) / 2


def invert(
    hierarchy: Hierarchy,
    data: ArrayLike,
    *,
    prior_mean: ArrayLike = 0.0,
    sweeps: int = 8,
    mean_field: bool = True,
) -> Posterior:
    """Infer states and causes, and learn whatever the hierarchy gives a `Gaussian` prior.

    Parameters
    ----------
    data
        ``[time, channels]``.
    prior_mean
        Of the top level's inputs, ``[time, inputs]``.
    sweeps
        The most passes through the data. It stops sooner once nothing changes.
    mean_field
        Whether the uncertainty of the states bears on the parameters, and theirs on the states.
    """
    data, prior_mean = checked(hierarchy, data, prior_mean)
    if data.ndim != 2 or sweeps < 1:
        raise zoo.InputError("invert takes one [time, channels] array, and 1 sweep or more.")
    plan, noise, prior = make_plan(hierarchy), Precisions(hierarchy), prior_covariance(hierarchy)
    free = np.diag(prior) != 0
    if np.any(np.linalg.eigvalsh(prior[free][:, free]) <= 0) or np.any(noise.prior_precision < 0):
        raise zoo.InputError("A prior's variances must be positive, or 0 to hold a value fixed.")
    prior_precision = np.linalg.inv(prior[free][:, free])

    def with_departure(departure: Array) -> Array:
        return hierarchy.parameters + np.eye(len(free))[:, free] @ departure

    departure, covariance = np.zeros(len(prior_precision)), np.zeros_like(prior_precision)
    logs, change = Gaussian(noise.prior_mean), departure
    e_time, m_time, repeats = 0.0, 4.0, M_STEP_REPEATS
    history: list[float] = []
    with one_blas_thread(), np.errstate(all="ignore"):
        for _ in range(sweeps):
            sweep = Sweep(
                hierarchy, plan, data[None], prior_mean[None], with_departure(departure)[None]
            )
            sweep.precision = noise.by_channel(started := as_vector(logs))
            evidence = Evidence(sweep, free, covariance, mean_field)
            means, errors = sweep.outcome()
            free_energy, moved = -np.inf, np.inf
            if np.isfinite(means.sum() + evidence.log_determinant):
                trace, variances = as_trace(hierarchy, means[0], errors[0]), evidence.variances
                logs, weighed = noise.update(started, evidence, m_time, repeats)
                moved = np.abs(as_vector(logs) - started).sum()
                covariance = inverse(evidence.information + prior_precision)
                free_energy = (
                    noise.accuracy(weighed, evidence)
                    + evidence.log_determinant / 2
                    - complexity(departure, covariance, prior_precision)
                    - complexity(weighed - noise.prior_mean, logs.covariance, noise.prior_precision)
                )
            elif not history:
                raise DivergenceError(
                    "The filter diverged in its first sweep. Check the equations and initial "
                    'values, lower the precisions, or try last_row="consistent".'
                )

            if not history or free_energy > history[-1]:
                saved = departure, covariance, logs
                e_time, m_time = (min(t + 0.5, LONGEST_LOG_TIME) for t in (e_time, m_time))
                gradient = evidence.gradient - prior_precision @ departure
                change = ascent(evidence.curvature - prior_precision, gradient, e_time)
                departure = departure + change
                history.append(free_energy)
            else:
                (departure, covariance, logs), repeats = saved, 1
                e_time, m_time = (min(t - 2, -2) for t in (e_time, m_time))
                history.append(history[-1])
            settled = np.abs(change).sum() <= NEGLIGIBLE * np.abs(departure).sum()
            converged = bool(settled and moved < NEGLIGIBLE)
            if converged or e_time < SHORTEST_LOG_TIME:
                break

    whole = np.zeros_like(prior)
    whole[np.ix_(free, free)] = covariance
    is_state, parameters = hierarchy.is_state, Gaussian(with_departure(departure), whole)
    return Posterior(
        trace,
        variances[:, is_state],
        variances[:, ~is_state],
        parameters,
        logs,
        np.array(history),
        converged,
    )
