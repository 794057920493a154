"""How much of the level below each decoder explains."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

import zoo

from .plots import draw_by_step, noisy_rows
from .trends import level_rows

MAX_PICTURED = 3


class Explained:
    """R squared, against each channel's mean: what a decoder's bias alone would predict."""

    def __init__(self) -> None:
        self.squared_error: Any = 0.0
        self.squares: Any = 0.0
        self.sums: Any = 0.0
        self.cells = 0

    def add(self, actual: Tensor, error: Tensor) -> None:
        squared_error = error.square().flatten(1).sum(dim=1)
        if not (finite := squared_error.isfinite()).all():  # leave out trials that diverged
            actual, squared_error = actual[finite], squared_error[finite]
        self.squared_error += squared_error.double().sum()
        self.squares += actual.square().flatten(1).sum(dim=1).double().sum()
        by_sound = actual.movedim(1, -1).unsqueeze(1).flatten(1, -2)
        self.sums += by_sound.sum(dim=1).double().sum(dim=0)
        self.cells += by_sound.shape[0] * by_sound.shape[1]

    @property
    def r2(self) -> float:
        return float(
            1 - self.squared_error / (self.squares - self.sums.square().sum() / self.cells)
        )


@dataclass
class Progress:
    noisy: Any = field(default_factory=lambda: defaultdict(lambda: defaultdict(Explained)))
    clean: Any = field(default_factory=lambda: defaultdict(lambda: defaultdict(Explained)))
    pictures: dict[str, np.ndarray] = field(default_factory=dict)


def targets(backbone: Any, sounds: Any, step: Any) -> Iterator[tuple[str, Tensor, Tensor]]:
    """Each decoder's level, with the activity below it and its error in predicting that."""
    below, errors = backbone.input_level(sounds.features), step.errors()
    for level in backbone.levels:
        yield level, below, errors[level]
        below = step.activity[level]


class Reconstruction(zoo.Analysis):
    """The R squared of each decoder, in noise and on the clean words, and the predicted input."""

    needs = frozenset({"staged", "activity", "errors", "clean"})
    thread_safe = True

    def observe(self, state: Progress | None, seen: zoo.Observation) -> Progress:
        state, model = state or Progress(), seen.block.model
        noisy = list(targets(model.backbone, seen.sounds, seen.step))
        clean = list(targets(model.backbone, seen.sounds.clean, seen.clean_step))
        for sums, levels in ((state.noisy, noisy), (state.clean, clean)):
            for level, actual, error in levels:
                sums[level][seen.index].add(actual, error)
        if seen.block.start == seen.rows.start == 0 and seen.index in zoo.steps_shown(model.steps):
            (_, heard, error), (_, alone, _) = noisy[0], clean[0]
            shown = {
                "Word alone": alone,
                "Heard": heard,
                f"Predicted, step {seen.index}": heard + error,
            }
            state.pictures |= {
                t: torch.atleast_2d(v[0, 0]).cpu().numpy().copy() for t, v in shown.items()
            }
        return state

    def condense(
        self, state: Progress, block: zoo.Block, trials: pd.DataFrame
    ) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
        """Even tiny tensors, if kept, would stop the allocator reusing the space around them."""
        r2, r2_clean = (
            [[one.r2 for one in by_step.values()] for by_step in sums.values()]
            for sums in (state.noisy, state.clean)
        )
        rows = level_rows(block.columns, list(state.noisy), r2=r2, r2_clean=r2_clean)
        return rows, state.pictures

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        table = pd.concat([rows for rows, _ in evidence.blocks.values()], ignore_index=True)
        hardest: dict[zoo.Noise, zoo.Block] = {}
        for block in evidence.blocks:  # SNRs rise, and start 0 comes first
            hardest.setdefault(block.condition.noise, block)
        pictured = {
            str(b.condition): evidence.blocks[b][1] for b in [*hardest.values()][:MAX_PICTURED]
        }

        first = noisy_rows(table).query("step == 0").groupby("level", sort=False)
        means = first[["r2_clean", "r2"]].mean().map("{:.2f}".format).reset_index()
        summary = means.set_axis(["Decoder from", "Clean", "In noise"], axis=1)
        caption = "R squared at step 0, as a share of the variance about each channel's mean."
        return zoo.Finding(table, draw(noisy_rows(table), pictured), summary, caption)


def draw(table: pd.DataFrame, pictured: dict[str, dict[str, np.ndarray]]) -> Any:
    with zoo.new_figure(11, 3 + 1.6 * len(pictured)) as figure:
        curves, sheets = zoo.panels(figure, 2, 1, height_ratios=(3, 1.6 * len(pictured)))
        titles = {"r2_clean": "Clean words", "r2": "In noise"}
        for axes, (measure, title) in zip(
            curves.subplots(1, 2, sharey=True), titles.items(), strict=True
        ):
            draw_by_step(axes, table, measure)
            axes.set(title=title, xlabel="Decoder from", ylabel="R squared")
        axes.set_ylim(max(-1, axes.get_ylim()[0]), 1.02)
        grid = sheets.subplots(len(pictured), len(next(iter(pictured.values()))), squeeze=False)
        for row, (condition, pictures) in zip(grid, pictured.items(), strict=True):
            limits = {"vmin": pictures["Word alone"].min(), "vmax": pictures["Word alone"].max()}
            for axes, (title, picture) in zip(row, pictures.items(), strict=True):
                axes.imshow(picture, origin="lower", aspect="auto", cmap="magma", **limits)
                axes.set(xticks=[], yticks=[])
                axes.set_title(title, fontsize="small")
            row[0].set_ylabel(condition, fontsize="small")
    return figure
