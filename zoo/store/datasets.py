"""Named data sets: used where they are, or else downloaded once and checked."""

import glob
import shutil
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import getproxies

from filelock import FileLock

from ..base.errors import DISK_FULL, InputError, ZooError
from ..base.files import data_home, files_sha256, is_empty
from ..base.progress import meter, say
from .registry import DataEntry, Download, read_registry

TIMEOUT_S = 30


def location(name: str, entry: DataEntry) -> Path:
    return entry.folder or data_home() / name


def is_present(folder: Path) -> bool:
    return folder.is_dir() and not is_empty(folder)


def data_folder(name: str) -> Path:
    """A named data set's directory, which is downloaded if missing and refused if incomplete."""
    entry = read_registry().data_entry(name)
    folder = location(name, entry)
    if not is_present(folder) and entry.files:
        download_once(name, entry, folder)
    if mismatches := list(find_mismatches(entry, folder)):
        fix = (
            f"move the directory elsewhere and run `zoo data {name}` to download it again"
            if entry.files
            else "reinstall the package that provides it"
        )
        others = f" (and {len(mismatches) - 3} more)" if mismatches[3:] else ""
        raise InputError(
            f"{folder} is not a complete copy of {name}: {'; '.join(mismatches[:3])}{others}. "
            f"Restore its files, or {fix}."
        )
    return folder


def find_mismatches(entry: DataEntry, directory: Path) -> Iterator[str]:
    """Sounds are counted by name and not read, so a copy in another audio format is accepted."""
    from ..base.audio import SUFFIXES  # imports numpy, which listing the data sets does not need

    if not directory.is_dir():
        yield "the directory does not exist"
        return
    for filename, source in entry.files.items():
        if source.unpack is None and not (directory / filename).is_file():
            yield f"{filename} is missing"
    for pattern, expected in entry.sound_counts.items():
        # Unlike Path.glob, this skips hidden files.
        matches = glob.iglob(f"{pattern}.*", root_dir=directory)  # noqa: PTH207
        paths = (path.rpartition(".") for path in matches)
        count = len({stem for stem, dot, suffix in paths if dot + suffix.lower() in SUFFIXES})
        if count != expected:
            yield f"{pattern} matches {count} sound files, expected {expected}"
    for filename, expected in entry.line_counts.items():
        path = directory / filename
        lines = path.read_bytes().splitlines() if path.is_file() else []
        if (count := sum(bool(line.strip()) for line in lines)) != expected:
            yield f"{filename} has {count} lines, expected {expected}"


def download_once(name: str, entry: DataEntry, folder: Path) -> None:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{name}.lock")):
            if not is_present(folder):
                download(name, entry, folder)
    except OSError as error:
        raise InputError(
            f"Cannot put {name} in {folder}: {error.strerror}. "
            "Set ZOO_DATA to a writable folder with room for it."
        ) from None


def download(name: str, entry: DataEntry, folder: Path) -> None:
    """The folder appears only when it is whole. Files that did arrive are kept for a new try."""
    say(f"Downloading {name} ({entry.licence}) to {folder}")
    staging = folder.with_name(f".{name}.partial")
    whole = staging / "whole"
    shutil.rmtree(whole, ignore_errors=True)
    whole.mkdir(parents=True)
    for filename, source in entry.files.items():
        file = fetch(source, staging / "files" / filename, folder)
        if source.unpack is None:
            shutil.copy(file, whole)
            continue
        unpacked = staging / "unpacked"
        shutil.rmtree(unpacked, ignore_errors=True)
        try:
            # A zip file takes no filter, and its members cannot leave the folder anyway.
            safely: Any = {} if file.suffix == ".zip" else {"filter": "data"}
            shutil.unpack_archive(file, unpacked, **safely)
            for child in (unpacked / source.unpack).iterdir():
                child.rename(whole / child.name)
        except (shutil.ReadError, tarfile.TarError, EOFError, FileNotFoundError) as error:
            file.unlink()
            raise ZooError(f"{source.url} is not the expected archive: {error}") from None
    if entry.contents and contents_sha256(whole, entry.contents.pattern) != entry.contents.sha256:
        shutil.rmtree(staging)
        raise ZooError(f"The files of {name} do not match their checksum, so they were discarded.")
    if folder.exists():
        for hidden in folder.iterdir():
            hidden.rename(whole / hidden.name)
        folder.rmdir()
    whole.rename(folder)
    shutil.rmtree(staging)


def contents_sha256(folder: Path, pattern: str) -> str:
    return files_sha256(folder, folder.glob(pattern))


@dataclass
class ByteCount:
    """The progress bar that pooch expects."""

    report: Callable[[float], None]
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.report(self.done / self.total if self.total else 0)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def fetch(source: Download, path: Path, folder: Path) -> Path:
    import pooch  # slow to import, and seldom needed

    pooch.get_logger().setLevel("WARNING")
    try:
        with meter(path.name) as report:
            downloader = pooch.HTTPDownloader(ByteCount(report), 2**16, timeout=TIMEOUT_S)
            pooch.retrieve(source.url, source.checksum, path.name, path.parent, None, downloader)
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) in DISK_FULL:
            raise
        scheme = source.url.partition(":")[0]
        proxy = next((key for key in (scheme, "all") if key in getproxies()), None)
        hint = f" Check the proxy setting, {proxy}_proxy or {proxy.upper()}_PROXY." if proxy else ""
        # pooch raises a plain ValueError for a checksum. An invalid proxy raises subclasses of it.
        if type(error) is ValueError and "hash" in str(error):
            raise ZooError(
                f"{source.url} does not match its checksum, so it was discarded. "
                f"Try again later.{hint}"
            ) from None
        # The exception's text is omitted, as it can contain the proxy's password.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise ZooError(
            f"Could not download {source.url} ({cause}).{hint}\n"
            f"Try again with a network, or fetch it elsewhere and put it in {path.parent} "
            f"as {path.name}. A copy that is already unpacked goes in {folder}."
        ) from None
    return path
