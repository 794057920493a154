"""Noise that is made afresh for each trial."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import fft

import zoo

LOWEST_AUDIBLE_HZ = 20  # power below this would count in the SNR, yet mask nothing
SPECTRUM_CLIPS = 200
SPECTRUM_SEGMENT_S = 0.032


class Gaussian(zoo.Backgrounds):
    """Gaussian noise, with an amplitude spectrum given as a function of frequency in hertz."""

    def __init__(self, rate_hz: int, spectrum: Callable[[np.ndarray], np.ndarray]) -> None:
        self.rate_hz = rate_hz
        self.gains = lru_cache(maxsize=4)(
            lambda size: spectrum(fft.rfftfreq(size, 1 / rate_hz)).astype(np.float32)
        )

    def draw(self, samples: int, rng: np.random.Generator) -> tuple[zoo.Waveform, str]:
        # Never shorter than 1 / LOWEST_AUDIBLE_HZ, so that the lowest frequencies exist.
        size = fft.next_fast_len(max(samples, self.rate_hz // LOWEST_AUDIBLE_HZ), real=True)
        gains = self.gains(size)
        bins = rng.standard_normal(2 * len(gains), dtype=np.float32).view(np.complex64)
        return fft.irfft(bins * gains, size)[:samples], ""


class Silence(zoo.Backgrounds):
    def draw(self, samples: int, rng: np.random.Generator) -> tuple[zoo.Waveform, str]:
        return np.zeros(samples, np.float32), ""


class Clean(zoo.Noise):
    """No noise. Its one SNR is infinity."""

    silent = True

    def backgrounds(self, corpus: zoo.Corpus, split: zoo.Split | None, rate_hz: int) -> Silence:
        return Silence()


class White(zoo.Noise):
    """Gaussian noise with a flat spectrum."""

    def backgrounds(self, corpus: zoo.Corpus, split: zoo.Split | None, rate_hz: int) -> Gaussian:
        return Gaussian(rate_hz, np.ones_like)


class Pink(zoo.Noise):
    """Gaussian noise with equal power in each octave from 20 Hz up."""

    def backgrounds(self, corpus: zoo.Corpus, split: zoo.Split | None, rate_hz: int) -> Gaussian:
        return Gaussian(rate_hz, lambda hz: (hz >= LOWEST_AUDIBLE_HZ) / np.sqrt(hz.clip(min=1)))


class SpeechShaped(zoo.Noise):
    """Gaussian noise with the long-term spectrum of the corpus's training words."""

    def backgrounds(self, corpus: zoo.Corpus, split: zoo.Split | None, rate_hz: int) -> Gaussian:
        from scipy.signal import welch  # slow to import

        items = [item for item in corpus.items() if item.split == "train"] or corpus.items()
        segment = round(SPECTRUM_SEGMENT_S * corpus.rate_hz)

        def power_of(item: zoo.Item) -> np.ndarray:
            try:
                speech, _ = zoo.read_speech(corpus, item)
            except zoo.SilenceError:
                return np.zeros(segment // 2 + 1)
            power = welch(np.pad(speech, segment // 2), nperseg=segment)[1]
            return power / power.sum()

        chosen = sorted(items, key=lambda item: zoo.digest(item.id))[:SPECTRUM_CLIPS]
        amplitude = np.sqrt(np.mean(zoo.read_all(power_of, chosen), axis=0))
        bins_hz = fft.rfftfreq(segment, 1 / corpus.rate_hz)
        shaped = Gaussian(rate_hz, lambda hz: np.interp(hz, bins_hz, amplitude, right=0))
        shaped.sha256 = zoo.digest(amplitude.round(5).tolist())
        return shaped
