import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import zoo
from helpers import tone, write_sound
from zoo.base.tables import to_csv
from zoo.stimuli.hearing import LEVEL_RMS, hear

QUICK = {"limit": 20, "snr": [-6, 0], "noise": ["scene", "pink"]}


class Scores(zoo.Analysis):
    """Keeps every trial's last scores."""

    def observe(self, state, seen):
        return (state or {}) | {
            (item.id, str(seen.block.condition)): scores
            for item, scores in zip(seen.items, seen.step.scores.tolist(), strict=True)
        }

    def conclude(self, evidence):
        by_block = [pd.DataFrame(state).T for state in evidence.blocks.values()]
        return zoo.Finding(pd.concat(by_block).sort_index())


def scores(**settings):
    return zoo.run(analysis=Scores(), **QUICK | settings).findings["Scores"].table


@pytest.mark.usefixtures("two_threads")
def test_a_trial_depends_on_neither_batch_nor_order_nor_company():
    everything = scores()
    for settings in (
        {"batch_size": 1},
        {"batch_size": 7, "noise": "pink,scene"},
        {"limit": 10, "snr": 0, "noise": "pink"},
    ):
        some = scores(**settings)
        np.testing.assert_allclose(some, everything.loc[some.index], atol=1e-4)


def test_the_seed_decides_the_tables():
    first, again, other = (zoo.run(**QUICK, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.trials, again.trials)
    pd.testing.assert_frame_equal(first.accuracy, again.accuracy)
    assert not first.trials["background"].equals(other.trials["background"])


def test_models_are_paired_trial_by_trial():
    recurrent, feedforward = zoo.run(**QUICK), zoo.run(**QUICK, dynamics="feedforward")
    step_0 = recurrent.trials.query("step == 0").reset_index(drop=True)
    pd.testing.assert_frame_equal(step_0, feedforward.trials)
    assert recurrent.record["told_condition"]
    assert not feedforward.record["told_condition"]


def test_accuracy_and_gain_follow_from_the_trials():
    result = zoo.run(**QUICK)
    table = result.accuracy.set_index(["noise", "snr_db", "step"]).sort_index()
    means = result.trials.groupby(["noise", "snr_db", "step"])["correct"].mean()
    gains = means - means.groupby(level=[0, 1]).transform("first")
    np.testing.assert_allclose(table["accuracy"], means)
    np.testing.assert_allclose(table["gain"], gains, atol=1e-12)
    assert (table["n"] == 20).all()
    assert table.eval("accuracy_low <= accuracy <= accuracy_high").all()
    assert table.eval("gain_low <= gain <= gain_high").all()


def test_a_run_leaves_the_callers_random_state_alone():
    state = torch.get_rng_state()
    zoo.run(**QUICK)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("seconds", [0.01, 0.5, 3.7])
def test_any_length_is_heard_whole_and_at_one_level(seconds):
    backbone = zoo.create("backbone", "kell")
    heard = []
    backbone.frontend.register_forward_pre_hook(lambda _, inputs: heard.append(inputs[0]))
    word = tone(seconds=min(seconds, 0.5))
    clip = np.pad(word, (round(seconds * 16000) - len(word), 0))
    hear(backbone, [zoo.Mixture(clip, gain * clip, 16000) for gain in (1, 50)], torch.device("cpu"))
    torch.testing.assert_close(*heard[0])
    assert (heard[0][0].abs() > 1e-4).sum() == (np.abs(word) > 1e-4).sum()
    assert heard[0][0].square().sum() / min(len(clip), 16000) == pytest.approx(LEVEL_RMS**2, 1e-4)


class Templates(zoo.Backbone):
    """A generative toy: any length, no stages, and no feedforward pass."""

    offers = frozenset({"generative"})
    levels = ("band",)
    trained = True

    def fit(self, lessons, training):
        raise NotImplementedError


class Invert(zoo.Dynamics):
    needs = frozenset({"generative", "clean"})

    def unroll(self, network, sounds, parameters, steps):
        assert sounds.condition is None
        low, high = (half.sum((1, 2)) for half in sounds.clean.features.chunk(2, dim=1))
        long = torch.where(sounds.frames > 250, torch.nan, 1)
        yield zoo.Step(torch.stack([high, low], 1) * long[:, None])


def test_a_generative_model_takes_the_same_path():
    for name, hz, seconds in (("low/a", 200, 0.3), ("high/a", 4000, 0.9), ("high/b", 4000, 2)):
        write_sound(f"words/{name}.wav", tone(hz, seconds))
    backbone = Templates(zoo.create("frontend", "cochleagram", n=10), ["high", "low"])
    result = zoo.run(backbone=backbone, dynamics=Invert(), data="words", noise="clean", out="out")
    assert result.trials[["predicted", "correct", "status"]].to_numpy().tolist() == [
        ["high", 1, "ok"],
        ["", 0, "diverged"],
        ["low", 1, "ok"],
    ]
    assert result.accuracy["gain"].isna().all()
    assert result.accuracy["snr_db"].tolist() == [np.inf]
    assert json.loads(Path("out/run.json").read_text())["told_clean_speech"]
    with pytest.raises(
        zoo.InputError, match="predify needs staged, not offered by the backbone Templates"
    ):
        zoo.run(backbone=backbone, dynamics="predify")


class Shortlist(zoo.Dynamics):
    def __init__(self, kept):
        super().__init__()
        self.kept = kept

    def unroll(self, network, sounds, parameters, steps):
        yield zoo.Step(self.kept(network.backbone(sounds.features)))


def test_words_can_be_ruled_out_but_not_dropped():
    ruled_out = Shortlist(lambda scores: scores.where(scores > scores.mean(1, True), -torch.inf))
    expected = zoo.run(**QUICK, dynamics="feedforward").trials
    actual = zoo.run(**QUICK, dynamics=ruled_out).trials
    assert (actual.pop("confidence") > expected.pop("confidence")).all()
    pd.testing.assert_frame_equal(actual, expected)
    with pytest.raises(zoo.ZooError, match=r"must be \[batch, 10\]"):
        zoo.run(**QUICK, dynamics=Shortlist(lambda scores: scores[:, :5]))


def test_a_repeat_with_other_weights_says_so():
    backbone = zoo.create("backbone", "kell")
    backbone.words.bias.data += 1
    zoo.run(**QUICK, backbone=backbone, dynamics="feedforward", out="altered")
    assert "The weights are not those" in zoo.run(config="altered").notes[-1]


def test_a_created_feedback_has_the_models_weights():
    feedback = zoo.create("feedback", "deconv", backbone="kell")
    assert feedback.trained
    assert zoo.run(**QUICK, feedback=feedback).trials.equals(zoo.run(**QUICK).trials)


def test_an_impossible_pairing_lists_those_that_work():
    with pytest.raises(zoo.InputError, match=r"needs generative.*feedforward"):
        zoo.run(dynamics=Invert())


def test_an_analysis_can_ask_for_the_clean_twin():
    class Distance(zoo.Analysis):
        needs = frozenset({"activity", "clean"})

        def observe(self, state, seen):
            gap = seen.step.activity["conv1"] - seen.clean_step.activity["conv1"]
            return gap.norm().item()

        def conclude(self, evidence):
            gaps = {block.condition.snr_db: gap for block, gap in evidence.blocks.items()}
            return zoo.Finding(pd.DataFrame([gaps]))

    settings = {"limit": 5, "noise": "pink,clean", "snr": "-9,3", "dynamics": "feedforward"}
    distance = zoo.run(analysis=Distance(), **settings).findings["Distance"].table.iloc[0]
    assert distance[-9] > distance[3] > distance[np.inf] == 0


def test_users_text_stays_text():
    labels = ["=1+1", "$x^2$ [b]", "<script>"]
    paths = [write_sound(f"{hz}.wav", tone(hz)) for hz in (500, 1000, 2000)]
    rows = [f"{path},{label},@bo" for path, label in zip(paths, labels, strict=True)]
    Path("words.csv").write_text("\n".join(["path,label,speaker", *rows]))
    backbone = zoo.create("backbone", "kell", labels=labels)
    backbone.trained = True
    noise = write_sound("$_$ &lt.wav", tone(300, 2))
    zoo.run(backbone=backbone, dynamics="feedforward", data="words.csv", noise=noise, out="out")
    trials = pd.read_csv("out/trials.csv")
    assert set(trials["label"]) == {"'=1+1", *labels[1:]}
    assert trials["snr_db"].min() == -9
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page


def test_a_heading_is_no_formula_either():
    assert to_csv(pd.DataFrame({"=1+1": [-1], "-9": ["@x"]})) == b"'=1+1,-9\n-1,'@x\n"


@pytest.mark.parametrize("wanted_db", [-9, 0, 30])
def test_padding_does_not_count_in_the_snr(wanted_db):
    backbone, heard = zoo.create("backbone", "kell"), []
    backbone.frontend.register_forward_pre_hook(lambda _, inputs: heard.append(inputs[0][0]))
    word, hum = tone(1000, 0.25), tone(200, 0.25)
    for given in (
        zoo.Unmixed(word, hum, wanted_db, 16000),
        zoo.Mixture(word, zoo.add_noise(word, hum, wanted_db), 16000),
    ):
        hear(backbone, [given], torch.device("cpu"))
        spectrum = np.abs(np.fft.rfft(heard[-1].numpy()))
        assert 20 * np.log10(spectrum[1000] / spectrum[200]) == pytest.approx(wanted_db, abs=0.01)


def test_common_slips_in_python_are_explained():
    class Returning(zoo.Dynamics):
        def unroll(self, network, sounds, parameters, steps):
            return zoo.Step(network.backbone(sounds.features))

    with pytest.raises(zoo.ZooError, match="must yield"):
        zoo.run(dynamics=Returning(), limit=1)
    for job in (zoo.predict, zoo.mix):
        with pytest.raises(zoo.InputError, match="path of a file"):
            job(tone())
