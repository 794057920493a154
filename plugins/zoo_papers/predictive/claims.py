"""Each of the paper's claims as an effect, and the range in which the claim puts it."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

import zoo

from .results import Results

HALF_THE_PAPERS_GAIN_POINTS = 0.6
NEGLIGIBLE_POINTS = 0.5
NEGLIGIBLE_SHARE = 0.05  # a fitted coefficient is never exactly 0, so "above 0" could not fail
SAMPLED = "speakers, backgrounds"
TRIALS = f"{SAMPLED}, starts"

Statistic = Callable[[np.ndarray], float]


def claims(results: Results) -> Iterator[zoo.Claim]:
    yield from accuracy_claims(results)
    yield from coefficient_claims(results)
    yield from activity_claims(results)
    yield from control_claims(results)
    yield listeners_claim(results)


def accuracy_claims(results: Results) -> Iterator[zoo.Claim]:
    def claim(
        text: str,
        source: str,
        measure: str,
        effect: Callable[[str], zoo.Estimate],
        above: float = 0,
    ) -> zoo.Claim:
        return zoo.Claim(
            text, source, measure, effect("paper"), TRIALS, above, control=effect("shuffled")
        )

    def low_minus_high(arm: str) -> zoo.Estimate:
        snrs_db = results.trials["snr_db"]
        extremes = results.where("snr_db", snrs_db.min()), results.where("snr_db", snrs_db.max())
        return results.contrast(results.relative_changes(arm), *extremes) * 100

    gain = "Gain at the last step, points"
    yield claim("The dynamics improve accuracy", "Fig. 2A", gain, results.gain)
    yield claim(
        "The gain is at least half the authors' 1.2 points",
        "Fig. 2A",
        gain,
        results.gain,
        HALF_THE_PAPERS_GAIN_POINTS,
    )
    yield claim(
        "The gain is larger in more noise",
        "Fig. 2A",
        "Relative gain at the lowest SNR minus at the highest, %",
        low_minus_high,
    )
    yield claim(
        "The gain depends on the kind of noise",
        "Fig. 7E",
        "Largest difference between two noises, points",
        partial(largest_difference, results),
        NEGLIGIBLE_POINTS,
    )
    ablated = results.gain("no-error", minus="paper")
    measure = "Gain without it minus with it, points"
    yield zoo.Claim(
        "Ablating the error term changes little",
        "Fig. 8",
        measure,
        ablated,
        TRIALS,
        -NEGLIGIBLE_POINTS,
        NEGLIGIBLE_POINTS,
    )


def largest_difference(results: Results, arm: str) -> zoo.Estimate:
    masks = [results.where("noise", noise) for noise in results.trials["noise"].unique()]
    pairs = list(combinations(masks, 2))
    differences = [results.contrast(results.changes[arm], *pair, len(pairs)) for pair in pairs]
    largest = max(differences, key=lambda difference: abs(difference.mean))
    return largest * math.copysign(100, largest.mean)


def over_starts(table: pd.DataFrame, term: str, statistic: Statistic) -> zoo.Estimate:
    """``statistic`` takes that coefficient at each level, as a mean over conditions and starts."""
    by_start = table.pivot_table(term, "start", "level", sort=False).to_numpy()
    starts = [zoo.Resampled(levels, {}) for levels in by_start]
    return zoo.Resampled.mean_of_starts(starts).map(statistic).estimate()


def coefficient_claims(results: Results) -> Iterator[zoo.Claim]:
    tables = [results.table(run, "coefficients") for run in ("paper", "shuffled")]

    def claim(
        text: str, measure: str, term: str, statistic: Statistic, **claimed: float
    ) -> zoo.Claim:
        effect, control = (over_starts(table, term, statistic) for table in tables)
        return zoo.Claim(text, "Fig. 2B", measure, effect, "starts", control=control, **claimed)

    yield claim(
        "Feedback contributes at every level",
        "Least feedback coefficient, the top aside. Before fitting they average 1/3",
        "feedback",
        lambda levels: levels[:-1].min(),
        above=NEGLIGIBLE_SHARE,
    )
    yield claim(
        "Feedback grows with depth",
        "Its slope over those levels",
        "feedback",
        lambda levels: np.polyfit(range(len(levels) - 1), levels[:-1], 1)[0],
        above=0,
    )
    yield claim(
        "The error term is small",
        "Its size over the activity's, at the level where that is largest",
        "error_share",
        np.max,
        below=NEGLIGIBLE_SHARE,
    )


def activity_claims(results: Results) -> Iterator[zoo.Claim]:
    contrasts = {
        "depth": "slope over levels at step 0",
        "steps": "last step minus step 0",
        "noise": "that change at the lowest SNR minus at the highest",
    }
    measures = {
        "denoising": "(r - r0) / (1 - r0)",
        "dimensionality": "Area",
        "stationarity": "Response ratio",
    }
    for text, source, analysis, name, side in (
        ("Deeper levels are more denoised", "Fig. 3B", "denoising", "depth", "above"),
        ("The dynamics denoise further", "Fig. 3C", "denoising", "steps", "above"),
        ("They denoise more in more noise", "Fig. 3D", "denoising", "noise", "above"),
        ("Deeper levels have more dimensions", "Fig. 3E", "dimensionality", "depth", "below"),
        ("The dynamics remove dimensions", "Fig. 3F", "dimensionality", "steps", "above"),
        ("They remove more in more noise", "Fig. 3F", "dimensionality", "noise", "above"),
        (
            "Deeper levels prefer less stationary sounds",
            "Fig. 4B",
            "stationarity",
            "depth",
            "above",
        ),
        ("The dynamics strengthen that preference", "Fig. 4B", "stationarity", "steps", "above"),
    ):
        yield zoo.Claim(
            text,
            source,
            f"{measures[analysis]}: {contrasts[name]}",
            results.effect("activity", analysis, name),
            ("sounds" if analysis == "stationarity" else SAMPLED) + ", starts" * (name != "depth"),
            control=None
            if name == "depth"
            else results.effect("shuffled-activity", analysis, name),
            **{side: 0},
        )


def control_claims(results: Results) -> Iterator[zoo.Claim]:
    for text, source, arm, other in (
        (
            "The model does better than without feedback",
            "Section 4",
            "no-feedback",
            "without feedback",
        ),
        (
            "It does better than with shuffled decoders",
            "our control",
            "shuffled",
            "with shuffled decoders",
        ),
        ("It does better than with one pooled fit", "our control", "pooled", "with one pooled fit"),
    ):
        measure = f"Gain minus that {other}, points"
        yield zoo.Claim(text, source, measure, results.gain("paper", minus=arm), TRIALS, above=0)


def listeners_claim(results: Results) -> zoo.Claim:
    last = results.table("listeners", "human-correlations").iloc[-1]
    r = zoo.Estimate(*last[["r_within_snr", "r_within_snr_low", "r_within_snr_high"]])
    measure = "r across conditions without each SNR's mean, last step"
    return zoo.Claim(
        "The model finds hard the noises that listeners do",
        "our comparison",
        measure,
        r,
        TRIALS,
        above=0,
    )
