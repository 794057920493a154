"""Offsets, padding and surrounding sounds change neither the SNR nor the result."""

import numpy as np
import pandas as pd
import pytest

import zoo
from helpers import snr_db, write_sound

RNG = np.random.default_rng(0)
BACKGROUND = RNG.normal(0, 1, 64000).astype(np.float32)


@pytest.fixture(scope="module")
def words(demo_items):
    items = [item for item in demo_items if item.split == "test"][::28]
    return {item.label: zoo.read_audio(item.path, 16000)[0] for item in items}


def run_on_variant(name, words, transform, rate_hz=16000, **settings):
    for label, word in words.items():
        write_sound(f"{name}/{label}/anna_1.wav", transform(word), rate_hz, subtype="FLOAT")
    return zoo.run(
        **{"data": name, "dynamics": "feedforward", "noise": "pink", "snr": -9} | settings
    )


@pytest.mark.parametrize(
    "transform",
    [
        lambda word: word + 0.5,
        lambda word: np.pad(word, (12345, 20000)),
        lambda word: np.pad(word + 0.5, (0, 32000)),
        lambda word: np.pad(word, 16000) - 0.2,
    ],
)
def test_an_offset_or_padding_changes_no_trial(words, transform):
    expected, actual = run_on_variant("a", words, np.copy), run_on_variant("b", words, transform)
    pd.testing.assert_frame_equal(actual.trials, expected.trials, atol=1e-3)
    pd.testing.assert_frame_equal(actual.mixtures, expected.mixtures, atol=1e-4)
    for one, other in zip(zoo.predict("a"), zoo.predict("b"), strict=True):
        assert one["steps"] == other["steps"]
        assert one["confidence"] == pytest.approx(other["confidence"], abs=1e-3)


def test_an_offset_changes_nothing_in_a_resampled_file(words):
    expected, actual = (
        run_on_variant(name, words, lambda word, dc=offset: np.pad(word, 999) + dc, 22050)
        for name, offset in (("a", 0), ("b", 0.5))
    )
    pd.testing.assert_frame_equal(actual.trials, expected.trials, atol=1e-3)


def test_a_tightly_cut_word_gives_the_same_trial_when_padded():
    words = {"yes": BACKGROUND[:5000] / 9}
    tight = run_on_variant("a", words, np.copy)
    padded = run_on_variant("b", words, lambda word: np.pad(word, (4000, 7000)))
    pd.testing.assert_frame_equal(padded.trials, tight.trials)


def test_dithered_padding_is_padding_too():
    word, dither = BACKGROUND[:5000] / 40, RNG.integers(-1, 2, (2, 16000)) / 2**15
    tight = run_on_variant("a", {"yes": word}, np.copy)
    padded = run_on_variant("b", {"yes": word}, lambda word: np.r_[dither[0], word, dither[1]])
    pd.testing.assert_frame_equal(padded.trials, tight.trials)


def test_mix_sets_the_snr_without_offsets_or_padding():
    word = zoo.remove_offset(BACKGROUND[:5000] / 9)
    write_sound("word.wav", np.pad(word, 16000) + 0.3, subtype="FLOAT")
    write_sound("noise.wav", 0.01 * BACKGROUND[::-1] + 0.5, subtype="FLOAT")
    sound = zoo.mix("word.wav", noise="noise.wav", snr=-6).sound
    assert snr_db(word, sound[16000:-16000]) == pytest.approx(-6, abs=0.01)
    assert snr_db(np.pad(word, 16000), sound) == pytest.approx(-6, abs=0.01)


def test_room_tone_round_a_word_leaves_the_snr_of_the_models_input(words):
    def add_room_tone(word):
        return np.pad(word, (30000, 18000)) + 0.01 * word.std() * BACKGROUND

    (example,) = run_on_variant("a", words, add_room_tone).examples
    (answer,) = zoo.predict(example.item.path)
    window = slice(round(16000 * answer["start_s"]), round(16000 * answer["end_s"]))
    assert 1.5 < answer["start_s"] < 2.3
    measured_db = snr_db(example.mixture.speech[window], example.mixture.sound[window])
    assert measured_db == pytest.approx(-9, abs=0.01)


@pytest.mark.parametrize("backbone", ["kell", "birdsong"])
@pytest.mark.parametrize(("floor", "gain"), [(0, 20), (1e-3, 20), (1e-3, 1000)])
def test_a_louder_sound_beside_the_word_is_refused(words, backbone, floor, gain):
    sound = np.pad(words["yes"], (0, 48000)) + floor * words["yes"].std() * BACKGROUND
    sound[48000:51000] += gain * words["yes"].std() * BACKGROUND[:3000]
    with pytest.raises(zoo.InputError, match=r"door\.wav: has separate sounds from 0\.\d+ s"):
        zoo.predict(write_sound("door.wav", sound, subtype="FLOAT"), backbone=backbone)


def test_a_breath_beside_the_word_is_accepted(words):
    sound = np.pad(words["yes"], (32000, 0))
    sound[4000:10000] += 0.05 * words["yes"].std() * BACKGROUND[:6000]
    (answer,) = zoo.predict(write_sound("breath.wav", sound))
    assert answer["predicted"] == zoo.predict(write_sound("word.wav", words["yes"]))[0]["predicted"]
    assert answer["end_s"] > 2.5


def test_windows_of_a_long_sound_keep_their_relative_levels():
    second = BACKGROUND[:16000] / 10
    write_sound("a.wav", np.concatenate([second, second / 1000]) + 0.1, subtype="FLOAT")
    with np.load(zoo.features("a.wav", "out", dynamics="feedforward")[0]) as arrays:
        activity = arrays["conv1"][:, 0]
    kell = zoo.create("backbone", "kell")
    loud = zoo.remove_offset(second) * (0.1 * 2**0.5 / second.std())
    inputs = kell.convs[0].weight.new_tensor(np.stack([loud, loud / 1000]))
    expected = kell.sweep(kell.frontend(inputs))[1].detach().numpy()
    assert np.abs(activity - expected).mean() < 0.02 * np.abs(expected[0] - expected[1]).mean()


def test_confidence_separates_words_from_noise_dither_and_hum(words, cli):
    hum = np.sin(2 * np.pi * 50 * np.arange(16000) / 16000)
    for name, sound in {"noise": BACKGROUND[:16000] / 9, "hum": hum / 9}.items():
        write_sound(f"other/{name}.wav", sound)
    write_sound("other/dither.wav", RNG.integers(-1, 2, 16000) / 32768)
    trials = run_on_variant("words", words, np.copy, noise="clean").trials
    of_words, of_others = (
        [one["confidence"] for one in zoo.predict(d)] for d in ("words", "other")
    )
    assert 0.1 < max(of_others) < 0.5 < np.median(of_words) <= 1
    feedforward = [one["confidence"] for one in zoo.predict("words", dynamics="feedforward")]
    assert trials["confidence"].tolist() == pytest.approx(feedforward, abs=1e-4)
    assert f"{of_others[0]:.2f}" in cli("predict", "other").stdout
