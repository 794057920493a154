"""The leaderboard's figures, from finished run folders."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..base.errors import InputError
from ..comparing.measures import UNDEFINED, Subset
from ..comparing.saved_runs import SavedRun


@dataclass(frozen=True)
class Entrant:
    run: SavedRun
    control: SavedRun | None
    timing: dict[str, Any]

    @classmethod
    def read(cls, folder: Path, control: Path | None, timing: dict[str, Any]) -> Self:
        entrant = cls(SavedRun.read(folder), SavedRun.read(control) if control else None, timing)
        if entrant.control:
            require_same(entrant.run, entrant.control)
        return entrant


def require_same(run: SavedRun, other: SavedRun) -> None:
    if not run.has_the_trials_of(other):
        raise InputError(
            f"{run.name} and {other.name} were not tested on the same trials: they know other "
            "words, or have heard other speakers or backgrounds. Rank them apart, or on --data "
            "that is new to both."
        )


def standings(entrants: Sequence[Entrant]) -> pd.DataFrame:
    table = pd.DataFrame(map(standing, entrants))
    return table.sort_values("accuracy", ascending=False, kind="stable", ignore_index=True)


def standing(entrant: Entrant) -> dict[str, Any]:
    """Means are over the noisy trials. Accuracy in each condition follows, under its name."""
    run = entrant.run
    trials, correct = run.trials, run.correct[:, 0]
    noisy = np.isfinite(trials["snr_db"].to_numpy())
    in_noise, gains = Subset(trials, np.flatnonzero(noisy)), correct[-1] - correct[0]
    estimates = {"accuracy": in_noise.accuracy(run), "gain": in_noise.gain(run)}
    estimates |= dict.fromkeys(("shuffled_gain", "over_shuffled"), UNDEFINED)
    if control := entrant.control:
        shuffled = control.correct[-1, 0] - control.correct[0, 0]
        estimates["shuffled_gain"] = in_noise.design.difference(shuffled[noisy])
        estimates["over_shuffled"] = in_noise.design.difference((gains - shuffled)[noisy])
    row: dict[str, Any] = run.parts | {"told": run.told}
    for name, estimate in estimates.items():
        row |= estimate.columns(name)
    row["ms_per_trial"] = entrant.timing["ms_per_trial"]
    row["clean_gain"] = gains[~noisy].mean() if len(correct) > 1 and not noisy.all() else np.nan
    conditions = trials.reset_index().groupby(["noise", "snr_db"], sort=False, observed=True)
    for (noise, snr_db), rows in conditions:
        row[noise if np.isinf(snr_db) else f"{noise} {snr_db:+g}"] = correct[-1, rows.index].mean()
    return row
