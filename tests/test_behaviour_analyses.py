"""Confusions, coefficients and listeners."""

import numpy as np
import pandas as pd
import pytest
import torch

import zoo
from helpers import Recorder
from zoo_metrics.human import correlations, listeners


class YesThenNo(zoo.Dynamics):
    def unroll(self, network, sounds, parameters, steps):
        for word in ("yes", "no"):
            scores = torch.tensor([float(label == word) for label in network.backbone.labels])
            yield zoo.Step(scores.to(sounds.features).expand(len(sounds.features), -1))


def test_confusions_of_a_model_that_knows_one_word():
    result = zoo.run(dynamics=YesThenNo(), analysis="confusion", noise="pink", snr=0, limit=30)
    table = result.findings["confusion"].table
    assert table["predicted"].tolist() == ["yes"] * 10 + ["no"] * 10
    assert set(zip(table["count"], table["proportion"], strict=True)) == {(3, 1)}
    assert result.findings["confusion"].summary.iloc[0].tolist() == ["down", "no", "0.0", "100.0"]


def test_coefficients_are_those_that_were_held():
    held = {"feedforward": 0.5, "feedback": 0.3, "error": 0.01}
    result = zoo.run(dynamics=held, analysis="coefficients", noise="pink", snr=0, limit=2)
    table = result.findings["coefficients"].table.set_index("level")
    roles = ["feedforward", "feedback", "memory", "error"]
    assert table.loc["conv1", roles].tolist() == pytest.approx([0.5, 0.3, 0.2, 0.01])
    assert table.loc["conv5", roles].tolist() == pytest.approx([0.5, 0, 0.5, 0.01])


def test_the_error_share_is_how_far_the_error_term_alone_moves_a_level():
    recorder, only_error = Recorder(), {"feedforward": 0, "feedback": 0, "error": 0.05}
    settings = {"noise": "pink", "snr": 0, "limit": 6, "steps": 1, "batch_size": 4}
    result = zoo.run(dynamics=only_error, analysis=["coefficients", recorder], **settings)
    for row in result.findings["coefficients"].table.itertuples():
        before, after = (recorder.rows(row.level, step) for step in (0, 1))
        moved = np.linalg.norm(after - before, axis=1) / np.linalg.norm(before, axis=1)
        assert row.error_share == pytest.approx(moved.mean(), rel=0.01)


@pytest.mark.parametrize(
    ("correct", "expected_db"),
    [
        ([0.1, 0.4, 0.8], -2.25),
        ([0.6, 0.4, 0.6], -1.5),
        ([0.5, 0.7, 0.8], -np.inf),
        ([0.1, 0.2, 0.4], np.inf),
    ],
)
def test_thresholds_are_interpolated_and_never_extrapolated(correct, expected_db):
    assert zoo.threshold_db(np.array([-6, -3, 0]), np.array(correct)) == pytest.approx(expected_db)


def test_only_a_model_that_tells_the_noises_apart_correlates_within_snr():
    heard = listeners().query("background in ['auditory scenes', '8-speaker babble']")
    human = heard["listeners"].to_numpy()
    by_snr = heard.groupby("snr_db")["listeners"].transform("mean").to_numpy()
    models = np.transpose([0.3 + human / 2, by_snr, by_snr - 0.1 * (human - by_snr)])
    found = correlations(heard, zoo.Resampled(models, {}))
    assert (found[["r", "r_snr_alone"]] > 0.85).all(axis=None)
    assert found["r_within_snr"].tolist() == pytest.approx([1, np.nan, -1], nan_ok=True)


def test_listeners_are_matched_only_to_their_own_backgrounds():
    noises = ["scene", "pink", {"name": "babble", "talkers": 2}]
    result = zoo.run(dynamics="feedforward", analysis="human", noise=noises, snr="-9,0,3", limit=20)
    finding = result.findings["human"]
    assert finding.table["model"].tolist() == pytest.approx(result.accuracy["accuracy"].tolist())
    assert finding.table.dropna()["noise"].tolist() == ["scene"] * 3
    assert finding.details["thresholds"]["listeners_srt_db"][0] == pytest.approx(-1.78, abs=0.01)
    assert "vocabulary differs" in finding.caption


def test_the_packaged_means_are_those_of_the_44_listeners(material):
    (path,) = (material / "data" / "human-word-recognition").glob("*.csv")
    each = (
        pd.read_csv(path)
        .query("snr < 100")
        .groupby(["background_condition", "snr"])["correct_word"]
    )
    assert (each.size() == 44).all()
    np.testing.assert_allclose(listeners()["listeners"][:25], each.mean(), atol=1e-4)
