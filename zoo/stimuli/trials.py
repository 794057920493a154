"""Mixing. A trial's sound depends only on the seed, item, noise, SNR and draw."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.audio import Waveform, rms
from ..base.errors import InputError
from ..base.files import digest
from ..components.sources import Backgrounds, Noise
from .extents import find_snr_extent, remove_offset


@dataclass(frozen=True)
class Condition:
    noise: Noise
    snr_db: float

    def __str__(self) -> str:
        return self.noise.name + ("" if self.noise.silent else f" at {self.snr_db:+g} dB")


@dataclass(frozen=True)
class Mixture:
    speech: Waveform
    sound: Waveform
    """The speech at its own level, plus the noise."""
    rate_hz: int
    background: str = ""
    reference_rms: float | None = None
    """For a window of a longer sound, the RMS of that sound, which sets the input's gain."""


@dataclass(frozen=True)
class Unmixed:
    """A mixture whose parts are added only when its features are computed."""

    speech: Waveform
    noise: Waveform
    snr_db: float
    rate_hz: int
    background: str = ""

    @property
    def sound(self) -> Waveform:
        return add_noise(self.speech, self.noise, self.snr_db, self.rate_hz)


def grid(noises: Iterable[Noise], snrs_db: Iterable[float]) -> list[Condition]:
    noises = list(noises)
    names = [noise.name for noise in noises]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"--noise has two noises named {min(repeated)!r}. Drop or rename one.")
    return [
        Condition(noise, snr_db)
        for noise in noises
        for snr_db in ([math.inf] if noise.silent else snrs_db)
    ]


def generator(*keys: object) -> np.random.Generator:
    """Random numbers that depend on these keys and on nothing else."""
    return np.random.default_rng(int(digest(*keys), 16))


def branch(rng: np.random.Generator, number: int) -> np.random.Generator:
    """One of many independent streams, leaving ``rng`` as it is. Stream 0 is a copy of it."""
    return np.random.Generator(rng.bit_generator.jumped(number))  # type: ignore[attr-defined]


def add_noise(
    speech: Waveform, noise: Waveform, snr_db: float, rate_hz: int | None = None
) -> Waveform:
    """The SNR is over the speech's `find_snr_extent` or, without ``rate_hz``, over all of it.

    DC offsets do not count as power, and that of the noise is removed.
    """
    if snr_db == math.inf:
        return speech
    extent = find_snr_extent(speech, rate_hz) if rate_hz else slice(None)
    noise = remove_offset(noise)
    speech_rms, noise_rms = rms(remove_offset(speech[extent])), rms(noise[extent])
    return speech + noise * np.float32(noise_gain(speech_rms, noise_rms or math.inf, snr_db))


def noise_gain(speech_level: Any, noise_level: Any, snr_db: Any) -> Any:
    """Of numbers, or of tensors of them."""
    return speech_level / noise_level * 10 ** (-snr_db / 20)


def mix_trial(
    speech: Waveform,
    rate_hz: int,
    condition: Condition,
    backgrounds: Backgrounds,
    seed: int,
    item_id: str,
    draw: int = 0,
) -> Mixture:
    rng = branch(generator(seed, item_id, condition.noise.name, condition.snr_db), draw)
    noise, background = backgrounds.draw(len(speech), rng)
    sound = add_noise(speech, noise, condition.snr_db, rate_hz)
    return Mixture(speech, sound, rate_hz, background)
