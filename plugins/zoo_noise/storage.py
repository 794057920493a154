"""Keeps decoded recordings in a temporary file, so that memory holds only the excerpts drawn."""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

import zoo

PARTS_OF_A_FILE = {"train": (0.0, 0.4), "fit": (0.4, 0.6), "test": (0.6, 1.0)}
WHOLE = "whole"
BLOCK_SAMPLES = 2**18
SAMPLE_BYTES = 4
MIN_RELATIVE_STD = 1e-3  # a fainter part of a file holds only codec residue


class SampleStore:
    """An append-only array of float32 samples on disk, which is deleted with this object."""

    def __init__(self) -> None:
        self.file, self.lock, self.length = tempfile.TemporaryFile(), threading.Lock(), 0  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def append(self, blocks: Iterable[zoo.Waveform]) -> "StoredWaveform":
        start = self.length
        self.file.seek(SAMPLE_BYTES * start)
        for block in blocks:
            self.file.write(block.tobytes())
            self.length += len(block)
        return StoredWaveform(self, range(start, self.length))


@dataclass(frozen=True)
class StoredWaveform:
    store: SampleStore
    indices: range

    def __len__(self) -> int:
        return len(self.indices)

    def read(self, start: int, stop: int) -> zoo.Waveform:
        indices = self.indices[start:stop]
        with self.store.lock:
            self.store.file.seek(SAMPLE_BYTES * indices.start)
            return np.frombuffer(self.store.file.read(SAMPLE_BYTES * len(indices)), np.float32)

    def read_blocks(self) -> Iterator[zoo.Waveform]:
        return (self.read(at, at + BLOCK_SAMPLES) for at in range(0, len(self), BLOCK_SAMPLES))

    def get_part(self, split: str) -> Self:
        start, stop = (int(proportion * len(self)) for proportion in PARTS_OF_A_FILE[split])
        return replace(self, indices=self.indices[start:stop])

    def compute_std(self) -> float:
        moments = [(len(b), b.mean(dtype=float), b.var(dtype=float)) for b in self.read_blocks()]
        if not moments:
            return 0.0
        counts, means, variances = np.transpose(moments)
        deviations = means - np.average(means, weights=counts)
        return float(np.sqrt(np.average(variances + deviations**2, weights=counts)))


@dataclass(frozen=True)
class Recording:
    waveform: StoredWaveform
    std: float
    hashes: Mapping[str, Sequence[str]]
    """For each split's part of each file, so that a file and a part of it are seen to overlap."""
    fingerprints: Mapping[str, Sequence[bytes]]
    """The same, and of each file as a ``WHOLE``."""

    def get_part(self, split: str) -> "Recording":
        part = self.waveform.get_part(split)
        hashes, fingerprints = {split: self.hashes[split]}, {split: self.fingerprints[split]}
        return Recording(part, part.compute_std(), hashes, fingerprints)


def load_recordings(
    files: Mapping[str, Sequence[Path]], rate_hz: int, enough_s: float = np.inf
) -> dict[str, Recording]:
    """Decode each name's ``files`` one after another, until it has ``enough_s`` seconds."""
    store = SampleStore()

    def load_recording(paths: Sequence[Path]) -> Recording:
        start = store.length
        hashes: dict[str, list[str]] = {split: [] for split in PARTS_OF_A_FILE}
        fingerprints: dict[str, list[bytes]] = {name: [] for name in (*PARTS_OF_A_FILE, WHOLE)}
        for path in paths:
            if store.length - start >= enough_s * rate_hz:
                break
            whole, sha256 = store.append(zoo.stream_audio(path, rate_hz)), zoo.file_sha256(path)
            fingerprints[WHOLE].append(zoo.compute_fingerprint(whole.read_blocks(), rate_hz))
            parts = {split: whole.get_part(split) for split in PARTS_OF_A_FILE}
            stds = {split: part.compute_std() for split, part in parts.items()}
            for split, part in parts.items():
                hashes[split].append(zoo.digest(sha256, split))
                if stds[split] > MIN_RELATIVE_STD * max(stds.values()):
                    fingerprints[split].append(zoo.compute_fingerprint(part.read_blocks(), rate_hz))
        waveform = StoredWaveform(store, range(start, store.length))
        return Recording(waveform, waveform.compute_std(), hashes, fingerprints)

    return dict(zip(files, zoo.read_all(load_recording, files.values()), strict=True))
