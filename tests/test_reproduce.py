import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo import reproducer
from zoo_papers.predictive import claims
from zoo_papers.predictive.results import ARMS, Results

SMALL = "--limit 8 --set snr=-9,3 --set threshold_snr=[] --set fit_batches=1 --set steps=1"
COMMAND = ("reproduce", "predictive", "--quick", "--backbone", "mine", *SMALL.split())


@pytest.mark.parametrize(
    ("low", "high", "claimed", "verdict"),
    [
        (0.1, 2, {"above": 0}, "holds"),
        (-0.1, 2, {"above": 0}, "cannot tell"),
        (-2, -0.1, {"above": 0}, "fails"),
        (0, 0, {"above": 0}, "fails"),
        (-2, -0.1, {"below": 0}, "holds"),
        (-0.4, 0.4, {"above": -0.5, "below": 0.5}, "holds"),
        (-0.4, 0.6, {"above": -0.5, "below": 0.5}, "cannot tell"),
        (0.6, 0.9, {"above": -0.5, "below": 0.5}, "fails"),
        (np.nan, np.nan, {"above": 0}, "cannot tell"),
    ],
)
def test_the_rule(low, high, claimed, verdict):
    effect = zoo.Estimate((low + high) / 2, low, high)
    assert zoo.Claim("", "", "", effect, "", **claimed).verdict == verdict


def test_a_planted_gain_is_measured_and_one_that_its_control_shares_is_not_credited():
    """Step 0 gets 40% or 80%, and the dynamics add 10 points in pink at -9 dB."""
    levels = {
        "start": [0, 1],
        "noise": ["pink", "white"],
        "snr_db": [-9, 3],
        "item": range(1000),
        "step": [0, 1],
    }
    rows = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    helped = (rows["noise"] == "pink") & (rows["snr_db"] == -9) & (rows["step"] == 1)
    for arm in ARMS:
        tenths = np.where(rows["snr_db"] == -9, 4, 8) + helped * (arm != "no-feedback")
        trials = rows.assign(
            speaker=rows["item"] // 20, background="", correct=1 * (rows["item"] % 10 < tenths)
        )
        Path(arm).mkdir()
        trials.to_csv(f"{arm}/trials.csv", index=False)
    results = Results(Path())
    found = list(claims.accuracy_claims(results))
    assert [claim.effect.mean for claim in found] == pytest.approx([2.5, 2.5, 12.5, 5, 0])
    assert {claim.verdict for claim in found} == {"holds"}
    assert results.gain("paper", minus="no-feedback").low > 2
    assert results.gain("paper", minus="shuffled").low < 0


def test_an_interrupted_reproduction_resumes_and_reports(cli, tiny, monkeypatch):
    zoo.train("mine", **tiny)
    monkeypatch.setattr("zoo.running.result.render_report", lambda *_: b"")  # each run's own
    begun, run = [], reproducer.run_experiment

    def stop_in_the_third(experiment, folder):
        begun.append(folder.name)
        run(experiment, folder)
        if len(begun) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(reproducer, "run_experiment", stop_in_the_third)
    cli(*COMMAND, status=1)
    (out,) = Path("runs").iterdir()
    assert not (out / "report.html").exists()
    printed = cli(*COMMAND, "--batch-size", 5).stdout
    assert len(begun) == 9
    assert begun[2] == begun[3]

    verdicts = pd.read_csv(out / "verdicts.csv")
    assert len(verdicts) == 20
    assert all(claim in printed for claim in verdicts["claim"])
    gains = pd.read_csv(out / "paper" / "accuracy.csv").query("step == 1")["gain"]
    assert verdicts["effect"][0] == pytest.approx(100 * gains.mean())
    assert not pd.read_csv(out / "no-error" / "coefficients.csv")["error"].any()
    assert not pd.read_csv(out / "no-feedback" / "coefficients.csv")["feedback"].any()
    assert not json.loads((out / "pooled" / "run.json").read_text())["told_condition"]
    for number in (2, 3, 4, 7, 8):
        assert (out / f"figure-{number}.pdf").read_bytes().startswith(b"%PDF")
        assert "<svg" in (out / f"figure-{number}.svg").read_text(encoding="utf-8")
    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.index("Verdict") < page.index("<img")

    assert "other settings" in cli(*COMMAND, "--seed", 1, "--out", out, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predictiv", "Did you mean predictive?"),
        ("predictive --quick --set strats=3", "Did you mean starts"),
        ("predictive --quick --set snr=0", "at least two"),
        ("predictive --quick --backbone nobody", "no backbone 'nobody'"),
        ("predictive --quick --backbone kell --out .", "will not be overwritten"),
    ],
)
def test_bad_calls_are_refused_before_any_work(cli, arguments, message):
    Path("thesis.tex").touch()
    assert message in cli("reproduce", *arguments.split(), status=2).stderr
    assert not Path("runs").exists()
