import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import zoo
from helpers import tone, write_sound
from sweeps import (
    UNRELIABLE,
    WITH_TRAINING,
    finished,
    logs,
    start_sweep,
    tables,
    wait_until,
    write_sweep,
)
from zoo.sweeping.slurm import parameters
from zoo.sweeping.spec import Slurm

SMALL = {"noise": "pink", "snr": 0, "limit": 10, "reports": False}


def keys(settings, **options):
    return zoo.sweep(settings, dry_run=True, **options).cells["cell"].tolist()


def test_a_killed_sweep_in_two_processes_ends_as_a_serial_one(cli):
    file = write_sweep(WITH_TRAINING)
    assert "Models to train: 4" in cli("sweep", file, "--dry-run").stdout
    assert not Path("runs").exists()
    serial = start_sweep(file, "--jobs", 1, "--out", "serial", home="other-home")

    killed = start_sweep(file, "--jobs", 2)
    wait_until(lambda: finished("runs/sweep"))
    killed.kill()
    killed.wait()
    kept = finished("runs/sweep")
    assert len(kept) < 8
    assert "8 cells in runs/sweep: 8 done" in cli("sweep", file, "--jobs", 2).stdout
    assert finished("runs/sweep").items() > kept.items()
    assert serial.wait() == 0
    assert tables("runs/sweep") == tables("serial")
    for stage, times in (("kell backbone", 2), ("deconv feedback", 2)):
        assert logs("runs/sweep").count(f"Fitting the {stage}") == times

    swept = zoo.sweep(file)
    assert (swept.to_train, swept.to_run) == (0, 0)
    cell = swept.cells.iloc[-1]
    alone = zoo.run(
        backbone=f"runs/sweep/models/{cell['model']}", noise="pink", snr=6, limit=20, steps=2
    )
    assert alone.record["experiment"]["dynamics"]["error"] == 0.1
    rows = swept.table().query("cell == @cell.cell")
    assert rows["accuracy"].tolist() == pytest.approx(alone.accuracy["accuracy"].tolist())
    assert set(rows["train.seed"]) == {1}
    assert swept.table("coefficients")["cell"].nunique() == 8

    # The two SNRs of each model are joined into one curve.
    comparison = zoo.compare("runs/sweep", baseline="train.seed=1, dynamics.error=0")
    assert len(comparison.ranking) == 4
    assert comparison.curves.groupby("run")["snr_db"].agg(list).tolist() == [[0, 6]] * 4
    (baseline,) = comparison.ranking.query("difference.isna()")["run"]
    assert baseline == "train.seed=1, dynamics.error=0"


def test_failed_cells_lose_no_others_and_are_tried_again(cli):
    Path("unreliable.py").write_text(UNRELIABLE)
    Path("armed").touch()
    faults = ["a", "raise", "b", "kill", "c", "=1+1"]
    file = write_sweep(SMALL | {"dynamics": "unreliable", "grid": {"dynamics.fault": faults}})
    command = "sweep", file, "--plugin", "unreliable.py", "--jobs", 1
    shown = cli(*command, status=1).stderr
    assert "dynamics.fault=raise: RuntimeError: no convergence" in shown
    assert "dynamics.fault=kill: Its process" in shown
    assert "Traceback" not in shown
    assert "Traceback" in logs("runs/sweep")
    kept = finished("runs/sweep")
    stacked = pd.read_csv("runs/sweep/tables/accuracy.csv")
    assert stacked["dynamics.fault"].tolist() == ["a", "b", "c", "'=1+1"]
    assert "Left out 2 of the cells" in cli("compare", "runs/sweep").stdout

    Path("armed").unlink()
    assert "2 to run" in cli(*command).stderr
    assert len(finished("runs/sweep")) == 6
    assert finished("runs/sweep").items() > kept.items()


def test_keys_follow_settings_and_not_their_spelling():
    plain = keys(SMALL | {"grid": {"dynamics.error": [0, 0.5]}})
    respelt = {
        "snr": "0.0",
        "batch_size": 3,
        "seed": 0,
        "dynamics": "predify",
        "feedback": "deconv",
    }
    assert keys(SMALL | respelt | {"grid": {"dynamics.error": ["5e-1", "0"]}}) == plain[::-1]
    changes = [{}, {"seed": 1}, {"limit": 11}, {"steps": 1}, {"noise": "white"}, {"draws": 2}]
    changes += [{"feedback.ridge": 1}, {"backbone": "kell.quiet"}, {"analysis": "confusion"}]
    changes += [{"train": {}}, {"train.seed": 1}, {"train": {}, "backbone.hidden": 9}]
    changes += [{"train": {}, "frontend.n": 20}, {"train.keep_weights": True, "data": "demo"}]
    assert len(set(keys(SMALL | {"cases": changes}))) == len(changes)


def test_yaml_as_people_nest_and_merge_it():
    text = (
        "cases: [&a {limit: 5}, {<<: *a, train: false, seed: 1}]\ngrid: {dynamics: {error: [0, 1]}}"
    )
    Path("sweep.yaml").write_text(text)
    plain = {"limit": 5, "grid": {"seed": [0, 1], "dynamics.error": [0, 1]}}
    assert keys("sweep.yaml") == keys(plain)
    assert keys({"train": {"seed": 1}, "cases": [{"train": False}]}) == keys({"seed": 0})
    assert len({*keys({"grid": {"batch_size": [4, 8]}})}) == 2


def test_a_name_in_the_grid_keeps_the_fixed_options():
    rules = {"grid": {"dynamics": ["predify", "precision"]}}
    spelt = [{"dynamics": {"name": name, "batches": 2}} for name in rules["grid"]["dynamics"]]
    expected = keys(SMALL | {"cases": spelt})
    assert keys(SMALL | rules | {"dynamics.batches": 2}) == expected != keys(SMALL | rules)


def test_keys_follow_sounds_and_code():
    shutil.copytree(zoo.data_folder("demo") / "words/yes", "words/yes")
    write_sound("hum.wav", tone(100, 3))
    Path("lib").mkdir()
    Path("lib/constants.py").write_text("GAIN = 1")
    Path("rule.py").write_text("from lib.constants import GAIN\n" + UNRELIABLE)
    cases = [{}, {"noise": "hum.wav"}, {"data": "words"}, {"dynamics": "unreliable"}]

    def changed_by(edit):
        before = keys(SMALL | {"cases": cases}, plugin="rule.py")
        edit()
        after = keys(SMALL | {"cases": cases}, plugin="rule.py")
        return [case for case, old, new in zip(cases, before, after, strict=True) if old != new]

    assert changed_by(lambda: Path("unrelated.py").write_text("x = 1")) == []
    assert changed_by(lambda: write_sound("hum.wav", tone(120, 3))) == [cases[1]]
    assert changed_by(lambda: next(Path("words/yes").iterdir()).unlink()) == [cases[2]]
    assert changed_by(lambda: Path("lib/constants.py").write_text("GAIN = 2")) == [cases[3]]
    assert changed_by(lambda: Path("rule.py").write_text(UNRELIABLE)) == [cases[3]]


def test_two_corpora_of_the_same_files_have_two_keys():
    plain = "import zoo\nclass Plain(zoo.Corpus):\n items = zoo.create('corpus', 'demo').items\n"
    Path("mine.py").write_text(plain + "class Backwards(Plain): ...")
    assert len({*keys(SMALL | {"grid": {"data": ["plain", "backwards"]}}, plugin="mine.py")}) == 2


def test_an_axis_and_a_column_of_one_name_are_both_kept():
    swept = zoo.sweep(SMALL | {"analysis": "coefficients", "grid": {"feedback": ["deconv"]}})
    table = swept.table("coefficients")
    assert set(table["grid.feedback"]) == {"deconv"}
    assert table["feedback"].between(0, 1).all()


def test_a_plugin_that_is_edited_under_a_sweep_is_not_filed_as_its_old_self():
    edit = 'open(__file__, "a").write("#")\n        yield zoo.Step'
    Path("rule.py").write_text(UNRELIABLE.replace("yield zoo.Step", edit))
    settings = SMALL | {"dynamics": "unreliable", "grid": {"seed": [0, 1]}}
    cells = zoo.sweep(settings, plugin="rule.py", jobs=1).cells
    assert cells["status"].tolist() == ["done", "failed"]
    assert "rule.py has changed since the sweep began" in cells["error"][1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid: {dynamic: [predify]}", "Did you mean dynamics"),
        ("gird: {seed: [1]}", "Did you mean grid"),
        ("grid: [seed]", "grid must hold"),
        ("grid: {seed: []}", "grid.seed: give at least 1"),
        ("grid: {seed: [0, -1]}", "In the cell seed=-1: seed:"),
        ("grid: {dynamics.eror: [0]}", "dynamics.eror is not a setting. Did you mean error"),
        (
            "grid: {backbone: [birdsong], dynamics: [predify]}",
            "backbone=birdsong, dynamics=predify",
        ),
        ("seed: [0, 1]", "under grid"),
        ("train:", "train: {}"),
        ("", "is empty"),
        ("cases: {a: {seed: 1}}", "cases must be a list"),
        ("a: &a [*a]", "refers to itself"),
        (
            "\n".join(["a0: &a0 [1]", *(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(40))]),
            "aliases expand",
        ),
        ("end_to_end: 5", "train.end_to_end"),
        ("train: {draws: 2}", "train.draws is not a setting"),
        ("train: {backbone.batches: 0}", "backbone.batches"),
        ("plugin: mine.py", "Use --plugin FILE.py"),
        ("slurm: {time: 60}", "slurm.time is not a setting. Did you mean time_min"),
        ('slurm: {partition: "a\\nrm x"}', "slurm.partition"),
        (
            f"grid: {json.dumps(dict.fromkeys(['seed', 'steps', 'limit'], [1] * 999))}",
            "997,002,999",
        ),
    ],
    ids=lambda text: text[:24],
)
def test_mistakes_are_refused_before_any_work(cli, text, message):
    Path("sweep.yaml").write_text(text)
    shown = cli("sweep", "sweep.yaml", status=2).stderr
    assert "sweep.yaml" in shown
    assert message in shown
    assert not Path("runs").exists()


def test_other_files_and_instances_are_refused():
    write_sound("mine/precious.wav")
    with pytest.raises(zoo.InputError, match="will not be overwritten"):
        zoo.sweep(SMALL, out="mine")
    with pytest.raises(zoo.InputError, match="is an instance"):
        zoo.sweep({"grid": {"noise": [zoo.create("noise", "pink")]}})


def test_slurm_settings_are_ones_that_submitit_knows():
    from submitit.slurm.slurm import _make_sbatch_string

    settings = Slurm(partition="gpu", time_min=90, memory_gb=1.5, gpus=1)
    script = _make_sbatch_string("true", "logs", **parameters(settings, 4))
    for flag in ("partition=gpu", "time=90", "mem=1536M", "gpus-per-node=1", "cpus-per-task=4"):
        assert f"#SBATCH --{flag}\n" in script
