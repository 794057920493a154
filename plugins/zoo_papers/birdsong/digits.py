"""Word recognition under cross-validation, in quiet and in white noise, through `zoo.run`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import zoo

from .material import FAITHFUL, LIGHT, Material
from .tables import Section, proportion, read

SNRS_DB = (30, 20, 10)
PLAIN, SUBTRACTED = "no subtraction", "subtraction"
TEMPLATE = "nearest template, subtraction"
# Each variant's changes to the dynamics, and its noises.
SHARED = {PLAIN: ({}, "clean,white"), SUBTRACTED: ({"subtract_noise": True}, "white")}
VARIANTS: dict[str, dict[str, tuple[dict[str, Any], str]]] = {
    FAITHFUL: {**SHARED, "sensory score": ({"score": "sensory"}, "clean")},
    LIGHT: {
        **SHARED,
        "causal score": ({"score": "causal"}, "clean"),
        TEMPLATE: ({"shortlist": 1, "subtract_noise": True}, "clean,white"),
    },
}
PUBLISHED_WER = {PLAIN: (1.6, 7.4, 26.8, 56), SUBTRACTED: (1.6, 3.6, 5, 11.2)}
MARGIN = 2


class Fold(zoo.Corpus):
    """Some takes to test on. The others give the noise's offset, and so are the fit split."""

    def __init__(self, corpus: zoo.Corpus, items: Sequence[zoo.Item], tested: np.ndarray) -> None:
        super().__init__()
        self.rate_hz, self.synthetic = corpus.rate_hz, corpus.synthetic
        self._items = [
            replace(item, split="test" if test else "fit")
            for item, test in zip(items, tested, strict=True)
        ]

    def items(self) -> Sequence[zoo.Item]:
        return self._items


def folder_name(model: str, takes: str) -> str:
    return f"digits-{'faithful' if model == FAITHFUL else 'light'}-{takes}"


def study(material: Material, model: str, takes: str) -> dict[str, pd.DataFrame]:
    options, agent, items = material.options, material.agent(model), material.sets[takes]
    words = agent.hear(material.mixtures(items))
    targets = np.array([material.labels.index(item.label) for item in items])
    folds = np.arange(len(items)) % options.takes * options.folds // options.takes
    drives = agent.feedback.learn(words)  # from each clip alone, so it serves every fold
    tables = []
    for fold in zoo.track(range(options.folds), "Folds"):
        taught = folds != fold
        agent.backbone.remember(words[taught], targets[taught])
        agent.feedback.form_modules(words[taught], targets[taught], drives[taught])
        agent.backbone.trained = agent.feedback.trained = True
        for variant, (changes, noise) in VARIANTS[model].items():
            with zoo.quietly():
                result = zoo.run(
                    backbone=agent.backbone,
                    feedback=agent.feedback,
                    dynamics={
                        "name": "dem",
                        **dict(agent.dynamics),
                        "subtract_noise": False,
                        **changes,
                    },
                    data=Fold(material.corpus, items, ~taught),
                    noise=noise,
                    snr=SNRS_DB,
                    seed=options.seed,
                    device="cpu",
                    known_speakers=True,
                )
            trials = result.findings["baseline"].details["trials"]
            tables.append(trials.assign(fold=fold, model=model, takes=takes, variant=variant))
    return {"trials": pd.concat(tables)}


class Trials:
    def __init__(self, folder: Path) -> None:
        trials = pd.concat(map(read, sorted(folder.glob("digits-*/trials.csv"))))
        self.all = trials.assign(wrong=1 - trials["correct"], dtw_wrong=1 - trials["dtw_correct"])

    def of(self, model: str, snr_db: float = np.inf, variant: str = PLAIN) -> pd.DataFrame:
        """Both sets of takes together, in one order."""
        rows = self.all.query("model == @model and snr_db == @snr_db and variant == @variant")
        return rows.sort_values("item")


def excess(rows: pd.DataFrame, other: pd.Series) -> zoo.Estimate:
    return zoo.Design(rows).difference(rows["wrong"].to_numpy() - other.to_numpy()) * 100


def claims(trials: Trials) -> Iterator[zoo.Claim]:
    def near_the_paper(text: str, source: str, rows: pd.DataFrame, published: float) -> zoo.Claim:
        measure = (
            f"Word error rate (%), within {MARGIN} times the paper's {published:g}. "
            "The control is dynamic time warping"
        )
        bound, baseline = MARGIN * published, proportion(rows, "dtw_wrong")
        return zoo.Claim(
            text,
            source,
            measure,
            proportion(rows, "wrong"),
            "speakers",
            below=bound,
            control=baseline,
        )

    for model, name in ((FAITHFUL, "The faithful model"), (LIGHT, "The light model")):
        ours = "" if model == FAITHFUL else ", for our configuration"
        clean, noisy = trials.of(model), trials.of(model, SNRS_DB[-1])
        subtracted = trials.of(model, SNRS_DB[-1], SUBTRACTED)
        yield near_the_paper(
            f"{name} recognises digits about as well as the paper's",
            f"recalled{ours}",
            clean,
            PUBLISHED_WER[PLAIN][0],
        )
        yield zoo.Claim(
            f"{name} errs more in white noise",
            f"supplement{ours}",
            "Word error rate at 10 dB without subtraction, less that in quiet (points)",
            excess(noisy, clean["wrong"]),
            "speakers",
            above=0,
        )
        yield zoo.Claim(
            f"{name} is helped by subtracting the average noise",
            f"supplement{ours}",
            "Word error rate at 10 dB without subtraction, less that with it (points)",
            excess(noisy, subtracted["wrong"]),
            "speakers",
            above=0,
        )
        yield near_the_paper(
            f"{name} then does about as well at 10 dB as the paper's",
            f"recalled{ours}",
            subtracted,
            PUBLISHED_WER[SUBTRACTED][-1],
        )
    clean, noisy = trials.of(LIGHT), trials.of(LIGHT, SNRS_DB[-1], SUBTRACTED)
    for rows, when, snr_db in ((clean, "in quiet", np.inf), (noisy, "at 10 dB", SNRS_DB[-1])):
        rivals = {
            "dynamic time warping": rows["dtw_wrong"],
            "its own nearest template": trials.of(LIGHT, snr_db, TEMPLATE)["wrong"],
        }
        for rival, wrong in rivals.items():
            yield zoo.Claim(
                f"The light model beats {rival} {when}",
                "ours",
                "Its word error rate less the rival's (points). Both subtract any noise",
                excess(rows, wrong),
                "speakers",
                below=0,
            )


def conclude(folder: Path) -> Section:
    trials = Trials(folder)
    names = {"model": "Model", "takes": "Takes", "variant": "Variant"}
    rates = (
        100
        * trials.all.rename(columns=names)
        .groupby([*names.values(), "snr_db"], sort=False)[["wrong", "dtw_wrong"]]
        .mean()
    )
    cells = rates.apply(lambda row: "{:.1f} ({:.1f})".format(*row), axis=1).unstack(fill_value="")
    table = cells[[np.inf, *SNRS_DB]].set_axis(["Quiet", *(f"{db} dB" for db in SNRS_DB)], axis=1)
    with zoo.new_figure(10, 3.6) as figure:
        row = figure.subplots(1, 2, sharey=True)
        for axes, model in zip(row, (FAITHFUL, LIGHT), strict=True):
            for variant, line in ((PLAIN, ":"), (SUBTRACTED, "-")):
                points = [trials.of(model), *(trials.of(model, db, variant) for db in SNRS_DB)]
                curves = {
                    "DEM": [100 * rows["wrong"].mean() for rows in points],
                    "DTW": [100 * rows["dtw_wrong"].mean() for rows in points],
                    "Paper": PUBLISHED_WER[variant],
                }
                for colour, (name, curve) in zip(("C0", "C1", "0.5"), curves.items(), strict=True):
                    style = {"color": colour, "marker": "o", "ms": 4, "label": f"{name}, {variant}"}
                    axes.plot(table.columns, curve, line, **style)
            axes.set(title=model, xlabel="White noise")
        row[0].set_ylabel("Word error rate (%)")
        row[1].legend(fontsize="small", handlelength=3)
    diverged = (trials.all["status"] != "ok").sum()
    caption = (
        "Per cent of words wrong, with that of dynamic time warping (DTW) on the same features in "
        "brackets. The figure and the claims pool the sets of takes. The paper's figures are for "
        "another corpus, TI-46; those in quiet and with subtraction are recalled. "
        f"{diverged} trials diverged."
    )
    exhibit = zoo.Exhibit("digits", "Digits in white noise", caption, figure, [table.reset_index()])
    return [*claims(trials)], [exhibit]
