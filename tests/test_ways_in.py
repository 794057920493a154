"""Each kind of component, as zoo plugin new writes it: as an instance, a file and a package."""

import importlib
import json
import runpy
import shutil
import time
import tomllib
from pathlib import Path

import pytest

import zoo
from conftest import TINY
from sweeps import UNRELIABLE
from zoo.components.discovery import catalogue
from zoo.components.hooks import PLUGIN_USES

TRIALS = {"noise": "pink", "snr": 0, "limit": 10}
QUICK = {"batches": 2, "batch_size": 4}
FITTED = """
import zoo, torch

class Scaled(zoo.Dynamics):
    def unroll(self, network, sounds, parameters, steps):
        yield zoo.Step(network.backbone(sounds.features) * parameters["sign"])

    def fit(self, network, lessons, training):
        return [{"sign": torch.tensor(SIGN)} for _ in lessons]
"""
ANNOUNCED = """
@zoo.hookimpl
def zoo_components():
    return [zoo.Plugin("dynamics", "scaled", "lab:Scaled", "Scales the scores")]
"""
WITH_A_REGISTRY = """
import pathlib, zoo

@zoo.hookimpl
def zoo_registries():
    return [pathlib.Path(__file__).parent / "shipped/registry.yaml"]
"""


def run_by_name(kind, name):
    if kind in ("frontend", "backbone"):
        backbone = {"name": name, **QUICK} if kind == "backbone" else TINY["backbone"]
        frontend = name if kind == "frontend" else None
        parts = {"backbone": backbone, "frontend": frontend, "dynamics": "feedforward"}
        zoo.train(f"with-{name}", **parts, noise="pink", limit=20)
        return zoo.run(backbone=f"with-{name}", **TRIALS)
    return run_with(kind, {"name": name, "batches": 2} if kind == "feedback" else name)


def run_instance(kind, cls):
    if kind in ("frontend", "backbone"):
        labels = zoo.create("backbone", "kell").labels
        if kind == "frontend":
            backbone = zoo.create("backbone", "kell", labels=labels, frontend=cls(), **QUICK)
        else:
            backbone = cls(zoo.create("frontend", "cochleagram", n=12), labels, **QUICK)
        zoo.train_in_place(backbone, noise="pink", limit=20)
        return zoo.run(backbone=backbone, dynamics="feedforward", **TRIALS)
    return run_with(
        kind, cls(zoo.create("backbone", "kell"), batches=2) if kind == "feedback" else cls()
    )


def run_with(kind, choice):
    settings = {"dynamics": "feedforward", "data" if kind == "corpus" else kind: choice}
    if kind == "feedback":
        settings["dynamics"] = {"name": "precision", **QUICK}
    return zoo.run(**TRIALS | settings)


@pytest.mark.parametrize("kind", PLUGIN_USES)
def test_three_ways_in(kind, cli, install, monkeypatch):
    name = f"my-{kind}"
    cli("plugin", "new", f"{name}-1", "--kind", kind, "--out", "package")
    project = tomllib.loads(Path("package/pyproject.toml").read_text())["project"]
    (module,) = project["entry-points"]["auditory_zoo"].values()
    monkeypatch.syspath_prepend("package/src")
    class_name = f"My{kind.capitalize()}1{kind.capitalize()}"

    results = {
        class_name: run_instance(
            kind, getattr(importlib.import_module(f"{module}.{kind}"), class_name)
        )
    }
    (in_file,) = zoo.load_plugin(shutil.copy(f"package/src/{module}/{kind}.py", "mine.py"))
    results[in_file.name] = run_by_name(kind, in_file.name)
    install(module)
    results[f"{name}-1"] = run_by_name(kind, f"{name}-1")

    for used, result in results.items():
        assert used in json.dumps(result.record["experiment"])
        assert set(result.trials["status"]) == {"ok"}
    if kind != "noise":  # whose name seeds it
        assert results[in_file.name].trials.equals(results[f"{name}-1"].trials)
    (test,) = Path("package/tests").iterdir()
    runpy.run_path(str(test))["test_it_keeps_the_contract"]()


def test_a_file_works_in_every_command(cli):
    Path("mine.py").write_text(UNRELIABLE)
    flags = "--plugin", "mine.py"
    assert "add --plugin FILE.py" in cli("run", "--dynamics", "unreliable", status=2).stderr
    cli("run", "--dynamics", "Unreliable", "--snr", 0, "--limit", 10, "--out", "run", *flags)
    record = json.loads(Path("run/run.json").read_text())
    assert record["experiment"]["dynamics"]["name"] == "unreliable"
    assert list(record["sha256"]["plugins"]) == ["mine.py"]
    for command in (["list", "dynamics"], ["info", "unreliable"]):
        catalogue.cache_clear()
        assert "unreliable" in cli(*command, *flags).stdout


@pytest.mark.parametrize("way", ["file", "package"])
def test_a_fit_is_kept_until_its_code_changes(way, install, capsys):
    def correct(sign):
        source = FITTED.replace("SIGN", sign)
        if way == "package":
            install("lab", source + ANNOUNCED)
        else:
            Path("lab.py").write_text(source)
            zoo.load_plugin("lab.py")
        result = zoo.run(dynamics="scaled", **TRIALS)
        return result.trials["correct"].sum(), "Fitting the scaled" in capsys.readouterr().err

    (right, fitted), again, contrary = correct("1.0"), correct("1.0"), correct("-1.00")
    assert right > 5
    assert (fitted, again, contrary) == (True, (right, False), (0, True))


def test_code_that_is_older_than_its_file_leaves_nothing_for_the_new(install):
    install("lab", FITTED.replace("SIGN", "1.0") + ANNOUNCED)
    zoo.create("dynamics", "scaled")
    edited = FITTED.replace("SIGN", "-1.00") + ANNOUNCED
    time.sleep(0.05)  # files' clocks are coarse
    Path("lab.py").write_text(edited)
    assert zoo.run(dynamics="scaled", **TRIALS).trials["correct"].sum() > 5
    install("lab", edited)
    assert zoo.run(dynamics="scaled", **TRIALS).trials["correct"].sum() == 0


def test_a_package_brings_registry_entries(install, tiny, cli):
    zoo.train("lab.small", **tiny | {"feedback": None, "dynamics": "feedforward"})
    expected = zoo.run(backbone="lab.small", **TRIALS).trials
    shutil.move("home/models/lab.small", "shipped")
    install("lab", WITH_A_REGISTRY)
    assert "lab.small" in cli("list", "model").stdout
    assert zoo.run(backbone="lab.small", **TRIALS).trials.equals(expected)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "defines no component"),
        ("import zoo\nclass A(zoo.Dynamics:", "line 2: SyntaxError"),
        ("\n\nimport absent", "line 3: ModuleNotFoundError"),
        ("import zoo\nclass Mine(zoo.Dynamics): ...", "'mine' must define unroll"),
        (UNRELIABLE, "no dynamics 'mine'"),
        (None, "Cannot read"),
    ],
)
def test_a_bad_file_is_explained(cli, source, message):
    if source:
        Path("mine.py").write_text(source)
    assert message in cli("run", "--plugin", "mine.py", "--dynamics", "mine", status=2).stderr


def test_two_files_never_share_a_helper_by_mistake():
    for folder in ("one", "two"):
        Path(folder).mkdir()
        Path(folder, "lab_constants.py").write_text(f"NAME = {folder!r}")
        Path(folder, "rule.py").write_text("import lab_constants\n" + UNRELIABLE)
    zoo.load_plugin("one/rule.py")
    with pytest.raises(zoo.InputError, match="imports lab_constants, but that name is taken"):
        zoo.load_plugin("two/rule.py")


def test_a_fit_that_returns_nothing_is_refused():
    Path("lab.py").write_text(FITTED.replace('"sign": torch.tensor(SIGN)', ""))
    with pytest.raises(zoo.ZooError, match="Nothing on self is kept"):
        zoo.run(dynamics="scaled", plugin="lab.py", **TRIALS)


def test_a_model_tells_when_its_plugin_file_has_changed(tiny):
    source = Path("lab.py")
    source.write_text(UNRELIABLE)
    zoo.train("mine", **tiny | {"feedback": None, "dynamics": "unreliable"}, plugin=source)
    for ending, changed in (("", False), ("# edited", True)):
        source.write_text(UNRELIABLE + ending)
        notes = zoo.run(backbone="mine", plugin=source, **TRIALS).notes
        assert any("lab.py has changed" in note for note in notes) == changed


def test_settings_never_run_code(cli):
    Path("mine.py").write_text("open('ran', 'w').close()")
    Path("settings.yaml").write_text("plugin: mine.py")
    assert "Use --plugin" in cli("run", "--config", "settings.yaml", status=2).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [("predify", "is taken"), ("kell", "is taken"), ("My Rule", "lower-case"), ("full", "exists")],
)
def test_new_refuses_bad_names(cli, name, message):
    Path("full/notes").mkdir(parents=True)
    assert message in cli("plugin", "new", name, status=2).stderr
