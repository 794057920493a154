"""Where things are kept, how they are written, and how they are identified."""

import hashlib
import io
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs

from .errors import InputError


def home() -> Path:
    """The user's models and caches."""
    folder = os.environ.get("ZOO_HOME") or platformdirs.user_data_dir("auditory-zoo")
    return as_path(folder).absolute()


def data_home() -> Path:
    """The data sets, one subfolder for each name."""
    return as_path(os.environ.get("ZOO_DATA") or home() / "data").absolute()


def as_path(given: str | Path) -> Path:
    """No shell expands a ``~`` that comes from Python or from a file."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"Give the path of a file or folder, not a {type(given).__name__}.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own raises for an unknown user)


@contextmanager
def staging_for(path: Path, within: Path) -> Iterator[Path]:
    """A hidden, unused name in that folder. Whatever is left under it afterwards is removed."""
    partial = within / f".{uuid.uuid4().hex}.partial"
    try:
        within.mkdir(parents=True, exist_ok=True)
        yield partial
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            shutil.rmtree(partial) if partial.is_dir() else partial.unlink()


@contextmanager
def writing_atomically(path: Path) -> Iterator[BinaryIO]:
    """After a crash the path holds either what it held before or all of the content."""
    with staging_for(path, path.parent) as partial:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def write_atomically(path: Path, content: bytes) -> None:
    with writing_atomically(path) as file:
        file.write(content)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """A new folder appears only when it is whole.

    One that is there already gets the files once all are written, in the order given.
    """
    is_new = not folder.exists()
    with staging_for(folder, folder.parent if is_new else folder) as staging:
        for name, content in files.items():
            write_atomically(staging / name, content)
        if is_new:
            staging.rename(folder)
        else:
            for name in dict.fromkeys(Path(name).parts[0] for name in files):
                (staging / name).replace(folder / name)


def is_empty(folder: Path) -> bool:
    """Hidden files do not count: a file browser leaves them, and so does a killed job."""
    return all(path.name.startswith(".") for path in folder.iterdir())


def require_unused(path: Path, *, folder: bool) -> None:
    """Refuse, before any work, an output that would overwrite something or cannot be written."""
    if os.path.lexists(path) and not (folder and path.is_dir() and is_empty(path)):
        wanted = "a new or empty folder" if folder else "a new file"
        raise InputError(f"{path} already exists and will not be overwritten. Give --out {wanted}.")
    nearest = next(place for place in (path.absolute(), *path.absolute().parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {path}: {nearest} is not a writable folder. Change --out.")


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)  # a pipe has no size to ask for
        if len(content) > max_bytes:
            raise InputError(f"{path} is over the limit of {max_bytes:,} bytes. Split or cut it.")
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_sha256(folder: Path, paths: Iterable[Path]) -> str:
    """Identifies files by their content, and by their names within the folder."""
    return digest({path.relative_to(folder).as_posix(): file_sha256(path) for path in paths})


def digest(*values: object) -> str:
    """The SHA-256 of values that JSON can hold: the same in every process and on every machine."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
