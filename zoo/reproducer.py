"""Carries out a reproduction in a folder, resuming whatever was begun there."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from .base.errors import InputError
from .base.figures import render
from .base.files import as_path, digest, require_unused, write_atomically, write_folder
from .base.pages import render_page
from .base.progress import say
from .base.tables import to_csv
from .components.component import Choice
from .components.reproduction import RULE, Claim, Conclusion, Reproduction, Study
from .resuming.content_keys import Keys
from .resuming.fill_once import fill_once
from .running.harness import run_experiment
from .settings.experiment import Experiment

FORMAT = 1
PLAN = "reproduction.json"
VERDICT_COLUMNS = (
    *("claim", "source", "measure", "effect", "low", "high", "over", "above", "below"),
    *("verdict", "control", "control_low", "control_high"),
)
QUICK_WARNING = " (--quick: too small to judge the paper by)"


@dataclass(frozen=True)
class Reproduced:
    folder: Path
    title: str
    verdicts: pd.DataFrame = field(repr=False)
    """What ``verdicts.csv`` holds."""
    summary: pd.DataFrame = field(repr=False)
    """The same as text."""
    notes: Sequence[str] = field(repr=False)

    def __str__(self) -> str:
        return "\n".join([self.title, self.summary.to_string(index=False), RULE, *self.notes])


def reproduce(
    name: str, /, *, quick: bool = False, out: str | Path | None = None, **options: Any
) -> Reproduced:
    """Run a paper's experiments, and judge its claims.

    Parameters
    ----------
    name
        The paper, ``"predictive"`` or ``"birdsong"``. ``zoo info NAME`` lists its options.
    quick
        Run a small version on the packaged sounds.
    out
        A new folder, or that of an earlier call to resume. By default it is under ``./runs``, and
        named after the settings, so that the same call resumes.
    """
    return reproduce_paper(name, options, None if out is None else as_path(out), quick=quick)


def reproduce_paper(
    name: str, options: Mapping[str, Any], out: Path | None, *, quick: bool
) -> Reproduced:
    cls, _ = Choice(name=name).resolve("reproduction")
    paper: Reproduction = cls(**{**(cls.quick if quick else {}), **options})
    runs = {run: Experiment.gather("run", settings) for run, settings in paper.runs().items()}
    studies = paper.studies()
    plan = describe_plan(paper, runs, studies)
    jobs: dict[str, Callable[[Path], object]] = {
        **{name: partial(run_experiment, experiment) for name, experiment in runs.items()},
        **{name: partial(carry_out, study) for name, study in studies.items()},
    }
    out = out or Path("runs", f"{name}{'-quick' * quick}-{plan['sha256'][:8]}")
    claim_folder(out, plan)
    say(f"Working in {out}. If interrupted, the same command resumes.")
    try:
        with FileLock(out / ".lock", blocking=False):
            for number, (run, job) in enumerate(jobs.items(), 1):
                done = (out / run).exists()
                say(f"Run {number} of {len(jobs)}, {run}{': already done' * done}")
                fill_once(out / run, job)
            conclusion = paper.conclude(out)
            if quick:
                conclusion = replace(conclusion, title=conclusion.title + QUICK_WARNING)
            return write_report(conclusion, out, list(runs), list(studies))
    except Timeout:
        raise InputError(f"Another process is at work in {out}. Wait for it to end.") from None


def carry_out(study: Study, folder: Path) -> None:
    started_s, tables = time.monotonic(), study()
    for name, table in tables.items():
        write_atomically(folder / f"{name}.csv", to_csv(table))
    record = {"format": FORMAT, "tables": [*tables], "seconds": time.monotonic() - started_s}
    write_atomically(folder / "study.json", json.dumps(record).encode())


def describe_plan(
    paper: Reproduction, runs: Mapping[str, Experiment], studies: Mapping[str, Study]
) -> dict[str, Any]:
    """The hash covers the settings, the weights and the user's files, so no run is reused stale."""
    content: list[Any] = [version("auditory-zoo"), paper.version, *map(Keys().run, runs.values())]
    if studies:
        content.append(paper.describe())
    options = paper.options.model_dump(mode="json")
    return {"format": FORMAT, "name": paper.name, "options": options, "sha256": digest(content)}


def claim_folder(out: Path, plan: Mapping[str, Any]) -> None:
    """A plan binds the folder only once a run has finished, so a mistaken call can be mended."""
    if not (out / PLAN).is_file():
        require_unused(out, folder=True)
    elif plan["sha256"].encode() in (out / PLAN).read_bytes():
        return
    elif any(out.glob("[!.]*/*.json")):
        raise InputError(
            f"{out} was begun with other settings, weights or sounds. To resume it, give the "
            f"options in its {PLAN}. Otherwise give --out a new folder."
        )
    write_atomically(out / PLAN, (json.dumps(plan, indent=2) + "\n").encode())


def as_row(claim: Claim) -> list[Any]:
    control = astuple(claim.control) if claim.control else [None] * 3
    judged = claim.over, claim.above, claim.below, claim.verdict
    return [claim.text, claim.source, claim.measure, *astuple(claim.effect), *judged, *control]


def as_text(claim: Claim) -> dict[str, str]:
    return {
        "Claim": claim.text,
        "Claimed": claim.claimed,
        "Effect": str(claim.effect),
        "Control": claim.control_text,
        "Verdict": claim.verdict,
    }


def write_report(
    conclusion: Conclusion, out: Path, runs: Sequence[str], studies: Sequence[str]
) -> Reproduced:
    """``report.html`` comes last: a folder without it is unfinished."""
    verdicts = pd.DataFrame(map(as_row, conclusion.claims), columns=VERDICT_COLUMNS)
    records = [json.loads((out / run / "run.json").read_bytes()) for run in runs]
    notes = [*dict.fromkeys([*conclusion.notes, *(n for one in records for n in one["notes"])])]
    files = {"verdicts.csv": to_csv(verdicts)}
    for exhibit in conclusion.exhibits:
        if exhibit.figure is not None:
            files |= {
                f"{exhibit.name}.{kind}": render(exhibit.figure, kind) for kind in ("svg", "pdf")
            }
    files["report.html"] = render_page(
        "reproduction.html",
        title=conclusion.title,
        conclusion=conclusion,
        rule=RULE,
        notes=notes,
        files=files,
        runs=dict(zip(runs, records, strict=True)),
        studies={name: json.loads((out / name / "study.json").read_bytes()) for name in studies},
    )
    write_folder(out, files)
    summary = pd.DataFrame(map(as_text, conclusion.claims))
    return Reproduced(out, conclusion.title, verdicts, summary, notes)
