"""Each analysis of activity, on models whose answer is known or can be had by brute force."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.linalg import hadamard

import zoo
from helpers import Recorder, Staged, tone, write_sound
from zoo_metrics.dimensionality import measure
from zoo_metrics.natural_sounds import best_excerpt
from zoo_metrics.stationarity import variability

ONE_CONDITION = {"noise": "scene", "snr": -3, "limit": 20}
PATTERN = torch.randn(75, 100, generator=torch.Generator().manual_seed(0))


def find(analysis, **settings):
    result = zoo.run(analysis=analysis, **ONE_CONDITION | settings)
    return list(result.findings.values())[1]


@pytest.mark.parametrize(("draws", "batch_size"), [(1, 32), (3, 7)])
def test_denoising_equals_the_mean_over_all_pairs(draws, batch_size):
    recorder = Recorder()
    table = find(["denoising", recorder], draws=draws, batch_size=batch_size, steps=1).table
    word = np.arange(20 * draws) % 20
    for row in table[table["level"].isin(["conv2", "conv5"])].itertuples():
        noisy, clean = (recorder.rows(row.level, row.step, one) for one in ("step", "clean_step"))
        r = np.corrcoef(noisy, clean)[: len(word), len(word) :]
        expected = len(word), r.diagonal().mean(), r[word[:, None] != word].mean()
        assert (row.n, row.r, row.r0) == pytest.approx(expected, abs=1e-5)


def test_a_constant_pattern_fools_the_papers_denoising_index_but_not_ours():
    rule = Staged(
        lambda x: {"a": x},
        lambda x: {"a": x + 2 * x.std(dim=(1, 2), keepdim=True).mean() * PATTERN.to(x)},
    )
    finding = find("denoising", dynamics=rule)
    before, after = finding.table.to_dict("records")
    assert after["r"] > before["r"] + 0.2
    assert after["paper_index"] > before["paper_index"] + 0.3
    assert after["index"] == pytest.approx(before["index"], abs=0.02)


def test_denoising_is_whole_without_noise_and_less_in_more():
    table = find("denoising", dynamics="feedforward", noise="pink,clean", snr="-9,3").table
    index = table.groupby("snr_db")["index"].mean()
    assert index[np.inf] == pytest.approx(1, abs=1e-5)
    assert 0 < index[-9] < index[3] < 1


def test_trials_that_diverge_are_left_out_of_the_measures():
    def every_other(features):
        levels = features.clone()
        levels[::2] = torch.nan
        return {"a": levels}

    result = zoo.run(
        dynamics=Staged(every_other), analysis="denoising,dimensionality", **ONE_CONDITION
    )
    assert result.findings["denoising"].table["n"].item() == 10
    for name in ("denoising", "dimensionality"):
        assert result.findings[name].table.notna().all(axis=None)


@pytest.mark.parametrize("rank", [1, 4, 15])
def test_dimensionality_of_equal_orthogonal_directions(rank):
    samples = torch.zeros(16, 1, 40)
    samples[:, 0, :rank] = torch.tensor(hadamard(16)[:, 1 : rank + 1])
    auc, ratio = measure(samples + 7, {}).value
    assert ratio == pytest.approx(rank)
    assert auc == pytest.approx(np.minimum(np.arange(1, 16) / rank, 1).mean(), abs=1e-5)


def test_dimensionality_equals_a_plain_svd_whatever_the_batch_size():
    recorder = Recorder()
    analysis = {"name": "dimensionality", "units": 5000, "sounds": 10}
    table = find([analysis, recorder], batch_size=3, steps=1).table
    for row in table[table["level"] == "conv4"].itertuples():
        rows = recorder.rows("conv4", row.step)[::2]
        singular = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)[:9]
        assert row.auc == pytest.approx((singular.cumsum() / singular.sum()).mean())
        assert row.participation_ratio == pytest.approx(
            (singular**2).sum() ** 2 / (singular**4).sum()
        )


def test_effects_have_the_sign_of_a_collapse_with_depth_and_steps():
    def few(features):
        return features[:, 30, 50, None, None] * PATTERN.to(features)

    rule = Staged(lambda x: {"a": x, "b": few(x)}, lambda x: {"a": few(x), "b": few(x)})
    effects = find("dimensionality", dynamics=rule).details["effects"].set_index("effect")
    assert list(effects.index) == ["depth", "steps"]
    assert (effects["low"] > 0.1).all()
    assert effects["value"]["steps"] == pytest.approx(effects["value"]["depth"] / 2)


def test_reconstruction_equals_plain_r_squared():
    recorder = Recorder()
    table = find(["reconstruction", recorder], batch_size=8, steps=1).table
    decoders = zoo.create("feedback", "deconv", backbone="kell")
    row = table.query("level == 'conv3' and step == 1").iloc[0]
    for column, which in (("r2", "step"), ("r2_clean", "clean_step")):
        steps = [getattr(seen, which) for seen in recorder.seen if seen.index == 1]
        below, above = (
            torch.cat([s.activity[name] for s in steps]).cpu() for name in ("conv2", "conv3")
        )
        residual = (decoders.predict(3, above) - below).square().mean()
        expected = 1 - residual / below.var(dim=(0, 2, 3), correction=0).mean()
        assert row[column] == pytest.approx(expected.item(), abs=1e-5)


def test_shuffled_decoders_keep_their_weights_and_explain_nothing():
    real, shuffled = (
        zoo.create("feedback", name, backbone="kell") for name in ("deconv", "shuffled")
    )
    for before, after in zip(real.parameters(), shuffled.parameters(), strict=True):
        assert torch.equal(before.flatten().sort().values, after.flatten().sort().values)
    held = {"feedforward": 1, "feedback": 0, "error": 0}
    real, shuffled = (
        find("reconstruction", feedback=name, dynamics=held, steps=0).table["r2_clean"]
        for name in ("deconv", "shuffled")
    )
    assert (real > 0.3).all()
    assert (shuffled < 0.05).all()


def test_variability_of_steady_and_alternating_channels():
    assert variability(torch.full((3, 80), 2.0), 100) == 0
    on_and_off = torch.tensor([3.0, 1.0]).repeat_interleave(20).repeat(3, 2)
    assert variability(on_and_off, 100) == pytest.approx(0.5)
    # Switching every 100 ms is averaged away in the longest of the three segments.
    quicker = torch.tensor([3.0, 1.0]).repeat_interleave(10).repeat(3, 4)
    assert variability(quicker, 100) == pytest.approx(1 / 3)


def test_an_excerpt_avoids_digital_silence_even_where_that_is_louder():
    sound = np.concatenate(
        [10 * tone(seconds=0.5), np.zeros(8000), tone(seconds=1.2), np.zeros(999)]
    )
    assert np.abs(best_excerpt(sound, 16000, 1).reshape(100, -1)).max(axis=1) == pytest.approx(0.3)
    assert best_excerpt(sound[:20000], 16000, 1) is None
    assert best_excerpt(tone(seconds=0.5), 16000, 1) is None


def test_stationarity_of_a_unit_that_detects_change():
    rng = np.random.default_rng(0)
    for number, depth in enumerate([0, 0, 0, 0.6, 0.6, 0.6, 2, 2, 2]):
        envelope = np.exp(depth * tone(2, 1.5) / 0.3)
        write_sound(f"own/{number}.wav", 1e-3 * (1 + number) * envelope * rng.normal(size=24000))
    write_sound("own/short.wav")

    def units(features):
        changes = features.unfold(2, 10, 10).mean(3).mean(1).std(1, keepdim=True) > 0.01
        return {"same": features.new_ones(len(features), 1), "triple": 1 + 2.0 * changes}

    finding = find({"name": "stationarity", "path": "own"}, dynamics=Staged(units))
    assert finding.table["ratio"].tolist() == pytest.approx([1, 3])
    thirds = finding.details["sounds"]["third"].tolist()
    assert thirds == ["more_stationary"] * 3 + ["middle"] * 3 + ["less_stationary"] * 3
    assert "less 1 that are copies or lack" in finding.caption


def test_in_esc10_rain_is_stationary_and_dogs_are_not(material):
    finding = find(
        "stationarity", data="speech-commands-mini", dynamics="feedforward", noise="pink"
    )
    shares = finding.details["sounds"].groupby("source")["third"].value_counts(normalize=True)
    assert shares["002 - Rain", "more_stationary"] > 0.6
    assert shares["001 - Dog bark", "less_stationary"] > 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--analysis coefficients --dynamics feedforward", "needs coefficients"),
        ("--analysis reconstruction --dynamics feedforward", "needs errors"),
        ("--analysis dimensionality --limit 2", "Raise --limit"),
        ("--analysis stationarity --set analysis.stationarity.path=nowhere", "no such folder"),
        (
            "--analysis stationarity --set analysis.stationarity.path=.",
            "has 0 distinct sound files",
        ),
        ("--analysis brain", "--set analysis.brain.sounds=FOLDER"),
    ],
)
def test_an_analysis_that_cannot_work_says_why(cli, arguments, message):
    assert message in cli("run", *arguments.split(), status=2).stderr


def test_a_dynamics_that_diverges_loses_only_the_measures_that_cannot_be_had(cli, demo_items):
    np.save("voxels.npy", np.random.default_rng(0).normal(size=(15, 5)))
    for number, item in enumerate(demo_items[:15]):
        write_sound(f"played/{number:02}.wav", zoo.read_audio(item.path, 16000)[0])
    wild = (
        "--set",
        "dynamics.error=1e12",
        "--set",
        "dynamics.feedforward=0.5",
        "--set",
        "dynamics.feedback=0.3",
    )
    scan = ("--set", "analysis.brain.sounds=played", "--set", "analysis.brain.responses=voxels.npy")
    analyses = (
        "denoising,dimensionality,reconstruction,coefficients,stationarity,brain,confusion,human"
    )
    shown = cli(
        "run", "--limit", 6, "--snr", 0, "--analysis", analyses, *wild, *scan, "--out", "out"
    )
    assert "not defined" in shown.stdout
    for name, column in (("denoising", "r"), ("stationarity", "ratio"), ("brain", "ridge_r")):
        top = pd.read_csv(f"out/{name}.csv").query("level == 'conv5'")[column]
        assert top.notna().iloc[[0, -1]].tolist() == [True, False]
