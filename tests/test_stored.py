"""What earlier versions saved must keep opening. Never make the files in stored/ again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import zoo
from zoo.base import weights
from zoo.settings.experiment import RUN_FORMAT
from zoo.store import registry
from zoo.sweeping import folder

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=sorted(path.name for path in STORED.glob("format-*")))
def stored(request):
    shutil.copytree(STORED / request.param, ".", dirs_exist_ok=True)


def test_the_formats_of_today_are_among_them():
    newest = max(RUN_FORMAT, weights.FORMAT, registry.FORMAT, folder.FORMAT)
    assert (STORED / f"format-{newest}").is_dir()


def test_a_users_model_repeats_its_run_and_pairs_with_it(stored):
    again = zoo.run(config="run")
    record, trials = json.loads(Path("run/run.json").read_text()), pd.read_csv("run/trials.csv")
    assert again.record["sha256"]["weights"] == record["sha256"]["weights"]
    assert not any("was not stored" in note for note in again.notes)
    assert (again.trials["predicted"] == trials["predicted"]).mean() > 0.95  # rounding aside
    assert zoo.compare("run", again).pairs["n"].item() == (trials["step"] == 0).sum()


def test_a_run_and_a_sweep_give_the_figures_that_they_hold(stored):
    columns = ["snr_db", "accuracy", "accuracy_low", "accuracy_high"]
    for name, table in (("run", "run/accuracy.csv"), ("sweep", "sweep/tables/accuracy.csv")):
        saved = pd.read_csv(table).query("step == step.max()")[columns].to_numpy()
        assert zoo.compare(name).curves[columns].to_numpy() == pytest.approx(saved)


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("run/run.json", "compare run"),
        ("run/run.json", "run --config run"),
        ("sweep/sweep.json", "compare sweep"),
        ("home/models/tiny/registry.yaml", "run --backbone tiny"),
    ],
)
def test_a_later_format_asks_for_an_upgrade(stored, cli, file, command):
    text = Path(file).read_text()
    Path(file).write_text(text.replace('format": ', 'format": 9').replace("format: ", "format: 9"))
    assert "Upgrade to open it" in cli(*command.split(), status=2).stderr
