"""95% intervals for a mean over trials that share speakers and backgrounds.

The variance is two-way cluster-robust: that of independent trials, plus whatever speakers add to
it, plus whatever backgrounds add. Several random starts add their own. Few clusters widen the
interval through Student's t.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

UPPER_QUANTILE = 0.975
MIN_CLUSTERS = 4
GROUP_COLUMN = "background_group"


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.mean * factor, *sorted([self.low * factor, self.high * factor]))

    def within(self, most: float) -> "Estimate":
        """With an interval that ends where the measure does, at plus or minus ``most``."""
        return Estimate(self.mean, max(self.low, -most), min(self.high, most))

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.mean, f"{name}_low": self.low, f"{name}_high": self.high}

    def __str__(self) -> str:
        """With enough decimals to give the interval's width two figures."""
        if math.isnan(self.mean):
            return "not defined"
        width = self.high - self.low
        places = min(5, max(1, 1 - math.floor(math.log10(width)))) if width > 0 else 3
        mean, low, high = (f"{value:+z.{places}f}" for value in (self.mean, self.low, self.high))
        return mean if math.isnan(width) else f"{mean} [{low}, {high}]"


def half_width(sources: Sequence[tuple[float, float]], picked_from: int = 1) -> float:
    """From independent variances, each with its degrees of freedom (Satterthwaite).

    An effect that was picked as the largest of several gets a wider interval (Bonferroni).
    """
    total = sum(variance for variance, _ in sources)
    if not total > 0:
        return total if sources else math.nan
    freedom = 1 / sum((variance / total) ** 2 / freedom for variance, freedom in sources)
    return float(stdtrit(freedom, 1 - (1 - UPPER_QUANTILE) / picked_from) * math.sqrt(total))


def start_variance(values: np.ndarray) -> list[tuple[float, float]]:
    """What random starts add to the variance of the mean of ``[starts, trials]``."""
    means = values.mean(axis=1)
    return [(means.var(ddof=1) / len(means), len(means) - 1)] if len(means) > 1 else []


def codes(*columns: np.ndarray) -> np.ndarray:
    """Numbers each distinct combination from 0."""
    combined = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        combined = pd.factorize(combined * len(column) + pd.factorize(column)[0])[0]
    return combined


def get_background_groups(trials: pd.DataFrame) -> pd.Series:
    """Each trial's source recording, which is its background unless files are grouped."""
    return trials[GROUP_COLUMN if GROUP_COLUMN in trials else "background"]


def held_fixed(trials: pd.DataFrame) -> list[str]:
    """What the intervals on these trials do not generalise over."""
    fixed = ["the speakers"] if trials["speaker"].nunique() < MIN_CLUSTERS else []
    by_noise = get_background_groups(trials).groupby(trials["noise"], sort=False, observed=True)
    for noise, backgrounds in by_noise.unique().items():
        # Blends of a few recordings overlap too much to tell what new recordings would do.
        if any("|" in name for name in backgrounds):
            fixed.append(f"the talkers in {noise}")
        elif any(backgrounds) and len(backgrounds) < MIN_CLUSTERS:
            fixed.append(f"the recordings in {noise}")
    return fixed


class Design:
    """Which trials share a speaker or a background. Noises and SNRs are fixed, not sampled.

    Its methods take values for those trials as ``[trials]``, or as ``[starts, trials]``.
    """

    def __init__(self, trials: pd.DataFrame) -> None:
        self.count = len(trials)
        noise = codes(trials["noise"].to_numpy())
        self.stratum = codes(noise, trials["snr_db"].to_numpy())
        # An item heard several times is still one item, even if its speaker is unknown.
        item = codes(trials["item"].to_numpy())
        speaker, self.speakers = self.clusters(trials["speaker"].to_numpy(), noise, item)
        background, self.backgrounds = self.clusters(
            codes(noise, get_background_groups(trials).to_numpy()), noise, np.arange(self.count)
        )
        self.groupings = speaker, background, codes(speaker, background)
        self.sizes = np.bincount(self.stratum)
        self.shrinkages = [self.shrinkage(cluster) for cluster in self.groupings]

    def shrinkage(self, cluster: np.ndarray) -> np.ndarray:
        """Of residuals, as a large cluster pulls the mean towards itself (Bell and McCaffrey)."""
        cell = codes(cluster, self.stratum)
        leverage = np.bincount(cell)[cell] / self.sizes[self.stratum]
        return np.sqrt((1 - leverage).clip(min=1e-12))

    def clusters(
        self, names: np.ndarray, noise: np.ndarray, units: np.ndarray
    ) -> tuple[np.ndarray, int]:
        """Cluster codes, and the fewest clusters that any noise has.

        Where a noise has too few to show the spread between them, they are held fixed, and
        ``units`` stand in.
        """
        cluster = codes(names)
        few = pd.Series(cluster).groupby(noise).transform("nunique").to_numpy() < MIN_CLUSTERS
        cluster = codes(np.where(few, -1 - units, cluster))
        return cluster, int(pd.Series(cluster).groupby(noise).nunique().min())

    def variance(self, values: np.ndarray) -> tuple[float, float]:
        """The variance of the mean, and its degrees of freedom (Satterthwaite)."""
        residuals = values - (np.bincount(self.stratum, values) / self.sizes)[self.stratum]

        def clustered(cluster: np.ndarray, shrinkage: np.ndarray) -> float:
            sums = np.bincount(cluster, residuals / shrinkage)
            return float(sums @ sums) / self.count**2

        by_speaker, by_background, by_pair = map(clustered, self.groupings, self.shrinkages)
        shares = np.array([by_pair, max(0, by_speaker - by_pair), max(0, by_background - by_pair)])
        freedom = np.array([self.groupings[2].max() + 1, self.speakers, self.backgrounds]) - 1
        if not shares.any():
            return 0.0, max(1, self.count - 1)
        # A share is known only as well as the clustered total from which it was subtracted.
        totals = np.array([by_pair, by_speaker, by_background]) * (shares > 0)
        spread = (totals**2 / freedom.clip(min=1)).sum()
        return float(shares.sum()), max(float(shares.sum() ** 2 / spread), freedom.min(), 1)

    def proportion(self, correct: np.ndarray) -> Estimate:
        """Wilson's interval, for the number of independent trials that would be as informative."""
        correct = np.atleast_2d(correct)
        mean = float(correct.mean())
        sources = [self.variance(correct.mean(axis=0)), *start_variance(correct)]
        variance = sum(part for part, _ in sources)
        if variance and 0 < mean < 1:
            ratio = half_width(sources) ** 2 * max(
                1 / (variance * self.count), 1 / (mean * (1 - mean))
            )
        else:
            ratio = stdtrit(sources[0][1], UPPER_QUANTILE) ** 2 / self.count
        centre = (mean + ratio / 2) / (1 + ratio)
        half = np.sqrt(ratio * mean * (1 - mean) + ratio**2 / 4) / (1 + ratio)
        return Estimate(mean, np.clip(centre - half, 0, mean), np.clip(centre + half, mean, 1))

    def difference(self, *changes: np.ndarray, picked_from: int = 1) -> Estimate:
        """The mean of paired changes. Several terms are summed, and their starts are unrelated."""
        terms = [np.atleast_2d(term) for term in changes]
        by_trial = np.sum([term.mean(axis=0) for term in terms], axis=0)
        sources = [self.variance(by_trial), *(s for term in terms for s in start_variance(term))]
        # Two imagined changes, one each way, keep the interval open when few trials changed.
        imagined = ndtri(UPPER_QUANTILE) * np.sqrt(2) / self.count
        mean = float(by_trial.mean())
        half = float(np.hypot(half_width(sources, picked_from), imagined))
        return Estimate(mean, mean - half, mean + half)


def by_start(trials: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Each trial of ``trials.csv`` once, and ``correct`` as ``[steps, starts, trials]``."""
    start = trials["start"].to_numpy() if "start" in trials else np.zeros(len(trials), int)
    step = trials["step"].to_numpy()
    in_order = trials["correct"].to_numpy()[np.lexsort([start, step])]
    return trials[(start == 0) & (step == 0)], in_order.reshape(step.max() + 1, start.max() + 1, -1)
