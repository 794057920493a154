"""The speech model against SPM. These arrays are made from recordings, and kept with them."""

import numpy as np
import pytest
import torch

import zoo
import zoo_dem
from helpers import assert_within
from zoo_birdsong import Module, trim

SCHEME = zoo_dem.Scheme(terms=16)


@pytest.fixture
def oracle(material):
    def load(name):
        with np.load(material / "oracles/dem" / f"{name}.npz") as arrays:
            return dict(arrays)

    return load


def recognise(expected, word, hidden):
    hierarchy = Module().hierarchy((3, 3), hidden, SCHEME)
    return zoo_dem.recognise(hierarchy, expected[word], expected["I"].ravel())


def test_the_constants_and_the_free_run(oracle):
    expected, module = oracle("speech_recognition"), Module()
    assert_within(module.weights, expected["W"], 1e-15)
    assert_within(module.inhibition, expected["rho"], 0)
    assert_within(module.initial_sequence, expected["x0"][6:], 1e-15)
    assert_within(module.generate(expected["I"], 100)[1], expected["free_run"], 1e-4)


def test_recognition_with_soft_precisions(oracle):
    expected = oracle("speech_recognition")
    trace = recognise(expected, "y_zero", (6, 8))
    for name, ours in zip("xvzw", vars(trace).values(), strict=True):
        assert_within(ours, expected[f"soft_{name}"], 1e-5)
    assert_within(np.sum(trace.causal_errors**2), expected["soft_score"], 1e-5)


@pytest.mark.parametrize(("case", "word"), [("match", "y_zero"), ("mismatch", "y_three")])
def test_recognition_with_the_papers_precisions(oracle, case, word):
    expected = oracle("speech_recognition")
    trace = recognise(expected, word, (12, 20))
    for name, ours, tolerance in zip(
        "xvzw", vars(trace).values(), (0.05, 0.02, 0.002, 0.05), strict=True
    ):
        assert_within(ours, expected[f"{case}_{name}"], tolerance)
    assert np.sum(trace.causal_errors**2) == pytest.approx(expected[f"{case}_score"], rel=0.003)
    assert_within(trace.causes, expected[f"{case}_accurate_v"], 1e-4)
    assert_within(trace.causal_errors, expected[f"{case}_accurate_z"], 1e-4)


def test_learning_with_the_papers_precisions(oracle):
    expected, hierarchy = oracle("speech_learning"), Module().hierarchy((7, 16), (0, 24), SCHEME)
    first = zoo_dem.invert(hierarchy, expected["y"], sweeps=1)
    assert_within(first.parameters.mean, expected["paper_I_first"].ravel(), 0.03)
    posterior = zoo_dem.invert(hierarchy, expected["y"])
    assert_within(posterior.parameters.mean, expected["paper_I"].ravel(), 0.03)
    assert posterior.free_energy == pytest.approx(expected["paper_F"], rel=0.02)
    assert_within(Module().regress(expected["y"]), expected["regression_I"], 1e-4)


def test_learning_where_the_mean_field_terms_hold_i_near_zero(oracle):
    expected, hierarchy = oracle("speech_learning"), Module().hierarchy((7, 17), (0, 12), SCHEME)
    posterior = zoo_dem.invert(hierarchy, expected["y"], sweeps=3)
    assert_within(posterior.parameters.mean, expected["strict_I"].ravel(), 1e-5)
    for name, ours in zip("xvz", vars(posterior.trace).values(), strict=False):
        assert_within(ours, expected[f"strict_{name}"], 1e-3)
    assert posterior.free_energy == pytest.approx(expected["strict_F"], rel=1e-4)
    without = zoo_dem.invert(hierarchy, expected["y"], sweeps=3, mean_field=False).parameters.mean
    assert np.corrcoef(without, expected["regression_I"].ravel())[0, 1] > 0.9


def test_the_front_end_recipe_from_the_recording(oracle, material):
    expected = oracle("front_end")
    speech, rate_hz = zoo.read_audio(material / "data/fsdd/recordings/0_jackson_0.wav")
    assert len(speech[trim(speech, rate_hz)]) == len(expected["wave"])
    backbone = zoo.create(
        "backbone", "birdsong.paper", labels=["a", "b"], frontend={"rate_hz": 8000}
    )
    heard = zoo.hear(backbone, [zoo.Mixture(speech, speech, rate_hz)], torch.device("cpu"))
    assert_within(backbone.data(heard)[0], expected["features"], 1e-3)
    features = 1e4 * torch.from_numpy(expected["cochleagram"]).double().T.flip(0)[None]
    assert_within(backbone.data(zoo.Sounds(features, heard.frames))[0], expected["features"], 1e-6)
