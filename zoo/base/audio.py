"""The one reader and writer of sound files."""

import io
import math
from collections.abc import Callable, Iterable, Iterator, Set
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import soundfile

from .decoding import Waveform as Waveform
from .decoding import downmix_blocks, open_sound_file, read_blocks
from .errors import InputError, printable, refuse_all
from .files import files_sha256

Source = TypeVar("Source")
Read = TypeVar("Read")

SUFFIXES = {
    *(".aif", ".aifc", ".aiff", ".amb", ".au", ".bwf", ".caf", ".flac", ".mp2", ".mp3", ".nist"),
    *(".oga", ".ogg", ".opus", ".rf64", ".snd", ".sph", ".voc", ".w64", ".wav", ".wave"),
}
UNREADABLE_SUFFIXES = {
    *(".3ga", ".3gp", ".aac", ".ac3", ".amr", ".ape", ".m4a", ".m4b", ".mka", ".mp4", ".shn"),
    *(".spx", ".webm", ".wma", ".wv", ".wv1", ".wv2"),
}
FILTER_HALF_WIDTH = 10  # in samples at the lower of the two rates
OFFSET_WINDOW_S = 0.01


def find_sounds(folder: Path) -> list[Path]:
    """Sound files at any depth, hidden ones aside.

    Formats that cannot be read are listed too, so that they are reported rather than skipped,
    unless a converted file of the same stem is beside them.
    """
    sounds = list(sounds_within(folder, {folder.resolve()}))
    refuse_all(
        [printable(path) for path in sounds if printable(path) != str(path)],
        "These names hold control characters, or are not UTF-8. Rename them:",
    )
    return sounds


def sounds_within(folder: Path, around: Set[Path]) -> Iterator[Path]:
    """Links are followed, but not back to a folder that is ``around`` them."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if path.is_dir():
            real = path.resolve()
            if not any(one.is_relative_to(real) for one in around):
                yield from sounds_within(path, around | {real})
        elif not path.exists():
            raise InputError(f"{path} links to {path.readlink()}, which is not there. Mend that.")
        elif path.suffix.lower() in SUFFIXES or (
            path.suffix.lower() in UNREADABLE_SUFFIXES
            and not any(path.with_suffix(suffix).exists() for suffix in SUFFIXES)
        ):
            yield path


def sounds_sha256(folder: Path) -> str:
    """Identifies the names and the content of a folder's sounds."""
    return files_sha256(folder, find_sounds(folder))


def read_audio(
    path: str | Path,
    rate_hz: int | None = None,
    *,
    start_s: float | None = None,
    end_s: float | None = None,
) -> tuple[Waveform, int]:
    """A file's mono waveform and its rate: ``rate_hz`` if given, or else the file's own.

    ``start_s`` and ``end_s`` select a segment.
    """
    return decode(Path(path), rate_hz, start_s, end_s)


def decode(
    path: Path, rate_hz: int | None, start_s: float | None, end_s: float | None
) -> tuple[Waveform, int]:
    is_segmented = (start_s, end_s) != (None, None)
    source = f"{path} from {start_s} to {end_s} s" if is_segmented else path
    with open_sound_file(path, is_segmented=is_segmented) as file:
        rate_hz = rate_hz or file.samplerate
        blocks = downmix_blocks(read_blocks(file, path, start_s, end_s), source)
        return np.concatenate([*resample_blocks(blocks, file.samplerate, rate_hz)]), rate_hz


def stream_audio(path: Path, rate_hz: int) -> Iterator[Waveform]:
    """Yield the waveform of `read_audio` in consecutive blocks. Errors can follow the last."""
    with open_sound_file(path) as file:
        blocks = downmix_blocks(read_blocks(file, path, None, None), path)
        yield from resample_blocks(blocks, file.samplerate, rate_hz)


def read_all(read: Callable[[Source], Read], sources: Iterable[Source]) -> list[Read]:
    """Read every source, and name all the bad ones together."""
    return list(read_each(read, sources))


def read_each(
    read: Callable[[Source], Read], sources: Iterable[Source], each: Any = map
) -> Iterator[Read]:
    """Yields what could be read, then names the rest. ``each`` may be a thread pool's ``map``."""

    def attempt(source: Source) -> Read | InputError:
        try:
            return read(source)
        except InputError as error:
            return error

    problems = []
    for outcome in each(attempt, sources):
        if isinstance(outcome, InputError):
            problems.append(str(outcome))
        else:
            yield outcome
    refuse_all(problems, f"{len(problems)} sound file(s) cannot be used:")


def resample(waveform: Waveform, from_hz: int, to_hz: int) -> Waveform:
    if from_hz == to_hz:
        return waveform
    from scipy.signal import resample_poly  # slow to import, and often not needed

    taps = low_pass(max(from_hz, to_hz) // math.gcd(from_hz, to_hz))
    return resample_poly(waveform, to_hz, from_hz, window=taps).astype(np.float32, copy=False)


def resample_blocks(blocks: Iterator[Waveform], from_hz: int, to_hz: int) -> Iterator[Waveform]:
    """`resample` of the concatenated blocks, with enough overlap that no boundary shows."""
    if from_hz == to_hz:
        yield from blocks
        return
    period = from_hz // math.gcd(from_hz, to_hz)  # the input samples after which phases repeat
    overlap = period * math.ceil((FILTER_HALF_WIDTH * max(1, from_hz / to_hz) + 1) / period)
    # The filter pads with zeros, which would turn a DC offset into a step at each end.
    pending, start = next(blocks), 0
    offset = np.median(pending[: round(OFFSET_WINDOW_S * from_hz)])
    for block in blocks:
        if (stop := len(pending) // period * period - overlap) > start + overlap:
            resampled = resample(pending - offset, from_hz, to_hz)
            yield resampled[start * to_hz // from_hz : stop * to_hz // from_hz] + offset
            pending, start = pending[stop - overlap :], overlap
        pending = np.concatenate([pending, block])
    yield resample(pending - offset, from_hz, to_hz)[start * to_hz // from_hz :] + offset


@lru_cache(maxsize=4)
def low_pass(factor: int) -> Waveform:
    """The default filter of ``resample_poly``, which takes longer to design than to apply."""
    from scipy.signal import firwin

    tap_count = 2 * FILTER_HALF_WIDTH * factor + 1
    return firwin(tap_count, 1 / factor, window=("kaiser", 5.0)).astype(np.float32)


def rms(waveform: Waveform) -> float:
    wide = np.ravel(waveform).astype(np.float64)
    return float(np.sqrt(np.einsum("s,s->", wide, wide) / wide.size))  # BLAS would start threads


def to_wav(waveform: Waveform, rate_hz: int, subtype: str = "FLOAT") -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, waveform, rate_hz, subtype=subtype, format="WAV")
    return buffer.getvalue()
