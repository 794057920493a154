from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import zoo
from zoo_birdsong.exemplars import Exemplars
from zoo_papers.birdsong import accent, cocktail, digits, second_language
from zoo_papers.birdsong.material import LIGHT, BirdsongOptions, Material
from zoo_papers.birdsong.tables import mean_over

SMALL = "reproduce birdsong --quick --set speakers=piper-cori,piper-john --set words=2 --out out"


def test_the_whole_paper_runs_and_resumes(cli, monkeypatch, demo_items):
    labels = sorted({item.label for item in demo_items})[:3]
    few = [item for item in demo_items if item.label in labels]
    monkeypatch.setattr(type(zoo.create("corpus", "demo")), "items", lambda _: few)
    monkeypatch.setattr(cocktail, "POPULATIONS", 8)
    monkeypatch.setattr(cocktail, "STEPS", 100)
    monkeypatch.setattr(accent, "REPETITIONS", 2)
    study = second_language.study
    monkeypatch.setattr(second_language, "study", lambda _: Path("missing").read_text())
    cli(*SMALL.split(), status=1)
    assert not Path("out/report.html").exists()
    monkeypatch.setattr(second_language, "study", study)
    assert cli(*SMALL.split()).stderr.count("already done") == 6

    verdicts = pd.read_csv("out/verdicts.csv", index_col="claim")
    assert verdicts["effect"].notna().all()
    learned = verdicts.loc["A module learns a word, and generates it unaided"]
    assert learned["effect"] > 70 > 30 > learned["control"]
    assert verdicts.loc["A module adapts to an accent if it trusts its senses", "effect"] > 50
    assert verdicts.loc["It does not if it trusts its own dynamics", "effect"] < 10
    assert len([*Path("out").glob("*.svg")]) == 6
    trials = pd.read_csv("out/digits-light-main/trials.csv")
    assert trials.groupby("item")["fold"].nunique().eq(1).all()
    assert trials.groupby("fold")["item"].nunique().tolist() == [6, 6]
    assert "other settings" in cli(*SMALL.split(), "--seed", 1, status=2).stderr


def test_no_fold_is_taught_its_own_clips():
    """With the labels of one take rotated, only a leak could get any of them right."""
    material = Material(
        BirdsongOptions(data="demo", speakers="piper-cori,piper-john", takes=2, folds=2)
    )
    items, labels = material.sets["main"], material.labels
    rotated = dict(zip(labels, np.roll(labels, 5).tolist(), strict=True))
    items[1::2] = [zoo.Item(**vars(item) | {"label": rotated[item.label]}) for item in items[1::2]]
    trials = digits.study(material, LIGHT, "main")["trials"].query("noise == 'clean'")
    assert trials[["correct", "dtw_correct"]].mean().max() < 0.1


def test_a_diverged_filter_leaves_an_effect_undefined():
    values = pd.Series([1, 2, np.nan, 3], pd.Index([*"aabb"], name="speaker"))
    assert str(mean_over(values, "speaker")) == "not defined"
    assert mean_over(values.fillna(4), "speaker").mean == 2.5


@pytest.mark.parametrize(
    ("options", "message"),
    [({"speakers": "ann,piper-cori"}, "has no speaker ann"), ({"takes": 9}, "9 takes are needed")],
)
def test_a_corpus_without_enough_takes_is_refused(options, message):
    with pytest.raises(zoo.InputError, match=message):
        zoo.reproduce("birdsong", quick=True, **options)


@pytest.mark.slow
@pytest.mark.usefixtures("material")
def test_the_light_models_error_rates_on_the_500_digits(monkeypatch):
    judged = {
        digits.PLAIN: (digits.SHARED[digits.PLAIN][0], "clean"),
        digits.SUBTRACTED: digits.SHARED[digits.SUBTRACTED],
    }
    monkeypatch.setitem(digits.VARIANTS, LIGHT, judged)  # the others take twice as long again
    # The baseline is not judged here, and would take most of the time.
    monkeypatch.setattr(
        Exemplars, "scores", lambda _, words, labels: torch.ones(len(words), labels)
    )
    trials = digits.study(Material(BirdsongOptions()), LIGHT, "main")["trials"]
    wer = 100 - 100 * trials.groupby(["variant", "snr_db"])["correct"].mean()
    assert wer[digits.PLAIN, np.inf] <= 3
    assert (wer[digits.SUBTRACTED][[30, 20, 10]] <= [5, 6, 18]).all()


@pytest.mark.usefixtures("material")
def test_the_packaged_light_model_on_unseen_speakers():
    result = zoo.run(
        backbone=LIGHT, data="speech-commands-mini", noise="clean,scene", snr=3, limit=150
    )
    assert (result.accuracy["accuracy"] > [0.6, 0.4]).all()
