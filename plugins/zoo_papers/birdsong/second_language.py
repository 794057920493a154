"""Words learned with the precisions of four ages of acquisition are heard in pink noise."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import zoo

from .material import Material, about, squared
from .tables import Section, as_text, mean_over, proportion, read

# Causal and hidden log-precisions at level 1, from the supplement.
GROUPS = {"native": (6.75, 0.25), "early": (4.75, 2.25), "mid": (4.5, 2.5), "late": (4.25, 2.75)}
BASELINE_DB, *SNRS_DB = (-30, -15, 0, 15, 30)
SWEEPS = (1, 2, 8)
WORTH_NOTING = 1


def study(material: Material) -> dict[str, pd.DataFrame]:
    agent, items = material.agent(), material.single_clips()
    words = agent.hear(material.mixtures(items))
    noisy = np.array(
        [agent.hear(material.mixtures(items, "pink", float(db))) for db in (BASELINE_DB, *SNRS_DB)]
    )
    tables = []
    for sweeps, group in zoo.track([*product(SWEEPS, GROUPS)], "Learning"):
        drives = agent.learn(words, GROUPS[group], sweeps)
        baseline, *errors = squared(agent.recognise(noisy, drives).causal_errors)
        tables += [
            about(
                items, sweeps=sweeps, group=group, snr_db=db, accuracy=100 * (1 - error / baseline)
            )
            for db, error in zip(SNRS_DB, errors, strict=True)
        ]
    return {"clips": pd.concat(tables)}


def conclude(folder: Path) -> Section:
    clips = read(folder / "second-language/clips.csv")
    accuracy = clips.set_index(["sweeps", "group", "snr_db", "speaker", "item"])[
        "accuracy"
    ].sort_index()
    worst, best, brief, full = SNRS_DB[0], SNRS_DB[-1], SWEEPS[0], SWEEPS[-1]
    by_age = accuracy[brief].xs(best, level="snr_db").unstack("group")[[*GROUPS]]
    ordered = (by_age.diff(axis=1).iloc[:, 1:] < 0).all(axis=1)
    claims = [
        zoo.Claim(
            "Accuracy rises with SNR",
            "supplement",
            f"Native accuracy at {best} dB less that at {worst} dB, fully learned (points)",
            mean_over(accuracy[full, "native", best] - accuracy[full, "native", worst], "speaker"),
            "speakers",
            above=0,
        ),
        *(
            zoo.Claim(
                f"Late learners do worse than native ones, {when}",
                "supplement; the amount of learning is ours",
                f"Native accuracy at {best} dB less that of the late group (points)",
                mean_over(
                    accuracy[sweeps, "native", best] - accuracy[sweeps, "late", best], "speaker"
                ),
                "speakers",
                above=WORTH_NOTING,
            )
            for sweeps, when in ((brief, "after one sweep"), (full, "after learning in full"))
        ),
        zoo.Claim(
            "All four groups fall in the order of their ages, after one sweep",
            "supplement; the amount of learning is ours",
            f"Per cent of clips for which they do, at {best} dB",
            proportion(ordered.reset_index(name="ordered"), "ordered"),
            "speakers",
            above=50,
        ),
    ]
    table = clips.pivot_table("accuracy", ["sweeps", "group"], "snr_db", sort=False)
    with zoo.new_figure(10, 3.2) as figure:
        row = figure.subplots(1, len(SWEEPS), sharey=True)
        for axes, sweeps in zip(row, SWEEPS, strict=True):
            for group in GROUPS:
                axes.plot(table.loc[sweeps, group], "o-", ms=4, label=group)
            axes.set(title=f"At most {sweeps} sweep(s)", xlabel="SNR (dB)", xticks=SNRS_DB)
        row[0].set_ylabel("Accuracy (%)")
        zoo.legend_beside(row[-1])
    caption = (
        "Each module hears the clip that it learned. As in the supplement, accuracy is not words "
        "correct, but the per cent by which the causal score lies below its value at "
        f"{BASELINE_DB} dB. {clips['accuracy'].isna().sum()} filters diverged."
    )
    shown = as_text(table.rename(columns="{} dB".format).rename_axis(["Sweeps", "Group"]))
    return claims, [zoo.Exhibit("second-language", "A second language", caption, figure, [shown])]
