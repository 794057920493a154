"""Decodes a sound file block by block, so that memory does not depend on its length."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from .containers import TRUNCATED, PatchedFile, check_container
from .errors import InputError

Waveform = NDArray[np.float32]

MAX_DURATION_S = 3600
MAX_SAMPLES = 400_000_000  # in all channels: an hour of stereo at 48 kHz
MIN_RANGE, MAX_AMPLITUDE = 1e-10, 1e10  # of samples, so that their squares suit float32
RATES_HZ = range(1000, 384_001)
BLOCK_SAMPLES = 2**18  # in all channels
UNKNOWN_FRAME_COUNT = 2**63 - 1  # libsndfile's value for a streamed FLAC file
SEGMENT_END_TOLERANCE_S = 0.01  # annotations round the end of a file
MIN_DOWNMIX_POWER = 0.5  # of the channels' sum, relative to that of uncorrelated channels


class SilenceError(InputError):
    """A sound holds nothing, so it has no level and no SNR."""


class SequentialFile(soundfile.SoundFile):
    """soundfile seeks after each read, which fails in a streamed FLAC file and resets an MP3."""

    def seekable(self) -> bool:
        return False


@contextmanager
def open_sound_file(path: Path, *, is_segmented: bool = False) -> Iterator[SequentialFile]:
    """Open a file whose container is intact. A decoding failure becomes an `InputError`."""
    if not path.is_file():
        fault = "is a directory, not a file" if path.is_dir() else "no such file"
        raise InputError(f"{path}: {fault}. Check the name.")
    try:
        with ExitStack() as stack:
            file = stack.enter_context(SequentialFile(path))
            if file.samplerate not in RATES_HZ:
                raise InputError(
                    f"{path}: its rate, {file.samplerate} Hz, must be 1 to 384 kHz. Resample it."
                )
            if has_exact_length(file) and not is_segmented:
                check_length(file, path, file.frames)
            if patch := check_container(path, file.format, file.frames):
                patched = stack.enter_context(PatchedFile(path, patch))
                file = stack.enter_context(SequentialFile(patched))
            yield file
    except (soundfile.SoundFileError, TypeError, UnicodeError) as error:  # a .raw, or its name
        raise InputError(f"{path}: {explain_decoding_error(path, error)}") from None


def has_exact_length(file: SequentialFile) -> bool:
    """An MP3 header gives only an estimate of the length, and a streamed FLAC header gives none."""
    return file.format != "MP3" and file.frames != UNKNOWN_FRAME_COUNT


def check_length(file: SequentialFile, path: Path, frame_count: int) -> None:
    if frame_count > min(MAX_DURATION_S * file.samplerate, MAX_SAMPLES // file.channels):
        raise InputError(
            f"{path}: is over the limit of an hour and {MAX_SAMPLES:,} samples, or is damaged. "
            "Cut it, or export it again."
        )


def explain_decoding_error(path: Path, error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "its name is not UTF-8. Rename it."
    if not os.access(path, os.R_OK):
        return "you may not read it. Change its permissions."
    with path.open("rb") as file:
        header = file.read(1024)
    if header.startswith(b"NIST_1A") and b"shorten" in header:
        return "is SPHERE with shorten compression. Convert it: sph2pipe -f wav IN OUT.wav"
    reason = getattr(error, "error_string", str(error)).rstrip(".")
    return f"cannot be read as sound ({reason}). Export it as WAV or FLAC."


def read_blocks(
    file: SequentialFile, path: Path, start_s: float | None, end_s: float | None
) -> Iterator[Waveform]:
    """Yield ``[frames, channels]`` from ``start_s`` to ``end_s``, or raise if any are missing."""
    rate_hz = file.samplerate
    start = round((start_s or 0) * rate_hz)
    stop = file.frames if end_s is None else min(file.frames, round(end_s * rate_hz))
    is_exact = has_exact_length(file)
    position = file.seek(start) if 0 < start < stop else min(start, stop)
    while position < stop:
        check_length(file, path, (stop if is_exact else position) - start)
        frame_count = min(stop - position, BLOCK_SAMPLES // file.channels)
        if not len(block := file.read(frame_count, dtype="float32", always_2d=True)):
            break
        position += len(block)
        yield block
    if is_exact and position < stop:
        raise InputError(f"{path}: {TRUNCATED}")
    if (start and start >= position) or (end_s or 0) > position / rate_hz + SEGMENT_END_TOLERANCE_S:
        raise InputError(
            f"{path}: lasts {position / rate_hz:.3f} s, so it has no segment from {start_s} to "
            f"{end_s} s. Correct the times, which are in seconds."
        )


def downmix_blocks(blocks: Iterator[Waveform], source: object) -> Iterator[Waveform]:
    """Yield the mean of each block's channels. Silence and cancellation are raised at the end."""
    low, high = np.inf, -np.inf
    channel_energy = sum_energy = 0.0
    for block in blocks:
        if not -MAX_AMPLITUDE < block.min() <= block.max() < MAX_AMPLITUDE:
            raise InputError(f"{source}: holds NaN, infinite or enormous samples. Export it again.")
        mono, channel_count = block[:, 0], block.shape[1]
        if channel_count > 1:
            channels = np.ascontiguousarray(block.T)
            mono = channels.mean(axis=0)
            channel_energy += len(block) * float(channels.var(axis=1).sum())
            sum_energy += len(block) * channel_count**2 * float(mono.var())
        low, high = min(low, float(mono.min())), max(high, float(mono.max()))
        yield mono
    if sum_energy < MIN_DOWNMIX_POWER * channel_energy:
        raise InputError(f"{source}: its channels cancel out when averaged. Export one of them.")
    if high - low < MIN_RANGE:
        raise SilenceError(f"{source}: is empty or silent. Remove it or record it again.")
