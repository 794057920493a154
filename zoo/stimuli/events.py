"""Detects a second sound in a long clip that could be the word.

Level alone cannot tell a faint word beside a door slam from a word beside a breath. Voicing can.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..base.audio import Waveform
from .extents import FLOOR_QUANTILE, WORD_WINDOW_S

FRAME_S, HOP_S = 0.05, 0.02
VOICE_BAND_HZ, PITCH_RANGE_HZ = (80, 1200), (70, 400)
MIN_PERIODICITY = 0.7
MIN_VOICE_FRAMES, MIN_EVENT_FRAMES = 2, 4
VOICED_FLOOR_MARGIN, UNVOICED_FLOOR_MARGIN = 3, 8
MIN_RELATIVE_VOICE_POWER = 10**-2.5  # a voice 25 dB below the word's is background
TONE_WIDTH_HZ, MIN_TONE_POWER = 50, 0.999


def find_runs(mask: np.ndarray, length: int) -> np.ndarray:
    """Whether each frame starts ``length`` consecutive true values."""
    return sliding_window_view(np.pad(mask, (0, length - 1)), length).min(axis=1)


def is_above_floor(power: np.ndarray, margin: float) -> np.ndarray:
    return power > margin * np.quantile(power, FLOOR_QUANTILE)


def measure_voicing(frames: np.ndarray, rate_hz: int) -> tuple[np.ndarray, ...]:
    """For ``[frames, samples]``: power in ``VOICE_BAND_HZ``, periodicity, and being a pure tone."""
    size, taper = 2 * frames.shape[1], np.hanning(frames.shape[1]).astype(np.float32)
    hz = fft.rfftfreq(size, 1 / rate_hz)
    in_band = (hz >= VOICE_BAND_HZ[0]) & (hz <= VOICE_BAND_HZ[1])
    spectra = np.abs(fft.rfft(frames * taper, size))[:, in_band].astype(float) ** 2
    power = spectra.sum(axis=1)
    lags = np.arange(rate_hz // PITCH_RANGE_HZ[1], rate_hz // PITCH_RANGE_HZ[0])
    taper_correlation = np.correlate(taper, taper, "full")[len(taper) - 1 + lags] / (taper @ taper)
    correlation = spectra @ np.cos(2 * np.pi * np.outer(hz[in_band], lags / rate_hz))
    periodicity = (correlation / taper_correlation).max(axis=1) / power.clip(min=1e-300)
    near_peak = np.abs(hz[in_band] - hz[in_band][spectra.argmax(axis=1), None]) <= TONE_WIDTH_HZ
    return power, periodicity, (spectra * near_peak).sum(axis=1) >= MIN_TONE_POWER * power


def find_competing_event(speech: Waveform, rate_hz: int, window: slice) -> int | None:
    """The first sample of a second candidate for the word, outside the model's input ``window``.

    That is a voice or, if the window holds no voice, any sound above the clip's noise floor. A
    shorter window than ``WORD_WINDOW_S`` is widened, so that the word's own ends do not count.
    """
    min_length, length = round(WORD_WINDOW_S * rate_hz), window.stop - window.start
    if len(speech) <= max(min_length, length):
        return None
    from scipy.ndimage import binary_dilation  # slow to import, and seldom needed

    frame_length, hop = round(FRAME_S * rate_hz), round(HOP_S * rate_hz)
    frames = sliding_window_view(speech, frame_length)[::hop]
    starts, margin = hop * np.arange(len(frames)), max(0, min_length - length) // 2
    is_outside = (starts + frame_length <= window.start - margin) | (starts >= window.stop + margin)
    chunks = np.array_split(frames, -(-len(frames) // 1000))  # bounds the spectra's memory
    measures = zip(*(measure_voicing(chunk, rate_hz) for chunk in chunks), strict=True)
    power, periodicity, is_tone = map(np.concatenate, measures)
    is_voiced = (periodicity > MIN_PERIODICITY) & is_above_floor(power, VOICED_FLOOR_MARGIN)
    is_tone = binary_dilation(is_tone, iterations=math.ceil(FRAME_S / HOP_S))  # with its edges
    is_word = find_runs(is_voiced & ~is_outside & ~is_tone, MIN_VOICE_FRAMES)
    word_power = power[is_word].max(initial=0)
    is_event = is_voiced & (power > MIN_RELATIVE_VOICE_POWER * word_power)
    if not word_power:
        is_event |= is_above_floor(np.einsum("fs,fs->f", frames, frames), UNVOICED_FLOOR_MARGIN)
    event_starts = starts[find_runs(is_event & is_outside, MIN_EVENT_FRAMES)]
    return int(event_starts[0]) if len(event_starts) else None
