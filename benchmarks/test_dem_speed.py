"""The birdsong model on one synthetic word of 6 bands by 100 steps.

The peer is johmedr/dempy on GitHub, not the dempy on PyPI. It needs symengine, plotly and tqdm.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import zoo_dem
from dense_dem import dense_filter
from helpers import assert_within
from rivals import peer, stand_in
from zoo_birdsong import Module
from zoo_birdsong.module import CHANNEL_LEAK, HOPFIELD_LEAK, HOPFIELD_RATE

pytestmark = [
    *(pytest.mark.only_on("cpu"), pytest.mark.usefixtures("one_core")),
    pytest.mark.filterwarnings("ignore"),
]

FAITHFUL = zoo_dem.Scheme(terms=16)
LIGHT = zoo_dem.Scheme(state_order=2, cause_order=0, last_row="consistent", terms=8)
# dempy runs only when causes have as many orders as states, so it is compared with this.
EQUAL_ORDERS = zoo_dem.Scheme(cause_order=6, terms=16)

# Log-precisions: causal, then hidden.
RECOGNITION = (3, 3), (12, 20)
LEARNING = (7, 16), (0, 24)
SOFTER_LEARNING = (7, 16), (0, 16)  # at 24, dempy's covariances are indefinite and its I diverges


def vocabulary(module):
    """I for ten modules, and the first one's word with a little smooth noise."""
    random = np.random.default_rng(0)
    drives = random.uniform(0, 0.25, (10, module.bands, module.populations))
    noise = gaussian_filter1d(random.standard_normal((100, module.bands)), 2, axis=0)
    return drives, module.generate(drives[0], 100)[0] + 0.05 * noise


@pytest.fixture
def dempy(monkeypatch):
    monkeypatch.setattr(np, "math", math, raising=False)  # it predates NumPy 2
    return peer("dempy.dem_hgm") and peer("dempy")


def dempy_inversion(dempy, causal, hidden, drives=None):
    """The same module, with compiled analytic derivatives. Without ``drives``, it learns I.

    Known drives go in as constants, which spares dempy its derivatives by the parameters.
    """
    symengine, module = peer("symengine"), Module()
    bands, size = module.bands, module.populations
    exp, tanh = (np.vectorize(each, otypes=[object]) for each in (symengine.exp, symengine.tanh))

    def network(units, causes, parameters):
        driven = (parameters.reshape(bands, size) if drives is None else drives) @ causes
        return HOPFIELD_RATE * (module.weights @ tanh(units) - HOPFIELD_LEAK * units + driven)

    def sequence(states, *_):
        a, b = states[:size], states[size:]
        change = 1 - CHANNEL_LEAK * a - module.inhibition @ (1 / (1 + exp(-a)))
        return np.vstack([change, exp(a) - b * exp(a).sum()])

    def level(index, flow, output, states, inputs, free=0):
        sizes = {"n": len(states), "m": inputs, "x": states.copy()}
        noise = {"V": np.exp([causal[index]]), "W": np.exp([hidden[index]])}
        # A level must have a parameter, so one that has none gets a fixed dummy.
        prior = {"pE": np.zeros(free or 1), "pC": np.eye(free) if free else None}
        return dempy.GaussianModel(fsymb=flow, gsymb=output, **sizes, **noise, **prior)

    free = bands * size if drives is None else 0
    model = dempy.HierarchicalGaussianModel(
        level(0, network, lambda units, *_: units, np.zeros(bands), size, free),
        level(1, sequence, lambda states, *_: states[size:], module.initial_sequence, 0),
    )
    if free:  # these are zero, but dempy takes the derivative of a constant to be that constant
        model[0].d2f.dx.dp = model[0].d2g.dx.dp = lambda *_: np.zeros((bands, bands, free))
    return dempy.DEMInversion(model, EQUAL_ORDERS.state_order, EQUAL_ORDERS.cause_order)


def recognition(scheme, modules=1, bands=6):
    drives, word = vocabulary(Module(bands))
    hierarchy, known = Module(bands).hierarchy(*RECOGNITION, scheme), drives[:modules]
    return partial(zoo_dem.recognise, hierarchy, word, known.reshape(modules, -1), threads=1)


def with_dempy(inversion, word):
    result = inversion.run(word, nE=1, nM=1)
    return result.qU.x[:, 0], result.qU.v[:, 0], result.qP.P, np.array(result.qE)


def with_dense_matrices(drives, word):
    hierarchy = Module().hierarchy(*RECOGNITION, EQUAL_ORDERS)
    network, sequence = hierarchy.levels
    known = replace(
        network, equations=lambda x, v, _: network.equations(x, v, drives.reshape(1, -1))
    )
    return dense_filter(replace(hierarchy, levels=[known, sequence]), word, np.zeros((100, 0)))


@pytest.mark.parametrize("scheme", [FAITHFUL, EQUAL_ORDERS], ids=["faithful", "equal_orders"])
def test_recognition(race, dempy, scheme):
    drives, word = vocabulary(Module())
    rival = {stand_in("NumPy", "dempy"): partial(with_dense_matrices, drives[0], word)}
    if dempy:
        inversion = dempy_inversion(dempy, *RECOGNITION, drives[0])
        rival = {"dempy, d = 6": partial(with_dempy, inversion, word)}
    ours, same = recognition(scheme), recognition(EQUAL_ORDERS)()
    contestants = {f"ours, d = {scheme.cause_order}": ours} | rival
    trace, (states, causes, *more) = race("DEM recognition", contestants, rounds=5, warm=False)
    # dempy's ridge on the states scales with float32's epsilon, and ours with float64's.
    assert_within(states, same.states[0], 0.01)
    assert_within(causes, same.causes[0], 2e-3)
    if dempy:
        errors = same.causal_errors[0]
        assert_within(more[-1][:, : errors.shape[1]], errors, 1e-3)
    finer = recognition(scheme.model_copy(update={"terms": 32}))()
    assert_within(trace.causal_errors, finer.causal_errors, 1e-3)


def test_ten_modules(race):
    contestants = {
        "light, 16 bands": recognition(LIGHT, 10, 16),
        "faithful": recognition(FAITHFUL, 10),
    }
    for trace in race("DEM recognition, each of ten modules", contestants, clips=10):
        assert np.sum(trace.causal_errors**2, axis=(1, 2)).argmin() == 0


def test_learning(race):
    drives, word = vocabulary(Module())
    learn = partial(zoo_dem.invert, Module().hierarchy(*LEARNING, FAITHFUL), word)
    (posterior,) = race("DEM learning of one clip, in full", {"ours": learn}, rounds=3)
    assert_within(posterior.parameters.mean, drives[0].ravel(), 0.06)


def test_one_sweep_of_learning(race, dempy):
    if not dempy:
        pytest.skip("dempy is not installed, and there is no plain implementation of learning")
    word, hierarchy = vocabulary(Module())[1], Module().hierarchy(*SOFTER_LEARNING, EQUAL_ORDERS)
    sweep = partial(zoo_dem.invert, hierarchy, word, sweeps=1)
    sweep()
    rival = partial(with_dempy, dempy_inversion(dempy, *SOFTER_LEARNING), word)
    ours, (states, causes, drives, _) = race(
        "One sweep of DEM learning, d = 6", {"ours": sweep, "dempy": rival}, rounds=1, warm=False
    )
    assert_within(states, ours.trace.states, 0.03)
    assert_within(causes, ours.trace.causes, 0.01)
    # Only the direction of the step agrees. Its length depends on the variances of the causes,
    # which are so large here that the ridge limits them.
    assert np.corrcoef(drives[:-1, 0], ours.parameters.mean)[0, 1] > 0.99
