"""A module learns one clip, and then generates it unaided."""

from pathlib import Path

import numpy as np
import pandas as pd

import zoo

from .material import Material, about, squared
from .tables import Section, draw_sheet, mean_over, read, sheet


def study(material: Material) -> dict[str, pd.DataFrame]:
    agent, items = material.agent(), material.single_clips()
    words = agent.hear(material.mixtures(items))
    posteriors, module = agent.feedback.invert(words), agent.backbone.module
    runs = [module.generate(np.asarray(one.parameters.mean), words.shape[1]) for one in posteriors]
    generated = np.array([output for output, _ in runs])
    by_speaker = generated.reshape(len(material.speakers), -1, *words.shape[1:])
    another = np.roll(by_speaker, 1, axis=1).reshape(words.shape)
    variance = squared(words - words.mean(axis=1, keepdims=True))
    explained = {
        name: 100 * (1 - squared(words - output) / variance)
        for name, output in (("explained", generated), ("by_another_word", another))
    }
    shown = {"heard": words[0], "generated": generated[0], "populations": runs[0][1]}
    example = [sheet(values, label=items[0].label, panel=name) for name, values in shown.items()]
    return {
        "clips": about(items, **explained, converged=[int(one.converged) for one in posteriors]),
        "example": pd.concat(example),
    }


def conclude(folder: Path) -> Section:
    clips = read(folder / "regeneration/clips.csv").set_index("speaker")
    example = read(folder / "regeneration/example.csv")
    claim = zoo.Claim(
        "A module learns a word, and generates it unaided",
        "recalled",
        "Per cent of the bands' variance over time that the free run explains. The control is "
        "the module of another word",
        mean_over(clips["explained"], "speaker"),
        "speakers",
        above=50,
        control=mean_over(clips["by_another_word"], "speaker"),
    )
    panels = dict(list(example.groupby("panel")))
    with zoo.new_figure(10, 2.8) as figure:
        heard, generated, populations = figure.subplots(1, 3, sharex=True)
        for axes, name in ((heard, "heard"), (generated, "generated")):
            draw_sheet(axes, panels[name], vmin=0, vmax=panels["heard"]["value"].max())
            axes.set(title=name.capitalize(), xlabel="Step", ylabel="Band, highest at the top")
        populations.plot(panels["populations"].pivot(index="time", columns="unit", values="value"))
        populations.set(title="The populations that drive it", xlabel="Step", ylabel="Share")
    caption = (
        f"One clip of {example['label'][0]!r}, learned by DEM from a zero-mean prior. Learning "
        f"converged for {clips['converged'].sum()} of {len(clips)} clips. The rest are kept too."
    )
    return [claim], [zoo.Exhibit("regeneration", "Learning a word", caption, figure)]
