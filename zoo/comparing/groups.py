"""Finds the runs that can be paired, and the trials on which they can."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from ..base.errors import InputError, some_of
from .saved_runs import SavedRun

MAX_GROUPS = 100
CAUSES = {
    "seed": ("seeds", "--seed"),
    "noise": ("noises", "--noise"),
    "snr_db": ("SNRs", "--snr"),
    "item": ("clips", "--data and --limit"),
    "draw": ("draws", "--draws"),
}


@dataclass
class Group:
    trials: pd.DataFrame
    """Those that all of its runs share."""
    runs: list[SavedRun]


def pair(runs: Sequence[SavedRun]) -> tuple[list[list[SavedRun]], list[str]]:
    """Groups of runs, each cut down to the same trials in the same order, and notes on the cuts.

    Runs that disagree on some sounds are paired on the rest only if nothing else can be paired.
    """
    groups = gather(runs, lambda run, trials: overlaps(run, trials) and not run.contradicts(trials))
    if len(groups) == len(runs):
        groups = gather(runs, overlaps)
    if len(groups) == len(runs) > 1:
        raise InputError(f"Nothing can be paired: no two runs share a trial. {why(*runs[:2])}")
    notes = [
        f"Group {number} is not paired with group 1. {why(runs[0], group.runs[0])}"
        for number, group in enumerate(groups[1:], 2)
    ]
    for group in groups:
        longest = max(group.runs, key=lambda run: len(run.trials))
        if len(group.trials) < len(longest.trials):
            odd = next(run for run in group.runs if not run.has_the_trials_of(longest))
            notes.append(
                f"Only the {len(group.trials):,} trials that all runs share are used, of up to "
                f"{len(longest.trials):,}. {why(longest, odd)}"
            )
    return [[run.only(run.places_of(g.trials)) for run in g.runs] for g in groups], notes


def overlaps(run: SavedRun, trials: pd.DataFrame) -> bool:
    return bool((run.places_of(trials) >= 0).any())


def gather(
    runs: Sequence[SavedRun], belongs: Callable[[SavedRun, pd.DataFrame], bool]
) -> list[Group]:
    groups: list[Group] = []
    for run in runs:
        if group := next((group for group in groups if belongs(run, group.trials)), None):
            group.runs.append(run)
            group.trials = group.trials[run.places_of(group.trials) >= 0]
        elif len(groups) < MAX_GROUPS:
            groups.append(Group(run.trials, [run]))
        else:
            raise InputError(
                f"The runs have over {MAX_GROUPS} different sets of trials. Compare fewer at once."
            )
    return groups


def why(run: SavedRun, other: SavedRun) -> str:
    """What makes two runs' trials differ, and the cure."""
    both = f"'{run.name}' and '{other.name}'"
    for column, (what, flag) in CAUSES.items():
        ours, theirs = ({str(value) for value in one.trials[column]} for one in (run, other))
        if ours == theirs:
            continue
        if column == "item":
            return (
                f"{both} have {len(ours & theirs)} clips in common, of {len(ours)} and "
                f"{len(theirs)}. Give both the same {flag}, with speakers that neither has heard."
            )
        values = f"{some_of(ours)}, against {some_of(theirs)}"
        return f"{both} have different {what} ({values}). Give both the same {flag}."
    return (
        f"{both} name the same clips and noises, but the sounds differ. Give both the same "
        "files and noise options, with backgrounds that neither has heard."
    )
