"""Whether a level responds more to sounds that change than to sounds that do not."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

import zoo

from .activity import mean_responses
from .natural_sounds import Excerpt, read_excerpts, synthetic_excerpts
from .plots import draw_by_step
from .trends import CAPTION, effects, effects_summary, effects_table, level_rows

SEGMENTS_S = (0.05, 0.1, 0.2)
DEFAULT_DURATION_S = 2.0
MIN_SOUNDS = 6


class StationarityOptions(zoo.Options):
    path: zoo.Folder | None = None
    """A folder of your own sounds. By default esc10, or a synthetic set with a synthetic corpus."""


def variability(features: Tensor, frame_rate_hz: float) -> float:
    """For ``[channels, frames]``: how much a channel's mean varies between short segments."""
    spreads = []
    for segment_s in SEGMENTS_S:
        frames = max(1, round(segment_s * frame_rate_hz))
        means = features.unfold(1, frames, frames).mean(dim=2)
        spreads.append(
            (means.std(dim=1, correction=0) / means.mean(dim=1).abs().clamp(min=1e-12)).mean()
        )
    return float(sum(spreads) / len(spreads))


def rank_sounds(excerpts: Sequence[Excerpt], model: zoo.Model) -> pd.DataFrame:
    frontend, rows = model.backbone.frontend, []
    for one in excerpts:
        with torch.no_grad():  # of the whole sound, whatever part of it the backbone attends to
            features = frontend(torch.from_numpy(one.sound)[None].to(model.device))[0]
        rows.append((one.name, one.source, variability(features, frontend.frame_rate_hz)))
    sounds = pd.DataFrame(rows, columns=["sound", "source", "variability"])
    rank, third = sounds["variability"].rank(method="first"), len(sounds) // 3
    classes = [rank <= third, rank > len(sounds) - third], ["more_stationary", "less_stationary"]
    return sounds.assign(third=np.select(*classes, "middle"))


def compare(by_sound: np.ndarray, sounds: pd.DataFrame) -> zoo.Resampled:
    """``[less stationary, more stationary, ratio]`` from ``[sounds, levels, steps]``."""
    thirds = [
        (sounds["third"] == third).to_numpy() for third in ("less_stationary", "more_stationary")
    ]

    def means(keep: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            less, more = (by_sound[keep & one].sum(axis=0) / (keep & one).sum() for one in thirds)
            return np.array([less, more, less / more])

    return zoo.Resampled.over(means, "sounds", sounds["source"].tolist())


class Stationarity(zoo.Analysis):
    """The mean rectified response to less stationary sounds, over that to more stationary ones.

    It compares the top and bottom thirds of a set of natural sounds, all at one level.
    """

    Options = StationarityOptions
    needs = frozenset({"activity"})

    @property
    def content_sha256(self) -> str | None:
        return self.options.path and zoo.sounds_sha256(self.options.path)

    def prepare(self, corpus: zoo.Corpus, backbone: zoo.Backbone) -> tuple[list[Excerpt], str]:
        rate_hz, duration_s = backbone.frontend.rate_hz, backbone.duration_s or DEFAULT_DURATION_S
        if duration_s < 2 * max(SEGMENTS_S):
            raise zoo.InputError(
                f"stationarity needs a backbone that hears {2 * max(SEGMENTS_S)} s or more."
            )
        if corpus.synthetic and not self.options.path:
            return synthetic_excerpts(rate_hz, duration_s), "They are synthetic hisses and hums."
        folder = self.options.path or zoo.data_folder("esc10")
        excerpts, unusable = read_excerpts(folder, rate_hz, duration_s)
        lacking = f"{duration_s:g} s of sound without digital silence"
        if len(excerpts) < MIN_SOUNDS:
            raise zoo.InputError(
                f"{folder} has {len(excerpts)} distinct sound files with {lacking}, and "
                f"stationarity needs {MIN_SOUNDS}. Add more, or change {self.scope()}path."
            )
        left_out = f", less {unusable} that are copies or lack {lacking}" if unusable else ""
        return excerpts, f"They are from the folder {folder.name}{left_out}."

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        (excerpts, origin), model = evidence.stimuli, evidence.model
        sounds, parts, ratios = rank_sounds(excerpts, model), [], []
        for start in range(model.starts):
            waveforms = (one.sound for one in excerpts)
            by_level = mean_responses(
                model, waveforms, start, lambda a: a.relu().flatten(1).mean(dim=1)
            )
            means = compare(np.stack([v.double().numpy() for v in by_level.values()], 1), sounds)
            measures = dict(
                zip(("less_stationary", "more_stationary", "ratio"), means.value, strict=True)
            )
            parts.append(level_rows(model.start_column(start), list(by_level), **measures))
            ratios.append(means.map(lambda values: values[2]))
        table = pd.concat(parts, ignore_index=True)
        found = effects([zoo.Resampled.mean_of_starts(ratios)], [math.inf])
        with zoo.new_figure(5.5, 3.4) as figure:
            self.draw(figure, table)
        caption = (
            f"The response to the least stationary {len(sounds) // 3} of {len(sounds)} sounds, "
            f"over that to the most stationary. {origin} "
        ) + CAPTION.format(over="sounds, or their subfolders")
        details = {"effects": effects_table(found), "sounds": sounds}
        content = hashlib.sha256(b"".join(one.sound.tobytes() for one in excerpts)).hexdigest()
        return zoo.Finding(
            table, figure, effects_summary(found, "Ratio"), caption, details, content
        )

    @staticmethod
    def draw(panel: Any, table: pd.DataFrame) -> None:
        axes = panel.subplots()
        axes.axhline(1, color="0.7", lw=1)
        draw_by_step(axes, table, "ratio")
        axes.set_ylabel("Response, less / more stationary")
