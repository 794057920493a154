"""How a measure of each level at each step changes with depth, with steps and with noise."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

import zoo

MEANINGS = {
    "depth": "Slope over levels, at step 0",
    "steps": "Last step minus step 0, mean of the levels",
    "noise": "That change at the lowest SNR, minus at the highest",
}
CAPTION = "Brackets hold 95% jackknife intervals over {over}, and over starts if there are several."


def by_condition(blocks: Mapping[zoo.Block, zoo.Resampled]) -> dict[zoo.Condition, zoo.Resampled]:
    """Means over the starts."""
    starts = defaultdict(list)
    for block, measure in blocks.items():
        starts[block.condition].append(measure)
    return {condition: zoo.Resampled.mean_of_starts(some) for condition, some in starts.items()}


def effects(measures: Sequence[zoo.Resampled], snrs_db: Sequence[float]) -> dict[str, zoo.Estimate]:
    """From a ``[levels, steps]`` measure in each condition. Clean speech counts only if alone."""
    snr_db = np.array(snrs_db)
    used = np.isfinite(snr_db) | np.isinf(snr_db).all()
    lowest, highest = (snr_db == extreme(snr_db[used]) for extreme in (min, max))
    measure = zoo.Resampled.stack(measures)
    _, levels, steps = measure.value.shape

    def change(values: np.ndarray) -> float:
        return (values[..., -1] - values[..., 0]).mean()

    contrasts: dict[str, Callable[[np.ndarray], float]] = {}
    if levels > 1:
        slope = np.linalg.pinv(np.vander(range(levels), 2))[0]  # least squares, as weights
        contrasts["depth"] = lambda values: slope @ values[used, :, 0].mean(axis=0)
    if steps > 1:
        contrasts["steps"] = lambda values: change(values[used])
    if steps > 1 and (lowest != highest).any():
        contrasts["noise"] = lambda values: change(values[lowest]) - change(values[highest])
    return {name: measure.map(contrast).estimate() for name, contrast in contrasts.items()}


def effects_over_blocks(blocks: Mapping[zoo.Block, zoo.Resampled]) -> dict[str, zoo.Estimate]:
    means = by_condition(blocks)
    return effects(list(means.values()), [condition.snr_db for condition in means])


def effects_table(estimates: Mapping[str, zoo.Estimate]) -> pd.DataFrame:
    rows = [(name, *astuple(estimate)) for name, estimate in estimates.items()]
    return pd.DataFrame(rows, columns=["effect", "value", "low", "high"])


def effects_summary(
    estimates: Mapping[str, zoo.Estimate], heading: str, meanings: Mapping[str, str] = MEANINGS
) -> pd.DataFrame:
    rows = [(meanings[name], str(estimate)) for name, estimate in estimates.items()]
    return pd.DataFrame(rows, columns=["Effect", heading])


def level_rows(columns: Mapping[str, Any], levels: Sequence[str], **measures: Any) -> pd.DataFrame:
    """Tidy rows from arrays of ``[levels, steps]``."""
    steps = math.prod(np.shape(next(iter(measures.values())))) // len(levels)
    place = {"level": np.repeat(levels, steps), "step": np.tile(np.arange(steps), len(levels))}
    return pd.DataFrame({**columns, **place, **{k: np.ravel(v) for k, v in measures.items()}})
