"""The cochleagram with its default 211 channels."""

from functools import partial
from itertools import count

import numpy as np
import pytest
import torch
from scipy.signal import firwin
from torch.nn import functional as F

import zoo
from helpers import relative_error
from rivals import peer, stand_in

pytestmark = [pytest.mark.usefixtures("one_core"), pytest.mark.filterwarnings("ignore")]

FILTERS = {"n": 50, "low_lim": 20, "sample_factor": 4}
RATE_HZ, FRAME_RATE_HZ, SAMPLES = 16000, 200, 32000
HOP = RATE_HZ // FRAME_RATE_HZ


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def plain(device):
    """The definition: every band at the full rate."""
    gains = torch.zeros(211, SAMPLES // 2 + 1)
    bands = zoo.create("frontend", "cochleagram").options.filterbank.bands(SAMPLES, RATE_HZ)
    for row, band in zip(gains.numpy(), bands, strict=True):
        row[band.first_bin : band.first_bin + len(band.gains)] = band.gains
    gains[:, 1:-1] *= 2
    taps = torch.tensor(firwin(20 * HOP + 1, 1 / HOP, window=("kaiser", 5))).float()
    gains, taps = gains.to(device), taps[None, None].to(device)

    def transform(waveforms):
        envelopes = torch.fft.ifft(torch.fft.rfft(waveforms)[:, None] * gains, SAMPLES).abs()
        frames = F.conv1d(envelopes.view(-1, 1, SAMPLES), taps, stride=HOP, padding=10 * HOP)
        return frames.view(len(waveforms), len(gains), -1).clamp(min=0) ** 0.3

    return transform


def with_pycochleagram(module, device):
    options = {"hi_lim": RATE_HZ // 2, "downsample": FRAME_RATE_HZ, "nonlinearity": "power"}
    transform = partial(module.human_cochleagram, strict=False, **FILTERS, **options)
    return lambda rows: torch.tensor(np.array([transform(row, RATE_HZ) for row in rows.numpy()]))


def with_chcochleagram(module, device):
    """Given pycochleagram's length of low-pass filter, and its scale."""
    shared = {"use_rfft": True, "pad_factor": None}
    filters = FILTERS | {"high_lim": RATE_HZ // 2, "full_filter": False}
    return module.cochleagram.Cochleagram(
        module.cochlear_filters.ERBCosFilters(SAMPLES, RATE_HZ, filter_kwargs=filters, **shared),
        module.envelope_extraction.HilbertEnvelopeExtraction(SAMPLES, RATE_HZ, **shared),
        module.downsampling.SincWithKaiserWindow(
            RATE_HZ, FRAME_RATE_HZ, 20 * HOP + 1, (10 * HOP, 10 * HOP)
        ),
        module.compression.PowerCompression(scale=2),
    ).to(device)


PEERS = {
    "pycochleagram": ("pycochleagram.cochleagram", with_pycochleagram),
    "chcochleagram": ("chcochleagram", with_chcochleagram),
}


@pytest.mark.parametrize(
    "name", [pytest.param("pycochleagram", marks=pytest.mark.only_on("cpu")), "chcochleagram"]
)
@torch.no_grad()
def test_two_seconds(race, note, device, name):
    waveforms = noise(128 if device.type == "cuda" else 1, SAMPLES).to(device)
    module, adapt = peer(PEERS[name][0]), PEERS[name][1]
    rival = adapt(module, device) if module else plain(device)
    ours, theirs = race(
        f"Cochleagram of 2 s, 211 x 400, batch of {len(waveforms)}",
        {
            "ours": partial(zoo.create("frontend", "cochleagram"), waveforms),
            name if module else stand_in("torch", name): partial(rival, waveforms),
        },
        clips=len(waveforms),
    )
    error = relative_error(ours.cpu(), theirs.cpu())
    note(f"    relative error {error:.1e}")
    # chcochleagram's low-pass filter is half a sample late, and not normalised.
    assert error < (1e-2 if module and name == "chcochleagram" else 2e-3)
    if module and name == "pycochleagram":
        exact = zoo.create("frontend", "cochleagram", exact=True)(waveforms.double())
        assert relative_error(rival(waveforms.double()), exact) < 1e-5


@pytest.mark.only_on("cpu")
@pytest.mark.parametrize(
    ("samples", "rate_hz"),
    [
        (3203, 16000),
        (32003, 16000),
        (16001, 8000),
        (96001, 48000),
        (960017, 16000),
        (9600037, 16000),
    ],
)
def test_awkward_lengths(race, samples, rate_hz):
    """Each length is prime. A new one must be planned, and those here follow on from it."""
    cochlea, lengths = zoo.create("frontend", "cochleagram", rate_hz=rate_hz), count(samples + 1)
    waveforms, long = noise(1, samples + 10_000), samples > 100_000
    contestants = {"again": lambda: cochlea(waveforms[:, :samples])}
    contestants["a new length each time"] = lambda: cochlea(waveforms[:, : next(lengths)])
    title = f"Cochleagram of {samples / rate_hz:.1f} s at {rate_hz} Hz"
    ours, _ = race(title, contestants, rounds=1 if long else 3, warm=samples < 10**6)
    # The first second of a long sound differs from that second alone only near its ends.
    start = waveforms[:, : 2 * rate_hz if long else samples].double()
    exact = zoo.create("frontend", "cochleagram", rate_hz=rate_hz, exact=True)(start)
    frames = slice(100, 300) if long else slice(None)
    assert relative_error(ours[..., frames], exact[..., frames]) < (1e-2 if long else 2e-3)
