"""The outcome of a run, and the folder that holds it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.files import as_path, require_unused, write_folder
from ..base.tables import to_csv
from ..components.analysis import Finding
from .report import Example, render_report
from .titles import describe_trials, model_name


@dataclass(frozen=True)
class Result:
    trials: pd.DataFrame = field(repr=False)
    """One row for each trial and step."""
    findings: dict[str, Finding] = field(repr=False)
    """Each analysis's table and figure."""
    record: dict[str, Any] = field(repr=False)
    """What ``run.json`` holds."""
    examples: Sequence[Example] = field(repr=False)
    mixtures: pd.DataFrame = field(repr=False)
    """Each trial's signature, by which `zoo.compare` knows the same sound in another run."""

    @property
    def accuracy(self) -> pd.DataFrame:
        return self.findings["accuracy"].table

    @property
    def notes(self) -> list[str]:
        """What was left out, fitted or synthetic."""
        return self.record["notes"]

    @property
    def title(self) -> str:
        return f"{model_name(self.record)} on {describe_trials(self.record, self.trials)}"

    def __str__(self) -> str:
        lines = [self.title]
        for finding in self.findings.values():
            if finding.summary is not None:
                lines += [finding.summary.to_string(index=False), finding.caption]
        return "\n".join([*lines, *self.notes])

    def save(self, folder: str | Path, *, report: bool = True) -> None:
        """Write a run folder. ``run.json`` comes last: a folder without it is unfinished."""
        require_unused(as_path(folder), folder=True)
        files = {
            "trials.csv": to_csv(self.trials),
            "mixtures.csv": to_csv(self.mixtures),
            **{f"{name}.csv": to_csv(finding.table) for name, finding in self.findings.items()},
            **{
                f"{name}-{detail}.csv": to_csv(table)
                for name, finding in self.findings.items()
                for detail, table in finding.details.items()
            },
        }
        if report:
            page = render_report(self.title, self.findings, self.record, self.examples)
            files["report.html"] = page
        files["run.json"] = (json.dumps(self.record, indent=2, ensure_ascii=False) + "\n").encode()
        write_folder(as_path(folder), files)
