"""Corpora and noises under test."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import copy
from itertools import combinations
from typing import Any, Self

import numpy as np
import torch

from ..base.decoding import SilenceError
from ..base.errors import some_of
from ..components.splits import SPLITS
from ..stimuli.clips import spread_over_words
from ..stimuli.trials import generator
from . import bench
from .subject import BreachError, Outputs, Specimen, Subject, remade

DRAWN_SAMPLES = (16000, 161, 44101)
CLIPS_READ = 20


class Sounding(Subject):
    """One that gives waveforms, each of which must not depend on those asked for before."""

    component: Any

    def prepare(self, specimen: Specimen) -> None:
        self.start(specimen.make())

    @abstractmethod
    def start(self, component: Any) -> None: ...

    @abstractmethod
    def waveforms(self, order: int) -> dict[str, Any]:
        """An ``order`` of -1 asks for them backwards."""

    def outputs(self, order: int = 1) -> Outputs:
        waveforms = self.waveforms(order)
        for name, waveform in waveforms.items():
            if not isinstance(waveform, np.ndarray):
                raise BreachError(f"{name} is a {type(waveform).__name__}, not a NumPy array")
        return {name: torch.from_numpy(waveform.copy()) for name, waveform in waveforms.items()}

    def in_other_company(self, outputs: Outputs) -> Iterator[tuple[Outputs, Outputs]]:
        yield outputs, self.reloaded().outputs(order=-1)

    def reloaded(self) -> Self:
        other = copy(self)
        other.start(remade(self.component))
        return other


class CorpusSubject(Sounding):
    def start(self, component: Any) -> None:
        self.component, self.items = component, component.items()
        if not self.items:
            raise BreachError("items() is empty")

    def waveforms(self, order: int) -> dict[str, Any]:
        waveforms = {}
        for item in spread_over_words(self.component.items(), CLIPS_READ)[::order]:
            try:
                self.component.sha256(item)
                waveforms[f"read({item.id})"] = self.component.read(item)
            except SilenceError:
                if not self.component.published:
                    raise
        return waveforms

    def misshapen(self, outputs: Outputs) -> Iterator[str]:
        for name, waveform in outputs.items():
            if waveform.ndim != 1 or not waveform.any():
                yield f"{name} is {[*waveform.shape]}, or silent. It must be one channel of sound"
        if repeated := [id for id, n in Counter(i.id for i in self.items).items() if n > 1]:
            yield f"several items have the id {some_of(repeated, 3)}"
        if unknown := {str(item.split) for item in self.items} - {*SPLITS}:
            yield f"an item's split is {some_of(unknown)}, not one of {', '.join(SPLITS)}"
        splits = defaultdict(set)
        for item in self.items:
            splits[item.speaker].add(item.split)
        if shared := [speaker for speaker in splits if speaker and len(splits[speaker]) > 1]:
            yield f"the speakers {some_of(shared, 3)} are in more than one split"


class NoiseSubject(Sounding):
    def start(self, component: Any) -> None:
        corpus, self.component = bench.corpus(), component
        self.splits = {one: component.backgrounds(corpus, one, corpus.rate_hz) for one in SPLITS}

    def waveforms(self, order: int) -> dict[str, Any]:
        waveforms = {}
        for samples in DRAWN_SAMPLES[::order]:
            drawn = self.splits["test"].draw(samples, generator(samples))
            if not (isinstance(drawn, tuple) and len(drawn) == 2 and isinstance(drawn[1], str)):
                raise BreachError("draw must return a waveform and a name, which may be ''")
            waveforms[f"draw({samples})"] = drawn[0]
        return waveforms

    def misshapen(self, outputs: Outputs) -> Iterator[str]:
        for (name, waveform), samples in zip(outputs.items(), DRAWN_SAMPLES, strict=True):
            if waveform.shape != (samples,):
                yield f"{name} is {[*waveform.shape]}, not [{samples}]"
            elif not waveform.any() and not self.component.silent:
                yield f"{name} is silent, so no gain gives it an SNR"
        heard = {split: set().union(*one.sources.values()) for split, one in self.splits.items()}
        for first, second in combinations(SPLITS, 2):
            if heard[first] & heard[second]:
                yield f"its {first} and {second} splits share recordings"
