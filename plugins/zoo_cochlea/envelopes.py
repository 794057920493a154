"""Sub-band envelopes, each computed at no higher a rate than its band needs.

Shifting a band down to 0 Hz leaves its envelope unchanged, so a short inverse FFT of its few bins
samples that envelope coarsely. An inverse FFT of the full length gives the exact result.
"""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import groupby, islice

import numpy as np
import torch
from torch import Tensor

from .filterbank import Band

# The low-pass filter of scipy.signal.resample_poly.
HALF_SPAN_FRAMES = 10
KAISER_BETA = 5.0

TABLE_STEPS_PER_FRAME = 4096
MIN_POINTS_PER_FRAME = 8
FRAMES_PER_BLOCK = 25
PHASES_PER_POINT = 256  # blocks whose timing agrees this closely share one matrix
CPU_POINTS_PER_PASS = 2**17  # keeps a pass within the processor's cache
GPU_POINTS_PER_PASS = 2**26
MIN_BANDS_PER_PASS = 8  # on long sounds, fewer would leave the time to Python's loop over blocks


@cache
def sinc_table() -> np.ndarray:
    """From a lag of 0 to the filter's end, and then a zero for all beyond."""
    steps = HALF_SPAN_FRAMES * TABLE_STEPS_PER_FRAME
    taper = torch.kaiser_window(2 * steps + 1, False, KAISER_BETA, dtype=torch.float64)[steps:]
    return np.append(np.sinc(np.arange(steps + 1) / TABLE_STEPS_PER_FRAME) * taper.numpy(), 0)


def windowed_sinc(lag_frames: np.ndarray) -> np.ndarray:
    """Interpolating, which errs by 3e-8, makes a plan for a new length twice as quick."""
    places = np.abs(lag_frames).clip(max=HALF_SPAN_FRAMES) * TABLE_STEPS_PER_FRAME
    before, table = places.astype(np.intp), sinc_table()
    low = table.take(before)
    return low + (places - before) * (table[1:].take(before) - low)


class Decimator:
    """Low-passes ``points`` even samples of an envelope, and reads them at the frame times.

    The points sit at the middles of equal parts of the sound. That keeps the first and last
    frames accurate, where the filter meets the sound's edge.
    """

    def __init__(self, samples: int, points: int, frame_samples: Fraction, like: Tensor) -> None:
        frames = math.ceil(samples / frame_samples)
        frame_points = frame_samples * points / samples
        first_frame_point = (Fraction(points, samples) - 1) / 2
        taps = frame_samples.numerator
        lags = np.arange(-HALF_SPAN_FRAMES * taps, HALF_SPAN_FRAMES * taps + 1) / taps
        gain = taps / float(windowed_sinc(lags).sum()) / float(frame_points)

        margin = math.ceil(HALF_SPAN_FRAMES * frame_points) + 1
        span = math.ceil(FRAMES_PER_BLOCK * frame_points) + 2 * margin
        point_frames = np.arange(-margin, span - margin)[:, None] / float(frame_points)
        matrices: dict[float, Tensor] = {}
        self.blocks: list[tuple[slice, Tensor]] = []
        for frame in range(0, frames, FRAMES_PER_BLOCK):
            whole, part = divmod(first_frame_point + frame * frame_points, 1)
            exact = points == samples
            phase = float(part) if exact else round(part * PHASES_PER_POINT) / PHASES_PER_POINT
            if phase not in matrices:
                lag = np.arange(FRAMES_PER_BLOCK) + phase / float(frame_points)
                matrices[phase] = like.new_tensor(gain * windowed_sinc(lag - point_frames))
            origin = whole - margin
            start, stop = max(origin, 0), min(origin + span, points)
            matrix = matrices[phase][start - origin : stop - origin, : frames - frame]
            self.blocks.append((slice(start, stop), matrix))

    def __call__(self, envelopes: Tensor) -> Tensor:
        return torch.cat([envelopes[:, points] @ matrix for points, matrix in self.blocks], dim=1)


class BandGroup:
    """Neighbouring bands that share one inverse FFT size."""

    def __init__(self, bands: list[Band], samples: int, points: int, like: Tensor) -> None:
        width = max(1, *(len(band.gains) for band in bands))
        gains = torch.zeros(len(bands), width, dtype=like.dtype)
        for row, band in zip(gains.numpy(), bands, strict=True):
            row[: len(band.gains)] = band.gains
        bins = torch.tensor([band.first_bin for band in bands])[:, None] + torch.arange(width)
        to_midpoints = np.exp(1j * np.pi * np.arange(width) * (1 / points - 1 / samples))
        analytic = torch.from_numpy(to_midpoints * 2 / samples).to(like.dtype.to_complex())
        self.points = points
        self.bins = bins.clamp_(max=samples // 2).to(like.device)
        self.gains = (gains * analytic).to(like.device)

    def __call__(self, spectra: Tensor) -> Tensor:
        """``[batch, bins]`` to envelopes ``[batch * bands, points]``."""
        bins = self.bins.flatten().expand(len(spectra), -1)
        shifted = spectra.gather(1, bins).view(-1, *self.bins.shape)
        analytic = torch.fft.ifft(shifted * self.gains, n=self.points, norm="forward")
        return magnitude(analytic.flatten(0, 1))


def magnitude(signal: Tensor) -> Tensor:
    if signal.requires_grad or not signal.is_cpu:
        return signal.abs()
    # numpy's is vectorised, and several times faster than torch's on a CPU.
    return torch.from_numpy(np.abs(signal.numpy()))


def fft_size(at_least: float) -> int:
    """The next of 2^k and 3 * 2^k: quick to transform, and few enough for bands to share."""
    power = 2 ** math.ceil(math.log2(at_least))
    return 3 * power // 4 if 3 * power // 4 >= at_least else power


Stage = tuple[BandGroup, Decimator]


def stages(
    bands: Iterable[Band], frame_samples: Fraction, oversampling: float, like: Tensor
) -> Iterator[Stage]:
    """Everything that depends only on the number of samples, the device and the precision."""
    samples = like.shape[-1]
    least_points = MIN_POINTS_PER_FRAME * float(samples / frame_samples)

    def points_for(band: Band) -> int:
        needed = max(oversampling * max(1, len(band.gains)), least_points)
        return min(samples, fft_size(min(needed, samples)))

    decimator = cache(lambda points: Decimator(samples, points, frame_samples, like))
    for points, neighbours in groupby(bands, points_for):
        size = max(MIN_BANDS_PER_PASS, points_per_pass(like) // points)
        while some := list(islice(neighbours, size)):
            yield BandGroup(some, samples, points, like), decimator(points)


def points_per_pass(like: Tensor) -> int:
    return GPU_POINTS_PER_PASS if like.is_cuda else CPU_POINTS_PER_PASS


def envelopes(waveforms: Tensor, plan: Iterable[Stage]) -> Tensor:
    """``[batch, samples]`` to ``[batch, channels, frames]``."""
    spectra = torch.fft.rfft(waveforms)
    # An analytic signal doubles every bin but those at 0 Hz and at half the rate.
    spectra[:, 0] /= 2
    if waveforms.shape[1] % 2 == 0:
        spectra[:, -1] /= 2
    channels = []
    for group, decimate in plan:
        bands = len(group.bins)
        rows = max(1, points_per_pass(waveforms) // (bands * group.points))
        by_pass = [decimate(group(some)) for some in spectra.split(rows)]
        channels.append(torch.cat(by_pass).unflatten(0, (-1, bands)))
    return torch.cat(channels, dim=1)
