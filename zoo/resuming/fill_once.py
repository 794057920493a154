"""Lets a job of many runs skip those that are finished, even beside another that does the same."""

import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock


def fill_once(folder: Path, job: Callable[[Path], object]) -> None:
    """The folder appears only when the job has filled it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = folder.with_name(f".{folder.name}.partial")
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not folder.exists():
            shutil.rmtree(staging, ignore_errors=True)
            job(staging)
            staging.rename(folder)
