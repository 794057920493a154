"""The cochleagram front end."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor

import zoo

from .envelopes import Stage, envelopes, stages
from .filterbank import Filterbank, erb_to_hz

COMPRESSION = 0.3
FLOOR = 1e-30  # clipping just above 0 keeps the power's gradient finite
MAX_SAMPLES_KEPT = 2**20  # a plan is many times the size of its sound, so a longer one is streamed


class ErbOptions(zoo.Options):
    rate_hz: int = Field(16000, ge=1000, le=384_000)
    """The sample rate of the waveforms."""
    n: int = Field(50, ge=1, le=1000)
    """Filters, before the sample factor."""
    low_hz: float = Field(20, ge=0)
    """The lower limit of the band-pass filters."""
    high_hz: float | None = None
    """Their upper limit. By default, half the sample rate."""
    sample_factor: int = Field(4, ge=1, le=16)
    """Overlap. With factor s there are s(n + 3) - 1 channels."""
    envelope_rate_hz: int = Field(200, ge=1)
    """Frames per second."""

    @model_validator(mode="after")
    def _fits_the_rate(self) -> Self:
        nyquist_hz = self.rate_hz / 2
        if not self.low_hz < (nyquist_hz if self.high_hz is None else self.high_hz) <= nyquist_hz:
            raise ValueError(f"low_hz must be below high_hz, and high_hz at most {nyquist_hz:g}")
        if self.envelope_rate_hz > nyquist_hz:
            raise ValueError(f"envelope_rate_hz must be at most {nyquist_hz:g}")
        return self

    @property
    def filterbank(self) -> Filterbank:
        return Filterbank(self.n, self.low_hz, self.high_hz or self.rate_hz / 2, self.sample_factor)


class CochleagramOptions(ErbOptions):
    exact: bool = False
    """Invert every band at the full sample rate."""
    oversampling: float = Field(2, ge=1)
    """Otherwise, the least ratio of a band's rate to its width."""
    pad_factor: int = Field(1, ge=1, le=8)
    """Pad with silence to this many times the length, so that filtering does not wrap round."""
    pad_samples: int = Field(0, ge=0, le=MAX_SAMPLES_KEPT)
    """Append this many further zeros before filtering, as pycochleagram's padding_size does."""


class ErbBands(zoo.Frontend):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.rate_hz = self.options.rate_hz
        self.frame_rate_hz = self.options.envelope_rate_hz
        self.centres_hz = erb_to_hz(self.options.filterbank.centres_erb).tolist()


class Cochleagram(ErbBands):
    """Envelopes of half-cosine filters on the ERB scale, raised to the power 0.3.

    It reproduces pycochleagram. Filtering is circular, and by default the sound is not padded.
    """

    Options = CochleagramOptions
    thread_safe = True

    def transform(self, waveforms: Tensor) -> Tensor:
        waveforms = waveforms.to(torch.promote_types(waveforms.dtype, torch.float32))
        samples = waveforms.shape[1]
        if padding := (self.options.pad_factor - 1) * samples + self.options.pad_samples:
            waveforms = torch.nn.functional.pad(waveforms, (0, padding))
        planner = kept_plan if waveforms.shape[1] <= MAX_SAMPLES_KEPT else plan
        steps = planner(self.options, waveforms.shape[1], waveforms.dtype, waveforms.device)
        heard = envelopes(waveforms, steps)[..., : self.frames(samples)]
        return heard.clamp(min=FLOOR).pow(COMPRESSION)


def plan(
    options: CochleagramOptions, samples: int, dtype: torch.dtype, device: torch.device
) -> Iterator[Stage]:
    return stages(
        options.filterbank.bands(samples, options.rate_hz),
        Fraction(options.rate_hz, options.envelope_rate_hz),
        math.inf if options.exact else options.oversampling,
        like=torch.empty(0, samples, dtype=dtype, device=device),
    )


@lru_cache(maxsize=8)
@torch.inference_mode(False)  # a plan made in inference mode could not serve autograd later
def kept_plan(*arguments: Any) -> list[Stage]:
    return list(plan(*arguments))
