import shutil
import tracemalloc
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

import zoo
from helpers import snr_db, tone, write_sound
from zoo.stimuli.trials import mix_trial
from zoo_noise.excerpts import Excerpts
from zoo_noise.storage import load_recordings


def backgrounds(noise, split="test", data="demo"):
    return zoo.create("noise", noise).backgrounds(zoo.create("corpus", data), split, 16000)


def write_noises(directory, names, seconds=1):
    rng = np.random.default_rng(0)
    for name in names:
        write_sound(Path(directory, name), rng.normal(0, 0.1, round(16000 * seconds)))


def heard_in(noise, split, data="demo"):
    rng, source = np.random.default_rng(0), backgrounds(noise, split, data)
    return {name for _ in range(200) for name in source.draw(400, rng)[1].split("|")}


def octave_powers_db(waveform):
    hz, power = welch(waveform, 16000, nperseg=1024)
    octaves = [power[(hz >= low) & (hz < 2 * low)].sum() for low in (250, 500, 1000, 2000)]
    return 10 * np.log10(octaves / np.sum(octaves))


@pytest.mark.parametrize("name", ["white", "pink", "speech-shaped", "babble", "scene"])
def test_the_snr_is_exact_at_any_length(name):
    noise, source = zoo.create("noise", name), backgrounds(name)

    @given(st.integers(40, 200_000), st.floats(-30, 60), st.integers(0, 9))
    def check(samples, wanted_db, seed):
        speech = zoo.trim_padding(tone(seconds=samples / 16000), 16000)
        mixture = mix_trial(speech, 16000, zoo.Condition(noise, wanted_db), source, seed, "item")
        assert snr_db(speech, mixture.sound) == pytest.approx(wanted_db, abs=0.01)

    check()


@pytest.mark.parametrize(("name", "slope_db"), [("white", 3), ("pink", 0)])
def test_generated_noise_has_its_slope(name, slope_db):
    noise, _ = backgrounds(name).draw(320_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.diff(octave_powers_db(noise)), slope_db, atol=0.3)


def test_speech_shaped_noise_has_the_spectrum_of_the_words(demo_items):
    words = [zoo.read_audio(item.path)[0] for item in demo_items if item.split == "train"]
    speech = np.concatenate([word / zoo.rms(word) for word in words])
    noise, _ = backgrounds("speech-shaped").draw(320_000, np.random.default_rng(0))
    np.testing.assert_allclose(octave_powers_db(noise), octave_powers_db(speech), atol=1)


def test_babble_sums_different_talkers_at_equal_level():
    files = {
        str(hz): [write_sound(f"{hz}.wav", hz * tone(hz, 2), subtype="FLOAT")]
        for hz in range(100, 1100, 100)
    }
    babble, names = Excerpts(load_recordings(files, 16000), 8).draw(16000, np.random.default_rng(0))
    peaks = np.abs(np.fft.rfft(babble))[[int(name) for name in set(names.split("|"))]]
    assert peaks == pytest.approx([peaks[0]] * 8, rel=1e-3)


def test_pauses_are_not_drawn():
    source = backgrounds(str(write_sound("gappy.wav", np.pad(tone(), (80_000, 0)))), None)
    rng = np.random.default_rng(0)
    assert all(np.isfinite(source.draw(1000, rng)[0]).all() for _ in range(20))


def assert_disjoint(noise, data="demo"):
    heard = [heard_in(noise, split, data) for split in zoo.SPLITS]
    assert all(heard)
    assert not any(one & other for one, other in combinations(heard, 2))
    return [len(names) for names in heard]


@pytest.mark.parametrize("noise", ["scene", "babble"])
def test_splits_share_no_background(noise):
    assert_disjoint(noise)


def test_real_splits_share_no_background(material):
    assert assert_disjoint("scene", "speech-commands-mini") == [7, 3, 5]
    assert assert_disjoint("babble", "speech-commands-mini") == [10, 8, 10]


def test_a_users_folder_is_split_by_file():
    write_noises("street", ["a.wav", "b.FLAC", "deep/c.wav"])
    assert assert_disjoint("street") == [1, 1, 1]


def test_a_users_file_is_split_in_time():
    parts = [tone(500, 4), tone(1000, 2), tone(2000, 4)]
    write_sound("cafe.wav", np.concatenate(parts))
    for split, hz in zip(zoo.SPLITS, (500, 1000, 2000), strict=True):
        for seed in range(5):
            noise, _ = backgrounds("cafe.wav", split).draw(16000, np.random.default_rng(seed))
            power = np.abs(np.fft.rfft(noise)) ** 2
            assert power[hz] / power.sum() > 0.999


@pytest.mark.parametrize(
    "layout", ["s{source}/{take}.wav", "audio/1-{source}-{take}-7.wav", "{take}{source}.wav"]
)
def test_segments_of_one_source_share_a_split(layout):
    sources = {
        layout.format(source=source, take=take): source for source in range(10) for take in "AB"
    }
    write_noises("street", sources)
    if "/" not in layout:
        rows = [f"{name.upper()};{source}" for name, source in sources.items()]
        Path("street/sources.csv").write_text("\n".join(["File;Source", *rows]))
    by_split = [[sources[name] for name in backgrounds("street", s).names] for s in zoo.SPLITS]
    assert [len(split) for split in by_split] == [8, 4, 8]
    assert [len(set(split)) for split in by_split] == [4, 2, 4]


def test_a_source_table_must_list_every_file():
    write_noises("street", ["a.wav", "b.wav"])
    Path("street/sources.csv").write_text("file,source\na.wav,one")
    with pytest.raises(zoo.InputError, match=r"(?s)sources\.csv gives no source.*b\.wav"):
        backgrounds("street")


def test_intervals_count_sources_and_not_their_segments():
    write_noises("street", [f"s{source}/{take}.wav" for source in range(5) for take in range(4)])
    result = zoo.run(dynamics="feedforward", noise="street,pink", snr=[0, 3], limit=40, out="run")
    street = result.trials.query("noise == 'street'")
    assert (street["background"].nunique(), street["background_group"].nunique()) == (8, 2)
    assert "the recordings in street held fixed" in str(result)
    np.testing.assert_allclose(
        sorted(zoo.compare("run").curves["accuracy_low"]), sorted(result.accuracy["accuracy_low"])
    )


def test_copies_of_a_background_count_once():
    write_noises("street", [f"{index}.wav" for index in range(5)])
    expected = [backgrounds("street", split).names for split in zoo.SPLITS]
    for index in range(5):
        write_sound(f"street/copy{index}.flac", *zoo.read_audio(f"street/{index}.wav", 22050))
    assert [backgrounds("street", split).names for split in zoo.SPLITS] == expected


def test_esc10_sources_stay_in_one_split(material):
    noise = zoo.create("noise", str(material / "data/esc10"))
    by_split = [noise.backgrounds(zoo.create("corpus", "demo"), s, 8000).names for s in zoo.SPLITS]
    sources = [{Path(name).stem.split("-")[1] for name in names} for names in by_split]
    assert sum(map(len, sources)) == len(set().union(*sources)) > 200


def test_memory_does_not_grow_with_the_length_of_the_noise():
    def measure_peak_bytes(seconds):
        write_noises("street", ["a.wav"], seconds)
        tracemalloc.start()
        backgrounds("street").draw(16000, np.random.default_rng(0))
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        shutil.rmtree("street")
        return peak_bytes

    assert measure_peak_bytes(400) < 1.5 * measure_peak_bytes(40)
