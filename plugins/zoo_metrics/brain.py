"""Which level and step best accounts for measured responses to sounds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import model_validator
from torch import Tensor

import zoo

from .activity import as_rows, mean_responses, require_fixed_length
from .encoding import FOLDS, Scorer
from .plots import draw_by_step
from .voxels import read_responses

MIN_SOUNDS, MAX_SOUNDS = 3 * FOLDS, 2000
MAX_REPEATS = 100
CAPTION = (
    "Sounds: {sounds}. Voxels: {voxels}{dropped}. Repeats: {repeats}. Ridge is the mean r between "
    "predicted and measured responses to held-out sounds, with a 95% interval across the five "
    "folds. RSA is Spearman's correlation between the two sets of dissimilarities. Shuffled is the "
    "mean and standard deviation of each at step 0, when the sounds are permuted."
)


class BrainOptions(zoo.Options):
    sounds: zoo.Folder | None = None
    """The folder of sounds that were played."""
    responses: zoo.Listed[zoo.File] = ()
    """A sounds x voxels table, as CSV or NumPy. Several files are repeats."""
    rectified: bool = True
    """Use each level's activity after a ReLU."""
    time_averaged: bool = True
    """Average each unit over acoustic time, as fMRI does."""

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not (self.sounds and self.responses):
            raise ValueError(
                "give your data with --set analysis.brain.sounds=FOLDER "
                "--set analysis.brain.responses=FILE"
            )
        return self


@dataclass(frozen=True)
class Scan:
    paths: list[Path]
    repeats: np.ndarray
    """``[repeats, sounds, voxels]``"""
    dropped: int
    groups: np.ndarray
    """For each sound, an index that it shares with other versions of the same recording."""
    duplicate_count: int


def find_copies(paths: list[Path], rate_hz: int) -> tuple[np.ndarray, np.ndarray]:
    """For each file, the index of the first identical one, and of the first of its recording.

    A filtered or noisy version is a stimulus of its own, but must stay in its recording's fold.
    """

    def read_sound(index: int) -> zoo.Waveform:
        return zoo.trim_padding(zoo.read_audio(paths[index], rate_hz)[0], rate_hz)

    fingerprints = zoo.read_all(
        lambda index: zoo.compute_fingerprint([read_sound(index)], rate_hz),
        zoo.track(range(len(paths)), "Checking sounds"),
    )
    groups, copies = np.array(zoo.find_originals(fingerprints)), np.arange(len(paths))
    for index in np.flatnonzero(groups != copies).tolist():
        sound = read_sound(index)
        earlier = np.unique(copies[:index][groups[:index] == groups[index]]).tolist()
        copies[index] = next((i for i in earlier if zoo.is_identical(sound, read_sound(i))), index)
    return copies, groups


class Brain(zoo.Analysis):
    """Cross-validated ridge prediction of your voxels, and RSA, for each level and step.

    Repeats give a noise ceiling.
    """

    Options = BrainOptions
    needs = frozenset({"activity"})

    @property
    def content_sha256(self) -> str:
        tables = [zoo.file_sha256(path) for path in self.options.responses]
        return zoo.digest(zoo.sounds_sha256(self.options.sounds), tables)

    def prepare(self, corpus: zoo.Corpus, backbone: zoo.Backbone) -> Scan:
        if not self.options.time_averaged:
            require_fixed_length(self, backbone)
        folder, files = self.options.sounds, self.options.responses
        paths = zoo.find_sounds(folder)
        if not MIN_SOUNDS <= len(paths) <= MAX_SOUNDS:
            raise zoo.InputError(
                f"{folder} has {len(paths)} sound files. brain needs {MIN_SOUNDS} to {MAX_SOUNDS}."
            )
        names = [path.relative_to(folder).as_posix() for path in paths]
        repeats = read_responses(files, names)
        if len(repeats) > MAX_REPEATS:
            raise zoo.InputError(
                f"{files[0]} gives over {MAX_REPEATS} repeats. "
                "Its axes must be [repeats, sounds, voxels]."
            )
        varies = (repeats != repeats[:, :1]).any(axis=1).all(axis=0)
        usable = varies & np.isfinite(repeats).all(axis=(0, 1))
        if not usable.any():
            raise zoo.InputError(
                f"Every voxel in {files[0]} is constant or lacks a value. "
                "Remove any sound that lacks values, from the folder too."
            )
        copies, groups = find_copies(paths, backbone.frontend.rate_hz)
        if len(set(groups)) < MIN_SOUNDS:
            raise zoo.InputError(
                f"{folder} has {len(set(groups))} distinct recordings, as its other files are "
                f"copies. brain needs {MIN_SOUNDS}. Add more sounds."
            )
        kept, repeats = np.unique(copies), repeats[..., usable]
        repeats = np.stack([repeats[:, copies == index].mean(axis=1) for index in kept], axis=1)
        dropped, duplicate_count = int((~usable).sum()), len(paths) - len(kept)
        return Scan([paths[i] for i in kept], repeats, dropped, groups[kept], duplicate_count)

    def reduce(self, activity: Tensor) -> Tensor:
        activity = activity.relu() if self.options.rectified else activity
        return as_rows(
            activity.mean(dim=-1) if self.options.time_averaged and activity.ndim > 2 else activity
        )

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        scan, model, rows = evidence.stimuli, evidence.model, []
        scorer = Scorer(scan.repeats, scan.groups)
        chance: dict[str, dict[str, float]] = {}
        for start in range(model.starts):
            sounds = (
                zoo.read_audio(path, model.backbone.frontend.rate_hz)[0] for path in scan.paths
            )
            by_level = mean_responses(model, sounds, start, self.reduce)
            cells = [
                (level, step) for level, some in by_level.items() for step in range(some.shape[1])
            ]
            for level, step in zoo.track(cells, "Predicting voxels"):
                units = by_level[level][:, step].double().numpy()
                if level not in chance:
                    chance[level] = scorer.chance(units)
                scores = scorer.score(units) | chance[level] | scorer.ceilings
                rows.append({**model.start_column(start), "level": level, "step": step, **scores})
        table = pd.DataFrame(rows)
        with zoo.new_figure(11, 3.4) as figure:
            self.draw(figure, table)
        repeats, count, voxels = scan.repeats.shape
        dropped = f" (less {scan.dropped} that are constant or incomplete)" if scan.dropped else ""
        caption = CAPTION.format(sounds=count, voxels=voxels, dropped=dropped, repeats=repeats)
        if scan.duplicate_count:
            caption += (
                f" The responses to {scan.duplicate_count} identical copies of sounds were "
                "averaged with those to the originals."
            )
        if repeats > 1:
            caption += (
                " The noise ceilings are {:.2f} for ridge, and {:.2f} to {:.2f} for RSA.".format(
                    *scorer.ceilings.values()
                )
            )
        return zoo.Finding(
            table, figure, summarise(table), caption, stimuli_sha256=self.content_sha256
        )

    @staticmethod
    def draw(panel: Any, table: pd.DataFrame) -> None:
        ridge, rsa = panel.subplots(1, 2)
        first = table.iloc[0]
        if not np.isnan(first["ridge_ceiling"]):
            ridge.axhline(first["ridge_ceiling"], color="0.75", lw=2, label="noise ceiling")
        if not np.isnan(first["rsa_ceiling_low"]):
            rsa.axhspan(
                first["rsa_ceiling_low"],
                first["rsa_ceiling_high"],
                color="0.85",
                label="noise ceiling",
            )
        for axes, measure, control in (
            (ridge, "ridge_r", "ridge_shuffled"),
            (rsa, "rsa", "rsa_shuffled"),
        ):
            zoo.draw_curve(axes, table, "level", control, color="0.5", ls=":", label="shuffled")
            draw_by_step(axes, table, measure)
            zoo.legend_beside(axes)
        ridge.set(title="Ridge regression", ylabel="Held-out r")
        rsa.set(title="RSA", ylabel="Spearman's correlation")


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    means = table.groupby(["level", "step"], sort=False).mean().reset_index()
    shown = means[means["step"].isin([0, means["step"].max()])]
    return pd.DataFrame(
        {
            "Level": row.level,
            "Step": row.step,
            "Ridge": str(zoo.Estimate(row.ridge_r, row.ridge_low, row.ridge_high)),
            "Ridge, shuffled": f"{row.ridge_shuffled:+z.2f} ({row.ridge_shuffled_sd:.2f})",
            "RSA": f"{row.rsa:+z.2f}",
            "RSA, shuffled": f"{row.rsa_shuffled:+z.2f} ({row.rsa_shuffled_sd:.2f})",
        }
        for row in shown.itertuples()
    )
