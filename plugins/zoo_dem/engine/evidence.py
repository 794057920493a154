"""One sweep of learning: the D-step, and the sums that the E- and M-steps work from.

B is ∂e/∂μ, E is ∂e/∂θ and M is ∂B/∂θ. C is the covariance of the states, and Σ of the parameters.
"""

import numpy as np

from .d_step import weigh
from .filtering import Sweep
from .generalised import Array
from .plan import KINDS, LEADING, SHIFTED, temporal_by_channel
from .sensitivity import Sensitivity
from .uncertainty import find_spread, uncertain_slots


def flat(stack: Array) -> Array:
    """One row for each parameter, if there are any."""
    return stack.reshape(len(stack), stack.shape[1] * stack.shape[2])


def by_channel(stack: Array, matrices: Array) -> Array:
    """``[parameters, channels, n]`` times each channel's own ``[n, n]``."""
    return (stack.swapaxes(0, 1) @ matrices).swapaxes(0, 1)


class Evidence:
    """Runs a sweep of one filter, whose ``free`` parameters have that covariance."""

    gradient: Array
    """Of the log-likelihood by the free parameters."""
    curvature: Array
    information: Array
    """ΣₜEᵀΠE, the part of minus the curvature that is not a mean-field term."""
    scatter: Array
    """Each channel's sum of eeᵀ, ``[channels, orders, orders]``."""
    doubt: Array
    """What C and Σ add to each channel's weighted squared error, at unit precision."""
    variances: Array
    """``[time, variables]``"""
    log_determinant: float
    """Of C, summed over time."""

    def __init__(self, sweep: Sweep, free: np.ndarray, covariance: Array, mean_field: bool) -> None:
        hierarchy, orders = sweep.hierarchy, sweep.plan.orders
        sensitivity = Sensitivity(sweep, free)
        self._sweep, self._covariance, self._mean_field = sweep, covariance, mean_field
        self._rows, self._columns = sensitivity.channels, sensitivity.variables
        self._kinds, self._states = (
            hierarchy.is_hidden.astype(int),
            np.flatnonzero(hierarchy.is_state),
        )
        self._uncertain, channels = uncertain_slots(hierarchy), len(self._kinds)
        self.gradient, self.log_determinant = np.zeros(len(covariance)), 0.0
        self.curvature, self.information = np.zeros((2, *covariance.shape))
        self.scatter, self.doubt = np.zeros((channels, orders, orders)), np.zeros(channels)
        self.variances = np.zeros((sweep.data.shape[1], len(hierarchy.initial)))

        precisions = (sweep.precision[:, None, None] * temporal_by_channel(hierarchy))[self._rows]
        for sample in sweep:
            by_parameter, slopes_by_parameter = sensitivity.now()
            weighted = by_channel(by_parameter, precisions)
            self._allow_for_states(sample, slopes_by_parameter)
            if covariance.any():
                self._allow_for_parameters(by_parameter, weighted, slopes_by_parameter)
            sweep.advance()
            errors = sweep.errors[0, :channels, :orders]
            self.scatter += errors[:, :, None] * errors[:, None]
            self.gradient -= flat(weighted) @ errors[self._rows].ravel()
            self.information += flat(by_parameter) @ flat(weighted).T
        self.curvature -= self.information

    def _allow_for_states(self, sample: int, slopes_by_parameter: Array) -> None:
        """The terms in C: tr(ΠBCBᵀ), and the mean-field terms tr(CMᵀΠB) and tr(CMᵀΠM)."""
        sweep, kinds, states = self._sweep, self._kinds, self._states
        sweep.extra_coupling.fill(0)
        weigh(sweep.plan, sweep.work, sweep.precision, sweep.jacobians[0], sweep.extra_coupling)
        self.variances[sample], log_determinant, traces = find_spread(
            sweep.plan, sweep.work, sweep.precision, self._uncertain
        )
        self.log_determinant += log_determinant

        # Each channel's row of RBC, traced over orders. A flow's error also holds a state's motion.
        slopes = sweep.work.slopes[: len(kinds), : traces.shape[1]]
        flows = sweep.plan.data_size + states
        carried = (slopes @ traces[: len(KINDS)])[kinds, np.arange(len(kinds))]
        carried[flows] += traces[LEADING, states]
        self.doubt += (carried * slopes).sum(axis=1)
        self.doubt[flows] += (traces[LEADING, states] * slopes[flows]).sum(axis=1)
        self.doubt[flows] += traces[SHIFTED, states, states]

        if self._mean_field:
            rows, columns, precision = self._rows, self._columns, sweep.precision[self._rows, None]
            pull = precision * carried[rows, columns]
            self.gradient -= flat(slopes_by_parameter) @ pull.ravel() / 2
            blur = precision[:, None] * traces[kinds[rows], columns, columns]
            self.curvature -= (
                flat(slopes_by_parameter) @ flat(by_channel(slopes_by_parameter, blur)).T / 2
            )

    def _allow_for_parameters(self, by_parameter: Array, weighted: Array, slopes: Array) -> None:
        """The terms in Σ: tr(ΠEΣEᵀ), and the mean-field terms of the D-step."""
        sweep, rows, columns = self._sweep, self._rows, self._columns
        expected = (self._covariance @ flat(weighted)).reshape(weighted.shape)
        self.doubt[rows] += (by_parameter * expected).sum(axis=(0, 2)) / sweep.precision[rows]
        if not self._mean_field:
            return
        orders, variables = weighted.shape[2], slopes.shape[2]
        across = slopes.reshape(-1, variables).T / 2
        sweep.extra_gradient[columns, :orders] = across @ expected.reshape(-1, orders)
        varied = (self._covariance @ flat(slopes)).reshape(slopes.shape)
        couplings = sweep.extra_coupling.reshape(len(KINDS), -1, sweep.extra_coupling.shape[1])
        for kind, coupling in zip(KINDS, couplings, strict=True):
            precision = (sweep.precision * (self._kinds == kind))[rows, None]
            coupling[columns, columns] = across @ (precision * varied).reshape(-1, variables)
