import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest

import zoo
from zoo import Design
from zoo.stats.jackknife import Folds

REPEATS = 300


def trials(speaker, background):
    table = {"item": np.arange(len(speaker)), "speaker": speaker, "background": background}
    return pd.DataFrame(table | {"noise": "scene", "snr_db": 0.0})


@pytest.mark.parametrize(("speaker_sd", "background_sd"), [(0, 0), (1, 0), (0, 0.7), (1, 0.7)])
def test_intervals_cover_the_truth_with_few_backgrounds(speaker_sd, background_sd):
    """By symmetry the true accuracy is one half, and the true gain is zero."""
    rng = np.random.default_rng(0)
    speaker, background = rng.integers(40, size=800), rng.integers(5, size=800)
    design = Design(trials(speaker, background))
    covered = []
    for _ in range(REPEATS):
        ease = rng.normal(0, speaker_sd, 40)[speaker] + rng.normal(0, background_sd, 5)[background]
        correct = (rng.random(800) < expit(ease)).astype(int)
        accuracy = design.proportion(correct)
        gain = design.difference((2 * correct - 1) * (rng.random(800) < 0.2))
        covered.append([accuracy.low <= 0.5 <= accuracy.high, gain.low <= 0 <= gain.high])
    coverage = np.mean(covered, axis=0)
    assert ((coverage > 0.9) & (coverage < 0.995)).all(), coverage


@pytest.mark.parametrize("right", [0, 150, 500])
def test_independent_trials_get_wilsons_interval(right):
    estimate = Design(trials([""] * 500, "")).proportion((np.arange(500) < right).astype(int))
    wilson = binomtest(right, 500).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(wilson, abs=5e-4)


def test_repeating_each_speakers_trials_does_not_narrow_the_interval():
    correct = np.arange(30) % 2
    once = Design(trials(np.arange(30), "")).proportion(correct)
    often = Design(trials(np.arange(30).repeat(20), "")).proportion(correct.repeat(20))
    assert often.low == pytest.approx(once.low, abs=1e-3)


def test_no_change_is_not_certainty():
    gain = Design(trials([""] * 100, "")).difference(np.zeros(100))
    assert gain.high == -gain.low == pytest.approx(0.028, abs=2e-3)


def test_starts_that_disagree_widen_the_interval_and_copies_do_not_narrow_it():
    design, changes = Design(trials([""] * 400, "")), np.resize([1, 0, 0, -1, 1], 400)
    once = design.difference(changes)
    assert design.difference(np.tile(changes, (10, 1))) == once
    apart = design.difference(np.array([changes + 0.2, changes, changes - 0.2]))
    assert apart.mean == pytest.approx(once.mean)
    assert apart.high - apart.mean > 3 * (once.high - once.mean)


@pytest.mark.parametrize(("speaker_sd", "background_sd"), [(0, 0), (1, 0), (0, 0.7), (1, 0.7)])
def test_the_jackknife_covers_a_ratio(speaker_sd, background_sd):
    rng = np.random.default_rng(1)
    speakers = {str(n): f"s{n % 40}" for n in range(400)}
    background = rng.integers(5, size=400)
    members = Folds(speakers, "scene", {name: name for name in "01234"}).members(
        map(str, range(400)), map(str, background)
    )
    covered = 0
    for _ in range(REPEATS):
        shared = np.resize(rng.normal(0, speaker_sd, 40), 400)
        top = 6 + rng.normal(size=400) + shared + rng.normal(0, background_sd, 5)[background]
        both = np.array([top, 3 + rng.normal(size=400)])
        sums = zoo.Resampled.of(lambda keep, both=both: both @ keep, members, 400)
        ratio = sums.map(lambda pair: pair[0] / pair[1]).estimate()
        covered += ratio.low <= 2 <= ratio.high
    assert 0.92 < covered / REPEATS < 1
