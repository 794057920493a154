"""A finished run, as far as comparisons need it."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ..base.errors import InputError, too_new
from ..base.tables import TEXT_COLUMNS, to_csv
from ..running.titles import model_name
from ..settings.experiment import RUN_FORMAT
from ..stats import signatures
from ..stats.intervals import GROUP_COLUMN, get_background_groups
from ..stats.signatures import MIXTURE

if TYPE_CHECKING:
    from ..running.result import Result

TOLD = ("condition", "boundaries", "clean_speech")
TYPES = dict.fromkeys((*TEXT_COLUMNS, GROUP_COLUMN), "category") | {"snr_db": float}
TRIAL = [*MIXTURE, "seed"]
CONTENT = ["label", "background"]

Table = Path | io.BytesIO


@dataclass(frozen=True, eq=False)
class SavedRun:
    name: str
    folders: tuple[Path, ...]
    record: dict[str, Any]
    trials: pd.DataFrame
    """Each trial once, with its signature, under a hash of its item, condition, draw and seed."""
    correct: np.ndarray
    """``[steps, starts, trials]``, for the first and any last step."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / "run.json").is_file():
            raise InputError(
                f"{folder} is not a finished run or a sweep: it has no run.json or sweep.json. "
                "Give the --out folder of zoo run or zoo sweep."
            )
        try:
            record = json.loads((folder / "run.json").read_bytes())
            is_newer = record["format"] > RUN_FORMAT
            if not is_newer:
                return cls.parse(record, folder / "trials.csv", folder / "mixtures.csv", (folder,))
        except (OSError, ValueError, KeyError, TypeError, IndexError) as error:
            raise InputError(
                f"{folder} is not as zoo run left it ({type(error).__name__}: {error}). Restore "
                f"its files, or make it again with: zoo run --config {folder / 'run.json'}"
            ) from None
        raise too_new(folder)

    @classmethod
    def of(cls, result: "Result") -> Self:
        """Through the text of its files, so that it is just like a run that was saved."""
        tables = [io.BytesIO(to_csv(table)) for table in (result.trials, result.mixtures)]
        return cls.parse(result.record, tables[0], tables[1], ())

    @classmethod
    def parse(
        cls, record: dict[str, Any], rows: Table, mixtures: Table, folders: tuple[Path, ...]
    ) -> Self:
        table, heard = read(rows), read(mixtures)
        table.index = hashes(table, TRIAL)
        trial, known = pd.factorize(table.index)
        step, start = table["step"].to_numpy(), table["start"].to_numpy()
        if not len(table) == record["rows"] == (step.max() + 1) * (start.max() + 1) * len(known):
            raise ValueError("trials.csv lacks rows, or repeats them")
        correct = np.full((step.max() + 1, start.max() + 1, len(known)), -1, np.int8)
        correct[step, start, trial] = table["correct"]
        if not np.isin(correct, (0, 1)).all():
            raise ValueError("trials.csv lacks rows, or its 'correct' is not 0 or 1")
        trials = table.loc[~table.index.duplicated(), ["speaker", *TRIAL, *CONTENT]]
        trials[GROUP_COLUMN] = get_background_groups(table)[~table.index.duplicated()]
        trials["content"] = hashes(trials, CONTENT)
        trials["keeps_offset"] = record["versions"]["auditory-zoo"] == "0.1.0"
        places = hashes(heard, MIXTURE).get_indexer(hashes(trials, MIXTURE))
        if (places < 0).any():
            raise ValueError("mixtures.csv lacks some of the trials")
        trials[signatures.COLUMNS] = heard[signatures.COLUMNS].to_numpy(float)[places]
        return cls(model_name(record), folders, record, trials, correct[sorted({0, step.max()})])

    @classmethod
    def joined(cls, name: str, runs: Sequence[Self]) -> Self:
        """One model's runs in different conditions, as one."""
        trials = pd.concat([run.trials for run in runs])
        correct = np.concatenate([run.correct for run in runs], axis=2)
        folders = tuple(folder for run in runs for folder in run.folders)
        notes = [note for run in runs for note in run.record["notes"]]
        quickest = min(runs, key=lambda run: run.record["timing"]["ms_per_trial"])
        whole = cls(name, folders, quickest.record | {"notes": notes}, trials, correct)
        return whole.only(np.flatnonzero(~trials.index.duplicated()))

    @property
    def parts(self) -> dict[str, str]:
        chosen = self.record["experiment"]
        return {kind: chosen[kind]["name"] or "" for kind in ("backbone", "feedback", "dynamics")}

    @property
    def told(self) -> str:
        """What the model was given besides the sound."""
        return " ".join(what for what in TOLD if self.record[f"told_{what}"])

    def places_of(self, trials: pd.DataFrame) -> np.ndarray:
        """Where this run has each of those trials, with the very same sound, or else -1."""
        places = self.trials.index.get_indexer(trials.index)
        places = np.where(
            self.trials["content"].to_numpy()[places] == trials["content"], places, -1
        )
        is_same_mixing = self.trials["keeps_offset"].to_numpy()[places] == trials["keeps_offset"]
        tolerance = np.where(is_same_mixing, signatures.TOLERANCE, signatures.OFFSET_TOLERANCE)
        for column in signatures.COLUMNS:
            gaps = self.trials[column].to_numpy()[places] - trials[column].to_numpy()
            places = np.where(np.abs(gaps) <= tolerance, places, -1)
        return places

    def contradicts(self, trials: pd.DataFrame) -> bool:
        """Whether it has other sounds under the names of any of those trials."""
        return bool((trials.index.isin(self.trials.index) & (self.places_of(trials) < 0)).any())

    def has_the_trials_of(self, other: Self) -> bool:
        same_count = len(self.trials) == len(other.trials)
        return same_count and bool((self.places_of(other.trials) >= 0).all())

    def only(self, places: np.ndarray) -> Self:
        return replace(self, trials=self.trials.iloc[places], correct=self.correct[..., places])


def read(table: Table) -> pd.DataFrame:
    rows = pd.read_csv(table, dtype=TYPES, keep_default_na=False)
    return rows.assign(**{name: 0 for name in ("draw", "start") if name not in rows})


def hashes(table: pd.DataFrame, columns: list[str]) -> pd.Index:
    return pd.Index(pd.util.hash_pandas_object(table[columns], index=False).to_numpy())
