"""The constants and the working memory of the compiled D-step.

The mean is held as ``[variables, orders]``, padded with zeros. In the linear system each variable
has one *slot* for each order that it really has, so that levels couple only near the diagonal.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .fast_step import data_motion, pole, series
from .generalised import Array, temporal_precision
from .hierarchy import Hierarchy, Scheme
from .lanes import WIDTH, aligned_zeros, padded
from .tiles import Banded

CAUSAL, HIDDEN, LEADING, TRAILING, SHIFTED = range(5)  # the temporal matrices
KINDS = (CAUSAL, HIDDEN)


class Plan(NamedTuple):
    data_size: int
    orders: int
    is_hidden: np.ndarray
    """For each channel."""
    first_slot: np.ndarray
    """For each variable, and then the number of slots."""
    variable_of: np.ndarray
    """For each slot."""
    membership: Array
    """``[variables, slots]``: 1 where the slot is the variable's."""
    temporal: Array
    """R for causal errors and for hidden ones; then DᵀR, RD and DᵀRD for hidden ones."""
    by_slot: Array
    """The first four with a column for each slot, ``[slots / WIDTH, orders, 4 * WIDTH]``."""
    pole: float
    series: Array
    data_motion: Array
    """Times R and α, ``[terms, orders, orders]``."""


class Workspace(NamedTuple):
    slopes: Array
    """∂e/∂μ within one order, ``[channels, variables]``."""
    weighted: Array
    """Its transpose times each channel's precision, for each kind of error apart."""
    coupling: Array
    """What multiplies the first four of `Plan.temporal`, ``[4 * variables, variables]``."""
    smoothed: Array
    gradient: Array
    pull: Array
    system: Banded
    vectors: Array


@lru_cache
def temporal_matrices(scheme: Scheme) -> Array:
    orders = scheme.state_order + 1
    causal = hidden = temporal_precision(orders, scheme.smoothness)
    if scheme.last_row == "consistent":
        hidden = np.pad(temporal_precision(orders - 1, scheme.smoothness), (0, 1))
    shift = np.eye(orders, k=1)
    return np.array([causal, hidden, shift.T @ hidden, hidden @ shift, shift.T @ hidden @ shift])


def temporal_by_channel(hierarchy: Hierarchy) -> Array:
    """Each channel's R, ``[channels, orders, orders]``."""
    return temporal_matrices(hierarchy.scheme)[np.where(hierarchy.is_hidden, HIDDEN, CAUSAL)]


def slots(hierarchy: Hierarchy) -> tuple[np.ndarray, np.ndarray]:
    """The variable and the order of each."""
    scheme = hierarchy.scheme
    highest = np.where(hierarchy.is_state, scheme.state_order, scheme.cause_order)
    variables, orders = np.nonzero(np.arange(scheme.state_order + 1) <= highest[:, None])
    return variables, orders


def make_plan(hierarchy: Hierarchy) -> Plan:
    scheme, (variable_of, order_of) = hierarchy.scheme, slots(hierarchy)
    orders, count = scheme.state_order + 1, len(order_of)
    temporal = aligned_zeros(5, padded(orders), padded(orders))
    temporal[:, :orders, :orders] = temporal_matrices(scheme)
    membership = aligned_zeros(len(hierarchy.initial), padded(count))
    membership[variable_of, np.arange(count)] = 1
    columns = temporal[:SHIFTED, :orders, np.pad(order_of, (0, padded(count) - count))]
    by_slot = aligned_zeros(padded(count) // WIDTH, orders, SHIFTED * WIDTH)
    by_slot[:] = np.concatenate(columns.reshape(SHIFTED, orders, -1, WIDTH), 2).swapaxes(0, 1)
    motion = temporal[CAUSAL, :orders, :orders] @ data_motion(scheme.terms, orders)
    return Plan(
        hierarchy.data_size,
        orders,
        hierarchy.is_hidden,
        np.append(np.flatnonzero(order_of == 0), count),
        np.pad(variable_of, (0, padded(count) - count), "edge"),
        membership,
        temporal,
        by_slot,
        pole(scheme.terms),
        series(scheme.terms),
        pole(scheme.terms) * motion,
    )


def make_workspace(plan: Plan) -> Workspace:
    channels, variables = padded(len(plan.is_hidden)), padded(len(plan.first_slot) - 1)
    orders, size = padded(plan.orders), len(plan.variable_of)
    return Workspace(
        aligned_zeros(channels, variables),
        aligned_zeros(len(KINDS), variables, channels),
        aligned_zeros(4 * variables, variables),
        aligned_zeros(channels, orders),
        aligned_zeros(variables, orders),
        aligned_zeros(variables, orders),
        Banded.zeros(size),
        aligned_zeros(4, size),
    )
