"""Draws docs/figures/models.svg: four models on the same trials of real speech.

python scripts/readme_figure.py
"""

from pathlib import Path

import zoo
from zoo.base.figures import render

TRIALS = {"data": "speech-commands-mini", "noise": "pink,scene,babble"}
MODELS = {
    "Kell, trained in noise, with Predify": {"backbone": "kell", "dynamics": "predify"},
    "Kell, trained in quiet, with precision dynamics": {"backbone": "kell.quiet"},
    "Kell, trained in quiet, feedforward": {"backbone": "kell.quiet", "dynamics": "feedforward"},
    "Birdsong model, with DEM": {"backbone": "birdsong"},
}
TITLES = {"pink": "Pink noise", "scene": "Everyday scenes", "babble": "Babble"}

with zoo.new_figure(9, 3.6) as figure:
    panels = dict(zip(TITLES, figure.subplots(1, len(TITLES), sharey=True), strict=True))
    for name, model in MODELS.items():
        last = zoo.run(**TRIALS, **model).accuracy.query("step == step.max()")
        for noise, rows in last.groupby("noise"):
            snrs_db, axes = rows["snr_db"], panels[noise]
            (line,) = axes.plot(snrs_db, 100 * rows["accuracy"], marker="o", ms=4, label=name)
            band = 100 * rows["accuracy_low"], 100 * rows["accuracy_high"]
            axes.fill_between(snrs_db, *band, color=line.get_color(), alpha=0.15, lw=0)
            axes.set(title=TITLES[noise], xlabel="SNR (dB)", xticks=snrs_db, ylim=(0, 100))
    panels["pink"].set_ylabel("Words correct (%)")
    figure.legend(handles=panels["pink"].lines, loc="outside lower center", ncols=2)
(Path(__file__).parent.parent / "docs/figures/models.svg").write_bytes(render(figure, "svg"))
