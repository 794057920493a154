"""One sample of the D-step, compiled: the mean descends its errors while it follows its motion.

Every order shares the Jacobian of order 0, so B = ∂e/∂μ is never formed. Each block of the
curvature BᵀΠB is a sum of a few fixed matrices over orders, scaled by products over variables.
"""

from .generalised import Array
from .lanes import WIDTH, add_product, at, compiled, load, product, spread, store
from .plan import CAUSAL, HIDDEN, LEADING, SHIFTED, TRAILING, Plan, Workspace
from .tiles import add_matrix_product, add_to_entry, factorise, solve

ROUNDING = 2.0**-52


@compiled
def advance(
    plan: Plan,
    work: Workspace,
    precision: Array,
    means: Array,
    predictions: Array,
    jacobians: Array,
    given: Array,
    errors: Array,
    extra_gradient: Array,
    extra_coupling: Array,
) -> None:
    """Write each filter's ``errors``, and move its ``means`` on by one sample.

    ``given`` is the part of the errors that the data and the prior mean make. The two extras are
    the mean-field terms, which are zero while the parameters are certain.
    """
    for n in range(len(means)):
        weigh(plan, work, precision, jacobians[n], extra_coupling)
        measure(plan, work, means[n], predictions[n], given[n], errors[n])
        differentiate(plan, work, precision, errors[n], extra_gradient)
        fill_curvature(plan, work, precision, plan.pole)
        take_step(plan, work, means[n], given[n])


@compiled
def weigh(plan: Plan, work: Workspace, precision: Array, jacobian: Array, extra: Array) -> None:
    slopes, weighted, coupling = work.slopes, work.weighted, work.coupling
    size, data_size, is_hidden = slopes.shape[1], plan.data_size, plan.is_hidden
    variables = len(is_hidden) - data_size
    for channel in range(len(is_hidden)):
        row, given = at(slopes, channel, 0), at(jacobian, channel, 0)
        for variable in range(variables):
            row[variable] = -given[variable]
        if channel >= data_size and not is_hidden[channel]:
            row[channel - data_size] += 1
        columns, weight = at(weighted, int(is_hidden[channel]), 0), precision[channel]
        for variable in range(variables):
            columns[variable * len(slopes) + channel] = weight * row[variable]

    copy(coupling, extra)
    for term in range(len(weighted)):
        add_matrix_product(coupling[term * size : (term + 1) * size], weighted[term], slopes)
    for state in range(variables):
        crossed, leading = at(weighted, HIDDEN, 0), at(coupling, LEADING * size + state, 0)
        trailing = at(coupling, TRAILING * size, state)
        for variable in range(variables):
            own = crossed[variable * len(slopes) + data_size + state]
            leading[variable] = trailing[variable * size] = own


@compiled
def copy(target: Array, source: Array) -> None:
    """Into the target's first rows. numba's own slice assignment is many times slower."""
    for cell in range(0, source.size, WIDTH):
        store(at(target, 0, 0), cell, load(at(source, 0, 0), cell))


@compiled
def measure(
    plan: Plan, work: Workspace, mean: Array, prediction: Array, given: Array, errors: Array
) -> None:
    is_hidden, last = plan.is_hidden, plan.orders - 1
    copy(errors, given)
    add_matrix_product(errors, work.slopes, mean)
    for channel in range(len(is_hidden)):
        errors[channel, 0] = given[channel, 0] - prediction[channel]
        own = channel - plan.data_size
        if is_hidden[channel]:
            for order in range(last):
                errors[channel, order] += mean[own, order + 1]
            errors[channel, last] = 0
        elif own >= 0:
            errors[channel, 0] += mean[own, 0]


@compiled
def differentiate(
    plan: Plan, work: Workspace, precision: Array, errors: Array, extra: Array
) -> None:
    """The gradient BᵀΠe."""
    gradient, smoothed, is_hidden = work.gradient, work.smoothed, plan.is_hidden
    copy(gradient, extra)
    for kind in range(len(work.weighted)):
        smoothed.fill(0)
        add_matrix_product(smoothed, errors, plan.temporal[kind])
        add_matrix_product(gradient, work.weighted[kind], smoothed)
    for channel in range(len(is_hidden)):
        if is_hidden[channel]:
            own = channel - plan.data_size
            for order in range(1, plan.orders):
                gradient[own, order] += precision[channel] * smoothed[channel, order - 1]


@compiled
def find_envelope(plan: Plan, work: Workspace) -> None:
    first, coupling, first_slot = work.system.first, work.coupling, plan.first_slot
    size = coupling.shape[1]
    for tile in range(len(first)):
        first[tile] = tile
    for variable in range(len(first_slot) - 1):
        lowest = variable
        for term in range(SHIFTED):
            row = at(coupling, term * size + variable, 0)
            for other in range(lowest):
                if row[other] != 0:
                    lowest = other
                    break
        for tile in range(
            first_slot[variable] // WIDTH, (first_slot[variable + 1] - 1) // WIDTH + 1
        ):
            first[tile] = min(first[tile], first_slot[lowest] // WIDTH)


@compiled
def fill_curvature(plan: Plan, work: Workspace, precision: Array, scale: float) -> None:
    """Write ``scale`` times BᵀΠB into the system's envelope."""
    find_envelope(plan, work)
    panels, first, coupling = work.system.panels, work.system.first, work.coupling
    first_slot, variable_of, temporal = plan.first_slot, plan.variable_of, plan.temporal
    variables, term = len(first_slot) - 1, coupling.shape[1] ** 2
    for panel in range(len(panels)):
        column, by_slot = panel * WIDTH, at(plan.by_slot, panel, 0)
        owners = range(variable_of[column], variable_of[column + WIDTH - 1] + 1)
        for variable in range(variable_of[first[panel] * WIDTH], variables):
            start, stop = first_slot[variable], first_slot[variable + 1]
            if min(first[start // WIDTH], first[(stop - 1) // WIDTH]) > panel:
                continue
            causal = hidden = leading = trailing = spread(0)
            for owner in owners:
                own = load(at(plan.membership, owner, column), 0)
                entry = at(coupling, variable, owner)
                causal = add_product(causal, spread(entry[CAUSAL * term]), own)
                hidden = add_product(hidden, spread(entry[HIDDEN * term]), own)
                leading = add_product(leading, spread(entry[LEADING * term]), own)
                trailing = add_product(trailing, spread(entry[TRAILING * term]), own)
            rows = at(panels, panel, start)
            for order in range(stop - start):
                row = order * SHIFTED * WIDTH
                lanes = product(causal, load(by_slot, row + CAUSAL * WIDTH))
                lanes = add_product(lanes, hidden, load(by_slot, row + HIDDEN * WIDTH))
                lanes = add_product(lanes, leading, load(by_slot, row + LEADING * WIDTH))
                lanes = add_product(lanes, trailing, load(by_slot, row + TRAILING * WIDTH))
                store(rows, order * WIDTH, product(spread(scale), lanes))
        for row in range(first_slot[-1], panels.shape[1]):
            store(at(panels, panel, row), 0, spread(0))
    for variable in range(variables):
        if plan.is_hidden[plan.data_size + variable]:
            start, weight = first_slot[variable], scale * precision[plan.data_size + variable]
            for row in range(1, plan.orders):
                shifted = at(temporal, SHIFTED, row)
                for order in range(1, plan.orders):
                    add_to_entry(panels, start + row, start + order, weight * shifted[order])


@compiled
def take_step(plan: Plan, work: Workspace, mean: Array, given: Array) -> None:
    """The fast step. The system is the transpose of I - αJ, as `solve` takes row vectors."""
    panels, gradient, pull = work.system.panels, work.gradient, work.pull
    first_slot = plan.first_slot
    variables, shrinkage, motion = len(first_slot) - 1, first_slot[-1] * ROUNDING, plan.data_motion
    vectors, series = work.vectors, plan.series
    solved, term = at(vectors, 0, 0), at(vectors, 1, 0)
    earlier, step = at(vectors, 2, 0), at(vectors, 3, 0)
    vectors.fill(0)
    for slot in range(vectors.shape[1]):
        add_to_entry(panels, slot, slot, 1 + plan.pole * shrinkage)
    for variable in range(variables):
        start, orders = first_slot[variable], first_slot[variable + 1] - first_slot[variable]
        for order in range(orders):
            solved[start + order] = -gradient[variable, order] - shrinkage * mean[variable, order]
            if order + 1 < orders:
                solved[start + order] += mean[variable, order + 1]
                add_to_entry(panels, start + order + 1, start + order, -plan.pole)
    factorise(work.system)

    pull.fill(0)
    add_matrix_product(pull, work.weighted[CAUSAL], given)
    pulled = 0  # the variables beyond are too far from the data to feel its motion
    for variable in range(variables):
        for order in range(1, plan.orders):
            if at(pull, variable, 0)[order] != 0:
                pulled = variable + 1
    for k in range(len(series)):
        for variable in range(pulled):
            start, stop = first_slot[variable], first_slot[variable + 1]
            own, drifts = at(vectors, 0, start), at(pull, variable, 0)
            for row in range(stop - start):
                by_order, total = at(motion, k, row), own[row]
                for order in range(1, plan.orders):
                    total -= by_order[order] * drifts[order]
                own[row] = total
        solve(work.system, vectors)
        # Chebyshev's recurrence, whose first two terms are special.
        gain, loss, weight = min(4, 2**k), min(2, k), series[k]
        for slot in range(0, vectors.shape[1], WIDTH):
            last, before = load(term, slot), product(spread(-1), load(earlier, slot))
            latest = add_product(before, spread(gain), load(solved, slot))
            latest = add_product(latest, spread(-loss), last)
            store(earlier, slot, last)
            store(solved, slot, latest)
            store(term, slot, latest)
            store(step, slot, add_product(load(step, slot), spread(weight), latest))

    for variable in range(variables):
        for slot in range(first_slot[variable], first_slot[variable + 1]):
            mean[variable, slot - first_slot[variable]] += step[slot]
