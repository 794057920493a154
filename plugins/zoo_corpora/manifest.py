"""A CSV table with one row for each clip."""

import os
import re
from collections import defaultdict
from pathlib import Path

import zoo

from .identifiers import find_invalid_identifiers
from .own import SPLIT_NAMES, OwnCorpus, Recording, canonical
from .segments import find_segment_columns, parse_segment

NOT_TABLES = (".xlsx", ".xls", ".ods", ".numbers", ".zip", ".wav", ".flac", ".ogg", ".mp3")
COLUMNS = ("path", "label", "speaker", "split")
COLUMN_SYNONYMS = {
    **dict.fromkeys(("file", "filename", "file name", "file_name", "filepath"), "path"),
    **dict.fromkeys(("talker", "speaker_id", "speaker id", "subject", "participant"), "speaker"),
    **dict.fromkeys(("set", "subset", "partition"), "split"),
    "word": "label",
}
SPEAKER_HEADING = re.compile(
    r"(speaker|spkr?|talker|subj(ect)?|participant|person|actor|reader)s?"
    r"[\W_]*(id|name|code|number|num|no)?|(client|user|voice)[\W_]*id"
)


def read_rows(manifest: Path) -> dict[int, dict[str, str]]:
    if manifest.suffix.lower() in NOT_TABLES:
        raise zoo.InputError(
            f"--data {manifest}: give a folder of word folders, or a table saved as 'CSV UTF-8'. "
            "For single sound files, use zoo predict."
        )
    rows = zoo.read_table(manifest, ("path", "label"), COLUMN_SYNONYMS)
    if not rows:
        raise zoo.InputError(f"{manifest} lists no clips below its header.")
    columns = get_filled_columns(rows)
    candidates = {
        "speaker": [*filter(SPEAKER_HEADING.fullmatch, columns)],
        "split": [
            column
            for column in columns
            if column not in COLUMNS
            and len({SPLIT_NAMES.get(row[column].lower()) for row in rows.values()} - {None}) > 1
        ],
    }
    for name, headings in candidates.items():
        if name in columns or not headings:
            continue
        if len(headings) > 1:
            raise zoo.InputError(
                f"{manifest}: any of the columns {zoo.some_of(headings)} could be the {name}. "
                f"Rename one to {name!r}."
            )
        for row in rows.values():
            row[name] = row.pop(headings[0])
    return rows


def get_filled_columns(rows: dict[int, dict[str, str]]) -> list[str]:
    return [name for name in next(iter(rows.values())) if any(row[name] for row in rows.values())]


class Finder:
    """Finds a file as Windows and macOS would, whatever its letter case and composed accents."""

    def __init__(self) -> None:
        self.children: dict[Path, dict[str, list[Path]]] = {}

    def __call__(self, path: Path) -> Path:
        """The path as it is, unless just one other stands for it."""
        if os.path.exists(path) or path == path.parent:  # noqa: PTH110 (a name may be too long)
            return path
        folder = self(path.parent)
        if folder not in self.children:
            self.children[folder] = defaultdict(list)
            for child in folder.iterdir() if os.path.isdir(folder) else ():  # noqa: PTH112
                self.children[folder][canonical(child.name)].append(child)
        found = self.children[folder][canonical(path.name)]
        return found[0] if len(found) == 1 else path


def read_manifest(manifest: Path) -> list[Recording]:
    rows = read_rows(manifest)
    columns = get_filled_columns(rows)
    optional = [name for name in ("speaker", "split") if name in columns]
    segment_columns = find_segment_columns(columns, manifest)
    recordings, find = [], Finder()
    problems = [
        *find_invalid_identifiers(rows, "label"),
        *find_invalid_identifiers(rows, "speaker"),
    ]
    for line, row in rows.items():
        name, split = row["path"].replace("\\", "/"), row.get("split", "").lower()
        if empty := [column for column in ("path", "label", *optional) if not row[column]]:
            problems.append(f"Line {line} has no {' or '.join(empty)}. Fill it in.")
        elif split and split not in SPLIT_NAMES:
            problems.append(f"Line {line} has the split {split!r}. Use train, fit or test.")
        elif not os.path.isfile(path := find(manifest.parent / name)):  # noqa: PTH113
            problems.append(f"Line {line}: there is no {path}. Paths start from the manifest.")
        else:
            if path.is_relative_to(manifest.parent):
                name = path.relative_to(manifest.parent).as_posix()
            try:
                segment = parse_segment(row, segment_columns)
            except ValueError as error:
                problems.append(f"Line {line}: {error}")
                continue
            label, speaker = row["label"], row.get("speaker", "")
            recordings.append(
                Recording(name, path, label, speaker, SPLIT_NAMES.get(split), *segment)
            )
    zoo.refuse_all(problems, f"{manifest} cannot be used:")
    return recordings


class Manifest(OwnCorpus):
    """A table with the columns path and label, and optionally speaker, split, start and end."""

    def list_recordings(self) -> list[Recording]:
        return read_manifest(self.options.path)

    def notes(self) -> list[str]:
        columns = get_filled_columns(read_rows(self.options.path))
        segment_columns = find_segment_columns(columns, self.options.path)
        unused = set(columns) - {*COLUMNS, *segment_columns.values(), ""}
        missing = [name for name in COLUMNS if name not in columns]
        missing += ["start", "end"] * (not segment_columns)
        note = (
            f"{self.name} has no {' or '.join(missing)} column, and its columns "
            f"{zoo.some_of(unused)} are not used. Rename one if it holds that."
        )
        return [note] * bool(unused and missing) + super().notes()
