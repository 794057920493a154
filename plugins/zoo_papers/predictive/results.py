"""Reads the finished runs, and pairs their trials."""

from pathlib import Path

import numpy as np
import pandas as pd

import zoo

ARMS = {
    "paper": "The paper's model",
    "no-error": "No error term",
    "shuffled": "Shuffled decoders",
    "no-feedback": "No feedback",
    "pooled": "One pooled fit",
}
TEXT_COLUMNS = ("item", "speaker", "noise", "background", "level")
TRIAL_COLUMNS = ("item", "speaker", "noise", "snr_db", "background")


class Results:
    """Every arm has the same ``trials``. Its ``changes`` are ``[starts, trials]``, from step 0."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.changes = folder, {}
        for arm in ARMS:
            rows = self.table(arm, "trials", {*TRIAL_COLUMNS, "start", "step", "correct"})
            once, correct = zoo.by_start(rows)
            trials = once[list(TRIAL_COLUMNS)].reset_index(drop=True)
            if arm == "paper":
                self.trials, self.feedforward = trials, correct[0, 0]
            elif not trials.equals(self.trials):
                raise zoo.ZooError(
                    f"The trials in {folder / arm} are not those of the paper's run. "
                    "Delete that folder, and run again."
                )
            self.changes[arm] = correct[-1] - correct[0]

    def table(self, run: str, name: str, columns: set[str] | None = None) -> pd.DataFrame:
        """A speaker may be called NA, so only the numbers can be missing."""
        path = self.folder / run / f"{name}.csv"
        numbers = pd.read_csv(path, nrows=0).columns.difference(TEXT_COLUMNS)
        return pd.read_csv(
            path,
            usecols=lambda column: columns is None or column in columns,
            dtype=dict.fromkeys(TEXT_COLUMNS, str),
            keep_default_na=False,
            na_values={column: [""] for column in numbers},
        )

    def effect(self, run: str, analysis: str, name: str) -> zoo.Estimate:
        return zoo.Estimate(*self.table(run, f"{analysis}-effects").set_index("effect").loc[name])

    def gain(
        self, arm: str, where: np.ndarray | slice = slice(None), minus: str | None = None
    ) -> zoo.Estimate:
        """In points at the last step, on some of the trials, less that of another arm."""
        terms = [self.changes[arm], *([-self.changes[minus]] if minus else [])]
        # Like-numbered starts begin alike, so they pair.
        if len({len(term) for term in terms}) == 1:
            terms = [np.sum(terms, axis=0)]
        return zoo.Design(self.trials[where]).difference(*(term[:, where] for term in terms)) * 100

    def contrast(
        self, values: np.ndarray, first: np.ndarray, second: np.ndarray, picked_from: int = 1
    ) -> zoo.Estimate:
        """The mean of ``[starts, trials]`` on one mask of trials, minus that on another."""
        both = first | second
        weights = both.sum() * (first / first.sum() - second / second.sum())
        return zoo.Design(self.trials[both]).difference(
            (values * weights)[:, both], picked_from=picked_from
        )

    def relative_changes(self, arm: str) -> np.ndarray:
        """Their mean in a condition is the gain over the accuracy at step 0 (the delta method)."""
        conditions = [self.trials["noise"], self.trials["snr_db"]]
        before, gain = (
            pd.Series(values).groupby(conditions).transform("mean").to_numpy()
            for values in (self.feedforward, self.changes[arm].mean(axis=0))
        )
        before = np.where(before, before, np.nan)
        return (self.changes[arm] - gain * (self.feedforward / before - 1)) / before

    def where(self, column: str, value: object) -> np.ndarray:
        return (self.trials[column] == value).to_numpy()
