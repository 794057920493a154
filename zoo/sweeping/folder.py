"""Where a sweep keeps what. The folder is the only state: a task is done if its result is there."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..base.errors import InputError, too_new
from ..base.files import require_unused, write_atomically

FORMAT = 1
SUBFOLDERS = {"run": "cells", "train": "models"}

Job = Literal["run", "train"]


@dataclass(frozen=True)
class Task:
    """One run or one training, as a worker receives it."""

    job: Job
    key: str
    settings: Mapping[str, Any]
    model: str | None = None
    """For a run, the key of the training that makes its backbone."""


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    @property
    def manifest(self) -> Path:
        return self.path / "sweep.json"

    def exists(self) -> bool:
        return self.manifest.is_file()

    def place(self, job: Job, key: str) -> Path:
        return self.path / SUBFOLDERS[job] / key

    def finished(self, job: Job) -> set[str]:
        return {place.name for place in (self.path / SUBFOLDERS[job]).glob("[!.]*")}

    def log(self, key: str) -> Path:
        return self.path / "logs" / f"{key}.log"

    def failure(self, key: str) -> Path:
        """Holds the reason why a task's last try failed."""
        return self.path / "logs" / f"{key}.failed"

    def record_failure(self, key: str, reason: str) -> None:
        write_atomically(self.failure(key), reason.encode(errors="replace"))

    def require_own(self) -> None:
        if not self.exists():
            require_unused(self.path, folder=True)

    def list_cells(self, cells: Sequence[tuple[str, Mapping[str, str]]]) -> None:
        """Record the cells that the sweep now has. Those of an earlier grid are kept, unlisted."""
        listed = [{"key": key, "axes": axes} for key, axes in cells]
        write_atomically(self.manifest, json.dumps({"format": FORMAT, "cells": listed}).encode())

    def listed_cells(self) -> list[tuple[str, dict[str, str]]]:
        try:
            manifest = json.loads(self.manifest.read_bytes())
            if manifest["format"] <= FORMAT:
                return [(cell["key"], cell["axes"]) for cell in manifest["cells"]]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.manifest} is damaged. Run zoo sweep again.") from None
        raise too_new(self.path)
