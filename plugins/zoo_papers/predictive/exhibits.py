"""The counterparts of the paper's figures, and the comparisons that it lacks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

import zoo

from .results import ARMS, Results

RED_TO_BLUE = LinearSegmentedColormap.from_list("snr", ["tab:red", "tab:blue"])
BARS = "Bars are standard errors across starts, which say nothing of other speakers or scenes."


def analysis(name: str) -> Any:
    """Each draws its own table, so that a figure is the same here as in a run's report."""
    return zoo.Choice(name=name).resolve("analysis")[0]


def draw_relative_gain(axes: Any, starts: pd.DataFrame) -> None:
    by_snr = list(starts.assign(percent=100 * starts["relative_gain"]).groupby("snr_db"))
    axes.axhline(0, color="0.7", lw=1)
    for share, (snr_db, rows) in zip(np.linspace(0, 1, len(by_snr)), by_snr, strict=True):
        colour = RED_TO_BLUE(share)
        zoo.draw_curve(axes, rows, "step", "percent", color=colour, label=f"{snr_db:+g} dB")
    axes.set(xlabel="Step", ylabel="Relative gain (%)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    zoo.legend_beside(axes)


def gain_and_coefficients(results: Results, run: str) -> Any:
    with zoo.new_figure(9, 3.2) as figure:
        gain, coefficients = zoo.panels(figure, 1, 2)
        draw_relative_gain(gain.subplots(), results.table(run, "accuracy-starts"))
        analysis("coefficients").draw(coefficients, results.table(run, "coefficients"))
    return figure


def denoising_and_dimensions(results: Results) -> Any:
    with zoo.new_figure(11, 8.4) as figure:
        panels = zoo.panels(figure, 2, 1, height_ratios=(2, 1))
        for panel, name in zip(panels, ("denoising", "dimensionality"), strict=True):
            analysis(name).draw(panel, results.table("activity", name))
    return figure


def by_noise(results: Results) -> Any:
    starts, fitted = (results.table("paper", name) for name in ("accuracy-starts", "coefficients"))
    noises = list(starts.groupby("noise", sort=False))
    gains: list[Any] = []
    with zoo.new_figure(11, 2.9 * len(noises)) as figure:
        for row, (noise, rows) in zip(zoo.panels(figure, len(noises), 1), noises, strict=True):
            row.suptitle(noise, fontweight="bold")
            coefficients, curves = zoo.panels(row, 1, 2, width_ratios=(2, 3))
            analysis("coefficients").draw(coefficients, fitted[fitted["noise"] == noise])
            accuracy, gain = curves.subplots(1, 2)
            first = rows[rows["step"] == 0].assign(percent=100 * rows["accuracy"])
            zoo.draw_curve(accuracy, first, "snr_db", "percent", color="k")
            accuracy.set(xlabel="SNR (dB)", ylabel="Correct at step 0 (%)", ylim=(0, 102))
            accuracy.set_xticks(first["snr_db"].unique())
            draw_relative_gain(gain, rows)
            gains.append(gain)
        for gain in gains[1:]:
            gain.sharey(gains[0])
        gains[0].autoscale(axis="y")
    return figure


def controls(results: Results) -> zoo.Exhibit:
    noises, snrs_db = (results.trials[name].unique() for name in ("noise", "snr_db"))
    with zoo.new_figure(11, 3.4) as figure:
        for axes, noise in zip(figure.subplots(1, len(noises), sharey=True), noises, strict=True):
            axes.axhline(0, color="0.7", lw=1)
            for offset, (arm, label) in zip(
                np.linspace(-0.25, 0.25, len(ARMS)), ARMS.items(), strict=True
            ):
                gains = [
                    results.gain(arm, results.where("noise", noise) & results.where("snr_db", s))
                    for s in snrs_db
                ]
                means = [gain.mean for gain in gains]
                halves = [gain.high - gain.mean for gain in gains]
                axes.errorbar(
                    np.arange(len(gains)) + offset, means, halves, fmt="o", ms=4, label=label
                )
            axes.set_xticks(range(len(snrs_db)), [f"{snr_db:g}" for snr_db in snrs_db])
            axes.set(title=noise, xlabel="SNR (dB)")
        figure.axes[0].set_ylabel("Gain (points)")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    table = pd.DataFrame(
        {"Gain (points)": label, "All": str(results.gain(arm))}
        | {noise: str(results.gain(arm, results.where("noise", noise))) for noise in noises}
        for arm, label in ARMS.items()
    )
    caption = (
        "The gain at the last step, on the same trials, with 95% intervals over speakers, scenes "
        "and starts. Each control has coefficients fitted for it. Without feedback the error term "
        "remains, as the model would otherwise be the feedforward network."
    )
    return zoo.Exhibit("controls", "Controls", caption, figure, [table])


def listeners(results: Results) -> zoo.Exhibit:
    human = analysis("human")
    with zoo.new_figure(10, 3.2) as figure:
        human.draw(figure, results.table("listeners", "human"))
    details = {
        name: results.table("listeners", f"human-{name}") for name in ("correlations", "thresholds")
    }
    return zoo.Exhibit("listeners", "Listeners", human.caption, figure, [human.summarise(details)])


def alone(results: Results, name: str, width_in: float) -> Any:
    with zoo.new_figure(width_in, 3.4) as figure:
        analysis(name).draw(figure, results.table("activity", name))
    return figure


def exhibits(results: Results) -> Iterator[zoo.Exhibit]:
    means = (
        "Means over the noises. The top level has no feedback. The error share is the size of the "
        f"error term over that of the activity. {BARS}"
    )
    yield zoo.Exhibit(
        "figure-2",
        "Figure 2: gain and coefficients",
        means,
        gain_and_coefficients(results, "paper"),
    )
    caption = (
        "Top: the denoising index that the verdicts use. Middle: the paper's, which also rises if "
        f"the dynamics merely add a constant pattern. Bottom: dimensionality. {BARS}"
    )
    yield zoo.Exhibit(
        "figure-3",
        "Figure 3: denoising and dimensionality",
        caption,
        denoising_and_dimensions(results),
    )
    caption = (
        "The mean rectified response to the least stationary third of a set of sounds, over "
        f"that to the most stationary third, under the pooled fits. The activity run's report "
        f"says which sounds. {BARS}"
    )
    figure = alone(results, "stationarity", 5.5)
    yield zoo.Exhibit("figure-4", "Figure 4: stationarity", caption, figure)
    yield zoo.Exhibit("figure-7", "Figure 7: each noise", BARS, by_noise(results))
    caption = f"As Figure 2, with the error term held at 0 in fitting and in testing. {BARS}"
    yield zoo.Exhibit(
        "figure-8",
        "Figure 8: without the error term",
        caption,
        gain_and_coefficients(results, "no-error"),
    )
    yield controls(results)
    yield listeners(results)
    if (results.folder / "activity" / "brain.csv").exists():
        caption = "Your voxels, predicted from each level and step. The activity run has the table."
        yield zoo.Exhibit("brain", "Cortex", caption, alone(results, "brain", 11))
