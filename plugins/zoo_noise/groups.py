"""Finds which files of a noise directory were cut from one source recording."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

import zoo

TABLE_NAME = "sources.csv"
COLUMN_SYNONYMS = {"path": "file", "filename": "file", "group": "source", "recording": "source"}
ESC_STEM = re.compile(r"[1-5]-(\d+)-[A-Z](?:-\d+)?")  # FOLD-SOURCE-TAKE, and ESC-50's class


def find_groups(root: Path, names: Collection[str]) -> dict[str, str]:
    """Each file's group, by ``TABLE_NAME``, by ESC's naming scheme, or by its subdirectory.

    Subdirectories count at the first depth at which there are enough of them to fill the splits.
    """
    if (root / TABLE_NAME).is_file():
        return read_groups(root / TABLE_NAME, names)
    paths = {name: PurePosixPath(name) for name in names}
    matches = {name: m for name, path in paths.items() if (m := ESC_STEM.fullmatch(path.stem))}
    if 2 * len(matches) > len(names):
        return {name: f"source {matches[name][1]}" if name in matches else name for name in names}
    for depth in range(1, max(len(path.parts) for path in paths.values())):
        groups = {name: "/".join(path.parts[:depth]) for name, path in paths.items()}
        if len(set(groups.values())) >= len(zoo.SPLITS):
            return groups
    return {name: name for name in names}


def read_groups(table: Path, names: Collection[str]) -> dict[str, str]:
    sources: dict[str, str] = {}
    for line, row in zoo.read_table(table, ("file", "source"), COLUMN_SYNONYMS).items():
        name = PurePosixPath(row["file"].replace("\\", "/").casefold()).as_posix()
        if sources.setdefault(name, row["source"].casefold()) != row["source"].casefold():
            raise zoo.InputError(f"{table}, line {line}: {row['file']} has two sources. Keep one.")
    zoo.refuse_all(
        [name for name in names if not sources.get(name.casefold())],
        f"{table} gives no source for these files. Add a row for each, with its relative path:",
    )
    return {name: sources[name.casefold()] for name in names}


def merge_duplicates(
    groups: Mapping[str, str], fingerprints: Mapping[str, bytes]
) -> dict[str, str]:
    """``groups`` with only the first file of each recording. Groups that share one are merged."""
    names, merged = list(fingerprints), dict(groups)
    originals = zoo.find_originals(list(fingerprints.values()))
    for name, original in zip(names, originals, strict=True):
        if (old := merged[name]) != (new := merged[names[original]]):
            merged = {file: new if group == old else group for file, group in merged.items()}
    return {name: merged[name] for index, name in enumerate(names) if originals[index] == index}
