"""The figures of a comparison. A run has the same colour in each."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..base.figures import new_figure

LABEL_WIDTH = 44
PANELS_ACROSS = 4


def bars(rows: pd.DataFrame, measure: str) -> tuple[pd.Series, np.ndarray]:
    """Values in points, and the lengths of their error bars."""
    value, low, high = (100 * rows[measure + end] for end in ("", "_low", "_high"))
    return value, np.array([value - low, high - value]).clip(min=0)


def draw_ranking(ranking: pd.DataFrame, shown: Sequence[str], baseline: str) -> Figure:
    with new_figure(10, 1.3 + 0.42 * len(shown)) as figure:
        correct, difference, time = figure.subplots(1, 3, sharey=True)
        for place, name in enumerate(shown):
            row, style = ranking[ranking["run"] == name], {"color": f"C{place}", "marker": "o"}
            for axes, measure in ((correct, "accuracy"), (difference, "difference")):
                value, lengths = bars(row.fillna(0) if name == baseline else row, measure)
                axes.errorbar(value, [place], xerr=lengths, **style)
            time.plot(row["ms_per_trial"], [place], **style)
        correct.set_yticks(range(len(shown)), [fill(name, LABEL_WIDTH) for name in shown])
        correct.set(xlabel="Correct (%)", ylim=(len(shown) - 0.5, -0.5))
        difference.axvline(0, color="0.8", lw=1, zorder=0)
        difference.set_xlabel("Minus baseline (points)")
        time.set(xlabel="Time per trial (ms)", xlim=(0, 1.1 * time.get_xlim()[1]))
    return figure


def draw_curves(curves: pd.DataFrame, shown: Sequence[str]) -> Figure:
    """A column for each noise: accuracy, and under it the difference from the baseline."""
    noises = curves["noise"].unique()
    across, down = min(len(noises), PANELS_ACROSS), -(-len(noises) // PANELS_ACROSS)
    with new_figure(max(7, 1 + 2.8 * across), 5 * down + 0.25 * len(shown)) as figure:
        grid = figure.subplots(2 * down, across, squeeze=False)
        columns = grid.reshape(down, 2, across).transpose(0, 2, 1).reshape(-1, 2)
        for noise, (upper, lower) in zip(noises, columns, strict=False):
            rows = curves[curves["noise"] == noise]
            draw_lines(upper, rows, shown, "accuracy")
            draw_lines(lower, rows, shown, "difference")
            upper.set(title=noise, ylim=(0, 102), ylabel="Correct (%)")
            lower.set(xlabel="SNR (dB)", ylabel="Minus baseline (points)")
            lower.axhline(0, color="0.8", lw=1, zorder=0)
        for axes in columns[len(noises) :].flat:
            axes.set_axis_off()
        handles = grid[0, 0].containers
        figure.legend(handles, shown, loc="outside lower center")
    return figure


def draw_lines(axes: Any, rows: pd.DataFrame, shown: Sequence[str], measure: str) -> None:
    levels = np.unique(rows["snr_db"])
    places = np.nan_to_num(levels, posinf=0)
    gap = np.diff(places).min() if len(places) > 1 else 1
    for number, name in enumerate(shown):
        value, lengths = bars(rows[rows["run"] == name], measure)
        beside = 0.035 * gap * (number - (len(shown) - 1) / 2)  # or the bars would hide each other
        style = {"color": f"C{number}", "marker": "o", "ms": 4, "elinewidth": 0.7}
        axes.errorbar(places + beside, value, lengths, **style)
    axes.set_xlim(places[0] - gap / 2, places[-1] + gap / 2)
    if len(levels) <= 9:
        axes.set_xticks(places, [f"{snr_db:g}" for snr_db in levels])
