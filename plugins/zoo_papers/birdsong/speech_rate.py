"""Modules hear the clips that they learned, compressed by a quarter."""

from pathlib import Path

import numpy as np
import pandas as pd

import zoo
from zoo_birdsong import stretch, warped_distances

from .material import Material, about, squared
from .tables import Section, as_text, proportion, read, sheet

COMPRESSION = 0.75
# Causal and hidden at level 1, then at level 2. The supplement gives only level 2's 5 and 0.
SETTINGS = {
    ", ".join(map(str, logs)): logs
    for logs in ((7, 7, 5, 0), (7, 7, 3, 20), (3, 12, 5, 0), (3, 12, 3, 20), (7, 0, 5, 0))
}
LEVEL_1 = {"set to follow the sound": "7, 7", "as in recognition": "3, 12"}
SCORES = {"hidden2": "Level-2 hidden score", "causal": "Causal score", "dtw": "DTW"}


def study(material: Material) -> dict[str, pd.DataFrame]:
    agent, items = material.agent(), material.single_clips()
    words = agent.hear(material.mixtures(items))
    by_speaker = (len(material.speakers), -1)
    drives = agent.feedback.learn(words)
    drives = drives.reshape(*by_speaker, *drives.shape[1:])
    words = words.reshape(*by_speaker, *words.shape[1:])
    fast, own = stretch(words, round(COMPRESSION * words.shape[2])), np.arange(words.shape[1])
    warped = [
        warped_distances(heard, np.ascontiguousarray(known.transpose(1, 2, 0)))
        for heard, known in zip(fast, words, strict=True)
    ]
    tables, example = [], []
    for setting, logs in SETTINGS.items():
        trace = agent.recognise(
            fast[:, :, None], drives[:, None], causal=logs[::2], hidden=logs[1::2]
        )
        costs = {
            "hidden2": squared(trace.hidden_errors[..., words.shape[-1] :]),
            "causal": squared(trace.causal_errors),
            "dtw": np.array(warped),
        }
        right = {
            name: ((cost.argmin(axis=-1) == own) & ~np.isnan(cost).any(axis=-1)).ravel().astype(int)
            for name, cost in costs.items()
        }
        causes = trace.causes[:, own, own]
        finished = (causes.argmax(axis=-1) == causes.shape[-1] - 1).any(axis=-1)
        diverged = trace.diverged.any(axis=-1).ravel().astype(int)
        tables.append(
            about(
                items,
                setting=setting,
                **right,
                finished=finished.ravel().astype(int),
                diverged=diverged,
            )
        )
        example.append(sheet(causes[0, 0], label=items[0].label, setting=setting))
    return {"clips": pd.concat(tables), "example": pd.concat(example)}


def conclude(folder: Path) -> Section:
    clips = read(folder / "speech-rate/clips.csv")
    example, under = read(folder / "speech-rate/example.csv"), dict(list(clips.groupby("setting")))
    claims = []
    for when, level1 in LEVEL_1.items():
        loose, firm = f"{level1}, 5, 0", f"{level1}, 3, 20"
        claims += [
            zoo.Claim(
                f"A fast word's own module has the least level-2 hidden error, with level 1 {when}",
                "caption; level 1's precisions are ours",
                f"Per cent of words for which it does, at log-precisions {loose}",
                proportion(under[loose], "hidden2"),
                "speakers",
                above=50,
            ),
            zoo.Claim(
                f"Low precision at level 2 lets the sequence keep up, with level 1 {when}",
                "supplement; level 1's precisions are ours",
                f"Per cent of words in which the last population gets to lead, at {loose}. The "
                f"control is at {firm}",
                proportion(under[loose], "finished"),
                "speakers",
                above=50,
                control=proportion(under[firm], "finished"),
            ),
        ]
    with zoo.new_figure(11, 2.4) as figure:
        row = figure.subplots(1, len(SETTINGS), sharey=True)
        for axes, (setting, rows) in zip(row, example.groupby("setting", sort=False), strict=True):
            axes.plot(rows.pivot(index="time", columns="unit", values="value"))
            axes.set(title=setting, xlabel="Step")
        row[0].set_ylabel("Populations' output")
    names = SCORES | {"finished": "Last population led", "diverged": "Diverged"}
    table = 100 * clips.groupby("setting", sort=False)[[*names]].mean().rename(columns=names)
    caption = (
        "Per cent of words recognised among their speaker's own, when each learned clip is heard "
        "in 75 steps instead of 100. Log-precisions are causal and hidden at level 1, then at "
        f"level 2. The figure is the right module's sequence for one {example['label'][0]!r}."
    )
    shown = as_text(table.rename_axis("Log-precisions"), 0)
    return claims, [zoo.Exhibit("speech-rate", "Fast speech", caption, figure, [shown])]
