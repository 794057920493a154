"""States and prediction errors over the course of a word."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

import zoo

MAX_CONDITIONS_SHOWN = 4
SETTLING_STEPS = 5  # until then, the errors mostly show the fixed initial values


@dataclass
class Course:
    """What is kept of one block."""

    item: zoo.Item
    example: dict[str, np.ndarray]
    """That item's states and errors by name, ``[units, time]``."""
    squares: dict[str, np.ndarray] = field(default_factory=dict)
    """Each kind of error at each time, summed over units and trials."""
    trials: int = 0


class States(zoo.Analysis):
    """The winning module's prediction errors at each moment of the word, averaged over trials, and
    all its states and errors for the first clip. Diverged trials are left out of the averages.
    """

    needs = frozenset({"trajectories"})
    thread_safe = True

    def observe(self, state: Course | None, observation: zoo.Observation) -> Course:
        step = observation.step
        errors = step.errors()
        if state is None:
            named = {**step.activity, **{f"{name} error": units for name, units in errors.items()}}
            example = {name: units[0].cpu().numpy().copy() for name, units in named.items()}
            state = Course(observation.items[0], example)
        stable = ~step.scores.isnan().any(dim=1)
        for name, units in errors.items():
            total = units[stable].double().square().sum(dim=(0, 1)).cpu().numpy()
            state.squares[name] = state.squares.get(name, 0) + total
        state.trials += int(stable.sum())
        return state

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        courses = evidence.blocks
        table = pd.concat(
            pd.DataFrame(block.columns | {"error": name, "time": range(len(total))}).assign(
                n=course.trials, mean_square=total / (course.trials or np.nan)
            )
            for block, course in courses.items()
            for name, total in course.squares.items()
        )
        example = pd.concat(
            pd.DataFrame(
                block.columns
                | {"item": course.item.id, "quantity": name}
                | dict(zip(("unit", "time"), np.indices(units.shape).reshape(2, -1), strict=True))
                | {"value": units.ravel()}
            )
            for block, course in courses.items()
            for name, units in course.example.items()
        )
        totals = table[table["time"] >= SETTLING_STEPS].groupby(
            ["noise", "snr_db", "error"], sort=False
        )["mean_square"]
        sums = totals.sum(min_count=1) / evidence.model.starts
        summary = sums.unstack(sort=False).map("{:.3g}".format).replace("nan", "").reset_index()
        summary["snr_db"] = [f"{db:+g}" if np.isfinite(db) else "" for db in summary["snr_db"]]
        caption = (
            "The winning module's squared prediction errors, summed over the word after its first "
            f"{SETTLING_STEPS} steps, and averaged over trials that did not diverge. "
            "A level's own name stands for its causal error, in predicting what lies "
            "below it. The figure's upper rows are for one clip."
        )
        return zoo.Finding(
            table.reset_index(drop=True),
            draw({b: course for b, course in courses.items() if b.start == 0}),
            summary.rename(columns={"noise": "Noise", "snr_db": "dB"}),
            caption,
            {"example": example.reset_index(drop=True)},
        )


def draw(courses: dict[zoo.Block, Course]) -> Any:
    blocks = list(courses)
    places = np.linspace(0, len(blocks) - 1, min(len(blocks), MAX_CONDITIONS_SHOWN)).round()
    first = courses[blocks[0]]
    names = [name for name in first.example if not name.endswith("-hidden error")]
    with zoo.new_figure(max(6, 2 + 2.4 * len(places)), 1.5 * len(names) + 2.4) as figure:
        grid = figure.subplots(
            len(names) + 1, len(places), sharex=True, sharey="row", squeeze=False
        )
        for column, block in zip(grid.T, (blocks[int(place)] for place in places), strict=True):
            course = courses[block]
            for axes, name in zip(column, names, strict=False):
                axes.plot(course.example[name].T, lw=0.9)
            for name, total in course.squares.items():
                column[-1].plot(
                    np.log10(np.where(total > 0, total, np.nan) / (course.trials or 1)), label=name
                )
            column[0].set_title(str(block.condition))
            column[-1].set_xlabel("Time (model steps)")
        for axes, label in zip(grid[:, 0], [*names, "Mean square (log10)"], strict=True):
            axes.set_ylabel(label, fontsize="small")
        zoo.legend_beside(grid[-1, -1])
        figure.suptitle(f"{first.item.id}, and the mean over trials", fontsize="medium")
    return figure
