"""A setting that would have no effect is refused, and is never recorded as if it applied."""

import json
from pathlib import Path

import pytest

import zoo
from helpers import write_sound

QUICK = {"noise": "pink", "snr": 0, "limit": 2}


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("run --dynamics feedforward --feedback shuffled", "--feedback"),
        ("run --dynamics feedforward --steps 4", "--steps"),
        ("run --dynamics adapted --steps 2", "--steps"),
        ("run --backbone birdsong --steps 50", "--steps"),
        ("run --backbone birdsong --precision bfloat16", "--precision"),
        ("run --backbone birdsong --config steps.yaml", "--steps"),
        ("predict a.wav --dynamics feedforward --feedback deconv", "--feedback"),
        ("features a.wav --out out --backbone birdsong --steps 2", "--steps"),
        ("run --noise clean --draws 3", "--draws"),
        ("train --name mine --steps 2", "--steps"),
        ("train --name mine --end-to-end-rate 0.1", "--end-to-end-rate"),
    ],
)
def test_a_setting_without_effect_is_refused(cli, command, flag):
    write_sound("a.wav")
    Path("steps.yaml").write_text("steps: 2")
    assert f"{flag} has no effect" in cli(*command.split(), status=2).stderr


@pytest.mark.parametrize("text", ["", "# noise: pink\n", "{}"])
def test_a_config_without_settings_is_refused(cli, text):
    Path("job.yaml").write_text(text)
    assert "job.yaml holds no settings" in cli("run", "--config", "job.yaml", status=2).stderr


def test_a_saved_run_with_unused_settings_repeats_and_records_what_applied():
    first = zoo.run(dynamics="feedforward", fit_data="demo", out="run", **QUICK)
    recorded = first.record["experiment"]
    assert (recorded["steps"], recorded["fit_data"]["name"]) == (0, None)
    saved = first.record | {"experiment": recorded | {"steps": 4, "feedback": {"name": "shuffled"}}}
    Path("run/run.json").write_text(json.dumps(saved))
    again = zoo.run(config="run")
    assert again.record["experiment"] == recorded
    assert again.trials.equals(first.trials)
    with pytest.raises(zoo.InputError, match="--steps has no effect"):
        zoo.run(config="run", steps=3)


def test_a_sweep_shares_one_run_between_cells_that_differ_only_in_unused_settings():
    grid = {"steps": [1, 2], "feedback": ["deconv", "shuffled"]}
    swept = zoo.sweep(QUICK | {"dynamics": "feedforward", "grid": grid, "reports": False}, jobs=1)
    assert swept.cells["status"].tolist() == ["done"] * 4
    (record,) = swept.folder.glob("cells/*/run.json")
    experiment = json.loads(record.read_text())["experiment"]
    assert (experiment["steps"], experiment["feedback"]["name"]) == (0, None)
