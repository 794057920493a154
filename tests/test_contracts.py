"""zoo plugin check: every built-in passes, and each kind of fault is caught under its own rule."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import zoo
from helpers import tone, write_sound
from zoo.components.discovery import catalogue
from zoo.compute.devices import diagnose_gpu
from zoo.store import datasets
from zoo_cochlea.cochleagram import Cochleagram
from zoo_kell.network import Kell
from zoo_predify.deconv import Deconv

BUILT_IN = sorted({p.name for one in catalogue().sources if one.is_built_in for p in one.plugins})
BUILT_IN.remove("pycochleagram")  # it needs that package; see test_cochleagram.py


def sounds_and_voxels():
    for number in range(40):
        write_sound(f"played/{number:02}.wav", tone(200 + 90 * number, 1))
    # Rounding can swap two ranks in RSA, which moves a score by 1e-5. The tolerance is relative to
    # each column, so this seed is one whose shuffled scores are not by chance close to 0.
    noise = np.random.default_rng(8).normal(size=(2, 40, 5))
    np.save("voxels.npy", noise + np.arange(40)[:, None])
    return {"sounds": "played", "responses": "voxels.npy"}


def manifest(tones):
    rows = [f"{path},{path.parent.name},{path.stem}" for path in Path(tones).glob("*/*")]
    Path("words.csv").write_text("\n".join(["path,label,speaker", *rows]))
    return {"path": "words.csv"}


def stand_in_for_speech_commands(tones):
    """Its 2 GB are not fetched. This has its layout."""
    folder = Path("home/data/speech-commands")
    for path in Path(tones).glob("*/*"):
        write_sound(folder / path.parent.name / f"{path.stem[:2]}_nohash_0.wav")
    (folder / "testing_list.txt").write_text("yes/s0_nohash_0.wav\nno/s0_nohash_0.wav\n")
    (folder / "validation_list.txt").write_text("yes/s1_nohash_0.wav\nno/s1_nohash_0.wav\n")
    return {}


CHECKED_WITHOUT_A_GPU = {"cochleagram", "kell", "timm", "feedforward", "precision", "adapted"}
CHECKED_WITHOUT_A_GPU |= {"deconv", "denoise", "adapter", "shuffled"}
OPTIONS = {
    "brain": lambda tones: sounds_and_voxels(),
    "file": lambda tones: {"path": tones},
    "folder": lambda tones: {"path": tones},
    "manifest": manifest,
    "speech-commands": stand_in_for_speech_commands,
    "timm": lambda tones: {"model": "resnet10t", "batch_size": 4},
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_passes(name, tones, request, monkeypatch):
    if name == "speech-commands":  # its stand-in is smaller than the registry's counts
        monkeypatch.setattr(datasets, "find_mismatches", lambda entry, directory: [])
    if name in ("speech-commands-mini", "fsdd"):
        request.getfixturevalue("material")
    checked = zoo.check_plugin(name, **OPTIONS.get(name, lambda tones: {})(tones))
    for verdicts in checked.verdicts.values():
        unchecked = {one.rule for one in verdicts if one.status != "ok"}
        assert unchecked <= ({"device"} if name not in CHECKED_WITHOUT_A_GPU else set())


def rule(change=lambda self, scores: scores, **members):
    """A feedforward dynamics with one fault."""

    def unroll(self, network, sounds, parameters, steps):
        yield zoo.Step(change(self, network.backbone(sounds.features)))

    usual = {"unroll": unroll, "needs": {"staged"}, "__module__": __name__}
    return type("Broken", (zoo.Dynamics,), usual | members)


def remembering(self, scores):
    self.calls = getattr(self, "calls", 0) + 1
    return scores * self.calls


def endless(self, network, sounds, parameters, steps):
    while True:
        yield zoo.Step(network.backbone(sounds.features))


def hasty(self, network, sounds, parameters, steps):
    for step in range(steps + 1):
        yield zoo.Step(network.backbone(sounds.features * 0.9 ** (step + 1)))


def in_place(self, network, sounds, parameters, steps):
    yield zoo.Step(network.backbone(sounds.features.mul_(2)))


def retuning(self, network, sounds, parameters, steps):
    network.backbone.words.bias.add_(1)
    yield zoo.Step(network.backbone(sounds.features))


def learning_onto_self(self, network, lessons, training):
    self.gain = 2
    return [{} for _ in lessons]


def broken(base, method, change, **members):
    """A built-in, with the result of one method changed."""

    def changed(self, *arguments):
        return change(getattr(base, method)(self, *arguments))

    return type("Broken", (base,), {method: changed} | members)


class Forgetful(Deconv):
    scale = 1

    def predict(self, level, activity):
        return super().predict(level, activity) * self.scale

    def fit(self, backbone, lessons, training):
        super().fit(backbone, lessons, training)
        self.scale = 3


class OneSpeaker(zoo.Corpus):
    def items(self):
        return [replace(item, speaker="me") for item in zoo.create("corpus", "demo").items()]


def analysis(table, observe=zoo.Analysis.observe):
    members = {"conclude": lambda self, seen: zoo.Finding(table(seen)), "observe": observe}
    return type("Broken", (zoo.Analysis,), members)


def noise(draw, **members):
    drawing = type("Drawing", (zoo.Backgrounds,), {"draw": lambda self, n, rng: (draw(n, rng), "")})
    backgrounds = type("Drawing", (drawing,), members)
    return type("Broken", (zoo.Noise,), {"backgrounds": lambda *_: backgrounds()})


def white(samples, rng):
    return rng.standard_normal(samples, np.float32)


def count_batches(self, state, seen):
    return (state or 0) + 1


HAS_GPU = not diagnose_gpu()
SMALL = {"channels": [4] * 5, "batch_size": 4}
FAULTS = [
    (rule(lambda self, x: x.T), "shapes", "not [batch, labels] = [4, 10]"),
    (rule(unroll=endless), "running", "too many steps"),
    (rule(unroll=hasty), "step 0", "from the feedforward pass"),
    (rule(offers={"activity"}), "shapes", "offers 'activity', but"),
    (rule(lambda self, x: x.half()), "dtype", "float16"),
    (rule(lambda self, x: x + torch.ones(10)), "device", "on another device"),
    (
        rule(lambda self, x: x @ torch.eye(10)),
        "device",
        "on another device" if HAS_GPU else "stays on the CPU",
    ),
    (rule(lambda self, x: x.relu() / x.relu()), "finite output", "scores holds NaN"),
    (rule(lambda self, x: x + torch.rand_like(x)), "repeatability", "on a second call"),
    (rule(remembering), "repeatability", "on a second call"),
    (rule(lambda self, x: x - x.mean()), "batch independence", "between one batch and another"),
    (
        rule(lambda self, x: x * self.gain, fit=learning_onto_self, gain=1),
        *("save and load", "once saved and loaded"),
    ),
    (rule(lambda self, x: x.oops), "running", f"'oops', at {__file__}, line"),
    (rule(lambda self, x: x.numpy()), "running", "not a torch tensor"),
    (rule(unroll=in_place), "running", "changes its input in place"),
    (rule(unroll=retuning), "running", "changes the network's weights"),
    (rule(fit=lambda *_: {}), "running", "fit must return a list"),
    (broken(Cochleagram, "transform", lambda x: x.mT), "shapes", "centres_hz, frames]"),
    (broken(Cochleagram, "transform", lambda x: x.double()), "dtype", "float64"),
    (broken(Cochleagram, "transform", lambda x: x / x.max()), "batch independence", "features"),
    (broken(Kell, "readout", lambda x: x - x.mean(0)), "batch independence", "readout"),
    (broken(Kell, "readout", lambda x: x[:, :1].expand(-1, 11)), "shapes", "[4, 11]"),
    (broken(Deconv, "predict", lambda x: x[..., 1:]), "shapes", "but level 0 is"),
    (Forgetful, "save and load", "predict(1)"),
    (analysis(lambda seen: pd.DataFrame({"x": [torch.ones(2)]})), "dtype", "holds a Tensor"),
    (analysis(lambda seen: pd.DataFrame({"x": [None]})), "finite output", "every figure"),
    (analysis(lambda seen: pd.DataFrame({"x": [random.random()]})), "repeatability", "column 'x'"),
    (
        analysis(lambda seen: pd.DataFrame({"x": seen.blocks.values()}), count_batches),
        *("batch independence", "column 'x'"),
    ),
    (noise(lambda n, rng: white(n + 1, rng)), "shapes", "not [16000]"),
    (noise(lambda n, rng: rng.standard_normal(n)), "dtype", "float64"),
    (noise(lambda n, rng: white(n, np.random.default_rng())), "repeatability", "draw("),
    (noise(white, sources={"street": ["abc"]}), "shapes", "splits share recordings"),
    (OneSpeaker, "shapes", "speakers me are in more than one split"),
]


@pytest.mark.parametrize(
    ("cls", "name", "message"), FAULTS, ids=[f"{f[1]} {f[2][:9]}" for f in FAULTS]
)
def test_each_fault_is_explained(cls, name, message):
    with pytest.raises(zoo.ContractError) as raised:
        zoo.check_plugin(cls, **(SMALL if cls.kind == "backbone" else {}))
    (failure,) = raised.value.checked.failures
    assert failure.rule == name
    assert message in failure.reason


def test_the_rule_without_a_fault_passes_and_an_instance_is_left_as_it_was():
    (verdicts,) = zoo.check_plugin(rule()).verdicts.values()
    assert [one.status for one in verdicts] == ["ok"] * 7
    instance = rule(remembering)()
    with pytest.raises(AssertionError, match="Keep no state on self"):
        zoo.check_plugin(instance)
    assert not hasattr(instance, "calls")
    assert not Path("home/cache").exists()


def test_the_command(cli):
    Path("mine.py").write_text(
        "import zoo\n"
        "class Unfinished(zoo.Dynamics): ...\n"
        "class Leaky(zoo.Dynamics):\n"
        "    def unroll(self, network, sounds, parameters, steps):\n"
        "        yield zoo.Step(network.backbone(sounds.features / sounds.features.max()))\n"
    )
    shown = cli("plugin", "check", "mine.py", status=1).stdout
    assert "FAILED       batch independence" in shown
    assert "must define unroll" in shown
    passed = cli("plugin", "check", "feedforward", "--backbone", "kell.quiet").stdout
    assert "feedforward (dynamics) on kell.quiet" in passed
    assert "Did you mean pink" in cli("plugin", "check", "pnik", status=2).stderr
    assert (
        "talkers" in cli("plugin", "check", "babble", "--set", "noise.talkers=0", status=2).stderr
    )
