import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zoo
from helpers import tone, write_sound
from zoo.comparing.measures import Measures
from zoo.comparing.saved_runs import SavedRun
from zoo.stats.signatures import TOLERANCE, signature

TRIALS = {"noise": "pink,scene", "snr": [-9, 3], "limit": 30}
PLAIN = {"dynamics": "feedforward", "noise": "pink", "snr": 0, "limit": 10}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    zoo.run(dynamics="feedforward", **TRIALS).save(folder / "plain", report=False)
    zoo.run(dynamics="predify", **TRIALS).save(folder / "predify", report=False)
    zoo.run(backbone="birdsong", **TRIALS).save(folder / "dem", report=False)
    return [folder / name for name in ("plain", "predify", "dem")]


def rewritten(source, name, change):
    shutil.copytree(source, name)
    trials = pd.read_csv(source / "trials.csv", keep_default_na=False)
    change(trials).to_csv(f"{name}/trials.csv", index=False)
    return name


def test_it_ranks_the_cnn_and_dem(runs, cli):
    shown = cli("compare", runs[0].parent, "--baseline", "feedforward", "--out", "both").stdout
    assert "3 runs on the same 120 trials" in shown
    ranking = pd.read_csv("both/ranking.csv").set_index("folder")
    assert ranking["accuracy"].is_monotonic_decreasing
    assert (ranking["ms_per_trial"] > 0).all()
    last = {}
    for run in runs:
        trials = pd.read_csv(run / "trials.csv")
        last[run] = trials[trials["step"] == trials["step"].max()]["correct"].mean()
        assert ranking.loc[str(run), "accuracy"] == pytest.approx(last[run])
    assert ranking.loc[str(runs[2]), "difference"] == pytest.approx(last[runs[2]] - last[runs[0]])
    assert ranking.loc[str(runs[2]), "difference_high"] < 0

    # Step 0 of predify is the feedforward run, so its own paired gain is the oracle.
    curves = pd.read_csv("both/curves.csv").query("run == 'kell + deconv + predify'")
    own = pd.read_csv(runs[1] / "accuracy.csv").query("step == 4")
    for ours, theirs in (("accuracy", "accuracy"), ("difference", "gain")):
        for end in ("", "_low", "_high"):
            np.testing.assert_allclose(curves[ours + end], own[theirs + end], atol=1e-9)
    assert len(pd.read_csv("both/pairs.csv")) == 3
    assert Path("both/report.html").read_text(encoding="utf-8").count("<img") == 2


def test_thresholds_are_where_curves_cross(runs):
    def with_shares(low, high):
        def change(trials):
            rank = trials.groupby(["noise", "snr_db"]).cumcount()
            return trials.assign(
                correct=1 * (rank * 7 % 30 < np.where(trials.snr_db < 0, low, high))
            )

        return change

    first = rewritten(runs[0], "first", with_shares(6, 24))
    second = rewritten(runs[0], "second", with_shares(9, 27))
    found = zoo.compare(first, second).thresholds.query("noise == 'pink'").set_index("run")
    assert found["srt_db"].tolist() == pytest.approx([-5, -3])
    better = found.loc["kell + feedforward, second"]
    assert better["difference_db_low"] < better["difference_db"] == pytest.approx(-2)
    assert better["srt_db_low"] < -5 < better["srt_db_high"]
    assert zoo.compare(first, srt_at=90).thresholds["srt_db"].tolist() == [np.inf] * 2


def test_threshold_intervals_cover_the_truth():
    """Speakers and backgrounds shift the curve alike for two models, one of them 1.5 dB better."""
    rng, snrs_db = np.random.default_rng(0), np.arange(-9.0, 4, 3)
    item, snr_db = np.tile(np.arange(200), len(snrs_db)), snrs_db.repeat(200)
    covered = []
    for _ in range(150):
        background = rng.integers(5, size=len(item))
        level = snr_db + rng.normal(0, 2, 20)[item % 20] + rng.normal(0, 1, 5)[background]
        columns = {"item": item, "speaker": item % 20, "background": background}
        trials = pd.DataFrame(columns).astype(str).assign(noise="scene", snr_db=snr_db)
        outcomes = (rng.logistic(srt_db, 3, len(item)) < level for srt_db in (-2, -3.5))
        runs = [SavedRun("", (), {}, trials, np.int8(one)[None, None]) for one in outcomes]
        better = Measures(runs, runs[0]).thresholds(0.5).dropna(subset="difference_db").iloc[0]
        truths = {"srt_db": -3.5, "difference_db": -1.5}
        covered.append([better[f"{n}_low"] < x < better[f"{n}_high"] for n, x in truths.items()])
    assert (np.mean(covered, axis=0) >= 0.9).all()


def test_the_order_of_rows_and_the_form_of_a_run_do_not_matter(runs):
    shuffled = rewritten(runs[1], "shuffled", lambda trials: trials.sample(frac=1, random_state=0))
    in_memory = zoo.run(dynamics="predify", batch_size=7, **TRIALS)
    (difference,) = zoo.compare(shuffled, in_memory).pairs.itertuples()
    assert (difference.n, difference.difference) == (120, 0)
    assert difference.difference_high < 0.03


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "same --seed"),
        ({"snr": 3}, "same --snr"),
        ({"noise": "white"}, "same --noise"),
    ],
)
def test_other_trials_are_never_paired(change, message):
    with pytest.raises(zoo.InputError, match=f"Nothing can be paired.*{message}"):
        zoo.compare(zoo.run(**PLAIN), zoo.run(**PLAIN | change))


def test_other_sounds_under_the_same_names_are_never_paired():
    results = []
    for hz in (300, 301):
        results.append(zoo.run(**PLAIN | {"noise": write_sound("hum.wav", tone(hz, 4))}))
    columns = ["item", "noise", "snr_db", "background", "seed"]
    assert results[0].trials[columns].equals(results[1].trials[columns])
    with pytest.raises(zoo.InputError, match="the sounds differ"):
        zoo.compare(results)


def test_a_signature_survives_rounding_but_not_another_noise():
    rng = np.random.default_rng(0)
    for samples in (161, 16000, 200_000):
        sound, other = rng.standard_normal((2, samples), np.float32)
        gaps = [np.abs(signature(sound + x * other) - signature(sound)).max() for x in (1e-6, 0.01)]
        assert gaps[0] < TOLERANCE / 10
        assert gaps[1] > TOLERANCE


def test_overlapping_runs_are_cut_and_unlike_ones_are_kept_apart():
    small, large = zoo.run(**PLAIN), zoo.run(**PLAIN | {"limit": 20, "dynamics": "predify"})
    overlap = zoo.compare(large, large, small, small)
    assert (
        zoo.compare(large, small, baseline=small)
        .ranking.query("gain.isna()")
        .difference.isna()
        .all()
    )
    assert overlap.curves["n"].tolist() == [10] * 4
    assert "Only the 10 trials that all runs share" in overlap.notes[0]

    apart = zoo.compare(small, zoo.run(**PLAIN | {"seed": 1}), zoo.run(**PLAIN))
    assert apart.ranking["group"].tolist() == [1, 1, 2]
    assert apart.pairs["group"].tolist() == [1]
    assert "Group 2 is not paired" in apart.notes[0]


def test_runs_that_agree_in_one_noise_only():
    noises = [["pink", {"name": "babble", "talkers": talkers}] for talkers in (2, 3)]
    two, three = (zoo.run(**PLAIN | {"noise": noise}) for noise in noises)
    assert zoo.compare(two, three, two, three).ranking["group"].tolist() == [1, 1, 2, 2]
    assert set(zoo.compare(two, three).curves["noise"]) == {"pink"}


def test_starts_draws_and_clean_speech():
    trials = {"noise": "clean,pink", "snr": 0, "limit": 10, "draws": 2}
    fitted = zoo.run(dynamics={"batches": 1, "batch_size": 4}, starts=2, steps=1, **trials)
    comparison = zoo.compare(zoo.run(dynamics="feedforward", **trials), fitted)
    curve = comparison.curves.query("run == 'kell + deconv + predify'")
    own = fitted.accuracy.query("step == 1")
    assert curve["n"].tolist() == [10, 20]
    np.testing.assert_allclose(curve["difference_low"], own["gain_low"])
    assert comparison.thresholds.empty
    comparison.save("report")


def test_names_tell_runs_apart_and_stay_text():
    noise = write_sound("=<script>$x^2$.wav", tone(300, 4))
    held = {"feedforward": 1, "feedback": 0}
    rules = [{"dynamics": held | {"error": error}, "noise": noise} for error in (0, 0.5)]
    comparison = zoo.compare([zoo.run(**PLAIN | rule) for rule in rules], out="report")
    assert {name.split(", ")[1] for name in comparison.ranking["run"]} == {
        "dynamics.error=0.0",
        "dynamics.error=0.5",
    }
    assert "<script>" not in Path("report/report.html").read_text(encoding="utf-8")
    assert pd.read_csv("report/curves.csv")["noise"][0].startswith("'=")


def test_bad_folders_are_named(runs, cli):
    cut = rewritten(runs[1], "cut", lambda trials: trials.query("step < 2"))
    newer = rewritten(runs[1], "newer", lambda trials: trials)
    Path("newer/run.json").write_text(json.dumps({"format": 2}))
    for arguments, message in (
        (["nowhere"], "nowhere is not a finished run"),
        ([cut], "cut is not as zoo run left it"),
        ([newer], "newer was saved by a newer"),
        (["--baseline", "other"], "--baseline other is no run"),
        (["--srt-at", "0.5"], "give a per cent"),
        (["--out", "cut"], "will not be overwritten"),
    ):
        assert message in cli("compare", runs[0], *arguments, status=2).stderr


def test_comparing_needs_no_torch(runs):
    code = f"import sys, zoo; zoo.compare({str(runs[0])!r}); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
