"""Half-cosine filters, evenly spaced on the ERB scale."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

EAR_Q = 9.265
MIN_BANDWIDTH_HZ = 24.7


def hz_to_erb(hz: ArrayLike) -> NDArray[np.float64]:
    return EAR_Q * np.log1p(np.asarray(hz, dtype=np.float64) / (MIN_BANDWIDTH_HZ * EAR_Q))


def erb_to_hz(erb: ArrayLike) -> NDArray[np.float64]:
    return MIN_BANDWIDTH_HZ * EAR_Q * np.expm1(np.asarray(erb, dtype=np.float64) / EAR_Q)


@dataclass(frozen=True)
class Band:
    """One filter's gains over the run of FFT bins that it passes."""

    first_bin: int
    gains: NDArray[np.float64]


@dataclass(frozen=True)
class Filterbank:
    """Band-pass filters, with low- and high-pass partners so that squared gains sum to one."""

    n: int
    low_hz: float
    high_hz: float
    sample_factor: int

    @property
    def spacing_erb(self) -> float:
        span_erb = hz_to_erb(self.high_hz) - hz_to_erb(self.low_hz)
        return float(span_erb) / (self.sample_factor * (self.n + 1))

    @property
    def centres_erb(self) -> NDArray[np.float64]:
        """Low to high. A partner's nominal centre continues the even spacing."""
        positions = np.arange(1 - self.sample_factor, self.sample_factor * (self.n + 2))
        return hz_to_erb(self.low_hz) + self.spacing_erb * positions

    def bands(self, samples: int, rate_hz: float) -> Iterator[Band]:
        """Each channel's filter, on the bins of a real FFT of that many samples."""
        half_width_erb = self.sample_factor * self.spacing_erb
        centres = self.centres_erb / half_width_erb
        bins = hz_to_erb(np.fft.rfftfreq(samples, 1 / rate_hz)) / half_width_erb
        # The cosine of a difference, from those of its terms, spares one cosine for each band.
        cosines, sines = np.cos(np.pi / 2 * bins), np.sin(np.pi / 2 * bins)
        edges, peak = np.searchsorted(bins, centres[:, None] + [-1, 0, 1]), self.sample_factor**-0.5
        for channel, (first, middle, stop) in enumerate(edges.tolist()):
            angle = math.pi / 2 * centres[channel]
            gains = peak * math.cos(angle) * cosines[first:stop]
            gains += peak * math.sin(angle) * sines[first:stop]
            # A partner, sqrt(1 - H^2), is the next half-cosine with its outer side held at 1.
            if channel < self.sample_factor:
                first, gains = 0, np.append(np.full(middle, peak), gains[middle - first :])
            elif channel >= len(centres) - self.sample_factor:
                gains = np.append(gains[: middle - first], np.full(len(bins) - middle, peak))
            yield Band(first, gains)
