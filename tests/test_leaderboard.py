from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.components.pairings import every_pairing
from zoo.ranking.job import packaged

TRIALS = {"data": "demo", "noise": "clean,pink", "snr": 0, "limit": 20}


@pytest.fixture
def plain(tiny):
    for name in ("plain", "twin"):
        zoo.train(name, **tiny | {"feedback": None, "dynamics": "feedforward"})


def test_its_figures_are_those_of_plain_runs(tiny, plain, cli):
    zoo.train("mine", **tiny, also={"name": "precision", "batches": 2, "batch_size": 4})
    flags = [word for name, value in TRIALS.items() for word in (f"--{name}", value)]
    page = cli("leaderboard", "mine", "plain", *flags, "--out", "board").stdout
    assert page == Path("board/leaderboard.md").read_text(encoding="utf-8")
    assert "zoo leaderboard mine plain --data demo --noise clean,pink --snr 0.0 --limit 20" in page

    table = pd.read_csv("board/leaderboard.csv")
    assert table["accuracy"].is_monotonic_decreasing
    assert (table["ms_per_trial"] > 0).all()
    rows = table.set_index("dynamics")
    assert set(rows.index) == {"predify", "precision", "feedforward"}
    assert rows.loc["feedforward", ["gain", "shuffled_gain"]].isna().all()
    own, control = (
        zoo.run(backbone="mine", feedback=name, **TRIALS).accuracy.iloc[-1]
        for name in ("deconv", "shuffled")
    )
    np.testing.assert_allclose(
        rows.loc["predify", ["pink +0", "gain_low", "shuffled_gain", "over_shuffled"]].astype(
            float
        ),
        [own.accuracy, own.gain_low, control.gain, own.gain - control.gain],
        atol=1e-5,
    )
    again = cli("leaderboard", "mine", *flags, "--out", "board").stderr
    assert again.count("already done") == 4


def test_models_on_other_trials_are_not_ranked_together(plain):
    assert len(zoo.leaderboard("plain,twin", **TRIALS).table) == 2
    entry = Path("home/models/twin/registry.yaml")
    tested = next(
        item.speaker for item in zoo.create("corpus", "demo").items() if item.split == "test"
    )
    entry.write_text(entry.read_text().replace("train: [", f"train: [{tested}, "))
    with pytest.raises(zoo.InputError, match="not tested on the same trials"):
        zoo.leaderboard("plain,twin", **TRIALS | {"limit": 100})


def test_the_docs_rank_every_packaged_pairing():
    page = (Path(__file__).parent.parent / "docs/leaderboard.md").read_text(encoding="utf-8")
    for name in packaged():
        entry = zoo.read_registry().models[name]
        for feedback, dynamics in every_pairing(entry.feedback, entry.dynamics, entry.also):
            assert f"| {name} | {feedback.name} | {dynamics.name} |" in page
