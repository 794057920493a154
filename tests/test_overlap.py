"""Copies of a recording count once, and training audio is recognized in any file."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

import zoo
from helpers import write_sound
from zoo.base.weights import load_parts, save_parts

QUICK = {"dynamics": "feedforward", "noise": "pink", "snr": 0}
CONVERSIONS = {
    "a.flac": lambda word: (word, 16000),
    "a.mp3": lambda word: (word, 16000),
    "a.ogg": lambda word: (word, 16000),
    "inverted.wav": lambda word: (0.1 - word / 3, 16000),
    "padded.wav": lambda word: (np.pad(word, (777, 5000)), 16000),
    "stereo.wav": lambda word: (np.stack([word, word / 2], axis=1), 16000),
    **{f"{hz}.wav": lambda word, hz=hz: (resample(word, hz), hz) for hz in (8000, 44100)},
}


def resample(word, rate_hz):
    return zoo.read_audio(write_sound("resampled.wav", word), rate_hz)[0]


def read_word(item):
    return zoo.read_audio(item.path, 16000)[0]


@pytest.fixture
def items(demo_items):
    return [item for item in demo_items if item.label in ("yes", "no")]


@pytest.fixture
def corpus_directory(items):
    for item in items:
        name = f"{item.split}/{item.label}/{item.speaker}/{item.path.stem}.wav"
        write_sound(Path("corpus", name), read_word(item))
    return "corpus"


def test_fingerprints_match_copies_and_no_other_recordings(demo_items):
    words = [read_word(item) for item in demo_items]
    waveforms = [*words, words[0][::-1]]
    for name, convert in CONVERSIONS.items():
        waveforms.append(zoo.read_audio(write_sound(name, *convert(words[7])), 16000)[0])
    originals = zoo.find_originals([zoo.compute_fingerprint([one], 16000) for one in waveforms])
    assert originals == [*range(len(words) + 1), *[7] * len(CONVERSIONS)]


def test_the_stored_definition_of_a_fingerprint_is_unchanged():
    chirp = np.sin(1e-5 * np.arange(40000) ** 2 + np.sin(np.arange(40000) / 99)).astype(np.float32)
    assert (
        zoo.compute_fingerprint(np.array_split(chirp, 7), 16000).hex()[:32]
        == "cb223e07805c79c815f845f817367815"
    )


@pytest.mark.parametrize("limit", [None, 3])
def test_copies_count_once(items, limit):
    for index, item in enumerate(items[:4]):
        for copy, (name, convert) in enumerate(CONVERSIONS.items()):
            write_sound(f"words/no/s{index}/{copy}{Path(name).suffix}", *convert(read_word(item)))
    result = zoo.run(data="words", limit=limit, **QUICK)
    assert result.accuracy["n"].item() == result.trials["speaker"].nunique() == (limit or 4)
    assert "Left out 28 clips that duplicate others" in str(result)


def test_identical_audio_with_two_labels_is_refused(items):
    for label in ("yes", "no"):
        write_sound(f"words/{label}/anna_1.wav", read_word(items[0]))
    with pytest.raises(zoo.InputError, match="yes/anna_1 is 'yes', and no/anna_1 is 'no'"):
        zoo.run(data="words", **QUICK)


def remove_fingerprints(model_directory):
    """Leaves the weights file as format 1 first had it."""
    weights, registry = (
        model_directory / name for name in ("weights.safetensors", "registry.yaml")
    )
    *parts, exposure = load_parts(weights)
    save_parts(weights, [*parts, replace(exposure, tensors={})])
    content = yaml.safe_load(registry.read_text())
    content["models"]["mine"]["weights"]["sha256"] = zoo.file_sha256(weights)
    registry.write_text(yaml.safe_dump(content))


@pytest.mark.parametrize("has_fingerprints", [True, False])
def test_converted_training_audio_is_not_tested(items, corpus_directory, tiny, has_fingerprints):
    rng = np.random.default_rng(0)
    for index in range(5):
        noise = rng.normal(0, 0.1, 20000)
        write_sound(f"street/{index}.wav", noise)
        write_sound(f"converted/{index}.flac", resample(noise, 22050) / 2, 22050)
    zoo.train("mine", data=corpus_directory, **tiny | {"noise": "street"})
    trained = {n for s in ("train", "fit") for n in list_backgrounds("street", s)}
    if has_fingerprints:
        shutil.rmtree(corpus_directory)
    else:
        remove_fingerprints(Path("home/models/mine"))
    seen = [item for item in items if item.split != "test"][::7]
    for index, (item, (name, convert)) in enumerate(zip(seen, CONVERSIONS.items(), strict=True)):
        write_sound(f"words/{item.label}/s{index}/1{Path(name).suffix}", *convert(read_word(item)))
    for index, item in enumerate([item for item in items if item.split == "test"][:3]):
        write_sound(f"words/{item.label}/s9{index}/1.wav", read_word(item))
    result = zoo.run(backbone="mine", data="words", draws=10, **QUICK | {"noise": "converted"})
    assert set(result.trials["speaker"]) == {"s90", "s91", "s92"}
    assert list_backgrounds("converted", "test") & trained
    assert not {Path(name).stem for name in result.trials["background"]} & trained


def list_backgrounds(noise, split):
    drawn = zoo.create("noise", noise).backgrounds(zoo.create("corpus", "demo"), split, 16000)
    return {Path(name).stem for name in drawn.sources}


def test_a_copy_of_a_training_clip_is_not_fitted_on(items, corpus_directory, tiny):
    zoo.train("first", data=corpus_directory, **tiny)
    original = next(item for item in items if item.split == "train")
    write_sound(f"corpus/fit/{original.label}/zed/1.flac", read_word(original) / 2)
    zoo.train("second", data=corpus_directory, **tiny)
    first, second = (
        zoo.run(backbone=name, noise="pink", snr=0, limit=2).record["sha256"]["weights"]
        for name in ("first", "second")
    )
    assert first == second


def test_packaged_models_recognize_their_training_audio(material):
    items = zoo.create("corpus", "speech-commands-mini").items()
    for split in zoo.SPLITS:
        item = next(item for item in items if item.split == split)
        write_sound(f"words/{item.label}/{split}er/1.mp3", read_word(item))
    for backbone in zoo.read_registry().models:
        trials = zoo.run(backbone=backbone, data="words", noise="pink", snr=0).trials
        assert set(trials["speaker"]) == {"tester"}


def test_brain_counts_copies_once_and_keeps_versions_in_one_fold(demo_items):
    words, rng = [read_word(item) for item in demo_items[::14]], np.random.default_rng(0)
    responses = rng.normal(size=(len(words), 50))

    def score_variants(name, *transforms):
        for copy, transform in enumerate(transforms):
            for index, word in enumerate(words):
                write_sound(f"{name}/{copy}-{index:02}.wav", transform(word), subtype="FLOAT")
        np.save(f"{name}.npy", np.tile(responses, (len(transforms), 1)))
        analysis = {"name": "brain", "sounds": name, "responses": f"{name}.npy"}
        result = zoo.run(analysis=analysis, limit=1, **QUICK)
        assert "results of brain come from other sounds than the synthetic" in str(result)
        return result.findings["brain"].table[["ridge_r", "rsa"]]

    expected = score_variants("once", np.copy)
    np.testing.assert_allclose(score_variants("twice", np.copy, lambda w: w / 2), expected)
    versions = score_variants("versions", np.copy, lambda w: w + np.roll(w, 1) / 2)
    assert versions["ridge_r"].abs().max() < 0.15


def test_stationarity_counts_copies_once():
    rng = np.random.default_rng(0)
    for index in range(6):
        noise = rng.normal(0, 0.1, 20000)
        for suffix in ("wav", "flac"):
            write_sound(f"sounds/{index}.{suffix}", noise)
    result = zoo.run(analysis={"name": "stationarity", "path": "sounds"}, limit=1, **QUICK)
    assert len(result.findings["stationarity"].details["sounds"]) == 6
