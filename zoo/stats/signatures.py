"""Two numbers for each mixture, by which runs can tell that they heard the very same sound.

A hash would not do, as machines round differently. These are the sound's projections on two chirps.
"""

from functools import cache

import numpy as np

from ..base.audio import Waveform

MIXTURE = ["item", "noise", "snr_db", "draw"]
"""What names a row of ``mixtures.csv``."""
COLUMNS = ["signature_1", "signature_2"]
TOLERANCE = 1e-4  # rounding moves a signature by about 1e-6, and another noise by about 1
OFFSET_TOLERANCE = 1e-2  # the same mixture, with and without a negligible DC offset
CHIRP_SAMPLES = 2**16


@cache
def chirps() -> np.ndarray:
    phases = np.sqrt([[2], [3]]) * np.arange(CHIRP_SAMPLES, dtype=float) ** 2
    return np.sin(phases).astype(np.float32)


def signature(sound: Waveform) -> np.ndarray:
    projections = np.zeros(len(COLUMNS))
    for start in range(0, len(sound), CHIRP_SAMPLES):
        part = sound[start : start + CHIRP_SAMPLES]
        projections += np.einsum("cs,s->c", chirps()[:, : len(part)], part)
    return (projections / np.sqrt(np.einsum("s,s->", sound, sound) or 1)).round(6)
