"""The fitted coefficients of a dynamics, by level, noise and SNR."""

from typing import Any

import pandas as pd
import torch
from torch import Tensor

import zoo

from .activity import places_in_batch, require_fixed_length, spread_rows

KEYS = ("noise", "snr_db", "start", "level")
SAMPLE_TRIALS = 32


class Coefficients(zoo.Analysis):
    """The weight that each level gives to each term of its update."""

    needs = frozenset({"coefficients"})
    thread_safe = True

    def prepare(self, corpus: zoo.Corpus, backbone: zoo.Backbone) -> None:
        require_fixed_length(self, backbone)

    def observe(self, state: Any, seen: zoo.Observation) -> list[tuple[Tensor, Tensor]]:
        """Keeps a sample of the sounds, on which the dynamics may measure its terms."""
        state = state or []
        if seen.index == 0:
            kept = places_in_batch(seen, spread_rows(seen.block, SAMPLE_TRIALS))
            state.append((seen.sounds.features[kept], seen.sounds.frames[kept]))
        return state

    def condense(self, state: Any, block: zoo.Block, trials: pd.DataFrame) -> pd.DataFrame:
        model: Any = block.model
        features, frames = map(torch.cat, zip(*state, strict=True))
        sounds = zoo.Sounds(features, frames)
        parameters = model.parameters(block.condition, block.start)
        found = model.dynamics.coefficients(model.network, sounds, parameters, model.steps)
        values = {name: by_level.tolist() for name, by_level in found.items()}
        return pd.DataFrame({**block.columns, "level": model.backbone.levels, **values})

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        table = pd.concat(evidence.blocks.values(), ignore_index=True)
        means = table.groupby("level", sort=False)[terms_in(table)].mean().map("{:.3f}".format)
        with zoo.new_figure(6, 3.2) as figure:
            self.draw(figure, table)
        caption = "Means over conditions and starts."
        if "error_share" in table:
            caption += " error_share is the size of the error term over that of the activity."
        return zoo.Finding(table, figure, means.reset_index(), caption)

    @staticmethod
    def draw(panel: Any, table: pd.DataFrame) -> None:
        """The error's coefficient has no natural scale, so its share is drawn in its place."""
        axes = panel.subplots()
        for term in terms_in(table):
            if f"{term}_share" not in table:
                zoo.draw_curve(axes, table, "level", term, label=term.replace("_", " "))
        axes.set(ylabel="Coefficient", ylim=(-0.03, max(1.03, axes.get_ylim()[1])))
        zoo.legend_beside(axes)


def terms_in(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name not in KEYS]
