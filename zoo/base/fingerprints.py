"""Fingerprints by which a recording is recognized in another file.

A fingerprint hashes the fine structure of a recording's whole spectrum, which is particular to one
take. Gain, polarity, offset and padding leave it unchanged, and resampling and lossy coding change
little of it. Weights files store fingerprints, so their definition must not change.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import fft

from .decoding import Waveform

FINGERPRINT_BYTES = 64
LOWEST_HZ, BAND_HZ, STEP_HZ = 100, 3400, 2  # the telephone band, which every format keeps
MIN_BAND_POWER = 0.01  # a sound with less than this proportion is described by a higher band
CURVATURE_LAG_HZ, DIFFERENCE_LAG = 16, 4
MAX_DIFFERENT_BITS = 133  # of 512. Unrelated recordings differ in about half
MAX_DIFFERENT_PREFIX_BITS = 49  # of the first 128, which rule out nearly all pairs cheaply
PAIRS_PER_PASS = 2**18
MIN_IDENTICAL_CORRELATION = 0.9999
SIGN_BITS = hashlib.shake_128(b"auditory-zoo").digest(2 * BAND_HZ // STEP_HZ)
SIGNS = np.frombuffer(SIGN_BITS, np.uint8) % 2 * 2.0 - 1


def compute_fingerprint(blocks: Iterable[Waveform], rate_hz: int) -> bytes:
    """The fingerprint of a waveform that is given as consecutive blocks."""
    # The FFT of a waveform wrapped around one second samples its spectrum at every hertz.
    sums, sample_count = np.zeros(rate_hz), 0
    for block in blocks:
        for start in range(0, len(block), rate_hz):
            second, phase = block[start : start + rate_hz], sample_count % rate_hz
            sums[phase : phase + len(second)] += second[: rate_hz - phase]
            sums[: max(0, phase + len(second) - rate_hz)] += second[rate_hz - phase :]
            sample_count += len(second)
    sums[: sample_count % rate_hz] -= sums.sum() / sample_count
    spectrum = np.concatenate([fft.rfft(sums), np.zeros(2 * BAND_HZ)])
    starts = np.arange(LOWEST_HZ, rate_hz // 2, BAND_HZ)
    powers = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, starts)
    lowest_hz = starts[np.argmax(powers >= MIN_BAND_POWER * powers.sum())]
    hz = np.arange(lowest_hz, lowest_hz + BAND_HZ + DIFFERENCE_LAG * STEP_HZ, STEP_HZ)
    # The second difference of the phase is independent of delay, but not of time reversal.
    curvature = spectrum[hz - CURVATURE_LAG_HZ] * spectrum[hz + CURVATURE_LAG_HZ]
    curvature *= spectrum[hz].conj() ** 2
    curvature *= (np.abs(curvature) + 1e-300) ** (-7 / 8)  # leaves the root of the amplitude
    detail = (curvature[DIFFERENCE_LAG:] - curvature[:-DIFFERENCE_LAG]).view(float)
    projections = fft.rfft(SIGNS * detail)[1 : 1 + 4 * FINGERPRINT_BYTES].view(float)
    return np.packbits(projections > 0).tobytes()


def find_matches(
    queries: Sequence[bytes], references: Sequence[bytes]
) -> Iterator[tuple[int, int]]:
    """Yield the indices of each query and reference that are of one recording, in order."""
    left, right = (
        np.frombuffer(b"".join(fingerprints), np.uint64).reshape(-1, FINGERPRINT_BYTES // 8)
        for fingerprints in (queries, references)
    )
    first_words, second_words = right[:, :2].T.copy()
    row_count = max(1, PAIRS_PER_PASS // max(1, len(right)))
    for start in range(0, len(left), row_count):
        rows = left[start : start + row_count]
        distances = np.bitwise_count(rows[:, :1] ^ first_words)
        distances += np.bitwise_count(rows[:, 1:2] ^ second_words)
        row, column = np.divmod(np.flatnonzero(distances <= MAX_DIFFERENT_PREFIX_BITS), len(right))
        is_match = np.bitwise_count(rows[row] ^ right[column]).sum(axis=1) <= MAX_DIFFERENT_BITS
        yield from zip((start + row[is_match]).tolist(), column[is_match].tolist(), strict=True)


def find_originals(fingerprints: Sequence[bytes]) -> list[int]:
    """For each fingerprint, the index of the first that is of the same recording."""
    first_indices: dict[bytes, int] = {}
    for index, fingerprint in enumerate(fingerprints):
        first_indices.setdefault(fingerprint, index)
    distinct, originals = list(first_indices), dict(first_indices)
    for query, reference in find_matches(distinct, distinct):
        originals[distinct[query]] = min(originals[distinct[query]], originals[distinct[reference]])
    return [originals[fingerprint] for fingerprint in fingerprints]


def is_identical(first: Waveform, second: Waveform) -> bool:
    """Whether two waveforms differ only in gain, polarity, offset and rounding."""
    return len(first) == len(second) and (
        abs(np.corrcoef(first, second)[0, 1]) >= MIN_IDENTICAL_CORRELATION
    )
