"""What a user's folder and a user's manifest have in common."""

import unicodedata
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from pydantic import Field

import zoo

SPEAKER_SHARES = {"fit_share": 0.15, "test_share": 0.23}
SPLIT_NAMES: dict[str, zoo.Split] = {
    **{split: split for split in zoo.SPLITS},
    **{"training": "train", "testing": "test"},
    **dict.fromkeys(("dev", "val", "valid", "validation"), "fit"),
}


@dataclass(frozen=True)
class Recording:
    """A clip as the user describes it."""

    name: str
    path: Path
    label: str
    speaker: str = ""
    split: zoo.Split | None = None
    start_s: float | None = None
    end_s: float | None = None


def canonical(text: str) -> str:
    """One spelling, whatever the letter case and however the system composes accents."""
    return unicodedata.normalize("NFC", text).strip().lower()


def to_items(recordings: Iterable[Recording], source: object) -> list[zoo.Item]:
    """Items in order of id. Where no splits are given, they are dealt out by speaker."""
    recordings = list(recordings)
    dealt = zoo.assign_splits((canonical(one.speaker) for one in recordings), **SPEAKER_SHARES)
    by_id: dict[str, zoo.Item] = {}
    splits_of = defaultdict(set)
    problems = []
    for one in recordings:
        item_id = canonical(str(PurePosixPath(one.name).with_suffix("")))
        if one.start_s is not None:
            item_id += f"@{one.start_s}-{one.end_s}"
        speaker = canonical(one.speaker)
        split = one.split or dealt[speaker]
        if item_id in by_id:
            problems.append(f"{one.path} is the same clip as {by_id[item_id].path}. Keep one.")
        by_id[item_id] = zoo.Item(
            item_id, one.path, canonical(one.label), speaker, split, one.start_s, one.end_s
        )
        splits_of[speaker].add(split)
    problems += [
        f"Speaker {speaker!r} is in {' and '.join(sorted(splits))}. Keep each speaker to one split."
        for speaker, splits in splits_of.items()
        if speaker and len(splits) > 1
    ]
    zoo.refuse_all(problems, f"{source} cannot be used:")
    return [by_id[item_id] for item_id in sorted(by_id)]


def check_label_case(labels: Iterable[str], source: object) -> None:
    """Refuse to merge ``aSa`` with ``asa``. ``Yes``, ``YES`` and ``yes`` are one label."""
    spellings = defaultdict(set)
    for label in labels:
        spellings[canonical(label)].add(unicodedata.normalize("NFC", label).strip())
    problems = [
        f"The labels {zoo.some_of(variants)} differ only in letter case, which is ignored. "
        "Spell them alike if they are one word; otherwise rename one."
        for label, variants in spellings.items()
        if len(variants) > 1
        and variants - {label, label.upper(), label.title(), label.capitalize()}
    ]
    zoo.refuse_all(problems, f"{source} cannot be used:")


class OwnOptions(zoo.Options):
    path: zoo.Place
    """`--data PATH` sets it."""
    rate_hz: int = Field(16000, ge=1000, le=384_000)
    """The rate to which clips are resampled, and at which noise is added."""


class OwnCorpus(zoo.Corpus):
    Options = OwnOptions
    thread_safe = True

    @abstractmethod
    def list_recordings(self) -> list[Recording]: ...

    @cached_property
    def recordings(self) -> list[Recording]:
        return self.list_recordings()

    @cached_property
    def _items(self) -> list[zoo.Item]:
        check_label_case({one.label for one in self.recordings}, self.options.path)
        return to_items(self.recordings, self.options.path)

    def items(self) -> list[zoo.Item]:
        return self._items

    @property
    def name(self) -> str:
        return self.options.path.name

    @property
    def rate_hz(self) -> int:  # type: ignore[override]
        return self.options.rate_hz

    @cached_property
    def declares_splits(self) -> bool:  # type: ignore[override]
        return any(one.split for one in self.recordings)

    def notes(self) -> list[str]:
        notes = []
        if unknown := [item.id for item in self.items() if not item.speaker]:
            notes.append(
                f"{len(unknown)} clips, such as {unknown[0]}, have no clear speaker. "
                "The intervals cannot allow for their speakers, "
                "and the model may have heard them before. Name them in a manifest's "
                "speaker column, as WORD/SPEAKER/*.wav, or by --set data.speaker_pattern=REGEX."
            )
        spellings = Counter(map(canonical, {one.label for one in self.recordings}))
        if merged := [label for label, count in spellings.items() if count > 1]:
            notes.append(
                f"Labels that differ only in letter case are one word: {zoo.some_of(merged)}. "
                "If they are different words, rename them."
            )
        return notes
