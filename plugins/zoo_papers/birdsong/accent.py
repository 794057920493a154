"""A module that learned one speaker's word adapts to another speaker's."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import zoo

from .material import Material, about, squared
from .tables import Section, as_text, mean_over, read

# Causal and hidden at level 1. The caption gives only the direction: the values are ours.
RATIOS = {"7, 0": (7, 0), "3.5, 3.5": (3.5, 3.5), "2, 5": (2, 5), "0, 7": (0, 7)}
HIGHEST, *_, LOWEST = RATIOS
SWEEPS = (1, 4)
REPETITIONS = 5
FOREIGN_SPEAKERS = 3


def study(material: Material) -> dict[str, pd.DataFrame]:
    agent, items = material.agent(), material.single_clips()
    count = len(items) // len(material.speakers)
    foreign = slice(count, count * (1 + FOREIGN_SPEAKERS))
    clips, items = agent.hear(material.mixtures(items)), items[foreign]
    native = np.tile(agent.feedback.learn(clips[:count]), (len(items) // count, 1, 1))
    heard = np.array(
        [clips[foreign], agent.hear(material.mixtures(material.single_clips(1)[foreign]))]
    )
    before = squared(agent.recognise(heard, native).causal_errors)

    tables = []
    for ratio, sweeps in zoo.track([*product(RATIOS, SWEEPS)], "Adapting"):
        drives = native
        for repetition in range(1, REPETITIONS + 1):
            drives = agent.learn(heard[0], RATIOS[ratio], sweeps, prior=drives)
            same, other = 100 * (1 - squared(agent.recognise(heard, drives).causal_errors) / before)
            case = {"ratio": ratio, "sweeps": sweeps, "repetition": repetition}
            tables.append(about(items, **case, cut=same, cut_on_another_take=other))
    return {"clips": pd.concat(tables)}


def conclude(folder: Path) -> Section:
    clips = read(folder / "accent/clips.csv")
    last = clips[clips["repetition"] == REPETITIONS].set_index(
        ["sweeps", "ratio", "label", "speaker"]
    )
    cut = last.sort_index().loc[SWEEPS[0]]
    over = "words, with the speakers held fixed"
    measure = f"Per cent by which {REPETITIONS} repetitions cut the causal score"
    claims = [
        zoo.Claim(
            "A module adapts to an accent if it trusts its senses",
            "caption; the precisions are ours",
            f"{measure}, at level-1 log-precisions {HIGHEST}",
            mean_over(cut.loc[HIGHEST, "cut"], "label"),
            over,
            above=50,
        ),
        zoo.Claim(
            "It does not if it trusts its own dynamics",
            "caption; the precisions are ours",
            f"{measure}, at {LOWEST}",
            mean_over(cut.loc[LOWEST, "cut"], "label"),
            over,
            below=25,
        ),
        zoo.Claim(
            "The adaptation carries over to another take",
            "ours",
            f"{measure} of a take that was not heard, at {HIGHEST}",
            mean_over(cut.loc[HIGHEST, "cut_on_another_take"], "label"),
            over,
            above=0,
        ),
    ]
    with zoo.new_figure(9, 3.2) as figure:
        row = figure.subplots(1, len(SWEEPS), sharey=True)
        for axes, (sweeps, some) in zip(row, clips.groupby("sweeps"), strict=True):
            for ratio, rows in some.groupby("ratio", sort=False):
                axes.plot(
                    [100, *(100 - rows.groupby("repetition")["cut"].mean())],
                    "o-",
                    ms=4,
                    label=ratio,
                )
            axes.set(title=f"At most {sweeps} sweep(s) of each repetition", xlabel="Repetition")
        row[0].set(ylabel="Causal score (% of the first)", ylim=(0, None))
        zoo.legend_beside(row[-1])
    names = {"cut": "Cut (%)", "cut_on_another_take": "Cut on another take (%)"}
    table = last.groupby(level=[0, 1], sort=False)[[*names]].mean().rename(columns=names)
    caption = (
        "The first speaker's modules hear other speakers' clips. Each repetition's prior on I is "
        "centred on the last outcome. Curves are named by level 1's causal and hidden "
        f"log-precisions. {clips['cut'].isna().sum()} filters diverged."
    )
    shown = as_text(table.rename_axis(["Sweeps", "Log-precisions"]))
    return claims, [zoo.Exhibit("accent", "Adapting to an accent", caption, figure, [shown])]
