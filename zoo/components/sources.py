"""The interfaces of what is heard: words, and the noise behind them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

import numpy as np

from ..base.audio import Waveform, read_audio
from ..base.files import digest, file_sha256
from .component import Component, paths_sha256
from .splits import Split


@dataclass(frozen=True)
class Item:
    """One spoken word. ``id`` seeds its noise, so it leaves out the file's location and format."""

    id: str
    path: Path
    label: str
    speaker: str
    """Empty when it is not known."""
    split: Split
    start_s: float | None = None
    end_s: float | None = None
    """With ``start_s``, the segment of the file that holds the word. By default, all of it."""


class Corpus(Component):
    """Labelled words, with speakers that are disjoint across the splits."""

    kind = "corpus"
    rate_hz: int = 16000
    """The rate at which words and noise are mixed."""
    synthetic: bool = False
    """Synthetic words are heard against synthetic scenes and talkers."""
    declares_splits: bool = True
    """If not, a model is tested on every speaker that it has not heard."""
    published: bool = False
    """Published clips keep their length. The user cannot fix them, so silent ones are left out."""

    @classmethod
    def scope(cls) -> str:
        return "data."

    @property
    def content_sha256(self) -> str | None:
        """Its ``path`` is left out, as each item has a hash of its own."""
        return paths_sha256(self.options, apart_from="path")

    @abstractmethod
    def items(self) -> Sequence[Item]: ...

    def read(self, item: Item) -> Waveform:
        return read_audio(item.path, self.rate_hz, start_s=item.start_s, end_s=item.end_s)[0]

    def sha256(self, item: Item) -> str:
        if item.start_s is item.end_s is None:
            return file_sha256(item.path)
        if item.path not in self._segmented_file_hashes:
            self._segmented_file_hashes[item.path] = file_sha256(item.path)
        return digest(self._segmented_file_hashes[item.path], item.start_s, item.end_s)

    @cached_property
    def _segmented_file_hashes(self) -> dict[Path, str]:
        return {}

    def notes(self) -> list[str]:
        """What a reader of results on this corpus must be told."""
        return []


class Backgrounds(ABC):
    """One split of a noise, ready to be drawn from."""

    sha256: str | None = None
    """Identifies the recordings, if there are any."""
    sources: Mapping[str, Sequence[str]] = MappingProxyType({})
    """Content hashes by recording, by which a model knows those that it has heard."""
    fingerprints: Mapping[str, Sequence[bytes]] = MappingProxyType({})
    """For each of the ``sources``, those of `zoo.compute_fingerprint`, which survive conversion."""
    groups: Mapping[str, str] = MappingProxyType({})
    """For recordings that are not independent, the name of the source that they were cut from."""
    synthetic: bool = False
    """Whether they only imitate real recordings."""

    def get_group(self, name: str) -> str:
        return self.groups.get(name, name)

    @abstractmethod
    def draw(self, samples: int, rng: np.random.Generator) -> tuple[Waveform, str]:
        """That many samples at any level, and the recordings' names, joined by ``|``."""

    def without(self, names: Collection[str]) -> "Backgrounds | None":
        """The same without those of its ``sources``, if enough are left."""
        return None


class Noise(Component):
    """Background for a trial."""

    kind = "noise"
    silent: bool = False
    """A silent noise has one SNR, infinity."""

    @abstractmethod
    def backgrounds(self, corpus: Corpus, split: Split | None, rate_hz: int) -> Backgrounds:
        """The backgrounds that are kept for a split, or all of them for ``None``."""
