"""Words correct, and the gain over the feedforward pass."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import zoo

COLUMNS = (
    *("noise", "snr_db", "step", "n"),
    *("accuracy", "accuracy_low", "accuracy_high", "gain", "gain_low", "gain_high"),
)
MEAN = "(mean)"


class Accuracy(zoo.Analysis):
    """The proportion of words correct, and its gain over step 0 on the same trials.

    The 95% intervals allow for speakers and backgrounds that recur.
    """

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        trials, starts = evidence.trials, evidence.model.starts
        table = tabulate(trials)
        caption = "Per cent correct. Brackets hold 95% intervals over speakers and backgrounds"
        fixed = zoo.held_fixed(trials)
        caption += f", with {' and '.join(fixed)} held fixed." if fixed else "."
        if starts > 1:
            caption += f" Figures are means of {starts} starts, whose spread widens the intervals."
        if table["step"].max() > 0:
            caption += " Gain is the last step minus step 0, in points, on the same trials."
        if diverged := (trials["status"] != "ok").groupby(trials["step"]).sum().max():
            caption += f" {diverged} trials diverged, and count as wrong."
        details = {"starts": each_start(trials)} if starts > 1 else {}
        return zoo.Finding(table, draw(table), summarise(table, trials), caption, details)


def by_step(trials: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    once, correct = zoo.by_start(trials)
    design = zoo.Design(once)
    for step, now in enumerate(correct):
        if step:
            gain = astuple(design.difference(now - correct[0]).within(1))
        else:
            gain = (0 if len(correct) > 1 else np.nan,) * 3
        yield step, len(once), *astuple(design.proportion(now)), *gain


def each_start(trials: pd.DataFrame) -> pd.DataFrame:
    fit = ["noise", "snr_db", "start"]
    table = (
        trials.groupby([*fit, "step"], sort=False)["correct"].mean().reset_index(name="accuracy")
    )
    first = table.groupby(fit)["accuracy"].transform("first")
    gain = table["accuracy"] - first
    return table.assign(gain=gain, relative_gain=gain / first.where(first > 0))


def tabulate(trials: pd.DataFrame) -> pd.DataFrame:
    conditions = trials.groupby(["noise", "snr_db"], sort=False)
    rows = [(*condition, *row) for condition, some in conditions for row in by_step(some)]
    return pd.DataFrame(rows, columns=COLUMNS)


def summarise(table: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """One line for each condition, then means over the noises and over everything."""
    noisy = trials[np.isfinite(trials["snr_db"])]
    means = []
    if noisy["noise"].nunique() > 1:
        means += list(noisy.groupby("snr_db"))
    if noisy["snr_db"].nunique() > 1:
        means.append((np.nan, noisy))
    parts = [part for _, part in table.groupby(["noise", "snr_db"], sort=False)] + [
        pd.DataFrame([(MEAN, snr_db, *row) for row in by_step(some)], columns=COLUMNS)
        for snr_db, some in means
    ]
    return pd.DataFrame([line(part) for part in parts])


def line(steps: pd.DataFrame) -> dict[str, str]:
    last = steps.iloc[-1]
    snr = "all" if np.isnan(last.snr_db) else "" if np.isinf(last.snr_db) else f"{last.snr_db:+g}"
    cells = {"Noise": last.noise, "dB": snr}
    first_title = "Step 0" if last.step else "Correct"
    for step in zoo.steps_shown(last.step):
        cells[str(step) if step else first_title] = f"{100 * steps['accuracy'].iloc[step]:.1f}"
    cells["Interval"] = f"[{100 * last.accuracy_low:.0f}, {100 * last.accuracy_high:.0f}]"
    if last.step:
        gain, low, high = (100 * last[name] for name in ("gain", "gain_low", "gain_high"))
        cells["Gain"] = f"{gain:+z.1f} [{low:+z.1f}, {high:+z.1f}]"
    return cells


def draw(table: pd.DataFrame) -> Figure:
    noises, last = table["noise"].unique(), table["step"].max()
    rows = 2 if last else 1
    with zoo.new_figure(max(6.5, 1 + 2.8 * len(noises)), 0.4 + 2.6 * rows) as figure:
        grid = figure.subplots(rows, len(noises), sharex="col", sharey="row", squeeze=False)
        for column, noise in zip(grid.T, noises, strict=True):
            for step in zoo.steps_shown(last):
                curve = table[(table["noise"] == noise) & (table["step"] == step)]
                colour = zoo.step_colour(step, last)
                for axes, measure in zip(column, ("accuracy", "gain"), strict=False):
                    plot(axes, curve, measure, colour, with_interval=step == last)
            column[0].set(title=noise, ylim=(0, 102))
            column[-1].set_xlabel("SNR (dB)")
        for axes, label in zip(grid[:, 0], ("Correct (%)", "Gain (points)"), strict=False):
            axes.set_ylabel(label)
        if last:
            figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper")
    return figure


def plot(axes: Any, curve: pd.DataFrame, measure: str, colour: Any, *, with_interval: bool) -> None:
    snrs_db = curve["snr_db"].replace(np.inf, 0)
    value, low, high = (100 * curve[measure + suffix] for suffix in ("", "_low", "_high"))
    axes.plot(snrs_db, value, "o-", ms=4, color=colour, label=f"step {curve['step'].iloc[0]}")
    if with_interval:
        axes.vlines(snrs_db, low, high, color=colour, alpha=0.25, lw=5)
    if len(curve) <= 9:
        axes.set_xticks(snrs_db, [f"{snr_db:g}" for snr_db in curve["snr_db"]])
