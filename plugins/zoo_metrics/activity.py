"""Ways to read a model's activity that several analyses share."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice

import numpy as np
import torch
from torch import Tensor

import zoo


def require_fixed_length(analysis: zoo.Analysis, backbone: zoo.Backbone) -> None:
    if backbone.duration_s is None and not backbone.fixed_size:
        raise zoo.InputError(
            f"{analysis.name} compares sounds unit by unit, so it needs a backbone that hears a "
            f"fixed length. {backbone.name} states no duration_s."
        )


def as_rows(activity: Tensor) -> Tensor:
    """``[batch, units]``. Channels go last, as in memory, which spares a copy."""
    return activity.movedim(1, -1).flatten(1)


@lru_cache(maxsize=1024)  # every batch and step asks again
def draw_units(available: int, wanted: int, draw: int = 0) -> Tensor:
    """The same units of a level for every step, condition and start."""
    chosen = zoo.generator("units", available, draw).permutation(available)[:wanted]
    return torch.from_numpy(chosen).sort().values


def spread_rows(block: zoo.Block, most: int) -> np.ndarray:
    """Some of a block's trials, all of different clips, evenly spread."""
    count = min(most, len(block.items))
    return np.arange(count) * len(block.items) // count


def places_in_batch(seen: zoo.Observation, rows: np.ndarray) -> Tensor:
    return torch.from_numpy(np.flatnonzero(np.isin(seen.rows, rows)))


def mean_responses(
    model: zoo.Model, sounds: Iterable[zoo.Waveform], start: int, reduce: Callable[[Tensor], Tensor]
) -> dict[str, Tensor]:
    """Each level's reduced activity as ``[sounds, steps, ...]``, for sounds at the model's rate.

    A long sound is heard in windows, whose responses are averaged. The sounds have no known noise
    or SNR, so a dynamics that is fitted by condition uses its pooled fit. What diverged is NaN.
    """
    rate_hz, duration_s = model.backbone.frontend.rate_hz, model.backbone.duration_s
    stream = (
        (number, window)
        for number, sound in enumerate(sounds)
        for window in zoo.windows(sound, rate_hz, duration_s).values()
    )
    sums: dict[str, dict[int, Tensor]] = {}
    owners: list[int] = []
    while batch := list(islice(stream, model.batch_size if duration_s else 1)):
        numbers, windows = zip(*batch, strict=True)
        steps = [
            {level: reduce(activity).cpu() for level, activity in step.activity.items()}
            for step in model.unroll(model.hear(windows), start=start)
        ]
        for level in steps[0]:
            by_sound = sums.setdefault(level, {})
            rows = torch.stack([step[level] for step in steps], 1)
            rows = rows.where(rows.isfinite(), torch.nan)
            for number, row in zip(numbers, rows, strict=True):
                by_sound[number] = by_sound.get(number, 0) + row
        owners += numbers
    counts = torch.tensor(owners).bincount()
    return {
        level: torch.stack([total / counts[number] for number, total in by_sound.items()])
        for level, by_sound in sums.items()
    }
