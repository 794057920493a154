"""What a model heard in training and fitting, so that it is not tested on the same."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import chain

import torch

from ..base.errors import InputError, some_of
from ..base.fingerprints import find_matches
from ..base.weights import Part, load_parts
from ..components.component import Choice
from ..components.interfaces import Backbone
from ..components.sources import Backgrounds, Corpus, Item, Noise
from ..components.splits import Split
from .clips import Clips

LEARNING_SPLITS: tuple[Split, ...] = ("train", "fit")
ID_DIGITS = 16


@dataclass
class Exposure:
    speakers: dict[Split, set[str]] = field(default_factory=lambda: {"train": set(), "fit": set()})
    sounds: set[str] = field(default_factory=set)
    """Hashes of the files of clips and backgrounds."""
    fingerprints: dict[str, set[bytes]] = field(default_factory=lambda: defaultdict(set))
    """Of the clips of ``train`` and ``fit``, and of ``backgrounds``, in whatever file."""

    @classmethod
    def of(cls, backbone: Backbone) -> "Exposure":
        exposure = deepcopy(backbone.history.exposure) if backbone.history else cls()
        if entry := backbone.entry:
            for split, names in entry.speakers.items():
                exposure.speakers.setdefault(split, set()).update(names)
            for part in load_parts(entry.weights.file):
                if part.about["kind"] == "exposure":
                    exposure.add(part.about["sounds"])
                    for name, rows in part.tensors.items():
                        exposure.fingerprints[name].update(map(bytes, rows.numpy()))
        return exposure

    def as_part(self) -> Part:
        tensors = {
            name: torch.tensor([*map(list, sorted(fingerprints))], dtype=torch.uint8)
            for name, fingerprints in self.fingerprints.items()
            if fingerprints
        }
        return Part({"kind": "exposure", "sounds": sorted(self.sounds)}, tensors)

    def add(self, hashes: Iterable[str]) -> None:
        self.sounds.update(sha256[:ID_DIGITS] for sha256 in hashes)

    def includes(self, hashes: Iterable[str]) -> bool:
        return any(sha256[:ID_DIGITS] in self.sounds for sha256 in hashes)

    def add_backgrounds(self, backgrounds: Backgrounds) -> None:
        self.add(chain(*backgrounds.sources.values()))
        self.fingerprints["backgrounds"].update(*backgrounds.fingerprints.values())

    def find_known_indices(self, fingerprints: Sequence[bytes], kinds: Iterable[str]) -> set[int]:
        """The indices of the ``fingerprints`` that match a stored one of those ``kinds``."""
        stored = [fingerprint for kind in kinds for fingerprint in self.fingerprints[kind]]
        return {index for index, _ in find_matches(fingerprints, stored)}

    def find_known_items(self, clips: Clips, splits: Iterable[Split]) -> set[Item]:
        """The items whose audio was in one of the model's ``splits``."""
        return {clips.items[index] for index in self.find_known_indices(clips.fingerprints, splits)}

    def unheard_items(
        self, corpus: Corpus, items: Collection[Item], known: Set[Item] = frozenset()
    ) -> tuple[list[Item], list[str]]:
        """The items by speakers whom the model has not heard, and a note on the rest.

        A speaker is known by name, by a file's hash, or by an item in ``known``.
        """
        clips = {item for item in items if self.sounds and self.includes([corpus.sha256(item)])}
        clips |= known
        speakers = {item.speaker for item in clips}.union(*self.speakers.values()) - {""}
        unheard = [item for item in items if item not in clips and item.speaker not in speakers]
        if not unheard:
            raise InputError(
                f"The model was trained or fitted on every test speaker of {corpus.name}. "
                "Use other speakers, or allow these with --set known_speakers=true."
            )
        left_out = set(items).difference(unheard)
        named = {item.speaker for item in left_out}
        whose = "on which" if "" in named else f"of {len(named)} speakers on whom"
        note = f"Left out {len(left_out)} clips {whose} the model was trained or fitted."
        return unheard, [note] if left_out else []

    def unheard_backgrounds(
        self, noise: Noise, offered: Backgrounds
    ) -> tuple[Backgrounds, list[str]]:
        """The backgrounds that the model has not heard, and a note on the rest."""
        names = [name for name, fingerprints in offered.fingerprints.items() for _ in fingerprints]
        indices = self.find_known_indices([*chain(*offered.fingerprints.values())], ["backgrounds"])
        known = {names[index] for index in indices}
        known |= {name for name, hashes in offered.sources.items() if self.includes(hashes)}
        groups = {offered.get_group(name) for name in known}
        excluded = [name for name in offered.sources if offered.get_group(name) in groups]
        if not excluded:
            return offered, []
        what = noise.name if excluded == [noise.name] else f"{some_of(excluded)} of {noise.name}"
        if (unheard := offered.without(excluded)) is None:
            raise InputError(
                f"The model was trained or fitted on {what}, so too little is left to test on. "
                "Use other recordings, or allow these with --set known_backgrounds=true."
            )
        return unheard, [
            f"Left out {what}, on which the model was trained or fitted. Trials in this noise "
            "pair only with those of runs that left out the same."
        ]


@dataclass(frozen=True)
class History:
    """What a registry entry would tell of a backbone that was trained but not saved."""

    data: Choice
    noise: Sequence[Choice]
    snr: Sequence[float]
    exposure: Exposure
