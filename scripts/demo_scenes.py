"""Background scenes built from shaped noise, tones and short events."""

from collections.abc import Callable, Sequence

import numpy as np
from demo_audio import SAMPLE_RATE_HZ, Signal, fade_edges, to_samples
from numpy.random import Generator
from scipy.interpolate import PchipInterpolator
from scipy.signal import fftconvolve

SCENE_DURATION_S = 10.0


def time_axis_s(duration_s: float) -> Signal:
    return np.arange(to_samples(duration_s), dtype=np.float64) / SAMPLE_RATE_HZ


TIME_S = time_axis_s(SCENE_DURATION_S)


def unit_rms(signal: Signal) -> Signal:
    return np.asarray(signal / np.sqrt(np.mean(signal**2)))


def band_noise(
    rng: Generator, low_hz: float, high_hz: float, duration_s: float = SCENE_DURATION_S
) -> Signal:
    """Pink noise with gentle skirts, as brick-wall edges sound artificial."""
    length = to_samples(duration_s)
    frequency_hz = np.maximum(np.fft.rfftfreq(length, 1 / SAMPLE_RATE_HZ), 1)
    skirts = (1 + (low_hz / frequency_hz) ** 6) * (1 + (frequency_hz / high_hz) ** 4)
    spectrum = np.fft.rfft(rng.standard_normal(length)) / np.sqrt(frequency_hz * skirts)
    return unit_rms(np.fft.irfft(spectrum, length))


def drift(rng: Generator, rate_hz: float, low: float, high: float) -> Signal:
    """A smooth curve that reaches a new random value `rate_hz` times a second."""
    knots_s = np.linspace(0, SCENE_DURATION_S, round(SCENE_DURATION_S * rate_hz) + 2)
    return np.asarray(PchipInterpolator(knots_s, rng.uniform(low, high, len(knots_s)))(TIME_S))


def harmonic_tone(fundamental_hz: Signal, harmonic_count: int) -> Signal:
    phase_rad = 2 * np.pi * np.cumsum(fundamental_hz) / SAMPLE_RATE_HZ
    numbers = np.arange(1, harmonic_count + 1)[:, None]
    return unit_rms((np.sin(numbers * phase_rad + numbers**2) / numbers).sum(axis=0))


def burst(rng: Generator, low_hz: float, high_hz: float, decay_s: float) -> Signal:
    duration_s = 7 * decay_s
    return band_noise(rng, low_hz, high_hz, duration_s) * np.exp(-time_axis_s(duration_s) / decay_s)


def ring(rng: Generator, lowest_mode_hz: float, decay_s: float) -> Signal:
    """A struck object: inharmonic modes, of which the higher ones die sooner."""
    time_s = time_axis_s(7 * decay_s)
    ratios = np.array([[1], [1.6], [2.3], [2.9]]) * rng.uniform(0.95, 1.05, (4, 1))
    modes = np.sin(2 * np.pi * lowest_mode_hz * ratios * time_s)
    return np.asarray((modes * np.exp(-time_s * ratios / decay_s)).sum(axis=0))


def place(onsets_s: Sequence[float] | Signal, make_event: Callable[[], Signal]) -> Signal:
    track = np.zeros_like(TIME_S)
    for onset_s in onsets_s:
        remainder = track[to_samples(onset_s) :]
        event = make_event()[: len(remainder)]
        remainder[: len(event)] += event
    return unit_rms(track)


def scatter(rng: Generator, rate_hz: float, make_event: Callable[[], Signal]) -> Signal:
    """Events at random times and levels, as if from many distances."""
    onsets_s = rng.uniform(0, SCENE_DURATION_S, round(rate_hz * SCENE_DURATION_S))
    return place(onsets_s, lambda: make_event() * rng.uniform(0.2, 1))


def reverberate(rng: Generator, signal: Signal, reverb_time_s: float) -> Signal:
    tail = burst(rng, 150, 6000, reverb_time_s / np.log(1000))
    return unit_rms(unit_rms(signal) + 0.7 * unit_rms(fftconvolve(signal, tail)[: len(signal)]))


def rain(rng: Generator) -> Signal:
    patter = scatter(rng, 250, lambda: burst(rng, 1500, 7000, 0.001))
    drips = scatter(rng, 8, lambda: ring(rng, rng.uniform(700, 2400), 0.008))
    return band_noise(rng, 400, 7000) * drift(rng, 0.4, 0.7, 1) + 0.7 * patter + 0.25 * drips


def traffic(rng: Generator) -> Signal:
    street = 0.35 * band_noise(rng, 50, 900)
    for passing_s in np.arange(0.8, SCENE_DURATION_S, 2.1) + rng.uniform(-0.6, 0.6, 5):
        offset_m = (TIME_S - passing_s) * rng.uniform(10, 16)
        distance_m = np.hypot(offset_m, rng.uniform(5, 10))
        doppler_ratio = 1 - 0.04 * offset_m / distance_m
        engine = harmonic_tone(rng.uniform(45, 95) * doppler_ratio, 16)
        street += (band_noise(rng, 400, 1800) + 0.6 * engine) * 6 / distance_m
    horn = sum(harmonic_tone(np.full(to_samples(0.4), pitch_hz), 8) for pitch_hz in (410, 505))
    return street + 0.2 * place([6.3], lambda: fade_edges(np.asarray(horn), 0.02))


def wind(rng: Generator) -> Signal:
    gust = drift(rng, 0.7, 0.3, 1)
    howl = harmonic_tone(250 + 500 * gust, 2) * band_noise(rng, 5, 30)
    buffeting = band_noise(rng, 50, 400) * drift(rng, 6, 0.6, 1)
    return gust * (buffeting + 0.5 * gust * howl + 0.4 * gust * band_noise(rng, 800, 4000))


def cafe(rng: Generator) -> Signal:
    # Noise bands that flutter at the syllable rate stand in for distant talk without any words.
    murmur = np.zeros_like(TIME_S)
    for centre_hz in np.geomspace(200, 2400, 12):
        syllables = drift(rng, 7, 0, 1) ** 2
        murmur += band_noise(rng, centre_hz, 1.1 * centre_hz) * syllables / np.sqrt(centre_hz)
    crockery = scatter(rng, 4, lambda: ring(rng, rng.uniform(1200, 2600), rng.uniform(0.02, 0.1)))
    knocks = scatter(rng, 1.5, lambda: burst(rng, 150, 900, 0.015))
    return reverberate(rng, unit_rms(murmur) + 0.8 * crockery + 0.4 * knocks, 0.6)


def birds(rng: Generator) -> Signal:
    def song() -> Signal:
        progress = np.linspace(0, 1, to_samples(rng.uniform(0.04, 0.18)))
        octaves = rng.uniform(-0.6, 0.5) * progress + 0.05 * np.sin(rng.uniform(0, 30) * progress)
        note = harmonic_tone(rng.uniform(1800, 4600) * 2**octaves, 1) * np.sin(np.pi * progress)
        return np.tile(np.pad(note, (0, to_samples(rng.uniform(0.02, 0.1)))), rng.integers(2, 8))

    leaves = band_noise(rng, 200, 4000) * drift(rng, 0.8, 0.6, 1)
    return reverberate(rng, scatter(rng, 2.5, song), 0.4) + 0.5 * leaves


def machinery(rng: Generator) -> Signal:
    strokes_s = np.arange(0, SCENE_DURATION_S, 0.62)
    press = place(strokes_s, lambda: ring(rng, 420, 0.05) + burst(rng, 100, 3000, 0.05))
    valve = place(strokes_s + 0.3, lambda: burst(rng, 2500, 7000, 0.06))
    motor = harmonic_tone(drift(rng, 1, 99, 101), 30)
    gears = harmonic_tone(drift(rng, 2, 1170, 1190), 3)
    hall = band_noise(rng, 100, 3000)
    return reverberate(rng, 0.8 * press + 0.4 * valve + 0.7 * motor + 0.2 * gears + 0.5 * hall, 0.9)


def railway(rng: Generator) -> Signal:
    # Two bogies of two axles each cross every rail joint.
    axles_s = np.add.outer(np.arange(0, SCENE_DURATION_S, 1.25), [0, 0.12, 0.42, 0.54]).ravel()
    clacks = place(axles_s, lambda: burst(rng, 120, 1600, 0.025) * rng.uniform(0.7, 1))
    squeal = harmonic_tone(drift(rng, 3, 2850, 2950), 2) * drift(rng, 0.6, 0, 1) ** 4
    rolling = band_noise(rng, 50, 300) + 0.5 * band_noise(rng, 400, 2500)
    return rolling * drift(rng, 1.5, 0.7, 1) + clacks + 0.2 * squeal


def waves(rng: Generator) -> Signal:
    surf = 0.2 * band_noise(rng, 80, 1500)
    for breaking_s in (-2.0, 1.2, 5.0, 8.4):
        age_s = np.maximum(TIME_S - breaking_s, 0)
        surf += band_noise(rng, 100, 1200) * age_s**2 * np.exp(2 - age_s / 0.4)
        surf += 0.35 * band_noise(rng, 1200, 6000) * age_s**2 * np.exp(1 - age_s / 0.8)
    return surf


def fire(rng: Generator) -> Signal:
    crackles = scatter(rng, 35, lambda: burst(rng, 1200, 7000, rng.uniform(0.0005, 0.003)))
    pops = scatter(rng, 3, lambda: burst(rng, 300, 2500, 0.006))
    hiss = band_noise(rng, 2000, 6000) * drift(rng, 2, 0, 1) ** 2
    flames = band_noise(rng, 50, 350) * drift(rng, 8, 0.5, 1)
    return flames + 0.5 * crackles + 0.25 * pops + 0.2 * hiss


def stream(rng: Generator) -> Signal:
    def bubble() -> Signal:
        # Small bubbles ring higher and die sooner, and each rises in pitch as it surfaces.
        pitch_hz = 350 * 2 ** rng.uniform(0, 3)
        progress = np.linspace(0, 1, to_samples(60 / pitch_hz))
        return harmonic_tone(pitch_hz * (1 + 0.5 * progress), 1) * np.exp(-5 * progress)

    return scatter(rng, 140, bubble) + 0.4 * band_noise(rng, 300, 5000)


def helicopter(rng: Generator) -> Signal:
    blade_slaps = place(np.arange(0, SCENE_DURATION_S, 1 / 13), lambda: burst(rng, 70, 900, 0.012))
    turbine = harmonic_tone(drift(rng, 0.3, 3300, 3500), 2)
    downwash = band_noise(rng, 150, 3000)
    return (blade_slaps + 0.06 * turbine + 0.4 * downwash) * drift(rng, 0.3, 0.5, 1)


SCENES_BY_SPLIT: dict[str, tuple[Callable[[Generator], Signal], ...]] = {
    "train": (wind, stream, helicopter),
    "fit": (waves, fire, railway),
    "test": (rain, traffic, cafe, birds, machinery),
}
