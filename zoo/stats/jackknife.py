"""95% intervals for any statistic, from how it moves when a group of trials is left out.

Speakers, backgrounds and random starts are each a family of groups, and their variances add. That
counts the trials' own noise more than once, so the intervals err on the wide side.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .intervals import MIN_CLUSTERS, Estimate, half_width

MAX_FOLDS = 8
STARTS = "starts"

Group = tuple[str, int]
"""A family, and a fold of it."""
Members = dict[Group, np.ndarray]
"""For each group, a mask of its trials."""


def deal(names: Iterable[str]) -> dict[str, int]:
    return {name: rank % MAX_FOLDS for rank, name in enumerate(sorted(set(names)))}


def members_of(family: str, folds: Sequence[int]) -> Members:
    """From each trial's fold, or -1 for none."""
    return {(family, fold): np.equal(folds, fold) for fold in sorted(set(folds) - {-1})}


class Folds:
    """Deals speakers and recordings into groups that are the same in every condition."""

    def __init__(
        self, speaker_of: Mapping[str, str], noise: str, group_of: Mapping[str, str]
    ) -> None:
        names = {item: speaker or item for item, speaker in speaker_of.items()}
        if len(set(names.values())) < MIN_CLUSTERS:  # the speakers are then held fixed
            names = {item: item for item in speaker_of}
        speakers = deal(names.values())
        self.of_item = {item: speakers[name] for item, name in names.items()}
        self.noise, groups = noise, deal(group_of.values())
        self.of_recording = {name: groups[group] for name, group in group_of.items()}

    def members(self, item_ids: Iterable[str], backgrounds: Iterable[str]) -> Members:
        """A blend of recordings is in no group, so its talkers are held fixed."""
        speakers = [self.of_item[item_id] for item_id in item_ids]
        recordings = [self.of_recording.get(name, -1) for name in backgrounds]
        return members_of("speakers", speakers) | members_of(f"noise {self.noise}", recordings)


@dataclass(frozen=True)
class Resampled:
    """A statistic, which may be an array, and its value without each group."""

    value: Any
    without: Mapping[Group, Any]

    @classmethod
    def of(cls, statistic: Callable[[np.ndarray], Any], members: Members, count: int) -> Resampled:
        """``statistic`` is given a mask of the ``count`` trials, true for those to keep."""
        without = {group: statistic(~mask) for group, mask in members.items() if not mask.all()}
        return cls(statistic(np.ones(count, bool)), without)

    @classmethod
    def over(
        cls, statistic: Callable[[np.ndarray], Any], family: str, names: Sequence[str]
    ) -> Resampled:
        """For things that are grouped by one name each."""
        folds = deal(names)
        return cls.of(statistic, members_of(family, [folds[name] for name in names]), len(names))

    @classmethod
    def stack(cls, parts: Sequence[Resampled]) -> Resampled:
        """Along a new first axis. Leaving out a group that a part lacks does not change it."""
        groups = sorted({group for part in parts for group in part.without})
        without = {g: np.array([p.without.get(g, p.value) for p in parts]) for g in groups}
        return cls(np.array([part.value for part in parts]), without)

    @classmethod
    def mean_of_starts(cls, starts: Sequence[Resampled]) -> Resampled:
        each = cls.stack(starts)
        mean = each.map(lambda values: values.mean(axis=0))
        if len(starts) == 1:
            return mean
        rest = {(STARTS, n): np.delete(each.value, n, 0).mean(axis=0) for n in range(len(starts))}
        return cls(mean.value, {**mean.without, **rest})

    def map(self, function: Callable[[Any], Any]) -> Resampled:
        return Resampled(function(self.value), {g: function(v) for g, v in self.without.items()})

    def estimate(self) -> Estimate:
        """For a single number. A family with too few groups to show its spread is held fixed."""
        if not np.isfinite([self.value, *self.without.values()]).all():
            return Estimate(float(self.value), np.nan, np.nan)
        families = defaultdict(list)
        for (family, _), value in self.without.items():
            families[family].append(value)
        usable = [v for name, v in families.items() if name == STARTS or len(v) >= MIN_CLUSTERS]
        half = half_width([((len(v) - 1) * np.var(v), len(v) - 1) for v in usable])
        return Estimate(float(self.value), float(self.value - half), float(self.value + half))
