"""Which word is heard for which."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import zoo

MAX_WORDS_NAMED = 40
COMMONEST_SHOWN = 5
NO_WORD = "(diverged)"


class Confusion(zoo.Analysis):
    """How often each word is heard as each other. Pairs that never occur have no row."""

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        trials, cell = evidence.trials, ["noise", "snr_db", "step", "label"]
        table = trials.groupby([*cell, "predicted"]).size().rename("count").reset_index()
        table["proportion"] = table["count"] / table.groupby(cell)["count"].transform("sum")

        last, labels = table["step"].max(), evidence.model.backbone.labels
        shares = {step: pooled(table[table["step"] == step], labels) for step in sorted({0, last})}
        wrong = shares[last].stack().sort_values(ascending=False, kind="stable")
        pairs = [pair for pair, share in wrong.items() if pair[0] != pair[1] and share > 0]
        summary = pd.DataFrame(
            [
                [
                    said,
                    heard or NO_WORD,
                    *(f"{100 * s.loc[said, heard]:.1f}" for s in shares.values()),
                ]
                for said, heard in pairs[:COMMONEST_SHOWN]
            ],
            columns=["Said", "Heard", *(f"Step {step}" for step in shares)],
        )
        caption = "The commonest confusions, in per cent of a word's trials, over all conditions."
        return zoo.Finding(table, draw(shares), summary, caption)


def pooled(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Said x heard, with a last column for no word."""
    counts = rows.pivot_table("count", "label", "predicted", "sum", fill_value=0)
    said = [label for label in labels if label in counts.index]
    return counts.div(counts.sum(axis=1), axis=0).reindex(said, columns=[*labels, ""], fill_value=0)


def draw(shares: dict[int, pd.DataFrame]) -> Any:
    sheets = {
        f"Step {step} (%)": (100 * share.iloc[:, :-1], "Blues", 0, 100)
        for step, share in shares.items()
    }
    if len(shares) > 1:
        change = 100 * (shares[max(shares)] - shares[0]).iloc[:, :-1]
        reach = max(1, np.abs(change.to_numpy()).max())
        sheets["Change (points)"] = change, "RdBu", -reach, reach
    with zoo.new_figure(4 * len(sheets), 3.6) as figure:
        row = figure.subplots(1, len(sheets), squeeze=False)[0]
        for axes, (title, (sheet, colours, low, high)) in zip(row, sheets.items(), strict=True):
            figure.colorbar(axes.imshow(sheet, cmap=colours, vmin=low, vmax=high, aspect="auto"))
            axes.set(title=title, xlabel="Heard", ylabel="Said")
            if sheet.shape[1] <= MAX_WORDS_NAMED:
                size = min(9, 170 / sheet.shape[1])
                axes.set_xticks(range(sheet.shape[1]), sheet.columns, rotation=90, fontsize=size)
                axes.set_yticks(range(len(sheet)), sheet.index, fontsize=size)
    return figure
