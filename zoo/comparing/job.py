"""Reads the runs, pairs them, and writes the comparison."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..base.errors import InputError, some_of
from ..base.files import as_path, require_unused, write_folder
from ..base.pages import render_page
from ..base.tables import to_csv
from ..components.analysis import Finding
from ..running.titles import describe_trials
from .entrants import Given, read_runs
from .findings import findings_of
from .groups import pair
from .measures import Measures
from .saved_runs import SavedRun

MAX_NOTES = 20


@dataclass(frozen=True)
class Comparison:
    """Each table has a ``group`` column. Only runs of one group have the same trials."""

    groups: dict[str, dict[str, Finding]] = field(repr=False)
    """Each group's tables and figures, under its title."""
    notes: list[str]

    def table(self, name: str) -> pd.DataFrame:
        tables = {n: found[name].table for n, found in enumerate(self.groups.values(), 1)}
        tables = {number: table for number, table in tables.items() if len(table)} or tables
        return pd.concat(tables, names=["group"]).reset_index(0).reset_index(drop=True)

    @property
    def ranking(self) -> pd.DataFrame:
        return self.table("ranking")

    @property
    def curves(self) -> pd.DataFrame:
        return self.table("curves")

    @property
    def pairs(self) -> pd.DataFrame:
        return self.table("pairs")

    @property
    def thresholds(self) -> pd.DataFrame:
        return self.table("thresholds")

    def summaries(self) -> Iterator[tuple[str, pd.DataFrame, str]]:
        """The headline tables as text, each with its heading and caption."""
        for title, found in self.groups.items():
            for heading, finding in (
                (title, found["ranking"]),
                ("Thresholds", found["thresholds"]),
            ):
                if finding.summary is not None and len(finding.summary):
                    yield heading, finding.summary, finding.caption

    def __str__(self) -> str:
        parts = [f"{a}\n{table.to_string(index=False)}\n{b}" for a, table, b in self.summaries()]
        return "\n\n".join([*parts, *self.notes])

    def save(self, folder: str | Path) -> None:
        """``report.html`` comes last: a folder without it is unfinished."""
        require_unused(as_path(folder), folder=True)
        names = next(iter(self.groups.values()))
        files = {f"{name}.csv": to_csv(self.table(name)) for name in names}
        files["report.html"] = render_page(
            "comparison.html", title="Comparison", groups=self.groups, notes=self.notes
        )
        write_folder(as_path(folder), files)


def compare(
    *runs: "Given | Iterable[Given]",
    baseline: "Given | None" = None,
    srt_at: float = 50,
    out: str | Path | None = None,
) -> Comparison:
    """Rank runs on the trials that they share, with paired differences and thresholds.

    Parameters
    ----------
    *runs
        Run folders, sweep folders, or results of `zoo.run`.
    baseline
        The result, folder or name of the run that differences are from. By default, the first.
    srt_at
        The per cent correct at which speech reception thresholds are read.
    out
        A new or empty folder to save the comparison in. By default nothing is written.
    """
    given = [
        one
        for some in runs
        for one in (some if isinstance(some, Iterable) and not isinstance(some, str) else [some])
    ]
    if not given:
        raise InputError("Give the runs to compare: their folders, or that of a sweep.")
    if not 1 <= srt_at <= 99:
        raise InputError(f"--srt-at {srt_at:g}: give a per cent correct, from 1 to 99.")
    if out is not None:
        require_unused(as_path(out), folder=True)
    if baseline is not None and not isinstance(baseline, str | Path):
        given, baseline = [baseline, *(one for one in given if one is not baseline)], None
    entrants, notes = read_runs(given)
    if baseline is not None and not any(is_called(run, baseline) for run in entrants):
        if not Path(baseline, "run.json").is_file():
            names = "; ".join(run.name for run in entrants[:12])
            raise InputError(f"--baseline {baseline} is no run's folder, nor any of: {names}")
        entrants, notes = read_runs([baseline, *given])
    groups, cuts = pair(entrants)
    found = {}
    for number, group in enumerate(groups, 1):
        reference = next((run for run in group if baseline and is_called(run, baseline)), group[0])
        title = f"Group {number}: " * (len(groups) > 1) + title_of(group)
        found[title] = findings_of(Measures(group, reference), srt_at / 100)
    comparison = Comparison(found, [*notes, *cuts, *cautions(entrants)])
    if out is not None:
        comparison.save(out)
    return comparison


def is_called(run: SavedRun, name: str | Path) -> bool:
    """By its folder, its name, or some of the parts of its name."""
    if Path(name).resolve() in map(Path.resolve, run.folders):
        return True
    wanted, own = ({*map(str.strip, re.split(r",| \+ ", str(one)))} for one in (name, run.name))
    return wanted <= own


def title_of(group: Sequence[SavedRun]) -> str:
    first, runs = group[0], f"{len(group):,} run{'s' * (len(group) > 1)}"
    trials = describe_trials(first.record, first.trials)
    return f"{runs} on the same {len(first.trials):,} trials of {trials}"


def cautions(runs: Sequence[SavedRun]) -> list[str]:
    """The runs' own notes, each with whose it is, and anything that makes their tasks unequal."""
    whose: dict[str, dict[str, None]] = {}
    for run in runs:
        for note in run.record["notes"]:
            whose.setdefault(note, {})[run.name] = None
    notes = [
        note if len(names) == len(runs) else f"{note} (In {some_of([*map(repr, names)], 2)})"
        for note, names in whose.items()
    ]
    if len(sizes := {str(run.record["vocabulary"]) for run in runs}) > 1:
        notes.insert(0, f"The models choose among different numbers of words: {some_of(sizes)}.")
    more = len(notes) - MAX_NOTES
    return notes[:MAX_NOTES] + [f"The runs' own reports have {more} more notes."] * (more > 0)
