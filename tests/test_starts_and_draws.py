import threading

import numpy as np
import pandas as pd
import pytest
import torch

import zoo
from zoo_predify import fitting

SMALL = {"noise": "scene", "snr": -6, "limit": 10, "steps": 1}
BRIEF = {"batches": 2, "batch_size": 4, "fit_steps": 1}
ROLES = ["feedforward", "feedback", "error"]


def test_draws_add_fresh_noise_and_keep_the_first():
    one, three = (
        zoo.run(**SMALL | {"noise": "scene,clean", "steps": 0}, dynamics="feedforward", draws=n)
        for n in (1, 3)
    )
    first = three.trials.query("draw == 0").drop(columns="draw").reset_index(drop=True)
    pd.testing.assert_frame_equal(first, one.trials)
    assert (
        three.trials.query("noise == 'scene'").groupby("item")["background"].nunique() > 1
    ).any()
    assert three.accuracy["n"].tolist() == [30, 10]


def test_each_start_is_the_fit_that_it_would_be_alone_on_the_same_trials():
    together = zoo.run(**SMALL, dynamics=BRIEF, starts=3, analysis="coefficients")
    alone = zoo.run(**SMALL, dynamics=BRIEF | {"start": 2}, analysis="coefficients")
    fitted = together.findings["coefficients"].table.set_index("start")[ROLES]
    np.testing.assert_allclose(
        fitted.loc[2], alone.findings["coefficients"].table[ROLES], rtol=1e-3
    )
    assert not np.allclose(fitted.loc[0], fitted.loc[2], atol=0.05)
    last = together.trials.query("start == 2").drop(columns="start").reset_index(drop=True)
    pd.testing.assert_frame_equal(last, alone.trials)
    each = together.findings["accuracy"].details["starts"].groupby("step")["accuracy"].mean()
    assert together.accuracy["accuracy"].tolist() == pytest.approx(each.tolist())
    assert together.accuracy["n"].tolist() == [10, 10]


@pytest.mark.usefixtures("two_threads")
def test_conditions_and_starts_that_share_a_pass_are_fitted_as_if_apart(monkeypatch):
    def fitted(home):
        monkeypatch.setenv("ZOO_HOME", home)
        settings = SMALL | {"snr": "-9,3", "starts": 2, "device": "cpu"}
        result = zoo.run(**settings, dynamics=BRIEF, analysis="coefficients")
        return result.findings["coefficients"].table[ROLES]

    apart = fitted("apart")
    monkeypatch.setattr(fitting, "choose_fits_per_pass", lambda *_: 3)
    np.testing.assert_allclose(fitted("together"), apart, rtol=1e-3)


def test_a_fit_in_bfloat16_is_close_to_one_in_float32():
    full, half = (
        zoo.run(
            **SMALL,
            dynamics=BRIEF | {"fit_precision": precision, "batch_size": 16},
            analysis="coefficients",
        )
        .findings["coefficients"]
        .table[["feedforward", "feedback"]]
        .to_numpy()
        for precision in ("float32", "bfloat16")
    )
    assert 0 < np.abs(full - half).mean() < 0.02


@pytest.mark.parametrize("safe", [False, True])
def test_only_a_component_that_says_it_is_safe_meets_other_threads(two_threads, safe):
    threads = set()

    class Witness(zoo.Dynamics):
        thread_safe = safe

        def unroll(self, network, sounds, parameters, steps):
            threads.add(threading.current_thread())
            yield zoo.Step(network.backbone(sounds.features))

    settings = {"noise": "pink", "limit": 10, "device": "cpu"}
    trials = zoo.run(dynamics=Witness(), **settings).trials
    assert (threads == {threading.main_thread()}) != safe
    pd.testing.assert_frame_equal(trials, zoo.run(dynamics="feedforward", **settings).trials)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --starts 2 --dynamics feedforward", "nothing to fit"),
        ("run --starts 100 --draws 1000", "the limit is 50,000,000"),
        ("train --name x --noise pink --set backbone.withheld_noise=pink", "leave one to train in"),
    ],
)
def test_refusals(cli, arguments, message):
    assert message in cli(*arguments.split(), status=2).stderr


def test_a_withheld_noise_does_not_reach_the_backbone(tiny):
    tiny["dynamics"] = "feedforward"
    del tiny["feedback"]
    zoo.train("plain", **tiny | {"noise": "white"})
    tiny["backbone"]["withheld_noise"] = "pink"
    zoo.train("withheld", **tiny | {"noise": "pink,white"})
    plain, withheld = (zoo.create("backbone", name).words.weight for name in ("plain", "withheld"))
    assert torch.equal(plain, withheld)
