"""Where a word lies in time and frequency, and how it is brought to the model's length."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

import zoo

from .module import Array

TRIM_WINDOW_S = 0.02
TRIM_DEPTH_DB = 30
EMPTY_DEPTH_DB = 60

HOP_S = 0.01
WINDOW_S = 0.032
BANDS = 12
LOWEST_HZ = 100
FLOOR_QUANTILE = 0.25
FLOOR_MARGIN = 3
PEAK_SHARES = (0.1, 0.25)
PAUSE_FRAMES = 30
MARGIN_FRAMES = 5


def trim(speech: zoo.Waveform, rate_hz: int) -> slice:
    """Leaves out the ends that are far below the peak. In noise, that is nothing."""
    power = np.square(speech - speech.mean(), dtype=np.float64)
    power = uniform_filter1d(power, round(TRIM_WINDOW_S * rate_hz), mode="constant")
    loud = np.flatnonzero(power >= power.max() * 10 ** (-TRIM_DEPTH_DB / 10))
    return slice(int(loud[0]), int(loud[-1]) + 1)


def power_spectra(sound: zoo.Waveform, rate_hz: int) -> np.ndarray:
    """``[frames, frequencies]``"""
    hop, size = round(HOP_S * rate_hz), round(WINDOW_S * rate_hz)
    frames = sliding_window_view(np.pad(sound - sound.mean(), size // 2 + 1), size)[::hop]
    return np.abs(fft.rfft(frames * np.hanning(size).astype(np.float32))) ** 2


def bandwidth_hz(sounds: Iterable[zoo.Waveform], rate_hz: int) -> float:
    """The frequency above which they hold next to nothing, as when recorded at a lower rate."""
    spectra = [power_spectra(sound, rate_hz).sum(axis=0, dtype=float) for sound in sounds]
    power = np.mean([spectrum / spectrum.sum() for spectrum in spectra], axis=0)
    heard = np.flatnonzero(power >= power.max() * 10 ** (-EMPTY_DEPTH_DB / 10))
    return heard[-1] / (len(power) - 1) * rate_hz / 2


def find_in_noise(sound: zoo.Waveform, rate_hz: int) -> slice:
    """The stretch that rises most above the clip's own background, band by band."""
    hop, size = round(HOP_S * rate_hz), round(WINDOW_S * rate_hz)
    spectra = power_spectra(sound, rate_hz)
    edges = np.geomspace(LOWEST_HZ, rate_hz / 2, BANDS, endpoint=False) * size / rate_hz
    power = np.add.reduceat(spectra, np.unique(np.ceil(edges).astype(int)), axis=1, dtype=float)
    power = uniform_filter1d(power, 3, axis=0)
    floor = np.quantile(power, FLOOR_QUANTILE, axis=0)
    excess = np.sqrt((power - FLOOR_MARGIN * floor).clip(min=0).sum(axis=1))
    if not excess.any():
        return slice(0, len(sound))

    # A background that fluctuates, such as babble, leaks past its floor, and raises the bar.
    least, most = np.multiply(PEAK_SHARES, excess.max())
    bar = min(most, least + 2 * np.quantile(excess, FLOOR_QUANTILE))
    # The run with the greatest sum above the bar bridges the gap before a burst, but no pause.
    in_pause = maximum_filter1d(excess, PAUSE_FRAMES) < bar
    sums = np.concatenate([[0], np.cumsum(np.where(in_pause, -excess.sum(), excess - bar))])
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    start = int(sums[: stop + 1].argmin())
    return slice(max(0, start - MARGIN_FRAMES) * hop, min(len(sound), (stop + MARGIN_FRAMES) * hop))


def stretch(word: Array, steps: int) -> Array:
    """Interpolate ``[..., time, bands]`` linearly, keeping the first and last frames in place."""
    last = word.shape[-2] - 1
    before, share = np.divmod(np.linspace(0, last, steps), 1)
    before, share = before.astype(int), share[:, None]
    return (1 - share) * word[..., before, :] + share * word[..., np.minimum(before + 1, last), :]
