"""What a component learns from: the words and backgrounds of one split."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..base.errors import InputError, some_of
from ..components.component import Choice
from ..components.interfaces import Backbone, Sounds
from ..components.sources import Backgrounds, Corpus, Item, Noise, Split
from ..stimuli.clips import Clips, load_clips, spread_over_words
from ..stimuli.exposure import Exposure
from ..stimuli.hearing import hear
from ..stimuli.trials import Condition, Mixture, Unmixed, grid


@dataclass(frozen=True)
class Lessons:
    """Words and backgrounds of one split, to be mixed and heard in any order."""

    backbone: Backbone
    clips: Clips
    conditions: Sequence[Condition]
    backgrounds: Mapping[Noise, Backgrounds]
    device: torch.device
    start: int = 0
    """Which of several random starts these are for. Seed the initial values with it."""

    def __len__(self) -> int:
        return len(self.clips)

    def pick(self, count: int, rng: np.random.Generator) -> list[int]:
        return rng.choice(len(self), count, replace=count > len(self)).tolist()

    def spaced(self, most: int) -> list[int]:
        """Up to that many words, evenly spread."""
        count = min(most, len(self))
        return [step * len(self) // count for step in range(count)]

    def without(self, noises: Collection[str]) -> "Lessons":
        names = {condition.noise.name for condition in self.conditions}
        if not set(noises) < names:
            raise InputError(
                f"Cannot withhold {some_of(noises)}. Name only noises that --noise has "
                f"({some_of(names)}), and leave one to train in."
            )
        return replace(self, conditions=[c for c in self.conditions if c.noise.name not in noises])

    def clean(self, index: int) -> Mixture:
        speech = self.clips.speech(index)
        return Mixture(speech, speech, self.clips.corpus.rate_hz)

    def noisy(self, index: int, rng: np.random.Generator) -> Unmixed:
        """A word in fresh noise, under one of the conditions."""
        speech = self.clips.speech(index)
        condition = self.conditions[int(rng.integers(len(self.conditions)))]
        noise, name = self.backgrounds[condition.noise].draw(len(speech), rng)
        return Unmixed(speech, noise, condition.snr_db, self.clips.corpus.rate_hz, name)

    def hear(self, mixtures: Sequence[Mixture | Unmixed], *, clean: bool = False) -> Sounds:
        return hear(self.backbone, mixtures, self.device, clean=clean)

    def targets(self, indices: Sequence[int]) -> Tensor:
        """Each word's position among the backbone's labels."""
        labels = [self.clips.items[index].label for index in indices]
        return torch.tensor([*map(self.backbone.labels.index, labels)], device=self.device)

    def describe(self) -> list[object]:
        """Identifies the content, for a cache."""
        return [self.clips.sha256, self.start] + [
            [c.noise.describe(), c.snr_db, self.backgrounds[c.noise].sha256]
            for c in self.conditions
        ]


class Syllabus:
    """Makes lessons on demand, so that a model with all its parts needs no data to be present."""

    def __init__(
        self,
        backbone: Backbone,
        data: Choice,
        noise: Sequence[Choice],
        snrs_db: Sequence[float],
        device: torch.device,
        exposure: Exposure,
        limit: int | None = None,
    ) -> None:
        self.backbone, self.device = backbone, device
        self._data, self._noise, self._snrs_db, self._limit = data, noise, snrs_db, limit
        self.exposure = exposure
        """Every lesson that is made is added to it."""
        self._clips: dict[Split, Clips] = {}
        self._backgrounds: dict[Split, dict[Noise, Backgrounds]] = {"train": {}, "fit": {}}

    @cached_property
    def corpus(self) -> Corpus:
        return self._data.build("corpus")

    @cached_property
    def conditions(self) -> list[Condition]:
        """The training grid."""
        return grid([choice.build("noise") for choice in self._noise], self._snrs_db)

    def lessons(self, split: Split, condition: Condition | None, start: int = 0) -> Lessons:
        """Lessons under one condition, or under the whole training grid."""
        conditions = [condition] if condition else self.conditions
        clips, backgrounds = self.clips(split), self._backgrounds[split]
        for noise in {condition.noise for condition in conditions} - backgrounds.keys():
            backgrounds[noise] = noise.backgrounds(self.corpus, split, self.corpus.rate_hz)
            self.exposure.add_backgrounds(backgrounds[noise])
        return Lessons(self.backbone, clips, conditions, backgrounds, self.device, start)

    def clips(self, split: Split) -> Clips:
        if split not in self._clips:
            items = self._items(split)
            clips = load_clips(self.corpus, spread_over_words(items, self._limit), self.backbone)
            other: Split = "fit" if split == "train" else "train"
            copies = self.exposure.find_known_items(clips, [other])
            if len(copies) == len(clips):
                raise InputError(
                    f"Every clip in the {split} split of {self.corpus.name} is a copy of one in "
                    f"the model's {other} split. Add other recordings to it."
                )
            self._clips[split] = clips = clips.select_items(set(clips.items) - copies)
            self.exposure.fingerprints[split].update(clips.fingerprints)
            self.exposure.speakers[split] |= {item.speaker for item in items}
            self.exposure.add(map(self.corpus.sha256, items))
        return self._clips[split]

    def _items(self, split: Split) -> list[Item]:
        name = self.corpus.name
        known = [item for item in self.corpus.items() if item.label in self.backbone.labels]
        if not known:
            theirs = {item.label for item in self.corpus.items()}
            raise InputError(
                f"{name} has none of the model's words. It has {some_of(theirs)}, and the model "
                f"knows {some_of(self.backbone.labels)}."
            )
        others = self.exposure.speakers["fit" if split == "train" else "train"]
        items = [item for item in known if item.split == split and item.speaker not in others]
        if not items or not all(item.speaker for item in items):
            problem = (
                f"{name} has no words by known speakers for its {split} split. Learning needs "
                "known speakers for each of train, fit and test, so three at least."
            )
            if not items and self.corpus.declares_splits:
                problem += f" Move some speakers to the split '{split}'."
            raise InputError(" ".join([problem, *self.corpus.notes()]))
        return items
