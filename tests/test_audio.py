import os
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch

import zoo
from helpers import tone, write_sound


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("a.wav", {"subtype": subtype}) for subtype in ("PCM_U8", "PCM_24", "FLOAT")),
        *((f"a.{suffix}", {}) for suffix in ("flac", "ogg", "mp3")),
        ("A.WAV", {"format": "NIST"}),
    ],
)
def test_every_format_gives_the_same_band_and_duration(name, options):
    cochlea = zoo.create("frontend", "cochleagram", n=20, sample_factor=1)
    band = np.abs(np.subtract(cochlea.centres_hz, 1000)).argmin()
    for rate_hz, channels in product((8000, 16000, 44100), (1, 2)):
        sound = np.tile(tone(1000, 1, rate_hz)[:, None], channels)
        waveform, _ = zoo.read_audio(write_sound(name, sound, rate_hz, **options), 16000)
        assert len(waveform) == 16000
        assert np.abs(np.fft.rfft(waveform)).argmax() == 1000
        assert cochlea(torch.from_numpy(waveform)[None])[0].mean(dim=1).argmax() == band


def test_a_truncated_mp3_is_refused_if_its_header_gives_its_size():
    path = write_sound("a.mp3", tone(seconds=2))
    content = path.read_bytes()[: path.stat().st_size // 2]
    path.write_bytes(content)
    with pytest.raises(zoo.InputError, match=r"a\.mp3: is truncated"):
        zoo.read_audio(path)


def test_an_mp3_may_promise_hours():
    path = write_sound("a.mp3", tone(seconds=2))
    content = bytearray(path.read_bytes())
    frames = content.index(b"Xing") + 8
    content[frames : frames + 4] = (10_000_000).to_bytes(4)
    path.write_bytes(content)
    assert len(zoo.read_audio(path)[0]) / 16000 == pytest.approx(2, abs=0.2)


def test_all_bad_files_are_named_together():
    half = write_sound("half.flac", np.random.default_rng(0).uniform(-1, 1, 32000))
    half.write_bytes(half.read_bytes()[: half.stat().st_size // 2])
    write_sound("empty.wav", np.zeros(0))
    write_sound("silent.wav", np.zeros(100))
    write_sound("nan.wav", np.array([0, np.nan]), subtype="FLOAT")
    write_sound("enormous.wav", 1e30 * tone(), subtype="FLOAT")
    write_sound("faint.wav", 1e-30 * tone(), subtype="FLOAT")
    write_sound("opposed.wav", np.stack([tone(), -tone()], 1), subtype="FLOAT")
    Path("text.wav").write_text("not a sound")
    header = b"NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    Path("wsj.wav").write_bytes(header.ljust(2000))
    bad = [*Path().glob("*.*"), Path("missing.wav")]
    with pytest.raises(zoo.InputError, match="sph2pipe") as error:
        zoo.read_all(zoo.read_audio, [*bad, write_sound("good.wav")])
    assert all(path.name in str(error.value) for path in bad)
    assert "good.wav" not in str(error.value)


@pytest.mark.parametrize(
    "job", ["run --data tones --noise white", "train --data tones --noise white --name x"]
)
@pytest.mark.usefixtures("two_threads")
def test_bad_files_of_every_split_are_named_before_any_fitting(cli, tones, job):
    bad = [write_sound(f"tones/no/s{speaker}_2.wav", np.zeros(9)) for speaker in range(8)]
    shown = cli(*job.split(), status=2).stderr
    assert all(str(path) in shown for path in bad)
    assert "Fitting" not in shown


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("given", ["", "zo\udceb.wav"])
def test_a_name_that_is_not_utf8_is_named(cli, given):
    write_sound("words/a.wav").rename(os.fsdecode(b"words/zo\xeb.wav"))
    shown = cli("predict", Path("words", given), status=2).stderr
    assert "zo\\udceb.wav" in shown
    assert "not UTF-8. Rename" in shown


@pytest.mark.parametrize("backbone", ["kell", "birdsong", "birdsong.paper"])
def test_any_length_and_level_gets_a_word(backbone):
    for name, sound in {
        "click": np.array([0, 1.0]),
        "brief": tone(seconds=0.01),
        "late": np.pad(tone(), (51_200, 0)),
        "loud": 2e9 * tone(),
        "soft": 1e-8 * tone(),
    }.items():
        write_sound(f"words/{name}.wav", sound, subtype="FLOAT")
    assert [one["status"] for one in zoo.predict("words", backbone=backbone)] == ["ok"] * 5
