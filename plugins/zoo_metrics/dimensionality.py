"""The spectrum of each level's sounds x units matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import Tensor

import zoo

from .activity import as_rows, draw_units, places_in_batch, require_fixed_length, spread_rows
from .plots import draw_trends
from .trends import CAPTION, effects_over_blocks, effects_summary, effects_table, level_rows

MIN_SOUNDS = 3


class DimensionalityOptions(zoo.Options):
    sounds: int = Field(256, ge=MIN_SOUNDS, le=2000)
    """The most clips of each condition, evenly spread. The measures depend on their number."""
    units: int = Field(500, ge=2, le=5000)
    """Units drawn from each level, so that levels of any size can be compared."""
    unit_draws: int = Field(5, ge=1, le=100)
    """Draws of the units, whose measures are averaged."""


def spectrum_measures(gram: Tensor, units: int) -> np.ndarray:
    """``[auc, participation_ratio]`` from the inner products between sounds."""
    if len(gram) < 2:
        return np.full(2, np.nan)
    centred = gram - gram.mean(dim=0) - gram.mean(dim=1, keepdim=True) + gram.mean()
    variances = torch.linalg.eigvalsh(centred).flip(0)[: min(len(gram) - 1, units)].clamp(min=0)
    singular = variances.sqrt()
    auc = (singular.cumsum(0) / singular.sum()).mean()
    return torch.stack([auc, variances.sum() ** 2 / variances.square().sum()]).numpy()


def measure(samples: Tensor, members: Mapping[zoo.Group, np.ndarray]) -> zoo.Resampled:
    """For ``[sounds, draws, units]``. The first draw alone shows what each group contributes."""
    finite = samples.isfinite().flatten(1).all(dim=1)  # those that have not diverged
    by_draw = samples[finite].double().transpose(0, 1)
    grams, units = by_draw @ by_draw.mT, samples.shape[2]
    first = zoo.Resampled.of(
        lambda keep: spectrum_measures(grams[0][keep][:, keep], units),
        {group: mask[finite.numpy()] for group, mask in members.items()},
        len(grams[0]),
    )
    mean = np.mean([first.value, *(spectrum_measures(gram, units) for gram in grams[1:])], axis=0)
    return first.map(lambda value: value - first.value + mean)


@dataclass
class Samples:
    rows: np.ndarray
    """Which of the block's trials are kept."""
    activity: dict[str, dict[int, list[Tensor]]] = field(default_factory=dict)


class Dimensionality(zoo.Analysis):
    """The area under the cumulative singular values of the centred sounds x units matrix.

    A low area means many dimensions. The participation ratio counts them directly.
    """

    Options = DimensionalityOptions
    needs = frozenset({"activity"})
    thread_safe = True

    def prepare(self, corpus: zoo.Corpus, backbone: zoo.Backbone) -> None:
        require_fixed_length(self, backbone)

    def observe(self, state: Samples | None, seen: zoo.Observation) -> Samples:
        if state is None:
            if len(seen.block.items) < MIN_SOUNDS:
                raise zoo.InputError(f"dimensionality needs {MIN_SOUNDS} clips. Raise --limit.")
            state = Samples(spread_rows(seen.block, self.options.sounds))
        kept = places_in_batch(seen, state.rows)
        for level, activity in seen.step.activity.items() if len(kept) else ():
            rows = as_rows(activity)
            draws = range(self.options.unit_draws if rows.shape[1] > self.options.units else 1)
            units = torch.stack([draw_units(rows.shape[1], self.options.units, n) for n in draws])
            sample = rows[kept[:, None, None], units].cpu()
            state.activity.setdefault(level, {}).setdefault(seen.index, []).append(sample)
        return state

    def condense(
        self, state: Samples, block: zoo.Block, trials: pd.DataFrame
    ) -> tuple[list[str], int, zoo.Resampled]:
        sampled = trials[trials["step"] == 0].iloc[state.rows]
        members = block.folds.members(sampled["item"], sampled["background"])
        stack = zoo.Resampled.stack
        by_level = [
            stack([measure(torch.cat(batches), members) for batches in by_step.values()])
            for by_step in state.activity.values()
        ]
        return list(state.activity), len(sampled), stack(by_level)

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        parts, areas = [], {}
        for block, (levels, count, both) in evidence.blocks.items():
            auc, ratio = np.moveaxis(both.value, -1, 0)
            parts.append(
                level_rows(block.columns | {"n": count}, levels, auc=auc, participation_ratio=ratio)
            )
            areas[block] = both.map(lambda values: values[..., 0])
        table, effects = pd.concat(parts, ignore_index=True), effects_over_blocks(areas)
        with zoo.new_figure(11, 5.6) as figure:
            area, ratio = zoo.panels(figure, 2, 1)
            self.draw(area, table)
            draw_trends(ratio, table, "participation_ratio", "Participation ratio")
        caption = (
            f"The area under the normalised cumulative singular values, for {count} clips by "
            f"{self.options.units} units at most. A low area means many dimensions. "
        ) + CAPTION.format(over="speakers and backgrounds")
        summary = effects_summary(effects, "Area")
        return zoo.Finding(table, figure, summary, caption, {"effects": effects_table(effects)})

    @staticmethod
    def draw(panel: Any, table: pd.DataFrame) -> None:
        draw_trends(
            panel, table, "auc", "Area under the singular values (low means many dimensions)"
        )
