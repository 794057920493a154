"""Locates the signal in a clip: within its padding, and within its background."""

import numpy as np

from ..base.audio import Waveform, rms

SILENCE_RELATIVE_RANGE = 1e-4  # 80 dB below the clip's peak-to-peak range
ROUNDING_RELATIVE_RANGE = 1e-6
DITHER_AMPLITUDE = 2.5 / 2**15  # of 16-bit sound
DITHER_RELATIVE_RANGES = (5e-4, 5e-3)  # its bounds, for sound that was amplified or attenuated
MIN_PADDING_S = 0.01
FRAME_S = 0.05
FLOOR_QUANTILE = 0.2
FLOOR_MARGIN = 3
MIN_WINDOW_ENERGY = 0.95
WORD_WINDOW_S = 1.0
SPEECH_MARGIN_S = 0.5


def find_span(mask: np.ndarray) -> slice:
    """From the first true value to the last, or everything if there is none."""
    return slice(int(mask.argmax()), len(mask) - int(mask[::-1].argmax()))


def count_constant_samples(samples: Waveform, min_count: int) -> int:
    """The length of the constant run at the start, or 0 if that is under ``min_count``."""
    tolerance = ROUNDING_RELATIVE_RANGE * np.ptp(samples)
    count = int(np.argmax(np.abs(samples - samples[0]) > tolerance))
    return count if count >= min_count else 0


def find_signal_extent(waveform: Waveform, rate_hz: int, *, dithered: bool = True) -> slice:
    """The waveform without its padding: the silence at either end, which may be ``dithered``."""
    min_count, start, inner = round(MIN_PADDING_S * rate_hz), 0, waveform
    # Two passes, as zeros can surround a recording whose own silence has a DC offset.
    for _ in range(2):
        lead, tail = (count_constant_samples(inner[::step], min_count) for step in (1, -1))
        if len(rest := inner[lead : len(inner) - tail]) and np.ptp(rest):  # not a bare pulse
            start, inner = start + lead, rest
    tolerance = SILENCE_RELATIVE_RANGE * np.ptp(inner)
    if dithered:
        tolerance = np.clip(DITHER_AMPLITUDE, *np.ptp(inner) * np.array(DITHER_RELATIVE_RANGES))
    quietest = min(inner[:min_count], inner[-min_count:], key=np.ptp)
    silence_level = np.median(quietest if np.ptp(quietest) <= 2 * tolerance else inner)
    span = find_span(np.abs(inner - silence_level) > tolerance)
    if not np.ptp(inner[span]):
        span = slice(0, len(inner))
    return slice(start + span.start, start + span.stop)


def remove_offset(waveform: Waveform, extent: slice = slice(None)) -> Waveform:
    """The waveform with a mean of 0 within ``extent``, and zeros outside it."""
    centered = waveform - np.float32(waveform[extent].mean(dtype=np.float64))
    start, stop, _ = extent.indices(len(waveform))
    centered[:start] = centered[stop:] = 0
    return centered


def trim_padding(waveform: Waveform, rate_hz: int) -> Waveform:
    """The waveform without padding or a DC offset."""
    return remove_offset(waveform[find_signal_extent(waveform, rate_hz)])


def center_and_measure(waveform: Waveform, rate_hz: int) -> tuple[Waveform, float]:
    """The whole waveform without its DC offset, and its RMS apart from any padding."""
    extent = find_signal_extent(waveform, rate_hz, dithered=False)
    centered = remove_offset(waveform, extent)
    return centered, rms(centered[extent])


class Activity:
    """Where a clip rises above its own steady background."""

    def __init__(self, waveform: Waveform, rate_hz: int) -> None:
        power = np.square(waveform - waveform.mean(), dtype=np.float64)
        frame_length = round(FRAME_S * rate_hz)
        frames = np.add.reduceat(power, np.arange(0, len(power), frame_length))
        is_active = frames > FLOOR_MARGIN * np.quantile(frames, FLOOR_QUANTILE)
        self.is_active = (is_active | ~is_active.any()).repeat(frame_length)[: len(power)]
        self.cumulative_energy = np.concatenate([[0], (power * self.is_active).cumsum()])

    def find_window(self, length: int) -> slice | None:
        """The ``length`` samples that hold ``MIN_WINDOW_ENERGY`` of the activity, if any do."""
        energy = self.cumulative_energy
        energies = energy[length:] - energy[:-length]
        if energies.max() < MIN_WINDOW_ENERGY * energy[-1]:
            return None
        # Many windows hold nearly all the energy. Prefer those that keep faint sounds, then the
        # one that best centers the energy.
        starts = np.flatnonzero(energies >= 0.99 * energies.max())
        counts = np.concatenate([[0], self.is_active.cumsum()])
        covered = counts[starts + length] - counts[starts]
        starts = starts[covered == covered.max()]
        centered = np.searchsorted(energy, energy[-1] / 2) - length // 2
        start = int(starts[np.abs(starts - centered).argmin()])
        return slice(start, start + length)


def find_snr_extent(speech: Waveform, rate_hz: int) -> slice:
    """The samples over which speech and noise levels are measured, whatever the model.

    That is all of a clip of up to ``WORD_WINDOW_S``. Of a longer one, it is the window of that
    length that holds the speech, or else the speech with ``SPEECH_MARGIN_S`` on each side.
    """
    if len(speech) <= (length := round(WORD_WINDOW_S * rate_hz)):
        return slice(0, len(speech))
    activity, margin = Activity(speech, rate_hz), round(SPEECH_MARGIN_S * rate_hz)
    active = find_span(activity.is_active)
    return activity.find_window(length) or slice(
        max(0, active.start - margin), active.stop + margin
    )
