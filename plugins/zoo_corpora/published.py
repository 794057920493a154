"""Named corpora, with fixed splits."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import zoo

from .manifest import read_manifest
from .own import Recording, to_items

TEN_WORDS = ("down", "go", "left", "no", "off", "on", "right", "stop", "up", "yes")
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Published(zoo.Corpus):
    published = True
    thread_safe = True

    @abstractmethod
    def list_recordings(self, folder: Path) -> Iterator[Recording]: ...

    @cached_property
    def _items(self) -> list[zoo.Item]:
        folder = zoo.data_folder(self.name)
        if items := to_items(self.list_recordings(folder), folder):
            return items
        raise zoo.InputError(f"{folder} does not hold {self.name}. Move it away to download anew.")

    def items(self) -> list[zoo.Item]:
        return self._items


class Demo(Published):
    """Ten words in synthetic voices, installed with the package."""

    synthetic = True

    def list_recordings(self, folder: Path) -> Iterator[Recording]:
        return iter(read_manifest(folder / "words" / "clips.csv"))

    def notes(self) -> list[str]:
        return [
            "The words of demo are synthetic, and so are its scenes and babble. "
            "For real speech, use --data speech-commands-mini"
        ]


def spoken_commands(folder: Path) -> Iterator[tuple[Path, str, str]]:
    """Each clip with its word and speaker. Folders such as ``_silence_`` hold no word."""
    for path in zoo.find_sounds(folder):
        if path.parent.parent == folder and not path.parent.name.startswith("_"):
            yield path, path.parent.name, path.stem.partition("_nohash_")[0]


class SpeechCommandsMini(Published):
    """Ten words from the test set of Speech Commands v0.02, split anew by speaker."""

    def list_recordings(self, folder: Path) -> Iterator[Recording]:
        for path, word, speaker in spoken_commands(folder):
            if word in TEN_WORDS:
                lot = int(hashlib.sha256(speaker.encode()).hexdigest(), 16) % 100
                split: zoo.Split = "train" if lot < 62 else "fit" if lot < 77 else "test"
                yield Recording(f"{word}/{path.name}", path, word, speaker, split)


class SpeechCommands(Published):
    """Speech Commands v0.02 with its official splits. Its validation set is the fit split."""

    def list_recordings(self, folder: Path) -> Iterator[Recording]:
        lists: dict[zoo.Split, str] = {"fit": "validation_list.txt", "test": "testing_list.txt"}
        splits = {
            line.removesuffix(".wav"): split
            for split, name in lists.items()
            for line in (folder / name).read_text(encoding="utf-8").split()
        }
        for path, word, speaker in spoken_commands(folder):
            split = splits.get(f"{word}/{path.stem}", "train")
            yield Recording(f"{word}/{path.name}", path, word, speaker, split)


class Fsdd(Published):
    """The Free Spoken Digit Dataset, split by speaker: three to train, one to fit, two to test."""

    rate_hz = 8000

    def list_recordings(self, folder: Path) -> Iterator[Recording]:
        held_out: dict[str, zoo.Split] = {"nicolas": "fit", "theo": "test", "yweweler": "test"}
        for path in zoo.find_sounds(folder / "recordings"):
            digit, speaker, _ = path.stem.split("_")
            split = held_out.get(speaker, "train")
            yield Recording(path.name, path, DIGITS[int(digit)], speaker, split)
