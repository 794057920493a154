import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import hilbert, resample_poly

import zoo
from helpers import ORACLES, relative_error

FIELDS = ("rate_hz", "n", "low_hz", "high_hz", "sample_factor", "envelope_rate_hz")
CASES = {
    "dense": (16000, 50, 20, 8000, 4, 200),
    "sparse": (8000, 24, 50, 3800, 1, 100),
    "wide": (20000, 38, 50, 10000, 2, 200),
    "speech": (16000, 40, 50, 8000, 4, 200),
}


def cochlea(case="sparse", **options):
    return zoo.create(
        "frontend", "cochleagram", **dict(zip(FIELDS, CASES[case], strict=True)) | options
    )


def noise(*shape):
    return torch.from_numpy(np.random.default_rng(0).standard_normal(shape))


def check(case, waveform, oracle):
    waveforms, expected = torch.from_numpy(waveform)[None], oracle[f"{case}_cochleagram"]
    assert relative_error(cochlea(case)(waveforms)[0], expected) < 2e-3
    assert relative_error(cochlea(case, exact=True)(waveforms.double())[0], expected) < 1e-5
    np.testing.assert_allclose(cochlea(case).centres_hz, oracle[f"{case}_centres_hz"], atol=1e-8)


@pytest.mark.parametrize("case", ["dense", "sparse", "wide"])
def test_matches_pycochleagram(case):
    with np.load(ORACLES / "cochleagram.npz") as oracle:
        check(case, oracle[f"{case}_waveform"], oracle)


def test_matches_pycochleagram_on_speech(material):
    clip = material / "data/speech-commands-mini/right/7add4c5f_nohash_1.flac"
    with np.load(material / "oracles/cochleagram.npz") as oracle:
        check("speech", zoo.read_audio(clip)[0], oracle)


@given(st.integers(1, 9000), st.sampled_from([8000, 11025, 44100]), st.sampled_from([100, 120]))
def test_any_length_and_rate_matches_the_definition(samples, rate_hz, envelope_rate_hz):
    options = {"rate_hz": rate_hz, "envelope_rate_hz": envelope_rate_hz}
    exact, waveform = cochlea(exact=True, **options), noise(1, samples)
    gains = np.zeros((len(exact.centres_hz), samples // 2 + 1))
    for row, band in zip(gains, exact.options.filterbank.bands(samples, rate_hz), strict=True):
        row[band.first_bin : band.first_bin + len(band.gains)] = band.gains
    np.testing.assert_allclose((gains**2).sum(axis=0), 1)
    bands = np.fft.irfft(np.fft.rfft(waveform.numpy()) * gains, samples)
    envelopes = resample_poly(np.abs(hilbert(bands)), envelope_rate_hz, rate_hz, axis=1)
    expected = envelopes.clip(min=0) ** 0.3
    assert relative_error(exact(waveform)[0], expected) < 1e-4
    assert relative_error(cochlea(**options)(waveform)[0], expected) < 2e-3


def test_a_row_is_independent_of_its_neighbours_and_of_padding():
    waveforms, lengths = noise(3, 4000).float(), torch.tensor([4000, 1237, 2500])
    together = cochlea()(waveforms, lengths)
    for row, samples in enumerate(lengths.tolist()):
        alone = cochlea()(waveforms[row : row + 1, :samples])[0]
        torch.testing.assert_close(together[row, :, : alone.shape[1]], alone)
        assert not together[row, :, alone.shape[1] :].any()


def test_gradient_is_right_and_finite_in_silence():
    small = cochlea(n=4)
    with torch.inference_mode():
        small(noise(1, 400))
    assert torch.autograd.gradcheck(small, noise(1, 400).requires_grad_(), fast_mode=True)
    silence = torch.zeros(1, 400, requires_grad=True)
    small(silence).sum().backward()
    assert silence.grad.isfinite().all()


def test_limits_beyond_nyquist_are_refused():
    with pytest.raises(zoo.InputError, match="high_hz at most 4000"):
        cochlea(high_hz=8000)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("samples", [16000, 9973])
def test_the_original_package_as_a_front_end(samples):
    pytest.importorskip("pycochleagram", reason="pycochleagram is on GitHub, not PyPI")
    waveforms = torch.randn(2, samples, generator=torch.Generator().manual_seed(0))
    theirs, ours = (zoo.create("frontend", name, n=20) for name in ("pycochleagram", "cochleagram"))
    assert relative_error(ours(waveforms), theirs(waveforms)) < 2e-3
    zoo.check_plugin("pycochleagram", n=20)


def test_without_that_package_the_message_says_where_it_is(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycochleagram.cochleagram", None)
    with pytest.raises(zoo.InputError, match="mcdermottLab/pycochleagram"):
        zoo.create("frontend", "pycochleagram")


def test_importing_pycochleagram_keeps_the_matplotlib_backend():
    """The stub has the package's import-time behaviour on a machine without a display."""
    Path("pycochleagram").mkdir()
    Path("pycochleagram/__init__.py").touch()
    Path("pycochleagram/cochleagram.py").write_text(
        "import os, matplotlib\n"
        "if 'DISPLAY' not in os.environ: matplotlib.use('Agg')\n"
        "human_cochleagram = None\n"
    )
    script = (
        "import os, matplotlib, zoo; os.environ.pop('DISPLAY', None); matplotlib.use('svg');"
        "zoo.create('frontend', 'pycochleagram');"
        "print(matplotlib.get_backend(), 'DISPLAY' in os.environ)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"svg", b"False"]
