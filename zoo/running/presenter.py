"""The loop over trials."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, repeat
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..base.errors import ZooError
from ..base.progress import meter
from ..components.analysis import Analysis, Block, Observation
from ..components.interfaces import Sounds, Step
from ..components.sources import Backgrounds, Noise
from ..compute.devices import hardware
from ..compute.threads import side_by_side
from ..stats import signatures
from ..stats.intervals import GROUP_COLUMN
from ..stats.jackknife import Folds
from ..stimuli.clips import Clips
from ..stimuli.hearing import clean_twins
from ..stimuli.trials import Condition, Mixture, mix_trial
from .model import Model
from .report import Example, pick_examples

MAX_SHARES = 64  # of a block


@dataclass
class Heard:
    """What is kept of one block."""

    states: dict[Analysis, Any]
    backgrounds: list[str] = field(default_factory=list)
    words: list[tuple[str | None, ...]] = field(default_factory=list)
    """For each trial, the decision at each step."""
    confidences: list[tuple[float, ...]] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    signatures: list[np.ndarray] = field(default_factory=list)
    trials: Any = None
    mixtures: Any = None
    """The block's rows of ``mixtures.csv``."""

    def join(self, later: "Heard") -> Self:
        self.backgrounds += later.backgrounds
        self.words += later.words
        self.confidences += later.confidences
        self.examples += later.examples
        self.signatures += later.signatures
        return self


class Share(NamedTuple):
    """One thread's work at a time: some rows of one condition, for one start or for all."""

    blocks: Sequence[Block]
    rows: range


class Stimuli(NamedTuple):
    """One batch of trials."""

    rows: range
    mixtures: list[Mixture]
    signatures: list[np.ndarray]
    sounds: Sounds
    hearing_s: float


class Presenter:
    """Presents every clip under every condition, and lets the analyses watch."""

    def __init__(
        self,
        model: Model,
        clips: Clips,
        backgrounds: Mapping[Noise, Backgrounds],
        analyses: Sequence[Analysis],
        seed: int,
        draws: int,
    ) -> None:
        self.model, self.clips, self.backgrounds = model, clips, backgrounds
        self.analyses, self.seed, self.draws = analyses, seed, draws
        self.wants_clean = any("clean" in analysis.needs for analysis in analyses)
        idle = Analysis.observe, Analysis.condense
        self.watching = [a for a in analyses if (type(a).observe, type(a).condense) != idle]
        self.step_counts: set[int] = set()
        self.mixing = threading.Lock()  # corpora and noises need not be thread-safe
        self.stopped = False
        self.timing: dict[str, Any] = {"ms_per_trial": math.inf}
        """Of the quickest batch, from waveforms to the last decision, without the analyses."""

    def blocks(self, conditions: Sequence[Condition]) -> Iterator[Block]:
        for condition in conditions:
            noise, items = condition.noise, self.clips.items
            backgrounds = self.backgrounds[noise]
            groups = {name: backgrounds.get_group(name) for name in backgrounds.sources}
            folds = Folds({item.id: item.speaker for item in items}, noise.name, groups)
            for start in range(self.model.starts):
                draws = 1 if noise.silent else self.draws
                yield Block(self.model, condition, start, items, draws, folds)

    def shares(self, blocks: Sequence[Block]) -> Iterator[Share]:
        """An analysis that watches sees a block's batches in order, so its block is not split.

        The starts of a condition hear each batch together, unless they would hold activity.
        """
        apart = any("activity" in analysis.needs for analysis in self.watching)
        together, size = 1 if apart else self.model.starts, self.model.batch_size
        for first in range(0, len(blocks), together):
            rows = range(len(blocks[first]))
            most = len(rows) if self.watching else size * math.ceil(len(rows) / size / MAX_SHARES)
            for start in rows[::most]:
                yield Share(blocks[first : first + together], rows[start : start + most])

    def present(self, conditions: Sequence[Condition]) -> dict[Block, Heard]:
        blocks, shown = list(self.blocks(conditions)), pick_examples(conditions, len(self.clips))
        shares, done = list(self.shares(blocks)), count(1)
        batches = sum(-(-len(block) // self.model.batch_size) for block in blocks)
        heard = {block: Heard({}) for block in blocks}
        self.model.expect([*map(len, blocks)] * (1 + self.wants_clean))
        in_use = [*self.model.components, *self.watching]
        try:
            with (
                meter("Listening") as report,
                side_by_side(in_use, self.model.device, len(shares)) as each,
            ):
                work = partial(self.present_share, shown, lambda: report(next(done) / batches))
                for share, parts in zip(shares, each(work, shares), strict=True):
                    for block, part in zip(share.blocks, parts, strict=True):
                        heard[block] = part if part.trials is not None else heard[block].join(part)
                        if share.rows.start and share.rows.stop == len(block):
                            heard[block] = self.finish(block, heard[block])
        finally:
            self.stopped = True
        return heard

    def present_share(
        self, shown: Mapping[Condition, int], tick: Callable[[], None], share: Share
    ) -> list[Heard]:
        heard = {block: Heard(dict.fromkeys(self.analyses)) for block in share.blocks}
        condition, size = share.blocks[0].condition, self.model.batch_size
        for first in range(0, len(share.rows), size):
            if self.stopped:  # by an error or an interruption in another thread
                return []
            batch = self.hear(share.rows[first : first + size], condition)
            for block, kept in heard.items():
                self.present_batch(
                    block, batch, kept, None if block.start else shown.get(condition)
                )
                tick()
        whole = len(share.rows) == len(share.blocks[0])
        return [self.finish(block, kept) if whole else kept for block, kept in heard.items()]

    def finish(self, block: Block, heard: Heard) -> Heard:
        trials = self.tabulate(block, heard)
        states = {a: a.condense(heard.states.get(a), block, trials.copy()) for a in self.analyses}
        mixtures = trials[trials["step"] == 0].filter(signatures.MIXTURE)
        mixtures[signatures.COLUMNS] = np.array(heard.signatures)
        return Heard(states, examples=heard.examples, trials=trials, mixtures=mixtures)

    def mix(self, row: int, condition: Condition) -> Mixture:
        draw, index = divmod(row, len(self.clips))
        speech, rate_hz = self.clips.speech(index), self.clips.corpus.rate_hz
        backgrounds, item = self.backgrounds[condition.noise], self.clips.items[index]
        return mix_trial(speech, rate_hz, condition, backgrounds, self.seed, item.id, draw)

    def hear(self, rows: range, condition: Condition) -> Stimuli:
        """Trials are mixed on the CPU, so that they are the very same on every device."""
        with self.mixing:
            mixtures = [self.mix(row, condition) for row in rows]
        started_s = time.perf_counter()
        sounds = self.model.hear(mixtures)
        spent_s = time.perf_counter() - started_s
        if self.wants_clean:
            sounds = replace(sounds, clean=sounds.clean or self.model.hear(clean_twins(mixtures)))
        marks = [signatures.signature(mixture.sound) for mixture in mixtures]
        return Stimuli(rows, mixtures, marks, sounds, spent_s)

    def present_batch(self, block: Block, batch: Stimuli, heard: Heard, shown: int | None) -> None:
        rows, mixtures, marks, sounds, spent_s = batch
        items = [block.items[row % len(block.items)] for row in rows]
        backgrounds = [mixture.background for mixture in mixtures]
        heard.signatures += marks
        clean_steps: Iterator[Step | None] = repeat(None)
        if self.wants_clean and sounds.clean:
            clean_steps = self.model.unroll(sounds.clean, block.condition, block.start)

        decisions, confidences, started_s = [], [], time.perf_counter()
        for index, step in enumerate(self.model.unroll(sounds, block.condition, block.start)):
            decisions.append(self.model.decide(step.scores))
            confidences.append(self.model.compute_confidence(step.scores))
            spent_s += time.perf_counter() - started_s
            seen = Observation(
                block, rows, items, backgrounds, sounds, index, step, next(clean_steps)
            )
            for analysis, state in heard.states.items():
                heard.states[analysis] = analysis.observe(state, seen)
            started_s = time.perf_counter()

        if (ms := 1000 * spent_s / len(rows)) < self.timing["ms_per_trial"]:
            self.timing = {"ms_per_trial": round(ms, 3), "hardware": hardware(self.model.device)}
        self.step_counts.add(len(decisions))
        if len(self.step_counts) > 1 or not decisions:
            raise ZooError(
                f"{self.model.dynamics.name} must yield the same number of steps for every batch, "
                "and at least one. To stop early, repeat the last step."
            )
        heard.backgrounds += backgrounds
        heard.words += zip(*decisions, strict=True)
        heard.confidences += zip(*confidences, strict=True)
        if shown is not None and shown in rows:
            at, frontend = rows.index(shown), self.model.backbone.frontend
            features = sounds.features[at, :, : sounds.frames[at]].cpu().numpy().copy()
            words = [by_trial[at] for by_trial in decisions]
            example = Example(items[at], block.condition, mixtures[at], features, frontend, words)
            heard.examples.append(example)

    def tabulate(self, block: Block, heard: Heard) -> pd.DataFrame:
        """The block's rows of ``trials.csv``."""
        items, steps = [*block.items] * block.draws, len(heard.words[0])

        def each_step(values: Sequence[str]) -> np.ndarray:
            return np.array(values, object).repeat(steps)

        labels = each_step([item.label for item in items])
        predicted = np.array([word or "" for words in heard.words for word in words], object)
        columns = {
            "item": each_step([item.id for item in items]),
            "speaker": each_step([item.speaker for item in items]),
            "label": labels,
            "noise": block.condition.noise.name,
            "snr_db": block.condition.snr_db,
            "background": each_step(heard.backgrounds),
            "seed": self.seed,
            "step": np.tile(np.arange(steps), len(items)),
            "predicted": predicted,
            "correct": (predicted == labels).astype(int),
            "status": np.array(["diverged", "ok"], object)[predicted.astype(bool).astype(int)],
            "confidence": np.ravel(heard.confidences),
        }
        if any(backgrounds.groups for backgrounds in self.backgrounds.values()):
            get_group = self.backgrounds[block.condition.noise].get_group
            columns[GROUP_COLUMN] = each_step([*map(get_group, heard.backgrounds)])
        if self.draws > 1:
            columns["draw"] = np.arange(block.draws).repeat(len(block.items) * steps)
        return pd.DataFrame(columns | block.columns)
