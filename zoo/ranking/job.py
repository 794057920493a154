"""Finds the pairings, runs those that are not yet in the folder, and writes the page."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.config import as_list, read_config
from ..base.errors import InputError
from ..base.files import as_path, require_unused, write_atomically
from ..base.progress import say
from ..base.tables import to_csv
from ..components.component import Choice
from ..components.pairings import every_pairing
from ..resuming.content_keys import Keys
from ..resuming.fill_once import fill_once
from ..running.assembly import connect, find_entry, trained_backbone
from ..running.harness import run_experiment
from ..settings.experiment import Experiment
from ..settings.flags import as_flags, changed_settings
from ..store.registry import PACKAGED, Registry
from .page import as_markdown
from .standings import Entrant, require_same, standings
from .timing import timing

CONTROL = "shuffled"
MARK = ".leaderboard"


@dataclass(frozen=True)
class Leaderboard:
    folder: Path
    table: pd.DataFrame = field(repr=False)
    """What ``leaderboard.csv`` holds: a row for each pairing, the most accurate first."""
    page: str = field(repr=False)
    """What ``leaderboard.md`` holds."""

    def __str__(self) -> str:
        return self.page


def leaderboard(
    models: str | Sequence[str] = (),
    *,
    out: str | Path | None = None,
    config: str | Path | None = None,
    **settings: Any,
) -> Leaderboard:
    """Rank every stored pairing of those models, or of the packaged ones, on the same trials.

    The settings are the flags of ``zoo leaderboard``. Runs that ``out`` holds are not made again.
    """
    if not all(isinstance(name, str) for name in as_list(models)):
        raise InputError("The leaderboard takes the names of saved models. See zoo.train.")
    return rank(as_list(models), Experiment.gather("leaderboard", settings, config), out)


def rank(models: Sequence[str], common: Experiment, out: str | Path | None) -> Leaderboard:
    out = as_path(out or "runs/leaderboard")
    if not (out / MARK).exists():
        require_unused(out, folder=True)
    if all(choice.build("noise").silent for choice in common.noise):
        raise InputError("The ranking is by accuracy in noise. Add a noise to --noise.")
    planned = [pair for name in dict.fromkeys(models or packaged()) for pair in plan(name, common)]
    keys = Keys()
    write_atomically(out / MARK, b"")
    say(f"Working in {out}. If interrupted, the same command resumes.")

    def run(experiment: Experiment) -> Path:
        parts = experiment.backbone, experiment.feedback, experiment.dynamics
        title = "-".join(part.name for part in parts if part.name)
        folder = out / f"{title}-{keys.run(experiment)[:8]}"
        say(folder.name + ": already done" * folder.exists())
        fill_once(folder, partial(run_experiment, experiment))
        return folder

    entrants: list[Entrant] = []
    for own, control in planned:
        folders = run(own), run(control) if control else None
        batch_size = own.batch_size or read_config(folders[0] / "run.json")["batch_size"]
        entrants.append(Entrant.read(*folders, timing(own, int(batch_size))))
        require_same(entrants[0].run, entrants[-1].run)
    table = standings(entrants)
    flags = as_flags(common, changed_settings("leaderboard", common))
    command = shlex.join(["zoo", "leaderboard", *models, *flags])
    page = as_markdown(table, entrants[0], command, common.steps)
    write_atomically(out / "leaderboard.csv", to_csv(table))
    write_atomically(out / "leaderboard.md", page.encode())
    return Leaderboard(out, table, page)


def packaged() -> list[str]:
    registry = Registry()
    registry.add(PACKAGED)
    return list(registry.models)


def plan(name: str, common: Experiment) -> Iterator[tuple[Experiment, Experiment | None]]:
    """A run for each of a model's stored pairings, with its control where it can have one."""
    model = Choice(name=name)
    entry, backbone = find_entry(model), trained_backbone(model, Choice())
    for feedback, dynamics in every_pairing(entry.feedback, entry.dynamics, entry.also):
        chosen = {"backbone": model, "feedback": feedback, "dynamics": dynamics}
        # The control is fitted on the corpus that the model itself was fitted on.
        own = common.make_optional().model_copy(
            update=chosen | {"fit_data": entry.data or Choice()}
        )
        control = own.model_copy(update={"feedback": Choice(name=CONTROL, source=feedback.name)})
        try:
            _, rule = connect(backbone, control)
        except InputError:
            yield own, None
        else:
            # A model may have been fitted in bfloat16, which is ten times slower on many CPUs.
            if hasattr(rule.options, "fit_precision"):
                control = control.updated("dynamics.fit_precision", "float32")
            yield own, control if "predictions" in rule.needs else None
