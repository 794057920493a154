"""Varies words and noise in training, so that a few voices and backgrounds stand for many.

The random choices are made one sound at a time. The sounds are then made together, on the device.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from ..base.audio import Waveform
from ..base.config import Listed, Options
from ..components.interfaces import Sounds
from ..settings.experiment import Decibels
from ..stimuli.batches import Batch, add_noises, as_rows
from ..stimuli.extents import remove_offset
from ..stimuli.hearing import hear_batch, heard_part
from .lessons import Lessons

SPEED_CHANGE = 0.15
SHIFT_S = 0.1
NOISE_LOG_SPEED_CHANGE = 0.25
NOISE_TILT_DB = 6.0
CHANNEL_GAIN_SPREAD = 0.14  # 4 dB, after compression by the power 0.3
TILT_KNOTS_HZ = (0, 250, 750, 1750, 3750, 8000)
TRIMMED_SHARE = 0.15
TRIM_MARGIN_S = 0.15
WORD_ENERGY_SPAN = (0.02, 0.98)


class Augmentation(Options):
    """The options of `varied_sounds`."""

    train_snr_db: Listed[Decibels] = Field((-12.0, 15.0), min_length=2, max_length=2)
    """Each training word's SNR is drawn evenly from this range."""
    clean_share: float = Field(0.05, ge=0, le=1)
    """The share of training words that get no noise."""
    withheld_noise: Listed[str] = ()
    """Those of --noise that this part never hears. The other parts still learn in them."""


class Playback(NamedTuple):
    """That many samples of a waveform, at another speed."""

    waveform: Waveform
    samples: int
    speed: float
    offset: float = 0
    """From the waveform's middle to that of what is played, in the waveform's samples."""


class Variation(NamedTuple):
    speech: Playback
    noise: Playback
    snr_db: float = np.inf
    tilt_db: np.ndarray = np.zeros(len(TILT_KNOTS_HZ))


def trimmed(word: Playback, rate_hz: int, rng: np.random.Generator) -> Playback:
    """Cut close to the word, as users' own clips often are."""
    energy = np.square(word.waveform).cumsum()
    span = np.searchsorted(energy, np.multiply(WORD_ENERGY_SPAN, energy[-1])) - len(energy) / 2
    margins = rng.integers(1, int(TRIM_MARGIN_S * rate_hz), 2) * [-1, 1]
    ends = (span - word.offset) / word.speed + margins
    start, stop = ends.clip(-word.samples / 2, word.samples / 2)
    offset = word.offset + word.speed * (start + stop) / 2
    return word._replace(samples=max(1, round(stop - start)), offset=offset)


def vary(
    lessons: Lessons, index: int, options: Augmentation, rng: np.random.Generator
) -> Variation:
    """A word at another speed and place, in noise of another speed, tilt and level."""
    rate_hz, duration_s = lessons.clips.corpus.rate_hz, lessons.backbone.duration_s
    word = lessons.clips.speech(index)
    word = word[heard_part(word, rate_hz, duration_s)]
    speed = 1 + rng.uniform(-SPEED_CHANGE, SPEED_CHANGE)
    samples = round(duration_s * rate_hz) if duration_s else round(len(word) / speed)
    speech = Playback(word, samples, speed, -rng.uniform(-SHIFT_S, SHIFT_S) * rate_hz * speed)
    # A corpus of short clips is tested with noise only behind the clip, so mostly train it so.
    if len(word) < samples * speed / 1.25 and rng.random() < 0.75:
        speech = Playback(word, round(len(word) / speed), speed)
    elif rng.random() < TRIMMED_SHARE:
        speech = trimmed(speech, rate_hz, rng)

    noise = lessons.conditions[int(rng.integers(len(lessons.conditions)))].noise
    if noise.silent or rng.random() < options.clean_share:
        return Variation(speech, speech)
    speed = np.exp(rng.uniform(-NOISE_LOG_SPEED_CHANGE, NOISE_LOG_SPEED_CHANGE))
    drawn, _ = lessons.backgrounds[noise].draw(int(speech.samples * speed) + 2, rng)
    background = Playback(remove_offset(drawn), speech.samples, speed * rng.choice([-1, 1]))
    tilt_db = rng.normal(0, NOISE_TILT_DB, len(TILT_KNOTS_HZ))
    snr_db = rng.uniform(min(options.train_snr_db), max(options.train_snr_db))
    return Variation(speech, background, snr_db, tilt_db)


def play(playbacks: Sequence[Playback], width: int, device: torch.device) -> Tensor:
    """``[batch, width]``, each about its middle, and with no regard to its number of samples."""
    # Two zeros at each end are the silence beyond it.
    longest = max(len(one.waveform) for one in playbacks) + 4
    waveforms = as_rows([one.waveform for one in playbacks], longest, device, start=2)
    settings = [(one.speed, 2 + len(one.waveform) / 2 + one.offset) for one in playbacks]
    speed, middle = waveforms.new_tensor(settings).T[..., None]
    from_middle = torch.arange(width, device=device) - width / 2
    times = middle.addcmul(speed, from_middle).clamp_(0, longest - 2)
    before = times.long()
    left, right = waveforms.gather(1, before), waveforms[:, 1:].gather(1, before)
    return left.lerp_(right, times.frac_())


def tilt(noises: Tensor, tilts_db: np.ndarray, rate_hz: int) -> Tensor:
    hz = np.fft.rfftfreq(noises.shape[1], 1 / rate_hz)
    by_knot = np.array([np.interp(hz, TILT_KNOTS_HZ, one) for one in np.eye(len(TILT_KNOTS_HZ))])
    curves = noises.new_tensor(10 ** (tilts_db / 20)) @ noises.new_tensor(by_knot)
    return torch.fft.irfft(torch.fft.rfft(noises) * curves, noises.shape[1])


def varied_batch(
    lessons: Lessons, indices: Sequence[int], options: Augmentation, rng: np.random.Generator
) -> Batch:
    words, noises, snrs_db, tilts_db = zip(
        *(vary(lessons, index, options, rng) for index in indices), strict=True
    )
    rate_hz, device = lessons.clips.corpus.rate_hz, lessons.device
    lengths = [word.samples for word in words]
    width = max(round((lessons.backbone.duration_s or 0) * rate_hz), *lengths)
    in_clip = as_rows([np.ones(samples, np.float32) for samples in lengths], width, device)
    speech = play(words, width, device).mul_(in_clip)
    noise = tilt(play(noises, width, device), np.array(tilts_db), rate_hz).mul_(in_clip)
    return Batch(speech, add_noises(speech, noise, snrs_db), lengths, rate_hz)


def varied_sounds(
    lessons: Lessons,
    indices: Sequence[int],
    options: Augmentation,
    rng: np.random.Generator,
    *,
    clean: bool = False,
) -> Sounds:
    """Those words, varied and in varied noise. With ``clean``, it holds their clean twins too."""
    return hear_batch(lessons.backbone, varied_batch(lessons, indices, options, rng), clean=clean)


def varied_features(
    lessons: Lessons, indices: Sequence[int], options: Augmentation, rng: np.random.Generator
) -> Tensor:
    """Features of those words, each as if through another microphone."""
    features = varied_sounds(lessons, indices, options, rng).features
    knots = torch.from_numpy(rng.normal(0, CHANNEL_GAIN_SPREAD, (len(features), 1, 6))).to(features)
    return (
        features
        * F.interpolate(knots, features.shape[1], mode="linear", align_corners=True).exp().mT
    )
