"""A comparison's tables as text, with their figures and captions."""

from typing import Any

import numpy as np
import pandas as pd

from ..base.tables import points
from ..components.analysis import Finding
from ..stats.intervals import held_fixed
from .measures import Measures
from .pictures import draw_curves, draw_ranking

MAX_ROWS_SHOWN = 30


def findings_of(measures: Measures, srt_share: float) -> dict[str, Finding]:
    """By the name of each one's CSV file."""
    ranking, curves, pairs = measures.ranking(), measures.curves(), measures.pairs()
    thresholds, shown = measures.thresholds(srt_share), [run.name for run in measures.shown]
    baseline = measures.baseline.name
    return {
        "ranking": Finding(
            ranking,
            draw_ranking(ranking, shown, baseline),
            ranking_text(ranking, baseline),
            ranking_caption(measures, ranking),
        ),
        "curves": Finding(
            curves,
            draw_curves(curves, shown),
            caption="Each run at its last step, and its paired difference from the baseline. Bars "
            "are 95% intervals.",
        ),
        "pairs": Finding(
            pairs,
            summary=pairs_text(pairs),
            caption="The first run minus the other, in points, on the same trials. The intervals "
            "are not widened for the number of pairs.",
        ),
        "thresholds": Finding(
            thresholds,
            summary=thresholds_text(thresholds[thresholds["run"].isin(shown)]),
            caption=f"The speech reception threshold (SRT) is the SNR at {100 * srt_share:g}% "
            "correct, so lower is better. It is never extrapolated: to find one beyond the range, "
            "widen --snr or change --srt-at. Brackets hold 95% jackknife intervals, where the "
            "threshold stays in range without each group of speakers or backgrounds.",
        ),
    }


def as_text(table: pd.DataFrame, line: Any) -> pd.DataFrame:
    return pd.DataFrame([line(row) for _, row in table.iterrows()])


def ranking_text(ranking: pd.DataFrame, baseline: str) -> pd.DataFrame:
    def line(row: pd.Series) -> dict[str, str]:
        return {
            "Run": row["run"],
            "Rank": str(row["rank"]),
            "Correct (%)": points(row, "accuracy", ".1f"),
            "Minus baseline": points(row, "difference") or "(baseline)",
            "Gain": points(row, "gain"),
            "ms per trial": f"{row['ms_per_trial']:.1f}",
            "Told": row["told"],
        }

    text = as_text(ranking[(ranking.index < MAX_ROWS_SHOWN) | (ranking["run"] == baseline)], line)
    return text.loc[:, (text != "").any()]


def ranking_caption(measures: Measures, ranking: pd.DataFrame) -> str:
    over = "the noisy conditions" if measures.noisy.any() else "clean speech"
    fixed = " and ".join(held_fixed(measures.trials))
    hardware = ranking["hardware"].unique()
    sentences = [
        f"Means over {over}, at each run's last step. Differences are paired, in points, and gain "
        "is over the run's own step 0. Brackets hold 95% intervals over speakers and backgrounds"
        + (f", with {fixed} held fixed." if fixed else "."),
        f"Time is from waveforms to the decision in a run's quickest batch, on {hardware[0]}."
        if len(hardware) == 1
        else f"The times are not comparable: they were taken on {' and '.join(hardware)}.",
    ]
    if (ranking["told"] != "").any():
        sentences.append("Told is what a model was given besides the sound.")
    if len(ranking) > MAX_ROWS_SHOWN:
        sentences.append(
            f"These are the best of {len(ranking):,}, so luck flatters them. Confirm the one that "
            "you choose on other speakers."
        )
    return " ".join(sentences)


def pairs_text(pairs: pd.DataFrame) -> pd.DataFrame:
    def line(row: pd.Series) -> dict[str, str]:
        return {"Run": row["run"], "Other": row["other"], "Difference": points(row, "difference")}

    return as_text(pairs, line)


def thresholds_text(thresholds: pd.DataFrame) -> pd.DataFrame:
    def line(row: pd.Series) -> dict[str, str]:
        beyond = {np.inf: "above the range", -np.inf: "below the range"}.get(row["srt_db"])
        return {
            "Run": row["run"],
            "Noise": row["noise"],
            "SRT (dB)": beyond or points(row, "srt_db", scale=1),
            "Minus baseline": points(row, "difference_db", scale=1),
        }

    return as_text(thresholds, line)
