import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import zoo
from helpers import assert_within, tone, write_sound
from zoo_birdsong import IVectors, Module, warped_distances
from zoo_birdsong.module import channel, hopfield
from zoo_birdsong.words import find_in_noise
from zoo_dem import Equations

FEW = {"backbone": "birdsong", "limit": 20, "snr": 3}


def test_the_jacobians_are_those_of_the_equations():
    module, rng = Module(3, 5), np.random.default_rng(0)
    for equations, sizes in (
        (lambda x, v, drives: hopfield(x, v, drives, module.weights), (3, 5, 15)),
        (lambda x, v, _: channel(x, module.inhibition, 1.5), (10, 0, 0)),
    ):
        point = [rng.normal(size=(1, size)) for size in sizes]
        rows = len(equations(*point)[0][0]) - sizes[0]

        def part(kept, f=equations):
            return lambda *at: f(*(one[None] for one in at))[0][0, kept]

        plain = Equations(flow=part(slice(rows, None)), output=part(slice(rows)))
        assert_within(equations(*point)[1], plain(*point)[1], 1e-9)


def test_the_populations_lead_in_turn():
    leaders = Module().generate(np.zeros((6, 8)), 100)[1].argmax(axis=1)
    assert leaders.tolist() == sorted(leaders)
    assert set(leaders) == set(range(8))


@given(st.integers(0, 10**6), st.integers(1, 7), st.integers(1, 7))
def test_warping_finds_the_cheapest_path(seed, length, other_length):
    rng = np.random.default_rng(seed)
    word, others = rng.normal(size=(length, 5)), rng.normal(size=(other_length, 5, 130))
    table = np.full((length + 1, other_length + 1, 130), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(length, other_length):
        before = np.min([table[i, j], table[i, j + 1], table[i + 1, j]], axis=0)
        table[i + 1, j + 1] = before + np.square(word[i, :, None] - others[j]).sum(axis=0)
    assert_within(warped_distances(word[None], others)[0], table[-1, -1], 1e-3)


@given(st.integers(0, 10**6), st.floats(0, 2.5), st.sampled_from([8000, 16000, 44100]))
def test_a_word_is_found_in_noise(seed, start_s, rate_hz):
    sound = 0.1 * np.random.default_rng(seed).standard_normal(3 * rate_hz).astype(np.float32)
    word = tone(700, 0.4, rate_hz)
    sound[int(start_s * rate_hz) :][: len(word)] += word
    found = find_in_noise(sound, rate_hz)
    assert [found.start / rate_hz, found.stop / rate_hz] == pytest.approx(
        [start_s, start_s + 0.4], abs=0.1
    )


@pytest.mark.usefixtures("two_threads")
def test_the_main_job(cli):
    shown = cli(
        "run",
        "--backbone",
        "birdsong",
        "--dynamics",
        "dem",
        "--noise",
        "scene",
        "--limit",
        20,
        "--snr",
        3,
        "--out",
        "out",
    ).stdout
    trials, baseline = pd.read_csv("out/trials.csv"), pd.read_csv("out/baseline.csv")
    assert "DTW" in shown
    assert trials["correct"].mean() > 0.2
    assert baseline["wer"].item() == pytest.approx(1 - trials["correct"].mean())
    rival = zoo.run(**FEW, dynamics="dtw")
    assert baseline["dtw_wer"].item() == pytest.approx(1 - rival.trials["correct"].mean())
    assert pd.read_csv("out/accuracy.csv")["gain"].isna().all()
    record = json.loads(Path("out/run.json").read_text())
    assert not any(
        record[told] for told in ("told_boundaries", "told_condition", "told_clean_speech")
    )

    same = ["item", "noise", "snr_db", "background", "seed"]
    network = zoo.run(**FEW | {"backbone": "kell"}, dynamics="feedforward").trials
    assert network[same].to_numpy().tolist() == trials[same].to_numpy().tolist()
    assert (
        zoo.run(config="out", batch_size=3).trials["predicted"].tolist()
        == trials["predicted"].tolist()
    )


def test_the_faithful_model_says_what_it_is_told():
    result = zoo.run(backbone="birdsong.paper", limit=4, snr=3)
    assert result.record["told_boundaries"]
    assert result.record["told_condition"]
    assert any("given where each word starts" in note for note in result.notes)
    assert not any("was fitted" in note for note in result.notes)


def test_only_the_faithful_model_looks_at_the_clean_speech():
    early, late = np.pad(tone(500, 0.3), (0, 16000)), np.pad(tone(3000, 0.3), (16000, 0))
    for name, depends in (("birdsong", False), ("birdsong.paper", True)):
        backbone = zoo.create("backbone", name)
        mixtures = [zoo.Mixture(speech, early + late, 16000) for speech in (early, late)]
        first, second = backbone.data(zoo.hear(backbone, mixtures, "cpu"))
        assert (not np.array_equal(first, second)) == depends


def test_a_diverging_filter_is_never_a_word(cli, demo_items):
    # The blow-up is chaotic, so rounding decides which modules run away. Of 24, some always do.
    result = zoo.run(**FEW, dynamics={"last_row": "spm", "shortlist": 24}, analysis="states")
    assert set(result.trials["status"]) == {"diverged"}
    assert set(result.trials["predicted"]) == {""}
    assert "20 trials diverged" in str(result)
    result.save("out")
    answer = cli(
        "predict",
        demo_items[0].path,
        "--backbone",
        "birdsong",
        "--set",
        "dynamics.last_row=spm",
        "--json",
    )
    assert json.loads(answer.stdout)[0].items() >= {"predicted": None, "status": "diverged"}.items()


def test_one_diverged_module_is_enough():
    feedback = zoo.create("feedback", "i-vectors", backbone="birdsong.paper")
    feedback.drives[3] = np.nan
    trials = zoo.run(
        backbone="birdsong.paper",
        feedback=feedback,
        noise="clean",
        limit=3,
        dynamics={"subtract_noise": False},
    ).trials
    assert set(trials["status"]) == {"diverged"}


@pytest.mark.parametrize(
    ("backbone", "dynamics", "advice"),
    [
        ("kell", "dem", ["feedforward, predify", "--backbone birdsong or birdsong.paper"]),
        ("birdsong", "predify", ["dem", "dtw", "--backbone kell or kell.narrow"]),
    ],
)
def test_impossible_pairings_are_refused(cli, backbone, dynamics, advice):
    refusal = cli("run", "--backbone", backbone, "--dynamics", dynamics, "--data", "fsdd", status=2)
    assert all(words in refusal.stderr for words in advice)


def test_a_word_is_located_in_a_long_recording(demo_items):
    clip = zoo.read_audio(next(i.path for i in demo_items if i.id == "yes/piper-cori_0"))[0]
    hiss = 1e-3 * np.random.default_rng(0).standard_normal(160000)
    (answer,) = zoo.predict(
        write_sound("long.wav", np.pad(clip, (96000, 48000)) + hiss), backbone="birdsong"
    )
    assert answer["predicted"] == "yes"
    assert 6 <= answer["start_s"] < answer["end_s"] <= 7


def test_states_and_errors_over_time():
    result = zoo.run(
        **FEW | {"snr": -9},
        noise="clean,white",
        analysis="states,denoising",
        batch_size=7,
        out="out",
    )
    table = result.findings["states"].table
    assert set(table["n"]) == {20}
    sensory = table[table["error"] == "hopfield"].groupby("noise")["mean_square"]
    assert sensory.size().tolist() == [100, 100]
    assert sensory.sum()["white"] > sensory.sum()["clean"]
    example = pd.read_csv("out/states-example.csv").query(
        "noise == 'clean' and quantity == 'hopfield-inputs'"
    )
    leaders = example.pivot(index="time", columns="unit", values="value").idxmax(axis=1)
    assert np.corrcoef(leaders.index, leaders)[0, 1] > 0.9


def test_subtraction_helps_a_model_trained_in_quiet():
    zoo.train(
        "quiet",
        backbone={"name": "birdsong", "normalise": False, "boundaries": "given"},
        noise="clean",
    )
    plain, helped = (
        zoo.run(backbone="quiet", dynamics={"subtract_noise": on}, noise="white", snr=0, limit=60)
        for on in (False, True)
    )
    assert helped.record["told_condition"]
    assert helped.trials["correct"].mean() > plain.trials["correct"].mean() + 0.15


def test_the_faithful_model_trains_under_its_own_name():
    entry = zoo.train(
        "mine", backbone="birdsong.paper", feedback={"sweeps": 2}, noise="pink", snr=20, limit=10
    )
    assert entry.feedback.options["learning"] == "dem"
    assert entry.dynamics.options.items() >= {"state_order": 6, "score": "causal"}.items()
    by_dem = zoo.create("feedback", "i-vectors", backbone="mine").drives
    zoo.train(
        "quick",
        backbone="mine",
        feedback={"learning": "regression"},
        noise="pink",
        snr=20,
        limit=10,
    )
    by_regression = zoo.create("feedback", "i-vectors", backbone="quick").drives
    assert by_dem.shape == (10, 6, 8)
    assert 0.9 < np.corrcoef(by_dem.flatten(), by_regression.flatten())[0, 1] < 1


def test_front_ends_swap_both_ways(cli, tiny):
    assert (
        "zoo train"
        in cli("run", "--backbone", "birdsong", "--frontend", "cochleagram", status=2).stderr
    )
    zoo.train("erb", backbone="birdsong", frontend="cochleagram", noise="clean")
    assert zoo.run(backbone="erb", noise="clean", limit=30).trials["correct"].mean() > 0.6
    zoo.train("ear", **tiny | {"frontend": "lyon"})
    result = zoo.run(backbone="ear", noise="pink", snr=0, limit=4)
    assert result.record["experiment"]["frontend"]["name"] == "lyon"
    assert set(result.trials["status"]) == {"ok"}


def test_narrow_band_recordings_leave_no_empty_bands(demo_items):
    rows = ["path,label,speaker,split"]
    for number, item in enumerate(i for i in demo_items if i.label in ("yes", "stop")):
        path = write_sound(f"{number}.wav", zoo.read_audio(item.path, 8000)[0], 8000)
        rows.append(f"{path},{item.label},{item.speaker},{item.split}")
    Path("words.csv").write_text("\n".join(rows))
    zoo.train("narrow", backbone="birdsong", data="words.csv", noise="clean")
    backbone = zoo.create("backbone", "narrow")
    assert 3500 < backbone.frontend.centres_hz[backbone.in_use - 1] < 4800


def test_a_pause_ends_a_word():
    sound = np.concatenate(
        [np.zeros(8000), tone(700, 0.5), np.zeros(6400), tone(700, 0.4), np.zeros(8000)]
    )
    found = find_in_noise(sound, 16000)
    assert [found.start, found.stop] == pytest.approx([8000, 16000], abs=1600)


def test_features_and_analyses_of_other_sounds(cli):
    write_sound("late.wav", np.pad(tone(700, 0.4), (32000, 8000)))
    cli("features", "late.wav", "--backbone", "birdsong", "--out", "out")
    with np.load("out/late.npz") as arrays:
        assert arrays["hopfield"].shape == (1, 1, 16, 100)
        assert [*arrays["window_starts_s"], *arrays["window_ends_s"]] == pytest.approx(
            [2, 2.4], abs=0.1
        )
    result = zoo.run(**FEW, analysis="stationarity,dimensionality")
    assert result.findings["dimensionality"].table["auc"].notna().all()
    assert len(result.findings["stationarity"].table) == 3


def test_interrupted_learning_resumes_to_the_same_modules(monkeypatch):
    settings = {"backbone": "birdsong", "noise": "pink", "limit": 30}
    zoo.train("whole", **settings)
    shutil.rmtree("home/cache")
    learn, calls = IVectors.learn, []

    def fails_once(self, words):
        calls.append(len(words))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return learn(self, words)

    monkeypatch.setattr("zoo.learning.training.CHECKPOINT_INTERVAL_S", 0)
    monkeypatch.setattr(IVectors, "learn", fails_once)
    with pytest.raises(KeyboardInterrupt):
        zoo.train("resumed", **settings)
    zoo.train("resumed", **settings)
    assert calls == [16, 16, 16, 16, 12]
    whole, resumed = (zoo.create("feedback", "i-vectors", backbone=n) for n in ("whole", "resumed"))
    assert whole.drives.equal(resumed.drives)
    each_alone = torch.eye(8)[None]
    assert whole.predict(2, each_alone)[0].equal(whole.drives)
