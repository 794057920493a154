import numpy as np
import pytest
import torch

import zoo
from helpers import relative_error, tone

RAW = {"frame_rate_hz": 200, "level_rms": None, "output_gain": 1}


def respond(waveform, **options):
    """As the lyon package lays it out: frames first, and the highest channel first."""
    return zoo.create("frontend", "lyon", **options)(torch.tensor(waveform)[None])[0].flip(0).T


def test_it_matches_the_stored_output_on_speech(material):
    with np.load(material / "oracles/dem/front_end.npz") as expected:
        assert (
            relative_error(respond(expected["wave"], rate_hz=8000, **RAW), expected["cochleagram"])
            < 1e-6
        )


@pytest.mark.parametrize(
    ("rate_hz", "level", "ear_q", "step"),
    [(8000, 0.01, 8, 0.25), (16000, 3, 8, 0.25), (22000, 0.1, 4, 0.5)],
)
def test_it_matches_the_lyon_package(rate_hz, level, ear_q, step):
    peer = pytest.importorskip("lyon.calc").LyonCalc()
    waveform = level * np.random.default_rng(0).standard_normal(3001) * np.hanning(3001)
    ours = respond(waveform, rate_hz=rate_hz, ear_q=ear_q, step_factor=step, **RAW)
    expected = peer.lyon_passive_ear(waveform, rate_hz, rate_hz // 200, ear_q, step)
    assert relative_error(ours, expected) < 1e-9


@pytest.mark.parametrize(("rate_hz", "channels"), [(8000, 64), (16000, 86)])
def test_a_tone_peaks_at_its_own_channel(rate_hz, channels):
    lyon = zoo.create("frontend", "lyon", rate_hz=rate_hz)
    features = lyon(torch.from_numpy(tone(1000, rate_hz=rate_hz))[None])[0]
    assert features.shape == (channels, 50)
    assert lyon.centres_hz[features.mean(dim=1).argmax()] == pytest.approx(1000, rel=0.1)


@pytest.mark.usefixtures("two_threads")
def test_rows_are_heard_as_if_alone_at_any_level():
    lyon, rows = (
        zoo.create("frontend", "lyon"),
        torch.randn(3, 4000, generator=torch.manual_seed(0)),
    )
    together = lyon(rows, torch.tensor([4000, 1700, 7]))
    assert relative_error(together[1, :, :10], lyon(50 * rows[1:2, :1700] + 1)[0]) < 1e-5
    assert not together[1, :, 10:].any()
    assert together.isfinite().all()
    assert lyon(torch.zeros(1, 4000)).max() < 1e-30


def test_a_frame_rate_must_divide_the_sample_rate():
    with pytest.raises(zoo.InputError, match="must divide"):
        zoo.create("frontend", "lyon", rate_hz=22050)
