"""The model beside human listeners."""

from collections.abc import Mapping
from dataclasses import astuple
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import zoo

from .trends import by_condition

COUNTERPARTS = {
    "scene": "auditory scenes",
    "babble": "8-speaker babble",
    "speech-shaped": "stationary noise",
    "clean": "no noise",
}
TALKERS = 8
THRESHOLD_CORRECT = 0.5
MIN_CONDITIONS = 3
CAPTION = (
    "The 44 listeners are those of Saddler and McDermott (Nature Communications, 2024). The "
    "vocabulary differs, theirs having several hundred words, and so do the recordings: compare "
    "the pattern, not the level. SNR alone correlates highly with listeners, so the test is the r "
    "within SNR, without each SNR's mean. The speech reception threshold (SRT) is the SNR in dB "
    "at 50% correct, and is never extrapolated. Brackets hold 95% jackknife intervals over the "
    "model's speakers and backgrounds, with the listeners' means held fixed."
)


@cache
def listeners() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("listeners.csv"), comment="#")


def counterpart(noise: zoo.Noise) -> str:
    """The listeners' name for a noise, or nothing if they heard none like it."""
    same = getattr(noise.options, "talkers", TALKERS) == TALKERS
    return COUNTERPARTS.get(noise.class_name(), "") if same else ""


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    if len(first) < MIN_CONDITIONS or min(np.ptp(first), np.ptp(second)) < 1e-12:
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def within_snr(values: np.ndarray, snrs_db: np.ndarray) -> np.ndarray:
    """What is left without each SNR's mean, at the SNRs that have several noises."""
    same = snrs_db[:, None] == snrs_db
    return (values - same @ values / same.sum(axis=1))[same.sum(axis=1) > 1]


def correlations(conditions: pd.DataFrame, correct: zoo.Resampled) -> pd.DataFrame:
    """``correct`` is ``[conditions, steps]``. Only matching conditions with noise count."""
    used = (conditions["listeners"].notna() & np.isfinite(conditions["snr_db"])).to_numpy()
    snrs_db, human = (conditions.loc[used, name].to_numpy() for name in ("snr_db", "listeners"))
    rows = []
    for step in range(correct.value.shape[1]):
        model = correct.map(lambda values, step=step: values[used, step])  # type: ignore[misc]
        whole = model.map(lambda values: pearson(values, human))
        rest = model.map(lambda v: pearson(within_snr(v, snrs_db), within_snr(human, snrs_db)))
        rows.append(
            (
                step,
                used.sum(),
                pearson(snrs_db, human),
                *astuple(bounded(whole)),
                *astuple(bounded(rest)),
            )
        )
    intervals = [name + end for name in ("r", "r_within_snr") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["step", "conditions", "r_snr_alone", *intervals])


def bounded(r: zoo.Resampled) -> zoo.Estimate:
    """An interval on Fisher's scale, which stays between -1 and 1."""
    fisher = r.map(lambda value: np.arctanh(np.clip(value, -1 + 1e-9, 1 - 1e-9))).estimate()
    return zoo.Estimate(*np.tanh(astuple(fisher)))


def thresholds(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    noisy = table[np.isfinite(table["snr_db"])]
    for (noise, background, step), curve in noisy.groupby(
        ["noise", "background", "step"], sort=False
    ):
        human = listeners()[listeners()["background"] == background]
        model_db = zoo.threshold_db(curve["snr_db"].to_numpy(), curve["model"].to_numpy())
        human_db = (
            zoo.threshold_db(*human[["snr_db", "listeners"]].to_numpy().T) if len(human) else np.nan
        )
        rows.append((noise, step, model_db, human_db))
    return pd.DataFrame(rows, columns=["noise", "step", "model_srt_db", "listeners_srt_db"])


class Human(zoo.Analysis):
    """Curves, speech reception thresholds and correlations, beside those of 44 listeners.

    scene, babble and speech-shaped have counterparts among their backgrounds; pink has none.
    """

    thread_safe = True
    caption = CAPTION

    def condense(self, state: None, block: zoo.Block, trials: pd.DataFrame) -> zoo.Resampled:
        first = trials[trials["step"] == 0]
        correct = trials["correct"].to_numpy().reshape(len(first), -1)
        members = block.folds.members(first["item"], first["background"])
        return zoo.Resampled.of(lambda keep: correct[keep].mean(axis=0), members, len(first))

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        means = by_condition(evidence.blocks)
        conditions = pd.DataFrame(
            [(one.noise.name, one.snr_db, counterpart(one.noise)) for one in means],
            columns=["noise", "snr_db", "background"],
        ).merge(listeners(), how="left")
        correct = zoo.Resampled.stack(list(means.values()))
        steps = pd.DataFrame({"step": range(correct.value.shape[1])})
        table = conditions.merge(steps, how="cross").assign(model=correct.value.ravel())
        details = {
            "correlations": correlations(conditions, correct),
            "thresholds": thresholds(table),
        }
        with zoo.new_figure(max(6.5, 1.5 + 2.8 * table["noise"].nunique()), 3.2) as figure:
            self.draw(figure, table)
        caption = self.caption
        if details["correlations"]["r_within_snr"].isna().all():
            caption += (
                " Too few conditions match theirs for every correlation: "
                "use --noise scene,babble,speech-shaped at -9, -6, -3, 0 and 3 dB."
            )
        return zoo.Finding(table, figure, self.summarise(details), caption, details)

    @staticmethod
    def summarise(details: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        found, by_step = details["correlations"], {}
        srts = details["thresholds"]

        def decibels(value: float) -> str:
            beyond = {np.inf: "above the range", -np.inf: "below the range"}
            return "" if np.isnan(value) else beyond.get(value, f"{value:+z.1f}")

        def interval(row: pd.Series, name: str) -> str:
            return (
                ""
                if np.isnan(row[name])
                else str(zoo.Estimate(*row[[name, f"{name}_low", f"{name}_high"]]))
            )

        for step in zoo.steps_shown(found["step"].max()):
            row = found.iloc[step]
            by_step[f"Step {step}"] = {
                "r": interval(row, "r"),
                "r within SNR": interval(row, "r_within_snr"),
            } | {
                f"SRT {one.noise}": decibels(one.model_srt_db)
                for one in srts[srts["step"] == step].itertuples()
            }
        alone = found["r_snr_alone"].iloc[0]
        by_step["SNR alone"] = {"r": "" if np.isnan(alone) else f"{alone:+.3f}"}
        by_step["Listeners"] = {
            f"SRT {one.noise}": decibels(one.listeners_srt_db) for one in srts.itertuples()
        }
        return pd.DataFrame.from_dict(by_step, orient="index").fillna("").reset_index(names="")

    @staticmethod
    def draw(panel: Any, table: pd.DataFrame) -> None:
        last, noises = table["step"].max(), list(table.groupby("noise", sort=False))
        row, handles = panel.subplots(1, len(noises), sharey=True, squeeze=False)[0], {}
        for axes, (noise, rows) in zip(row, noises, strict=True):
            for step in zoo.steps_shown(last):
                curve, label = rows[rows["step"] == step], f"step {step}"
                snrs_db, colour = curve["snr_db"].replace(np.inf, 0), zoo.step_colour(step, last)
                (handles[label],) = axes.plot(
                    snrs_db, 100 * curve["model"], "o-", ms=4, color=colour
                )
            human = listeners()[listeners()["background"] == rows["background"].iloc[0]]
            if len(human):
                snrs_db = human["snr_db"].replace(np.inf, 0)
                (handles["listeners"],) = axes.plot(snrs_db, 100 * human["listeners"], "ks--", ms=4)
            axes.axhline(100 * THRESHOLD_CORRECT, color="0.8", lw=1, zorder=0)
            axes.set(title=noise, xlabel="SNR (dB)", ylim=(0, 102))
            if np.isinf(rows["snr_db"]).all():
                axes.set_xticks([0], ["inf"])
        row[0].set_ylabel("Correct (%)")
        panel.legend(handles.values(), handles.keys(), loc="outside right upper")
