"""A module of 25 populations learns a sentence, and hears it among competing talkers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import zoo

from .material import SENTENCE_RATE_HZ, Material, squared
from .tables import Section, as_text, draw_sheet, mean_over, read, sheet

POPULATIONS = 25
STEPS = 365  # each population leads for about 14.4
COMPETITORS = (1, 3)
# By the number of competitors. The supplement says only that causal precisions were lowered.
SETTINGS = {
    "lowered": {n: {"causal": (log, log)} for n, log in ((0, 4), (1, 3), (3, 2))},
    "sensory lowered": {n: {"causal": (log, 3)} for n, log in ((0, 4), (1, 3), (3, 2))},
    "fixed": {n: {"causal": (3, 3)} for n in (0, 1, 3)},
    "loose sequence": {n: {"causal": (7, 5), "hidden": (7, 0)} for n in (0, 1, 3)},
}
MAIN = "lowered"
END_SHARE = 0.2


def study(material: Material) -> dict[str, pd.DataFrame]:
    options, rate_hz = material.options, SENTENCE_RATE_HZ
    agent = material.agent(rate_hz=rate_hz, populations=POPULATIONS, word_steps=STEPS)
    sentences = {name: zoo.Mixture(s, s, rate_hz) for name, s in material.sentences.items()}
    clear = agent.hear([*sentences.values()])
    drives, bands = agent.feedback.learn(clear), clear.shape[-1]

    # Each is [sentences, draws, steps, bands], by the competitors and whether the target speaks.
    heard = {(0, True): clear[:, None]}
    for talkers in COMPETITORS:
        babble = zoo.create("noise", "babble", talkers=talkers)
        everyone = babble.backgrounds(material.corpus, None, rate_hz)
        as_loud_each = zoo.Condition(babble, -10 * np.log10(talkers))
        mixed = [
            zoo.mix_trial(
                one.speech,
                rate_hz,
                as_loud_each,
                everyone.without([name]),
                options.seed,
                name,
                draw,
            )
            for name, one in sentences.items()
            for draw in range(options.draws)
        ]
        absent = [replace(one, sound=one.sound - one.speech) for one in mixed]
        for present, mixtures in ((True, mixed), (False, absent)):
            heard[talkers, present] = agent.hear(mixtures).reshape(len(clear), -1, STEPS, bands)

    tables, example = [], []
    _, unaided = agent.backbone.module.generate(drives[0], STEPS)
    at_ends = np.abs(np.linspace(-1, 1, STEPS)) > 1 - 2 * END_SHARE
    for setting, log_precisions in zoo.track([*SETTINGS.items()], "Listening"):
        for (talkers, present), words in heard.items():
            trace = agent.recognise(words, drives[:, None], **log_precisions[talkers])
            leaders = trace.causes.argmax(axis=-1)
            if not talkers:
                in_quiet, lost_in_quiet = leaders, trace.diverged
            agrees, lost = leaders == in_quiet, trace.diverged | lost_in_quiet
            measures = {
                "agreement": 100 * agrees.mean(axis=-1),
                "at_ends": 100 * agrees[..., at_ends].mean(axis=-1),
                "in_middle": 100 * agrees[..., ~at_ends].mean(axis=-1),
                "in_order": 100 * np.apply_along_axis(share_in_order, -1, leaders),
                "in_order_unaided": 100 * share_in_order(unaided.argmax(axis=-1)),
                "error1": squared(trace.causal_errors[..., :bands]),
                "error2": squared(trace.causal_errors[..., bands:]),
            }
            case = {"setting": setting, "competitors": talkers, "present": int(present)}
            talker = np.repeat([*sentences], words.shape[1])
            rows = {
                name: np.where(lost, np.nan, values).ravel() for name, values in measures.items()
            }
            tables.append(pd.DataFrame({"sentence": talker, **case, **rows}))
            if setting == MAIN:
                example.append(sheet(words[0, 0], **case, panel="heard"))
                example.append(sheet(trace.causes[0, 0], **case, panel="sequence"))
    return {"trials": pd.concat(tables), "example": pd.concat(example)}


def share_in_order(leaders: np.ndarray) -> float:
    """The share of the populations that lead in their turn, counted until one is missed."""
    awaited = 0
    for leader in leaders:
        awaited += leader == awaited
    return awaited / POPULATIONS


def conclude(folder: Path) -> Section:
    trials = read(folder / "cocktail/trials.csv")
    means = trials.groupby(["setting", "competitors", "present", "sentence"], sort=False).agg(
        pd.Series.mean, skipna=False
    )
    main = {case: rows.droplevel([0, 1]) for case, rows in means.loc[MAIN].groupby(level=[0, 1])}
    quiet, one, three = (main[talkers, 1] for talkers in (0, *COMPETITORS))
    without_one, without_three = (main[talkers, 0] for talkers in COMPETITORS)
    growth = np.log2(three[["error1", "error2"]] / quiet[["error1", "error2"]])

    def claim(
        text: str,
        measure: str,
        effect: pd.Series,
        above: float = 0,
        control: pd.Series | None = None,
    ) -> zoo.Claim:
        null = None if control is None else mean_over(control, "sentence")
        return zoo.Claim(
            text,
            "caption; the precisions are ours",
            measure,
            mean_over(effect, "sentence"),
            "sentences",
            above,
            control=null,
        )

    claims = [
        claim(
            "A clear sentence's sequence is recovered fully",
            "Per cent of the 25 populations that lead in their turn. The control is the "
            "channel running free, which hears nothing",
            quiet["in_order"],
            above=90,
            control=quiet["in_order_unaided"],
        ),
        claim(
            "With one competitor it is recovered in part",
            "Steps whose leading population is that of the clear run, less the same with the "
            "target silent (points)",
            one["agreement"] - without_one["agreement"],
        ),
        claim(
            "With three it is recovered less",
            "That agreement with one competitor, less that with three (points)",
            one["agreement"] - three["agreement"],
        ),
        claim(
            "With three, some of it is still recovered",
            "That agreement with three competitors, less the same with the target silent (points)",
            three["agreement"] - without_three["agreement"],
        ),
        claim(
            "With three it is recovered best near its ends",
            "Agreement in the first and last fifths, less that between (points). The control has "
            "the target silent",
            three["at_ends"] - three["in_middle"],
            control=without_three["at_ends"] - without_three["in_middle"],
        ),
        claim(
            "The difficulty shows at level 2 rather than level 1",
            "Doublings of level 2's causal error from no competitor to three, less level 1's",
            growth["error2"] - growth["error1"],
        ),
    ]
    example = read(folder / "cocktail/example.csv").query("present == 1 or competitors == 3")
    with zoo.new_figure(11, 4.2) as figure:
        cases = example.groupby(["competitors", "present"], sort=False)
        grid = figure.subplots(2, len(cases), sharex=True, sharey="row", height_ratios=(1, 2))
        for (upper, lower), ((talkers, present), rows) in zip(grid.T, cases, strict=True):
            draw_sheet(upper, rows[rows["panel"] == "heard"], vmin=0)
            draw_sheet(lower, rows[rows["panel"] == "sequence"], vmin=0, vmax=1, origin="lower")
            upper.set_title(f"{talkers} competing" + ("" if present else ", target silent"))
            lower.set_xlabel("Step")
        grid[0, 0].set_ylabel("Band")
        grid[1, 0].set_ylabel("Population")
    names = {"agreement": "Agreement (%)", "in_order": "In their turn (%)"}
    names |= {"error1": "Level-1 error", "error2": "Level-2 error"}
    table = means.groupby(level=[0, 1, 2], sort=False)[[*names]].mean().rename(columns=names)
    table = table.rename({1: "speaks", 0: "silent"}, level=2)
    caption = (
        "The figure is the first sentence in its first draw, whatever the outcome. "
        "Each competitor is as loud as the target. The figure and the claims have both causal "
        "log-precisions lowered from 4 to 3 and 2 as competitors are added. The table also lowers "
        "only the sensory one, holds both at 3, and loosens the sequence as for fast speech. "
        f"{trials['error1'].isna().sum()} filters diverged."
    )
    shown = as_text(table.rename_axis(["Precisions", "Competitors", "Target"]))
    return claims, [zoo.Exhibit("cocktail", "The cocktail party", caption, figure, [shown])]
