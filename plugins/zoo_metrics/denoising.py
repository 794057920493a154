"""The correlation between a level's responses to a word with and without noise."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import Tensor

import zoo

from .activity import as_rows, draw_units, require_fixed_length
from .plots import draw_trends
from .trends import CAPTION, effects_over_blocks, effects_summary, effects_table, level_rows

EVERY_TRIAL: zoo.Group = ("all", 0)


class DenoisingOptions(zoo.Options):
    units: int = Field(65536, ge=2)
    """A larger level is represented by this many units, drawn at random."""


def standardise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Centred rows, and the factor that gives each unit length, or 0 if it is flat or diverged."""
    centred = rows - rows.mean(dim=1, keepdim=True)
    factor = (1 / centred.norm(dim=1)).nan_to_num(0, 0)
    centred[factor == 0] = 0
    return centred, factor


@dataclass
class Correlations:
    """Sums for each group of trials, from which follows the mean r of any set of pairs.

    The mean over every mismatched pair is exact: it is the product of two sums of unit vectors.
    """

    noisy: dict[zoo.Group, Any] = field(default_factory=lambda: defaultdict(float))
    clean: dict[zoo.Group, Any] = field(default_factory=lambda: defaultdict(float))
    matched: dict[zoo.Group, Any] = field(default_factory=lambda: defaultdict(float))
    count: dict[zoo.Group, Any] = field(default_factory=lambda: defaultdict(float))

    @property
    def all_sums(self) -> tuple[dict[zoo.Group, Any], ...]:
        return self.noisy, self.clean, self.matched, self.count

    def add(self, noisy: Tensor, clean: Tensor, members: dict[zoo.Group, np.ndarray]) -> None:
        (noisy, by_noisy), (clean, by_clean) = standardise(noisy), standardise(clean)
        masks = torch.from_numpy(np.array([np.ones(len(noisy)), *members.values()])).to(noisy)
        masks *= (by_noisy > 0) & (by_clean > 0)
        r = torch.linalg.vecdot(noisy, clean) * by_noisy * by_clean
        parts = masks * by_noisy @ noisy, masks * by_clean @ clean, masks @ r, masks.sum(dim=1)
        for sums, part in zip(self.all_sums, parts, strict=True):
            for group, value in zip([EVERY_TRIAL, *members], part, strict=True):
                sums[group] += value

    def means(self, draws: int) -> zoo.Resampled:
        """Of ``[r, r0, trials]``. Another draw of the same word is not a mismatch."""

        def without(group: zoo.Group | None) -> np.ndarray:
            noisy, clean, matched, count = (
                (sums[EVERY_TRIAL] - (sums[group] if group else 0)).double()
                for sums in self.all_sums
            )
            pairs = count * (count - draws)
            r0 = (noisy @ clean - draws * matched) / pairs.where(pairs > 0, torch.nan)
            return torch.stack([matched / count, r0, count]).cpu().numpy()

        groups = [g for g, count in self.count.items() if 0 < count < self.count[EVERY_TRIAL]]
        return zoo.Resampled(without(None), {group: without(group) for group in groups})


def index(means: np.ndarray) -> np.ndarray:
    """0 if a noisy word is no closer to itself than to another, 1 if noise leaves no trace."""
    r, r0 = means[..., 0], means[..., 1]
    return (r - r0) / np.where(r0 < 1, 1 - r0, np.nan)


class Denoising(zoo.Analysis):
    """Pearson's r between a level's responses to a noisy word and to the same word alone.

    r0 is the same for different clips. The index (r - r0) / (1 - r0) does not rise when the
    dynamics merely add a constant pattern, as the paper's (r - r0) / r0 does.
    """

    Options = DenoisingOptions
    needs = frozenset({"activity", "clean"})
    thread_safe = True

    def prepare(self, corpus: zoo.Corpus, backbone: zoo.Backbone) -> None:
        require_fixed_length(self, backbone)

    def observe(self, state: Any, seen: zoo.Observation) -> Any:
        if len(seen.block.items) < 2:
            raise zoo.InputError("denoising needs 2 clips, to mismatch them. Raise --limit.")
        state = state or defaultdict(lambda: defaultdict(Correlations))
        members = seen.block.folds.members([item.id for item in seen.items], seen.backgrounds)
        for level, activity in seen.step.activity.items():
            noisy, clean = as_rows(activity), as_rows(seen.clean_step.activity[level])  # type: ignore[union-attr]
            if noisy.shape[1] > self.options.units:
                units = draw_units(noisy.shape[1], self.options.units)
                noisy, clean = noisy[:, units], clean[:, units]
            state[level][seen.index].add(noisy, clean, members)
        return state

    def condense(
        self, state: Any, block: zoo.Block, trials: pd.DataFrame
    ) -> tuple[list[str], zoo.Resampled]:
        stack = zoo.Resampled.stack
        by_level = [
            stack([s.means(block.draws) for s in by_step.values()]) for by_step in state.values()
        ]
        return list(state), stack(by_level)

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        parts = []
        for block, (levels, means) in evidence.blocks.items():
            r, r0, count = np.moveaxis(means.value, -1, 0)
            pooled = r0.mean(axis=1, keepdims=True)
            indices = {
                "index": index(means.value),
                "paper_index": (r - pooled) / np.where(pooled > 0, pooled, np.nan),
            }
            parts.append(
                level_rows(block.columns, levels, n=count.astype(int), r=r, r0=r0, **indices)
            )
        table = pd.concat(parts, ignore_index=True)
        effects = effects_over_blocks(
            {b: means.map(index) for b, (_, means) in evidence.blocks.items()}
        )
        with zoo.new_figure(11, 5.6) as figure:
            self.draw(figure, table)
        caption = (
            "r is the correlation between responses to a word with and without noise, and r0 that "
            "between different clips. The paper's index pools r0 over steps, so it rises if the "
            "dynamics merely add a constant pattern, and effects are not judged by it. "
        ) + CAPTION.format(over="speakers and backgrounds")
        summary = effects_summary(effects, "(r - r0) / (1 - r0)")
        return zoo.Finding(table, figure, summary, caption, {"effects": effects_table(effects)})

    @staticmethod
    def draw(panel: Any, table: pd.DataFrame) -> None:
        ours, papers = zoo.panels(panel, 2, 1)
        draw_trends(ours, table, "index", "Denoising, (r - r0) / (1 - r0)")
        draw_trends(papers, table, "paper_index", "The paper's index, (r - r0) / r0")
