"""Turns what the user gave into runs, each under a name that tells it from the others."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..base.errors import InputError, spelt_out
from ..base.files import as_path, digest
from ..base.progress import track
from ..sweeping.folder import SweepFolder
from .saved_runs import SavedRun

if TYPE_CHECKING:
    from ..running.result import (
        Result,
    )  # it would import torch, which comparing folders does not need

Given: TypeAlias = "str | Path | Result"

CONDITION_AXES = ("noise", "snr", "seed")
MAX_DIFFERENCES_NAMED = 3


def read_runs(given: Sequence[Given]) -> tuple[list[SavedRun], list[str]]:
    """The runs, and notes on any that are missing."""
    runs, notes = [], list[str]()
    for one in given:
        if not isinstance(one, str | Path):
            if not hasattr(one, "mixtures"):
                raise InputError(f"Give folders or results of zoo.run, not a {type(one).__name__}.")
            runs.append(SavedRun.of(one))
            continue
        path = as_path(one)
        folder = path.parent if path.is_file() and (path.parent / "run.json").exists() else path
        if (sweep := SweepFolder(folder)).exists():
            runs += read_sweep(sweep, notes)
        elif not (folder / "run.json").exists() and (within := [*folder.glob("[!.]*/run.json")]):
            runs += [SavedRun.read(record.parent) for record in sorted(within)]
        else:
            runs.append(SavedRun.read(folder))
    return told_apart(runs), notes


def read_sweep(sweep: SweepFolder, notes: list[str]) -> list[SavedRun]:
    """Cells that differ only in their noises, SNRs or seed are one model's, and are joined."""
    cells = sweep.listed_cells()
    finished = [(key, axes) for key, axes in cells if sweep.place("run", key).exists()]
    if not finished:
        raise InputError(f"{sweep.path} has no finished cell. Run zoo sweep again to make them.")
    if missing := len(cells) - len(finished):
        notes.append(f"Left out {missing} of the cells of {sweep.path}, for being unfinished.")
    models = defaultdict(list)
    for key, axes in track(finished, "Reading runs"):
        run = SavedRun.read(sweep.place("run", key))
        model = spelt_out({axis: axes[axis] for axis in axes if axis not in CONDITION_AXES})
        models[model or run.name].append(replace(run, name=spelt_out(axes) or run.name))
    return [
        run
        for name, parts in models.items()
        for run in ([SavedRun.joined(name, parts)] if agree_on_noises(parts) else parts)
    ]


def agree_on_noises(runs: Iterable[SavedRun]) -> bool:
    """Whether each noise's name stands for one thing."""
    noises = {
        (name, digest(choice))
        for run in runs
        for name, choice in zip(
            run.record["sha256"]["backgrounds"], run.record["experiment"]["noise"], strict=True
        )
    }
    return len(noises) == len(dict(noises))


def told_apart(runs: Sequence[SavedRun]) -> list[SavedRun]:
    """Runs of one name get the settings in which they differ, or else their folders."""
    namesakes, names = defaultdict(list), dict[SavedRun, str]()
    for run in runs:
        namesakes[run.name].append(run)
    for name, some in namesakes.items():
        endings = distinctions(some) if len(some) > 1 else [""]
        names |= {run: name + ending for run, ending in zip(some, endings, strict=True)}
    return [replace(run, name=names[run]) for run in runs]


def distinctions(runs: Sequence[SavedRun]) -> list[str]:
    settings = [flat(run.record["experiment"]) for run in runs]
    # A run that was saved before an option existed does not differ in it.
    differing = [
        key for key in settings[0] if len({one[key] for one in settings if key in one}) > 1
    ]
    few = differing if len(differing) <= MAX_DIFFERENCES_NAMED else []
    for texts in (
        [spelt_out({key: one.get(key, "") for key in few}) for one in settings],
        [str(run.folders[0]) if run.folders else "" for run in runs],
    ):
        if all(texts) and len(set(texts)) == len(runs):
            return [f", {text}" for text in texts]
    return [f", run {number}" for number in range(1, len(runs) + 1)]


def flat(experiment: Mapping[str, Any]) -> dict[str, str]:
    """The settings of the model alone, under the names that ``--set`` takes."""
    settings = {
        f"{kind}.{option}": value
        for kind in ("backbone", "frontend", "feedback", "dynamics")
        for option, value in experiment[kind].items()
    }
    settings |= {name: experiment[name] for name in ("steps", "starts", "precision")}
    return {name: json.dumps(value).strip('"') for name, value in settings.items()}
