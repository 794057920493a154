"""Noise from recordings. No recording, talker or stretch of sound serves two splits."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

import zoo

from .excerpts import Excerpts
from .groups import find_groups, merge_duplicates
from .storage import PARTS_OF_A_FILE, WHOLE, Recording, load_recordings

SECONDS_PER_READER = 40
READER_SHARES = {"fit_share": 8 / 28, "test_share": 10 / 28}  # each split needs eight
FILE_SHARES = {"fit_share": 0.2, "test_share": 0.4}


def listed_splits(folder: Path) -> dict[str, str]:
    rows = zoo.read_table(folder / "clips.csv", ("file", "split")).values()
    return {row["file"]: row["split"].lower() for row in rows}


def read_listed(
    folder: Path, splits: Mapping[str, str], split: zoo.Split | None, rate_hz: int
) -> dict[str, Recording]:
    files = {Path(file).stem: [folder / file] for file in splits if split in (None, splits[file])}
    if not files:
        raise zoo.InputError(f"{folder / 'clips.csv'} puts no recording in the {split} split.")
    return load_recordings(files, rate_hz)


class Scene(zoo.Noise):
    """An excerpt of an everyday scene: real for a real corpus, synthetic for a synthetic one."""

    def backgrounds(self, corpus: zoo.Corpus, split: zoo.Split | None, rate_hz: int) -> Excerpts:
        folder = (
            zoo.data_folder("demo") / "scenes" if corpus.synthetic else zoo.data_folder("scenes")
        )
        if (folder / "clips.csv").exists():
            splits = listed_splits(folder)
        else:
            files = zoo.read_registry().data["scenes"].files
            splits = {file: str(download.split) for file, download in files.items()}
        return Excerpts(read_listed(folder, splits, split, rate_hz), synthetic=corpus.synthetic)


class BabbleOptions(zoo.Options):
    talkers: int = Field(8, ge=1)
    """Different talkers heard at once."""


class Babble(zoo.Noise):
    """Talkers at equal RMS: LibriSpeech readers for a real corpus, or else synthetic voices."""

    Options = BabbleOptions

    def backgrounds(self, corpus: zoo.Corpus, split: zoo.Split | None, rate_hz: int) -> Excerpts:
        if corpus.synthetic:
            folder = zoo.data_folder("demo") / "talkers"
            talkers = read_listed(folder, listed_splits(folder), split, rate_hz)
        else:
            folder = zoo.data_folder("librispeech-mini")
            talkers = read_readers(folder, split, rate_hz)
        if len(talkers) < self.options.talkers:
            raise zoo.InputError(
                f"noise.talkers is {self.options.talkers}, but {folder} has only {len(talkers)} "
                f"talkers for {split or 'any'} trials. Lower it with --set noise.babble.talkers=N."
            )
        return Excerpts(talkers, self.options.talkers, synthetic=corpus.synthetic)


def read_readers(folder: Path, split: zoo.Split | None, rate_hz: int) -> dict[str, Recording]:
    """Each reader's first utterances, so that the download and an excerpt of it agree."""
    utterances: dict[str, list[Path]] = {}
    for path in sorted(zoo.find_sounds(folder), key=lambda path: path.name):
        utterances.setdefault(path.name.split("-")[0], []).append(path)

    splits = zoo.assign_splits(utterances, **READER_SHARES)
    files = {name: paths for name, paths in utterances.items() if split in (None, splits[name])}
    return load_recordings(files, rate_hz, SECONDS_PER_READER)


class FileOptions(zoo.Options):
    path: zoo.Place
    """A sound file, or a folder of them. `--noise PATH` sets it."""


class File(zoo.Noise):
    """Your recordings. Three or more sources are assigned to the splits; fewer are cut in three.

    A subdirectory, or a table sources.csv of file and source, groups the files of one source.
    """

    Options = FileOptions

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        root = self.options.path
        self.paths = {root.name: root}
        if root.is_dir():
            self.paths = {path.relative_to(root).as_posix(): path for path in zoo.find_sounds(root)}
        if not self.paths:
            raise zoo.InputError(f"{root} holds no sound files. Check --noise.")
        self.groups = find_groups(root, self.paths)
        self.recordings_by_rate: dict[int, dict[str, Recording]] = {}

    @property
    def name(self) -> str:
        return self.options.path.name

    @cached_property
    def content_sha256(self) -> str:
        return zoo.digest({name: zoo.file_sha256(path) for name, path in self.paths.items()})

    def backgrounds(self, corpus: zoo.Corpus, split: zoo.Split | None, rate_hz: int) -> Excerpts:
        if rate_hz not in self.recordings_by_rate:
            files = {name: [path] for name, path in self.paths.items()}
            self.recordings_by_rate[rate_hz] = load_recordings(files, rate_hz)
        recordings = self.recordings_by_rate[rate_hz]
        fingerprints = {name: one.fingerprints[WHOLE][0] for name, one in recordings.items()}
        groups = merge_duplicates(self.groups, fingerprints)
        splits = zoo.assign_splits(groups.values(), **FILE_SHARES)
        if split is None or len(splits) >= len(zoo.SPLITS):
            names = [name for name, group in groups.items() if split in (None, splits[group])]
            return Excerpts({name: recordings[name] for name in names}, groups=groups)
        parts = {name: recordings[name].get_part(split) for name in groups}
        for name, part in parts.items():
            if not part.fingerprints[split]:
                start, stop = PARTS_OF_A_FILE[split]
                raise zoo.InputError(
                    f"{self.paths[name]} is silent from {start:.0%} to {stop:.0%} of its length, "
                    f"the part kept for {split} trials. Trim the silence away."
                )
        return Excerpts(parts, groups=groups)
