"""Panels that several analyses draw. Bars are standard errors across starts."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

import zoo


def noisy_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Clean speech is drawn only if there is nothing else."""
    noisy = table[np.isfinite(table["snr_db"])] if "snr_db" in table else table
    return noisy if len(noisy) else table


def draw_by_step(axes: Any, table: pd.DataFrame, measure: str) -> None:
    """A curve over the levels for each step."""
    last = table["step"].max()
    for step in zoo.steps_shown(last):
        rows, colour = table[table["step"] == step], zoo.step_colour(step, last)
        zoo.draw_curve(axes, rows, "level", measure, color=colour, label=f"step {step}")
    if last:
        zoo.legend_beside(axes)


def draw_trends(panel: Any, table: pd.DataFrame, measure: str, label: str) -> None:
    """The feedforward pass by level, then its change by level, and by step at the extreme SNRs.

    A level that lacks a value anywhere is left out, or each mean would be of other cells.
    """
    table = noisy_rows(table)
    incomplete = table.loc[~np.isfinite(table[measure]), "level"].unique()
    table = table[~table["level"].isin(incomplete)]
    lacking = f" (not defined throughout for {', '.join(incomplete)})" if len(incomplete) else ""
    panel.suptitle(label + lacking, fontweight="bold", fontsize="medium")
    if table.empty:
        return
    cell = [name for name in ("noise", "snr_db", "start", "level") if name in table]
    table = table.assign(change=table[measure] - table.groupby(cell)[measure].transform("first"))
    first, *rest = panel.subplots(1, 3 if table["step"].any() else 1, squeeze=False)[0]
    draw_by_step(first, table[table["step"] == 0], measure)
    first.set_ylabel("Feedforward pass")
    if rest:
        by_level, by_step = rest
        draw_by_step(by_level, table, "change")
        by_level.set_ylabel("Change from step 0")
        extremes = {table["snr_db"].max(): "tab:blue", table["snr_db"].min(): "tab:red"}
        for snr_db, colour in extremes.items():
            rows = table[table["snr_db"] == snr_db]
            zoo.draw_curve(by_step, rows, "step", "change", color=colour, label=f"{snr_db:+g} dB")
        by_step.set(xlabel="Step", ylabel="Change, mean of the levels")
        by_step.xaxis.set_major_locator(MaxNLocator(integer=True))
        zoo.legend_beside(by_step)
