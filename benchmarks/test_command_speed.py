"""Whole jobs on every core, through the command line and from Python. The two must agree."""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zoo
from helpers import relative_error
from test_import import published  # noqa: F401 (a fixture)
from workloads import as_flags, command, corpus, recording

pytestmark = pytest.mark.usefixtures("elsewhere", "imported")

ANALYSES = "coefficients denoising dimensionality stationarity reconstruction confusion human"
PAIRINGS = [
    {"dynamics": "feedforward"},
    {"dynamics": "predify"},
    {"dynamics": "precision"},
    {"backbone": "kell.quiet", "feedback": "denoise", "dynamics": "precision"},
    {"backbone": "kell.quiet", "feedback": "adapter", "dynamics": "adapted"}
    | {"feedback.batches": 20, "dynamics.batches": 20},
    {"backbone": "birdsong", "dynamics": "dem"},
    {"backbone": "birdsong", "dynamics": "dtw"},
    {"backbone": "birdsong", "analysis": "states"},
    {"backbone": "birdsong.paper", "limit": 10},
]
RECORDINGS = [(1601, 8000), (960_017, 16000), (28_800_001, 48000)]  # 0.2 s, 1 and 10 minutes


@pytest.fixture(scope="module")
def imported():
    """Python's figures leave out imports and numba's compiling, as in a session that is open."""
    for backbone in ("kell", "birdsong"):
        zoo.run(backbone=backbone, limit=4, snr=0)


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    return tmp_path_factory.mktemp("sounds")


@pytest.fixture
def both(race, device, monkeypatch):
    """Each way is given a new output's name, and a cache of its own."""
    names = (Path(f"out{number}") for number in count())

    def anew(work):
        monkeypatch.setenv("ZOO_HOME", str(next(names).absolute()))
        return work(next(names))

    def run(title, from_python, from_a_shell):
        ways = {"Python": lambda: anew(from_python), "command": lambda: anew(from_a_shell)}
        return race(title, ways, rounds=1, warm=False)

    return run


def label(settings):
    return " ".join(map(str, as_flags(settings)))


def time_a_run(both, settings, title=None):
    def from_python(out):
        return zoo.run(out=out, **settings) and out

    def from_a_shell(out):
        return command("run", *as_flags(settings), "--out", out) and out

    folders = both(f"run {title or label(settings)}", from_python, from_a_shell)
    pd.testing.assert_frame_equal(*(pd.read_csv(folder / "trials.csv") for folder in folders))
    return folders


def test_start_up(race, sounds):
    files = {rate_hz: recording(sounds, rate_hz + 1, rate_hz) for rate_hz in (16000, 44100)}
    contestants = {
        "importing torch": lambda: subprocess.check_call([sys.executable, "-c", "import torch"]),
        "predict, one file at 16 kHz": lambda: command("predict", files[16000]),
        "predict, one file at 44.1 kHz": lambda: command("predict", files[44100]),
    }
    for words in ("--help", "list", "info kell", "data"):
        contestants[words] = lambda words=words: command(*words.split())
    _, *shown = race("Start-up", contestants)
    for text, expected in zip(
        shown, ["Heard", "Heard", "Usage", *["kell"] * 2, "demo"], strict=True
    ):
        assert expected in text


@pytest.mark.parametrize(
    "settings",
    [
        *({"limit": 1, "snr": 0}, {"noise": "scene"}),
        *({"limit": 50} | pairing for pairing in PAIRINGS),
        *({"limit": 50, "analysis": name} for name in ANALYSES.split()),
    ],
    ids=label,
)
def test_run(both, device, settings):
    time_a_run(both, settings | {"device": device.type}, label(settings))


def test_brain(both, sounds):
    played = corpus(sounds, 165)
    np.save("voxels.npy", np.random.default_rng(0).normal(size=(2, 165, 7694)))
    settings = {"limit": 50, "analysis": "brain", "analysis.brain.sounds": played}
    settings["analysis.brain.responses"] = "voxels.npy"
    time_a_run(both, settings, "--limit 50 --analysis brain, on 165 sounds x 7,694 voxels")


def test_a_new_fit(both):
    time_a_run(both, {"limit": 10, "snr": 6}, "--limit 10 --snr 6, which must fit")


@pytest.mark.parametrize(("clips", "rate_hz"), [(1000, 8000), (1000, 44100), (10_000, 16000)])
def test_a_corpus(both, sounds, clips, rate_hz):
    settings = {"data": corpus(sounds, clips, rate_hz), "dynamics": "feedforward", "snr": 0}
    folders = time_a_run(both, settings, f"feedforward, {clips:,} clips at {rate_hz} Hz")
    *_, shown = both(
        "compare those two runs",
        lambda out: zoo.compare(*folders, out=out),
        lambda out: command("compare", *folders, "--out", out),
    )
    assert f"{clips}" in shown.replace(",", "")


@pytest.mark.parametrize(("clips", "rate_hz"), [(1, 48000), (1000, 44100)])
def test_predict(both, sounds, clips, rate_hz):
    files = zoo.find_sounds(corpus(sounds, clips, rate_hz))
    ours, shown = both(
        f"predict {clips:,} files at {rate_hz} Hz",
        lambda _: zoo.predict(files),
        lambda _: command("predict", *files, "--json"),
    )
    assert ours == json.loads(shown)


@pytest.mark.parametrize(("samples", "rate_hz"), RECORDINGS)
def test_features(both, sounds, samples, rate_hz):
    file = recording(sounds, samples, rate_hz)
    written = both(
        f"features of {samples / rate_hz:.1f} s at {rate_hz} Hz",
        lambda out: zoo.features(file, out)[0],
        lambda out: command("features", file, "--out", out).strip(),
    )
    assert relative_error(*(np.load(path)["conv5"] for path in written)) < 1e-6


@pytest.mark.parametrize(("samples", "rate_hz"), RECORDINGS)
def test_mix(both, sounds, samples, rate_hz):
    file, settings = recording(sounds, samples, rate_hz), {"noise": "babble", "snr": 0}
    mixture, written = both(
        f"mix {samples / rate_hz:.1f} s at {rate_hz} Hz with babble",
        lambda out: zoo.mix(file, out=f"{out}.wav", **settings),
        lambda out: command("mix", file, *as_flags(settings), "--out", f"{out}.wav").strip(),
    )
    np.testing.assert_array_equal(mixture.sound, zoo.read_audio(Path(written))[0])


def test_train(both):
    settings = {"backbone.batches": 30, "dynamics": "feedforward"}
    entry, _ = both(
        "train 30 batches of 128",
        lambda _: zoo.train("mine", **settings),
        lambda _: command("train", "--name", "mine", *as_flags(settings)),
    )
    assert entry.weights.sha256 == zoo.read_registry().models["mine"].weights.sha256


def test_import(both, published):  # noqa: F811
    entries, _ = both(
        "import kell2018, from imitations of its files",
        lambda _: zoo.import_models("kell2018", published[0]),
        lambda _: command("import", "kell2018", published[0]),
    )
    for name, entry in entries.items():
        assert entry.weights.sha256 == zoo.read_registry().models[name].weights.sha256


def test_leaderboard(both):
    settings = {"data": "demo", "noise": "clean,pink", "snr": 0, "limit": 20}
    board, shown = both(
        f"leaderboard birdsong {label(settings)}",
        lambda out: zoo.leaderboard("birdsong", out=out, **settings),
        lambda out: command("leaderboard", "birdsong", *as_flags(settings), "--out", out),
    )
    assert board.page.splitlines()[0] == shown.splitlines()[0]


def test_plugin(both):
    *_, shown = both(
        "plugin check predify",
        lambda _: zoo.check_plugin("predify"),
        lambda _: command("plugin", "check", "predify"),
    )
    assert "predify" in shown


@pytest.mark.parametrize(
    "words",
    [
        "predictive --quick",
        "birdsong --quick",
        pytest.param("predictive --device cuda", marks=pytest.mark.only_on("cuda")),
    ],
)
def test_reproduce(race, words):
    """The command is a thin shell round the Python call, so this is timed only once."""
    work = {"command": lambda: command("reproduce", *words.split(), "--out", "paper")}
    race(f"reproduce {words}", work, rounds=1, warm=False)
    assert len(pd.read_csv("paper/verdicts.csv"))
