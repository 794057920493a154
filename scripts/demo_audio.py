"""Signal helpers and the Opus writer shared by the parts of the demo data."""

import subprocess
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.signal import resample_poly

Signal = NDArray[np.float64]

SAMPLE_RATE_HZ = 16_000
SEED = 0


def seeded_rng(name: str) -> np.random.Generator:
    """Give each voice or scene its own stream, so that changing one leaves the rest alone."""
    return np.random.default_rng([SEED, zlib.crc32(name.encode())])


def to_samples(duration_s: float) -> int:
    return round(duration_s * SAMPLE_RATE_HZ)


def db_to_gain(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def resample(signal: Signal, source_rate_hz: float) -> Signal:
    # Rounding the rate to 50 Hz keeps the polyphase filter short.
    return np.asarray(resample_poly(signal, SAMPLE_RATE_HZ // 50, round(source_rate_hz / 50)))


def envelope_db(signal: Signal, window_s: float = 0.02) -> Signal:
    """Short-time level at every sample, relative to the loudest moment."""
    power = uniform_filter1d(signal**2, to_samples(window_s))
    return np.asarray(10 * np.log10(np.maximum(power / power.max(), 1e-12)))


def fade_edges(signal: Signal, fade_s: float = 0.005) -> Signal:
    steps_from_edge = np.minimum(np.arange(len(signal)), np.arange(len(signal))[::-1])
    return np.asarray(signal * np.minimum(steps_from_edge / to_samples(fade_s), 1))


def trim_silence(signal: Signal) -> Signal:
    # The threshold is low enough to keep a final /f/ or the release of a /p/.
    audible = np.flatnonzero(envelope_db(signal) > -45)
    return fade_edges(signal[audible[0] : audible[-1] + 1])


def to_pcm16(signal: Signal) -> bytes:
    return np.round(signal * 32767).astype("<i2").tobytes()


def write_opus(path: Path, signal: Signal, bitrate_kbps: int, peak_dbfs: float = -4) -> None:
    """Write mono Ogg Opus, leaving headroom for the codec's overshoot."""
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["opusenc", "--quiet", "--bitrate", str(bitrate_kbps)]
    command += ["--raw", "--raw-rate", str(SAMPLE_RATE_HZ), "--raw-chan", "1"]
    # Tag padding would be an eighth of each word file, and a random serial would change the bytes.
    command += ["--padding", "0", "--serial", "1", "-", str(path)]
    scaled = signal * db_to_gain(peak_dbfs) / np.abs(signal).max()
    subprocess.run(command, input=to_pcm16(scaled), check=True)
