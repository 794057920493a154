import shlex
from pathlib import Path

import pytest
import torch

import zoo
from helpers import tone, write_sound
from zoo.base.weights import Part, load_parts, save_parts
from zoo.learning import end_to_end, training
from zoo.stimuli.exposure import Exposure


def weights(name):
    return Path("home/models", name, "weights.safetensors").read_bytes()


def test_a_trained_model_learns_and_is_tested_on_unheard_speakers(tiny, tones):
    tiny["backbone"] |= {"batches": 150, "batch_size": 16}
    tiny["dynamics"]["batches"] = 20
    entry = zoo.train("mine", data=tones, **tiny)
    result = zoo.run(backbone="mine", data=tones, noise="pink", snr=0)
    heard = {*entry.speakers["train"], *entry.speakers["fit"]}
    assert len(heard) == 6
    assert heard.isdisjoint(result.trials["speaker"])
    assert (result.accuracy["accuracy"] == 1).all()
    assert any("12 clips of 6 speakers" in note for note in result.notes)
    assert not any("was not stored" in note for note in result.notes)
    assert zoo.predict("tones/no/s1_1.wav", backbone="mine")[0]["predicted"] == "no"


def test_what_was_heard_is_known_under_any_name(tiny, tones):
    for number in range(5):
        write_sound(f"hums/{number}.wav", tone(100 + number, 2))
    zoo.train("mine", data=tones, **tiny | {"noise": "hums"})
    settings = {"backbone": "mine", "dynamics": "feedforward", "snr": 0}
    fair = zoo.run(data=tones, noise="hums", **settings).trials
    renamed = {"name": tones, "speaker_pattern": r"s(\d)"}
    assert zoo.run(data=renamed, noise="hums", **settings).trials["item"].equals(fair["item"])
    heard = min({f"{number}.wav" for number in range(5)} - {*fair["background"]})
    with pytest.raises(zoo.InputError, match="known_backgrounds"):
        zoo.run(data=tones, noise=f"hums/{heard}", **settings)


def test_the_packaged_models_own_talkers_are_known(material):
    readers = sorted(material.glob("data/librispeech-mini/*/*/*/*"))
    heard = 0
    for reader in readers:
        noise = zoo.create("noise", str(zoo.find_sounds(reader)[1]))
        sources = noise.backgrounds(None, "test", 16000).sources
        heard += Exposure.of(zoo.create("backbone", "kell")).includes(*sources.values())
    assert (heard, len(readers)) == (18, 28)


def test_the_packaged_models_own_scenes_are_left_out_of_a_users_folder(material):
    result = zoo.run(noise=material / "data/scenes", snr=0, limit=50, dynamics="feedforward")
    test_scenes = {"city.ogg", "coffee-shop.ogg", "farm.ogg", "storm.ogg", "train.ogg"}
    assert set(result.trials["background"]) <= test_scenes
    assert "Left out" in result.notes[-1]


@pytest.mark.parametrize("batches_before_the_kill", [2, 5, 8])
def test_training_resumes_to_the_same_weights(tiny, monkeypatch, capsys, batches_before_the_kill):
    """The three kills fall in the backbone, the feedback and the dynamics."""
    zoo.train("straight", **tiny)
    for cached in Path("home/cache").iterdir():
        cached.unlink()

    remaining, generator = iter(range(batches_before_the_kill)), training.generator

    def interrupt(*keys):
        if next(remaining, None) is None:
            raise KeyboardInterrupt
        return generator(*keys)

    monkeypatch.setattr(training, "CHECKPOINT_INTERVAL_S", 0)
    with monkeypatch.context() as patch:
        patch.setattr(training, "generator", interrupt)
        with pytest.raises(KeyboardInterrupt):
            zoo.train("resumed", **tiny)
    assert "resumed" not in zoo.read_registry().models
    zoo.train("resumed", **tiny)
    assert "resuming after batch" in capsys.readouterr().err
    assert weights("resumed") == weights("straight")


def test_the_recorded_command_trains_the_same_model(tiny, tones, cli, monkeypatch):
    command = zoo.train("mine", data=tones, seed=3, **tiny).command
    monkeypatch.setenv("ZOO_HOME", "elsewhere")
    cli(*shlex.split(command)[1:], "--device", "cpu")
    assert Path("elsewhere/models/mine/weights.safetensors").read_bytes() == weights("mine")


@pytest.mark.usefixtures("two_threads")
def test_a_missing_fit_is_made_once_and_is_independent_of_its_company(capsys, monkeypatch):
    settings = {"dynamics": {"error": 0, "batches": 2, "batch_size": 4}, "limit": 10}

    def fitted(snr):
        result = zoo.run(snr=snr, device="cpu", **settings)
        return result.record["sha256"]["weights"]["dynamics scene 0.0"]

    together = fitted([-3, 0])
    assert "Fitting the predify" in capsys.readouterr().err
    assert fitted(0) == together
    assert "Fitting the predify" not in capsys.readouterr().err
    monkeypatch.setenv("ZOO_HOME", "elsewhere")
    assert fitted(0) == together


@pytest.mark.slow
def test_fitting_turns_harmful_feedback_down():
    feedback = zoo.create("feedback", "deconv", backbone="kell")
    feedback.decoders[3].bias.normal_(std=30, generator=torch.Generator().manual_seed(0))

    def gain(**options):
        result = zoo.run(feedback=feedback, dynamics=options, snr=3, noise="pink", limit=100)
        return result.accuracy["gain"].iloc[-1]

    assert gain(batches=1, learning_rate=1e-9) < -0.4
    assert gain(batches=30, batch_size=16, learning_rate=0.5) > -0.1


def test_a_changed_noise_file_is_fitted_again():
    def fitted(hz):
        write_sound("hum.wav", tone(hz, 3))
        result = zoo.run(noise="hum.wav", snr=0, limit=2, dynamics={"batches": 2, "batch_size": 4})
        return result.record["sha256"]["weights"]

    assert fitted(300) != fitted(900)


def test_a_model_whose_corpus_has_moved_points_to_fit_data(tiny, tones):
    zoo.train("mine", data=tones, **tiny)
    settings = {"backbone": "mine", "data": Path(tones).rename("moved"), "noise": "white", "snr": 0}
    with pytest.raises(zoo.InputError, match="--fit-data"):
        zoo.run(**settings)
    assert any("was not stored" in note for note in zoo.run(**settings, fit_data="moved").notes)


def test_training_needs_known_speakers(tiny):
    for word, hz in (("yes", 400), ("no", 2000)):
        for take in range(5):
            write_sound(f"words/{word}/{take}.wav", tone(hz + 20 * take))
    with pytest.raises(zoo.InputError, match="known speakers"):
        zoo.train("mine", data="words", **tiny)


@pytest.mark.parametrize("name", ["kell", "Birdsong", "../up", ""])
def test_a_name_cannot_overwrite_or_escape(name):
    with pytest.raises(zoo.InputError, match="--name"):
        zoo.train(name)


def test_damaged_weights_are_an_error(tiny):
    zoo.train("mine", **tiny)
    Path("home/models/mine/weights.safetensors").write_bytes(weights("mine")[:-100])
    with pytest.raises(zoo.InputError, match="checksum"):
        zoo.run(backbone="mine")
    with pytest.raises(zoo.InputError, match="not a whole"):
        load_parts(Path("home/models/mine/weights.safetensors"))


@pytest.mark.parametrize("field", ["low_hz: 50.0", "n: 35"])
def test_weights_for_another_front_end_are_an_error(field):
    """Another low_hz leaves every shape as it was."""
    zoo.train("mine", backbone="kell", keep_weights=True, dynamics="feedforward", data="demo")
    entry = Path("home/models/mine/registry.yaml")
    entry.write_text(entry.read_text().replace(field, field.replace("5", "6")))
    with pytest.raises(zoo.InputError, match=r"trained for another front end.*n=35, low_hz=50"):
        zoo.run(backbone="mine")


def test_tied_and_strided_tensors_round_trip():
    matrix = torch.arange(6.0).view(2, 3)
    tensors = {"a": matrix, "tied": matrix, "strided/T": matrix.T}
    save_parts(Path("w.safetensors"), [Part({"kind": "backbone"}, tensors)])
    torch.testing.assert_close(load_parts(Path("w.safetensors"))[0].tensors, tensors)


def test_stored_fits_outlive_a_new_option():
    dynamics = zoo.create("dynamics", "predify")
    stored = dynamics.describe()
    del stored["options"]["start"]
    assert dynamics.matches(stored)
    assert not zoo.create("dynamics", "predify", start=1).matches(stored)


SHORT = {"batches": 2, "batch_size": 4}


def stored_run(name, **settings):
    result = zoo.run(backbone=name, noise="pink", snr=0, limit=4, **settings)
    assert not any("was not stored" in note for note in result.notes)
    return result.record["sha256"]["weights"]


def test_further_parts_are_stored_in_every_pairing(tiny, cli, monkeypatch):
    also = [{"name": "denoise", "hidden": 4, **SHORT}, {"name": "precision", **SHORT}]
    command = zoo.train("mine", also=also, **tiny).command
    for feedback in ("deconv", "denoise"):
        for dynamics in ("predify", "precision"):
            stored_run("mine", feedback=feedback, dynamics=dynamics)
    zoo.train("copy", backbone="mine", noise="pink", snr=0)
    assert weights("copy") == weights("mine")
    monkeypatch.setenv("ZOO_HOME", "elsewhere")
    cli(*shlex.split(command)[1:], "--device", "cpu")
    assert Path("elsewhere/models/mine/weights.safetensors").read_bytes() == weights("mine")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--also precison", "precision"),
        ("--also deconv", "already"),
        ("--also adapter", "pairs with none"),
        ("--end-to-end 1 --steps 0", "nothing to unroll"),
        ("--also shuffled", "cannot store"),
        ("--also denoise --dynamics feedforward", "cannot store"),
        ("--also precision --set also.withheld_noise=pnk", "Cannot withhold"),
    ],
)
def test_a_wrong_further_part_is_refused_before_training(flags, cause, cli):
    assert cause in cli("train", *flags.split(), "--name", "mine", status=2).stderr


def test_kept_parts_learn_again_from_other_sounds(tiny):
    zoo.train("mine", **tiny | {"noise": "pink,white", "dynamics": {"name": "precision", **SHORT}})
    assert len(zoo.train("same", backbone="mine", keep_weights=True).noise) == 2
    zoo.train("other", backbone="mine", keep_weights=True, noise="pink")
    mine, same, other = map(stored_run, ("mine", "same", "other"))
    assert same == mine
    assert other["backbone"] == mine["backbone"]
    assert other["dynamics"] != mine["dynamics"]


def test_kept_weights_keep_what_they_heard(cli):
    flags = ["--backbone", "kell", "--keep-weights", "--dynamics", "feedforward", "--noise", "pink"]
    assert "Fitting" not in cli("train", *flags, "--data", "demo", "--name", "mine").stderr
    assert stored_run("mine")["backbone"] == stored_run("kell")["backbone"]
    before, after = (Exposure.of(zoo.create("backbone", name)) for name in ("kell", "mine"))
    assert before.sounds < after.sounds
    assert before.speakers["train"] < after.speakers["train"]


def test_end_to_end_training_moves_every_weight_but_the_gates(tiny, tones, monkeypatch):
    losses, word_loss = [], end_to_end.word_loss

    def spy(scores, targets):
        losses.append(word_loss(scores, targets))
        return losses[-1]

    monkeypatch.setattr(end_to_end, "word_loss", spy)
    tiny |= {"data": tones, "dynamics": {"name": "precision", **SHORT}}
    tiny["backbone"]["channels"] = [8, 16, 16, 16, 16]
    zoo.train("staged", **tiny)
    zoo.train("joint", end_to_end=60, steps=1, end_to_end_rate=0.01, **tiny)
    staged, joint = (stored_run(name, data=tones) for name in ("staged", "joint"))
    assert [kind for kind in staged if staged[kind] == joint[kind]] == ["dynamics"]
    assert sum(losses[-10:]) < 0.95 * sum(losses[:10])


def test_the_feedforward_control_hears_the_same_extra_sounds(tiny, monkeypatch):
    heard, varied_features = [], end_to_end.varied_features

    def spy(*arguments):
        heard.append(varied_features(*arguments))
        return heard[-1]

    monkeypatch.setattr(end_to_end, "varied_features", spy)
    zoo.train("joint", end_to_end=2, **tiny)
    zoo.train("control", end_to_end=2, **tiny | {"feedback": None, "dynamics": "feedforward"})
    torch.testing.assert_close(heard[:2], heard[2:])
    stored_run("joint")
    with pytest.raises(zoo.InputError, match="--end-to-end cannot train birdsong"):
        zoo.train("bird", backbone="birdsong", end_to_end=1)
