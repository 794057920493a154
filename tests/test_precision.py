import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import zoo
from helpers import Recorder
from zoo.learning.lessons import Lessons
from zoo_predify.cleaner import Cleaner
from zoo_predify.gate import Gate


def random_gate(seed):
    torch.manual_seed(seed)
    spread, *numbers = Gate.neutral(torch.rand(3, 1, 1) + 0.5)
    return Gate(spread, *map(torch.randn_like, numbers))


def test_the_gate_gives_the_mean_of_a_product_of_gaussians():
    """With these weights, the drive's variance is the error's power and the prior's is 1/e."""
    gate = Gate.neutral(torch.ones(3, 1, 1))
    gate.by_power[:, -1] = 1
    drive, prior = torch.randn(2, 2, 3, 4, 5, generator=torch.Generator().manual_seed(0))
    variance = (drive - prior).square().mean((1, 2, 3), keepdim=True) + 0.01
    expected = (drive / variance + prior * torch.e) / (1 / variance + torch.e)
    torch.testing.assert_close(drive.lerp(prior, gate.doubt(drive, prior)), expected)


@given(st.integers(0, 1000))
def test_a_sounds_doubt_is_a_share_and_ignores_its_neighbours(seed):
    gate = random_gate(seed)
    drive, prediction = torch.randn(2, 4, 3, 5, 6) * torch.logspace(-2, 2, 4).view(4, 1, 1, 1)
    doubt = gate.doubt(drive, prediction)
    assert ((doubt >= 0) & (doubt <= 1)).all()
    torch.testing.assert_close(gate.doubt(drive[1:2], prediction[1:2]), doubt[1:2])


@pytest.mark.parametrize("hidden", [0, 8])
def test_a_cleaners_reach_is_what_its_central_unit_moves(hidden):
    torch.manual_seed(0)
    cleaner = Cleaner((3, 11, 5), (2, 22, 10), hidden).double()
    cleaner.decoder.weight.data.normal_()
    activity = torch.randn(1, 3, 11, 5).double()
    nudged = activity.clone()
    nudged[0, 0, 5, 2] += 1
    assert cleaner.reach == ((cleaner(nudged) - cleaner(activity)).abs() > 1e-12).sum()


@pytest.mark.parametrize("feedback", ["denoise", "adapter"])
def test_cleaners_learn_without_labels(feedback, monkeypatch):
    monkeypatch.delattr(Lessons, "targets")

    def gap_to_clean(batches):
        recorder, options = Recorder(), {"name": feedback, "batches": batches, "batch_size": 4}
        settings = {"noise": "pink", "snr": -3, "limit": 10, "analysis": recorder}
        rule = {"denoise": {"name": "predify", "feedforward": 0, "feedback": 1, "error": 0}}
        zoo.run(
            backbone="kell.quiet", feedback=options, dynamics=rule.get(feedback, Mend()), **settings
        )
        return ((recorder.rows("conv3", 1) - recorder.rows("conv3", 0, "clean_step")) ** 2).mean()

    assert gap_to_clean(30) < 0.8 * gap_to_clean(1)


class Mend(zoo.Dynamics):
    needs = frozenset({"adaptation"})

    def unroll(self, network, sounds, parameters, steps):
        scores = network.backbone(sounds.features)
        yield zoo.Step(scores, {"conv3": network.backbone.sweep(sounds.features)[3]})
        mended = dict(network.feedback.estimates(network.backbone, sounds.features))
        yield zoo.Step(scores, {"conv3": mended[3]})


def test_the_adapter_is_about_the_size_of_denoise():
    def size(name):
        feedback = zoo.create("feedback", name, backbone="kell")
        return sum(weight.numel() for weight in feedback.parameters())

    assert size("denoise") <= size("adapter") < 1.1 * size("denoise")


@pytest.mark.parametrize("feedback", ["denoise", "deconv"])
@pytest.mark.parametrize("dynamics", ["precision", "predify"])
def test_kell_quiet_has_every_pairing(feedback, dynamics):
    result = zoo.run(backbone="kell.quiet", feedback=feedback, dynamics=dynamics, snr=0, limit=4)
    assert not any("was not stored" in note for note in result.notes)
    assert result.record["told_condition"] == (dynamics == "predify")


def test_one_fit_serves_a_new_noise_and_doubts_the_drive_more_in_it():
    settings = {"noise": "clean,white", "snr": -4, "limit": 60, "analysis": "coefficients"}
    result = zoo.run(backbone="kell.quiet", dynamics="precision", **settings)
    assert not any("was not stored" in note for note in result.notes)
    assert result.accuracy["gain"].iloc[-1] > 0.1
    table = result.findings["coefficients"].table
    assert table[["feedforward", "feedback", "memory"]].sum(axis=1).sub(1).abs().max() < 1e-5
    trust = table.groupby("noise")["feedforward"].mean()
    assert trust["white"] < trust["clean"]


def test_trials_do_not_depend_on_the_batch():
    one, other = (zoo.run(backbone="kell.quiet", snr=-3, limit=12, batch_size=n) for n in (12, 5))
    pd.testing.assert_frame_equal(one.trials, other.trials)


def test_fitting_opens_the_gates_to_good_predictions_and_shuts_them_to_shuffled_ones():
    def trust(feedback):
        dynamics = {"name": "precision", "batches": 15, "batch_size": 8, "fit_steps": 1}
        settings = {"snr": -6, "limit": 10, "analysis": "coefficients", "steps": 1}
        result = zoo.run(backbone="kell.quiet", feedback=feedback, dynamics=dynamics, **settings)
        assert result.record["experiment"]["feedback"].get("source", "denoise") == "denoise"
        return result.findings["coefficients"].table["feedforward"].mean()

    assert trust("shuffled") > trust("denoise") + 0.1


def test_the_adapter_control_is_one_upward_pass():
    short = {"batches": 2, "batch_size": 4}
    settings = {"feedback": short, "dynamics": {"name": "adapted", **short}, "snr": 0, "limit": 4}
    result = zoo.run(backbone="kell.quiet", **settings)
    assert result.accuracy["step"].tolist() == [0, 1]
    with pytest.raises(zoo.InputError, match="precision needs predictions"):
        zoo.run(feedback="adapter", dynamics="precision")


@pytest.mark.parametrize(("feedback", "least_gain"), [("denoise", 0.15), ("deconv", 0.05)])
def test_precision_helps_on_real_speech(material, feedback, least_gain):
    settings = {"data": "speech-commands-mini", "noise": "pink,scene,babble", "snr": -3}
    result = zoo.run(backbone="kell.quiet", feedback=feedback, limit=150, **settings)
    assert result.accuracy.query("step == 4")["gain"].mean() > least_gain
