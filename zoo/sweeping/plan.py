"""Keys a sweep's cells, and orders the work that is left."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..base.errors import InputError
from ..base.files import digest
from ..components.component import Choice
from ..resuming.content_keys import NO_BEARING_ON_RESULTS, Keys
from ..settings.experiment import Experiment
from .folder import Job, SweepFolder, Task
from .grid import Cell, in_cell

KEY_DIGITS = 16
AFTER_THE_BACKBONE = {"feedback", "dynamics", "also", "steps", "end_to_end", "end_to_end_rate"}


@dataclass(frozen=True)
class Keyed:
    cell: Cell
    key: str
    model: str | None
    """The key of its training, if it has one."""


def keyed(cells: Iterable[Cell], keys: Keys) -> list[Keyed]:
    planned = []
    for cell in cells:
        try:
            require_names(cell.run, cell.training)
            model = keys.train(cell.training)[:KEY_DIGITS] if cell.training else None
            key = keys.run(cell.run, cell.training)
            if timed := {
                axis: cell.axes[axis] for axis in cell.axes.keys() & NO_BEARING_ON_RESULTS
            }:
                key = digest(key, timed)  # they are varied to compare times, so each is run
            planned.append(Keyed(cell, key[:KEY_DIGITS], model))
        except InputError as error:
            raise in_cell(cell.axes, error) from None
    return planned


def require_names(*experiments: Experiment | None) -> None:
    for experiment in filter(None, experiments):
        for setting in experiment.given:
            value = getattr(experiment, setting)
            choices = value if isinstance(value, tuple) else [value]
            if any(isinstance(one, Choice) and one.instance is not None for one in choices):
                raise InputError(
                    f"The {setting} is an instance, which other processes cannot be given. Put its "
                    "class in a file, and give that as plugin= and the component by its name."
                )


def waves(planned: Iterable[Keyed], folder: SweepFolder) -> list[list[Task]]:
    """The tasks that are left, in lists that run one after another.

    Trainings that share a backbone follow the first of them, so that none idles on its lock.
    """
    cells, models = folder.finished("run"), folder.finished("train")
    runs: dict[str, Task] = {}
    first: dict[str, Task] = {}
    later = []
    for one in planned:
        if one.key in cells or one.key in runs:
            continue
        runs[one.key] = task("run", one.key, one.cell.run, one.model)
        if one.cell.training and one.model and one.model not in models:
            models.add(one.model)
            training = task("train", one.model, one.cell.training)
            start = digest(
                {k: v for k, v in training.settings.items() if k not in AFTER_THE_BACKBONE}
            )
            if first.setdefault(start, training) is not training:
                later.append(training)
    return [wave for wave in ([*first.values()], later, [*runs.values()]) if wave]


def task(job: Job, key: str, experiment: Experiment, model: str | None = None) -> Task:
    return Task(job, key, experiment.model_dump(mode="json", include={*experiment.given}), model)
