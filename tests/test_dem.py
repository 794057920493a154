from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from scipy.signal import lsim

import zoo
from dense_dem import dense_filter
from helpers import ORACLES, assert_within
from zoo_dem import (
    DivergenceError,
    Equations,
    Gaussian,
    Hierarchy,
    Level,
    Scheme,
    embed,
    invert,
    recognise,
    temporal_precision,
)


def oracle(name):
    with np.load(ORACLES / "dem" / f"{name}.npz") as arrays:
        return dict(arrays)


def assert_matches(posterior, expected, prefix, tolerance):
    trace = posterior.trace
    ours = {"x": trace.states, "v": trace.causes, "z": trace.causal_errors}
    ours |= {"w": trace.hidden_errors, "x_var": posterior.state_variances}
    ours |= {"v_var": posterior.cause_variances}
    for name, values in ours.items():
        assert_within(values, expected[prefix + name], tolerance)


def test_generalised_coordinates():
    blocks = oracle("blocks")
    for name, orders, smoothness in (("R3", 3, 0.5), ("R7", 7, 0.5), ("R7_s0125", 7, 0.125)):
        assert_within(temporal_precision(orders, smoothness), blocks[name], 1e-10)
    for orders in (3, 4, 7):
        assert_within(embed(blocks["y"], orders), blocks[f"embed{orders}"], 1e-10)


def linear(arrays):
    """With parameters, they replace A's second row and G's first entry."""

    def flow(x, v, theta):
        return (
            np.r_[arrays["A"][0] @ x, (theta[:2] if len(theta) else arrays["A"][1]) @ x]
            + arrays["b"] * v
        )

    def output(x, v, theta):
        loadings = arrays["G"].copy()
        loadings[0, 0] = theta[2] if len(theta) else loadings[0, 0]
        return loadings @ x

    return Equations(flow, output)


@pytest.mark.parametrize("hidden", [12, 16])
def test_the_d_step_matches_spm(hidden):
    expected = oracle("linear_filter")
    hierarchy = Hierarchy([Level(linear(expected), [0, 0], [0], causal=8, hidden=hidden)])
    posterior = invert(hierarchy, expected["y"])
    assert_matches(posterior, expected, f"w{hidden}_", 1e-7)
    assert_within(posterior.free_energy, expected[f"w{hidden}_F"], 1e-4)
    assert_within(recognise(hierarchy, expected["y"]).states, expected[f"w{hidden}_x"], 1e-7)


@pytest.mark.parametrize(("case", "sweeps"), [("it1", 1), ("it2", 2), ("it16", 16), ("blind", 16)])
def test_learning_matches_spm(case, sweeps):
    expected = oracle("linear_learning")
    prior_mean, prior = (0, 0) if case == "blind" else (expected["v_true"], 4)
    unknown = Gaussian(np.zeros(3), np.exp(4))
    level = Level(linear(expected), [0, 0], [0], unknown, causal=Gaussian(4), hidden=Gaussian(4))
    posterior = invert(
        Hierarchy([level], prior=prior), expected["y"], prior_mean=prior_mean, sweeps=sweeps
    )
    assert_matches(posterior, expected, f"{case}_", 1e-8)
    assert_within(posterior.free_energy, expected[f"{case}_F"], 1e-5)
    for name, belief in (("theta", posterior.parameters), ("h", posterior.log_precisions)):
        assert_within(belief.mean, expected[f"{case}_{name}"], 1e-8)
        assert_within(belief.covariance, expected[f"{case}_{name}C"], 1e-8)


def lorenz(x, v, theta):
    return (
        np.array([18 * (x[1] - x[0]), (46.92 - 2 * x[2]) * x[0] - x[1], 2 * x[0] * x[1] - 4 * x[2]])
        / 32
    )


def test_a_nonlinear_filter_matches_spm():
    expected = oracle("lorenz")
    level = Level(Equations(lorenz, lambda x, v, theta: x.sum()), [1, 1, 16], hidden=8)
    posterior = invert(Hierarchy([level], Scheme(smoothness=0.125)), expected["y"])
    assert_within(posterior.trace.states, expected["x"], 1e-6)
    assert_within(posterior.trace.causal_errors, expected["z"], 1e-6)
    assert_within(posterior.trace.hidden_errors, expected["w"], 1e-6)
    assert_within(posterior.free_energy, expected["F"], 0.01)


@given(
    st.integers(0, 10**6),
    st.integers(1, 3),
    st.integers(1, 9),
    st.sampled_from(["spm", "consistent"]),
)
def test_any_hierarchy_agrees_with_dense_matrices(seed, depth, order, last_row):
    rng = np.random.default_rng(seed)
    widths, levels = rng.integers(1, 4, depth + 1), []
    for outputs, inputs in pairwise(widths):
        states = rng.integers(0, 4)
        flowing, emitting = (
            rng.normal(0, 0.2, (rows, states + inputs)) for rows in (states, outputs)
        )
        equations = Equations(
            lambda x, v, _, weights=flowing: weights @ np.tanh(np.r_[x, v]) - x / 2,
            lambda x, v, _, weights=emitting: weights @ np.sin(np.r_[x, v]),
        )
        causal, hidden = rng.uniform(2, 6, 2)
        levels.append(
            Level(equations, rng.normal(size=states), rng.normal(size=inputs), (), causal, hidden)
        )
    scheme = Scheme(state_order=order, cause_order=rng.integers(order + 1), last_row=last_row)
    hierarchy = Hierarchy(levels, scheme, prior=2)
    data, prior_mean = (
        np.sin(np.arange(12)[:, None] * rng.uniform(0, 0.4, n)) / 4 for n in widths[[0, -1]]
    )
    trace = recognise(hierarchy, data, prior_mean=prior_mean)
    states, causes = dense_filter(hierarchy, data, prior_mean)
    assert_within(trace.states, states, 1e-6)
    assert_within(trace.causes, causes, 1e-6)


class Gain:
    """y = exp(θ) v, whose Gauss-Newton step from below overshoots. It notes each sweep's θ."""

    def __init__(self):
        self.tried = []

    def __call__(self, states, inputs, theta):
        if len(theta) == 1:
            self.tried.append(theta.item())
        return np.exp(theta) * inputs, np.exp(theta)[:, None]

    def learn(self, true_gain, sweeps, causal=4):
        cause = np.sin(np.arange(20) / 3)[:, None]
        level = Level(self, inputs=[0], parameters=Gaussian([0], 100), causal=causal)
        posterior = invert(
            Hierarchy([level], prior=12), true_gain * cause, prior_mean=cause, sweeps=sweeps
        )
        return posterior, np.array(self.tried[1::20])


def test_an_e_step_that_lowers_the_free_energy_is_undone():
    first, _ = Gain().learn(20, sweeps=1, causal=Gaussian(4))
    undone, tried = Gain().learn(20, sweeps=2, causal=Gaussian(4))
    assert tried[1] == first.parameters.mean[0] > 2 * np.log(20)
    assert undone.free_energy.tolist() == [first.free_energy[0]] * 2
    assert undone.parameters.mean[0] == 0
    assert undone.parameters.covariance == first.parameters.covariance
    assert undone.log_precisions == first.log_precisions

    recovered, _ = Gain().learn(20, sweeps=32, causal=Gaussian(4))
    assert recovered.converged
    assert recovered.parameters.mean[0] == pytest.approx(np.log(20), abs=0.05)


def test_each_rejection_shortens_the_next_step():
    """On a parabola, a step of log-time t covers 1 - exp(-k exp t) of the way to the top."""
    _, tried = Gain().learn(10, sweeps=6, causal=-2)
    assert tried[::2].tolist() == [0, 0, 0]
    times = np.exp([0 + 0.5, -2 + 0.5, -1.5 - 2 + 0.5])
    fit, _ = curve_fit(lambda t, top, k: -top * np.expm1(-k * t), times, tried[1::2], (9, 3))
    assert -fit[0] * np.expm1(-fit[1] * times) == pytest.approx(tried[1::2], rel=0.01)
    assert tried[5] < tried[3] / 3


def test_learning_that_keeps_being_rejected_gives_up_and_says_so():
    posterior, _ = Gain().learn(6, sweeps=32)
    assert len(posterior.free_energy) < 12
    assert not posterior.converged
    assert posterior.parameters.mean[0] == 0


def growth():
    return Hierarchy(
        [
            Level(
                Equations(lambda x, v, rate: rate * x, lambda x, v, _: x),
                [1],
                parameters=Gaussian([1]),
                causal=-20,
                hidden=8,
            )
        ]
    )


def test_a_diverged_filter_holds_only_nan_and_spares_its_neighbours():
    data = np.zeros((40, 1))
    trace = recognise(growth(), data, [[-0.1], [1.0], [np.inf], [-0.1]], threads=1)
    assert trace.diverged.tolist() == [False, True, True, False]
    assert np.isnan(trace.states[1]).all()
    assert np.array_equal(trace.states[3], recognise(growth(), data, [-0.1]).states)
    with pytest.raises(DivergenceError):
        invert(growth(), data)


def test_filters_are_independent_of_company_and_threads():
    arrays, rng = oracle("linear_learning"), np.random.default_rng(0)
    hierarchy = Hierarchy([Level(linear(arrays), [0, 0], [0], [0, 0, 0], 8, 8)])
    data, parameters = rng.normal(size=(3, 1, 6, 4)), rng.uniform(-0.5, 0, (10, 3))
    together = recognise(hierarchy, data, parameters, threads=2).causes
    assert together.shape == (3, 10, 6, 1)
    assert np.array_equal(together[2, 7], recognise(hierarchy, data[2, 0], parameters[7]).causes)


def test_a_variance_of_zero_holds_a_parameter():
    arrays = oracle("linear_learning")
    partly = Gaussian([-0.5, 0, 0.125], [0, 50, 0])
    hierarchy = Hierarchy([Level(linear(arrays), [0, 0], [0], partly, 6, 6)], prior=4)
    learned = invert(hierarchy, arrays["y"], prior_mean=arrays["v_true"], sweeps=16).parameters.mean
    assert learned.tolist() == [-0.5, pytest.approx(-0.2, abs=0.1), 0.125]


def test_an_upper_levels_parameters_are_learned_whether_or_not_the_lower_has_any():
    cause = np.sin(np.arange(40) / 4)[:, None]
    scaling = Equations(None, lambda x, v, gain: gain * v)
    leaking = Equations(lambda x, v, theta: v - theta[0] * x, lambda x, v, theta: theta[1] * x)
    data = 2 * lsim(([1], [1, 0.5]), cause, np.arange(40))[1][:, None]
    learned = []
    for lower in ([1], Gaussian([1], 1e-14)):
        upper = Level(leaking, [0], [0], Gaussian([0.7, 1.5]), causal=4, hidden=4)
        hierarchy = Hierarchy([Level(scaling, (), [0], lower, causal=6), upper], prior=8)
        learned.append(invert(hierarchy, data, prior_mean=cause, sweeps=4).parameters.mean)
    assert_within(*learned, 1e-3)
    assert learned[0][2] / learned[0][1] == pytest.approx(2 / 0.5, rel=0.1)


def test_a_function_may_change_its_arguments():
    def doubling(states, inputs, parameters):
        states *= 2
        return states

    values, jacobian = Equations(doubling, doubling)(np.ones((1, 1)), *np.ones((2, 1, 0)))
    assert_within(np.append(values, jacobian), np.full(4, 2), 1e-9)


def first_point_only(states, inputs, parameters):
    return inputs[:1], np.ones((1, 1, 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: recognise(growth(), np.zeros((5, 2))), r"must be \[time, 1\]"),
        (lambda: recognise(growth(), np.full((5, 1), np.nan)), "NaN"),
        (lambda: recognise(growth(), np.zeros((5, 1)), [1, 2]), r"parameters must be \[..., 1\]"),
        (
            lambda: recognise(
                Hierarchy([Level(first_point_only, inputs=[0])]), np.zeros((2, 5, 1)), threads=1
            ),
            "given 2 points",
        ),
        (lambda: Level(first_point_only, Gaussian([1])), "take no prior"),
        (lambda: Hierarchy([Level(lambda x, v, _: x, [1])]).places, "Wrap plain functions"),
        (
            lambda: Hierarchy([Level(Equations(lambda *_: 0, lorenz), [1, 2, 3])]).places,
            "gave 1 rate",
        ),
        (lambda: Hierarchy([Level(Equations(lambda *_: None, lorenz), [1])]).places, "not None"),
        (lambda: invert(growth(), np.zeros((2, 5, 1))), "one .* array"),
        (lambda: Hierarchy([Level(growth().levels[0].equations, [1], causal=99)]), "within ±32"),
        (lambda: Hierarchy([*growth().levels] * 2).places, "Level 2 gave 2 values"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(zoo.InputError, match=message):
        call()
