"""The leaderboard as Markdown."""

import pandas as pd

from ..base.pages import render_page
from ..base.tables import points
from ..running.titles import corpus_name
from ..stats.intervals import held_fixed
from .standings import Entrant


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(cell.replace('|', '/') for cell in row)} |" for row in rows)


def headline(row: pd.Series) -> dict[str, str]:
    return {
        "Told": row["told"],
        "Correct (%)": points(row, "accuracy", ".1f"),
        "Gain": points(row, "gain"),
        "Shuffled gain": points(row, "shuffled_gain"),
        "Over shuffled": points(row, "over_shuffled"),
        "Gain if clean": points(row, "clean_gain"),
        "ms per trial": f"{row['ms_per_trial']:.1f}",
    }


def as_markdown(table: pd.DataFrame, sample: Entrant, command: str, steps: int) -> str:
    names = table[["backbone", "feedback", "dynamics"]].rename(columns=str.capitalize)
    conditions = table.loc[:, "clean_gain":].iloc[:, 1:].map(lambda share: f"{100 * share:.1f}")
    record, trials = sample.run.record, sample.run.trials
    return render_page(
        "leaderboard.md",
        command=command,
        data=corpus_name(record),
        synthetic=record["synthetic"],
        clips=trials["item"].nunique(),
        speakers=trials["speaker"].nunique(),
        steps=steps,
        fixed=" and ".join(held_fixed(trials)),
        hardware=sample.timing["hardware"],
        headline=markdown(names.join(table.apply(headline, axis=1, result_type="expand"))),
        conditions=markdown(names.join(conditions)),
    ).decode()
