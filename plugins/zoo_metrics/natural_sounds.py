"""Excerpts of sounds that are not words: from a folder, or synthetic."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import fft

import zoo

FRAME_S = 0.01
DIGITAL_SILENCE = 2**-15  # the smallest step of 16-bit sound
MAX_SILENT_SHARE = 0.1
MIN_FOLDERS_AS_GROUPS = 4
SYNTHETIC_SOUNDS = 60


@dataclass(frozen=True)
class Excerpt:
    name: str
    source: str
    """Excerpts of one source are not independent."""
    sound: zoo.Waveform


def best_excerpt(sound: zoo.Waveform, rate_hz: int, duration_s: float) -> zoo.Waveform | None:
    """The loudest of the stretches with the least digital silence, unless that is too much."""
    frame, samples = round(FRAME_S * rate_hz), round(duration_s * rate_hz)
    if len(sound) < samples:
        return None
    frames = sound[: len(sound) // frame * frame].reshape(-1, frame)
    span, starts = samples // frame, (len(sound) - samples) // frame + 1
    silent, energy = (
        np.lib.stride_tricks.sliding_window_view(by_frame, span)[:starts].mean(axis=1)
        for by_frame in (np.ptp(frames, axis=1) < DIGITAL_SILENCE, frames.var(axis=1))
    )
    best = np.lexsort([-energy, silent])[0]
    return sound[best * frame :][:samples].copy() if silent[best] <= MAX_SILENT_SHARE else None


def read_excerpts(folder: Path, rate_hz: int, duration_s: float) -> tuple[list[Excerpt], int]:
    """One for each distinct usable file, and the count of the rest."""
    paths = zoo.find_sounds(folder)
    # Enough subdirectories count as the sources.
    by_folder = len({path.parent for path in paths}) >= MIN_FOLDERS_AS_GROUPS

    def read_excerpt(path: Path) -> tuple[Excerpt, bytes] | None:
        try:
            waveform = zoo.read_audio(path, rate_hz)[0]
        except zoo.SilenceError:
            return None
        if (sound := best_excerpt(waveform, rate_hz, duration_s)) is None:
            return None
        name = path.relative_to(folder)
        source = name.parent if by_folder else name
        excerpt = Excerpt(name.as_posix(), source.as_posix(), zoo.remove_offset(sound))
        return excerpt, zoo.compute_fingerprint([waveform], rate_hz)

    usable = [*filter(None, zoo.read_all(read_excerpt, zoo.track(paths, "Reading sounds")))]
    originals = zoo.find_originals([fingerprint for _, fingerprint in usable])
    excerpts = [usable[index][0] for index in sorted(set(originals))]
    return excerpts, len(paths) - len(excerpts)


def synthetic_excerpts(rate_hz: int, duration_s: float) -> list[Excerpt]:
    """Hisses and hums, from steady to strongly pulsed. The spectrum does not tell which."""
    samples = round(duration_s * rate_hz)
    hz, times_s = fft.rfftfreq(samples, 1 / rate_hz).clip(min=1), np.arange(samples) / rate_hz
    excerpts = []
    for number, depth in enumerate(np.linspace(0, 3, SYNTHETIC_SOUNDS)):
        rng = zoo.generator("natural sound", number)
        gains = np.exp(-0.5 * (np.log2(hz / 2 ** rng.uniform(8, 12)) / rng.uniform(0.7, 2)) ** 2)
        if is_hum := number % 2:
            gains *= np.cos(np.pi * hz / rng.uniform(100, 400)) ** 64
        carrier = fft.irfft(gains * np.exp(2j * np.pi * rng.random(len(hz))), samples)
        envelope = np.exp(
            depth * np.sin(2 * np.pi * (rng.uniform(1.5, 4) * times_s + rng.random()))
        )
        name = f"{'hum' if is_hum else 'hiss'}-{number:02}"
        excerpts.append(Excerpt(name, name, (carrier * envelope).astype(np.float32)))
    return excerpts
