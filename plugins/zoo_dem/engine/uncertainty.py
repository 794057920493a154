"""The covariance of the states and causes at one sample, and the traces that learning needs."""

from typing import NamedTuple

import numpy as np

from .d_step import ROUNDING, fill_curvature
from .generalised import Array
from .hierarchy import Hierarchy
from .lanes import WIDTH, compiled
from .plan import Plan, Workspace, slots, temporal_by_channel
from .primitives import ridge
from .tiles import add_to_entry, factorise, solve

HARD_PRECISION = np.exp(16)


def soft_errors(hierarchy: Hierarchy) -> np.ndarray:
    """``[channels, orders]``: those whose fixed precision is low enough for them to be noise."""
    fixed = hierarchy.precision.copy()
    for channels, _ in hierarchy.learned_noises:
        fixed[channels] = 0
    by_order = temporal_by_channel(hierarchy).diagonal(axis1=1, axis2=2)
    return fixed[:, None] * by_order < HARD_PRECISION


def uncertain_slots(hierarchy: Hierarchy) -> np.ndarray:
    """SPM takes a variable whose error is not soft to be certain.

    It finds a cause's error by position, in a vector that lists one order after another. That
    lands on another variable's error, and is kept because the paper's learning depends on it.
    """
    soft, is_state, (variable, order) = soft_errors(hierarchy), hierarchy.is_state, slots(hierarchy)
    causes = np.count_nonzero(~is_state)
    after_data = soft[~hierarchy.is_hidden].T.ravel()[soft.shape[1] * hierarchy.data_size :]
    flags = soft[hierarchy.data_size :].copy()
    flags[~is_state] = after_data.reshape(soft.shape[1], causes).T
    return np.flatnonzero(flags[variable, order])


class Spread(NamedTuple):
    variances: Array
    """Of each variable's order 0."""
    log_determinant: float
    """It is not finite if the filter has diverged."""
    traces: Array
    """For each temporal matrix and each pair of variables, its product with their covariance."""


@compiled
def factorise_curvature(
    plan: Plan, work: Workspace, precision: Array, omitted: np.ndarray
) -> float:
    """Factorise BᵀΠB, guarded as SPM does and without some slots. Returns its log-determinant."""
    panels, count = work.system.panels, plan.first_slot[-1]
    panels.fill(0)
    fill_curvature(plan, work, precision, 1.0)
    sums = np.zeros((len(panels), WIDTH))
    for panel in range(len(panels)):
        for row in range(count):
            for k in range(WIDTH):
                sums[panel, k] += abs(panels[panel, row, k])
    guard = count * ROUNDING + ridge(count, sums.max() + count * ROUNDING)
    for slot in range(panels.shape[1]):
        add_to_entry(panels, slot, slot, guard if slot < count else 1)
    for slot in omitted:
        panels[:, slot] = panels[slot // WIDTH, :, slot % WIDTH] = 0
        add_to_entry(panels, slot, slot, 1)
    factorise(work.system)
    return -np.log(work.system.pivots).sum()


@compiled
def find_spread(plan: Plan, work: Workspace, precision: Array, uncertain: np.ndarray) -> Spread:
    """Of the uncertain slots, once `weigh` has been given the sample's Jacobian."""
    # A block of an inverse has the determinant of the other block over that of the whole.
    log_determinant = factorise_curvature(plan, work, precision, uncertain)
    log_determinant -= factorise_curvature(plan, work, precision, uncertain[:0])
    owners, temporal, row = plan.variable_of[uncertain], plan.temporal, work.vectors
    orders, variables = uncertain - plan.first_slot[owners], len(plan.first_slot) - 1
    variances, traces = np.zeros(variables), np.zeros((len(temporal), variables, variables))
    for i, slot in enumerate(uncertain):
        row[0] = 0
        row[0, slot] = 1
        solve(work.system, row)
        if orders[i] == 0:
            variances[owners[i]] = row[0, slot]
        for j, other in enumerate(uncertain):
            for k in range(len(temporal)):
                traces[k, owners[i], owners[j]] += temporal[k, orders[i], orders[j]] * row[0, other]
    return Spread(variances, log_determinant, traces)
