"""The tables of a comparison, for runs that have the same trials in the same order."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..base.progress import track
from ..stats.intervals import Design, Estimate, get_background_groups
from ..stats.jackknife import Folds, Resampled
from ..stats.thresholds import threshold_db
from .saved_runs import SavedRun

MAX_SHOWN = 8
UNDEFINED = Estimate(np.nan, np.nan, np.nan)


class Subset:
    """Some of the trials, and the intervals of means over them."""

    def __init__(self, trials: pd.DataFrame, rows: np.ndarray) -> None:
        self.rows, self.design = rows, Design(trials.iloc[rows])

    def accuracy(self, run: SavedRun) -> Estimate:
        return self.design.proportion(run.correct[-1][:, self.rows])

    def gain(self, run: SavedRun) -> Estimate:
        if len(run.correct) == 1:
            return UNDEFINED
        return self.design.difference((run.correct[-1] - run.correct[0])[:, self.rows]).within(1)

    def difference(self, run: SavedRun, other: SavedRun) -> Estimate:
        if run is other:
            return UNDEFINED
        terms = run.correct[-1][:, self.rows], -other.correct[-1][:, self.rows]
        return self.design.difference(*terms).within(1)


class Measures:
    """Each run is measured at its last step. Means are over the noisy trials, if there are any."""

    def __init__(self, runs: Sequence[SavedRun], baseline: SavedRun) -> None:
        self.baseline, self.trials = baseline, baseline.trials
        self.noisy = np.isfinite(self.trials["snr_db"].to_numpy())
        self.overall = Subset(self.trials, np.flatnonzero(self.noisy | ~self.noisy.any()))
        self.noises = self.trials.groupby("noise", sort=False, observed=True).indices
        snrs_db = self.trials["snr_db"].to_numpy()
        self.conditions = {
            (noise, snr_db): Subset(self.trials, rows[snrs_db[rows] == snr_db])
            for noise in self.trials["noise"].unique()
            for rows in [self.noises[noise]]
            for snr_db in np.unique(snrs_db[rows])
        }
        self.ranked = sorted(runs, key=lambda run: -run.correct[-1][:, self.overall.rows].mean())
        best = [run for run in self.ranked if run is not baseline][: MAX_SHOWN - 1]
        self.shown = [run for run in self.ranked if run is baseline or run in best]
        """Those that figures have room for: the best, and the baseline."""

    def ranking(self) -> pd.DataFrame:
        rows = [
            {"run": run.name}
            | self.overall.accuracy(run).columns("accuracy")
            | self.overall.gain(run).columns("gain")
            | self.overall.difference(run, self.baseline).columns("difference")
            | run.record["timing"]
            | {"told": run.told, "folder": "|".join(map(str, run.folders))}
            for run in track(self.ranked, "Ranking")
        ]
        table = pd.DataFrame(rows)
        table.insert(0, "rank", table["accuracy"].rank(method="min", ascending=False).astype(int))
        return table

    def curves(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"run": run.name, "noise": noise, "snr_db": snr_db, "n": len(subset.rows)}
            | subset.accuracy(run).columns("accuracy")
            | subset.difference(run, self.baseline).columns("difference")
            for run in track(self.ranked, "Measuring curves")
            for (noise, snr_db), subset in self.conditions.items()
        )

    def pairs(self) -> pd.DataFrame:
        rows = [
            {"run": run.name, "other": other.name, "n": len(self.overall.rows)}
            | self.overall.difference(run, other).columns("difference")
            for run, other in combinations(self.shown, 2)
        ]
        return pd.DataFrame(rows, columns=["run", "other", "n", *UNDEFINED.columns("difference")])

    def thresholds(self, share: float) -> pd.DataFrame:
        columns = [*UNDEFINED.columns("srt_db"), *UNDEFINED.columns("difference_db")]
        rows = [row for noise in self.noises for row in self.thresholds_in(noise, share)]
        return pd.DataFrame(rows, columns=["run", "noise", *columns])

    def thresholds_in(self, noise: str, share: float) -> Iterator[dict[str, Any]]:
        rows = self.noises[noise]
        trials = self.trials.iloc[rows]
        snrs_db, level = np.unique(trials["snr_db"], return_inverse=True)
        if len(snrs_db) < 2:
            return
        pairs = zip(trials["background"], get_background_groups(trials), strict=True)
        groups = {name: group for name, group in pairs if name and "|" not in name}
        folds = Folds(dict(zip(trials["item"], trials["speaker"], strict=True)), noise, groups)
        members = folds.members(trials["item"], trials["background"])

        def curve(correct: np.ndarray) -> Resampled:
            def shares(keep: np.ndarray) -> np.ndarray:
                return np.bincount(level, correct * keep) / np.bincount(level, keep).clip(min=1)

            return Resampled.of(shares, members, len(rows))

        def threshold(run: SavedRun) -> Resampled:
            mean = Resampled.mean_of_starts([curve(start[rows]) for start in run.correct[-1]])
            return mean.map(lambda shares: threshold_db(snrs_db, shares, share))

        reference = threshold(self.baseline)
        for run in self.ranked:
            own, shift = threshold(run), UNDEFINED
            if run is not self.baseline and np.isfinite([own.value, reference.value]).all():
                both = Resampled.stack([own, reference])
                shift = both.map(lambda pair: float(pair[0]) - float(pair[1])).estimate()
            yield (
                {"run": run.name, "noise": noise}
                | own.estimate().columns("srt_db")
                | shift.columns("difference_db")
            )
