"""Expands a sweep file into the experiments of its cells."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from ..base.errors import InputError, spelt_out, suggest
from ..settings.experiment import Experiment, as_key
from ..settings.job_settings import JOB_SETTINGS
from .spec import Spec

MAX_CELLS = 100_000
ONE_COMPONENT = ("backbone", "frontend", "feedback", "dynamics", "data", "fit_data")
ALSO_FOR_TRAINING = ("backbone", "frontend", "feedback", "dynamics", "data", "device", "compile")
ONLY_FOR_TRAINING = ("backbone", "frontend")
LIST_HINT = " To try each value of a list, put it under grid."
CASES_HINT = "\nWhat holds for only some cells goes under cases."


@dataclass(frozen=True, eq=False)
class Assignment:
    job: str
    key: str
    """As ``--set`` takes it. If empty, the value says whether to train at all."""
    value: Any

    @property
    def setting(self) -> str:
        return self.key.partition(".")[0]


@dataclass(frozen=True)
class Cell:
    axes: dict[str, str]
    """The settings that vary, as text."""
    run: Experiment
    training: Experiment | None


def cells_of(spec: Spec) -> Iterator[Cell]:
    """Every case at every point of the grid. The grid overrides cases, and they the rest."""
    count = len(spec.cases) * math.prod(map(len, spec.grid.values()))
    if count > MAX_CELLS:
        raise InputError(f"The sweep has {count:,} cells. Split it: the limit is {MAX_CELLS:,}.")
    axes = [spec.cases, *([{key: value} for value in values] for key, values in spec.grid.items())]
    points = [[(as_texts(point), assignments_in(point)) for point in axis] for axis in axes]
    fixed, run, train = assignments_in(spec.fixed), Builder("run"), Builder("train")
    for chosen in product(*points):
        texts = {key: text for some, _ in chosen for key, text in some.items()}
        given = [*fixed, *(one for _, some in chosen for one in some)]
        for_run, own = ([a for a in given if a.job == job] for job in ("run", "train"))
        try:
            if not next((one.value for one in reversed(own) if not one.key), False):
                yield Cell(texts, run.build(for_run), None)
                continue
            shared = [one for one in for_run if one.setting in ALSO_FOR_TRAINING]
            tested = [one for one in for_run if one.setting not in ONLY_FOR_TRAINING]
            yield Cell(texts, run.build(tested), train.build([*shared, *own]))
        except InputError as error:
            raise in_cell(texts, error) from None


def in_cell(axes: Mapping[str, str], error: InputError) -> InputError:
    where = spelt_out(axes)
    is_misplaced = any(words in str(error) for words in ("not a setting", "cannot work", "unclear"))
    hint = CASES_HINT * is_misplaced
    return InputError(f"In the cell {where}: {error}{hint}" if where else str(error))


def as_texts(settings: Mapping[str, Any]) -> dict[str, str]:
    def text(value: Any) -> str:
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{key}: {text(one)}" for key, one in value.items()) + "}"
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(text, value))}]"
        return json.dumps(value, default=str, ensure_ascii=False).strip('"')

    return {as_key(key): text(value) for key, value in settings.items()}


def assignments_in(settings: Mapping[str, Any], job: str = "run") -> list[Assignment]:
    """One for each name and each option, so that a name in the grid keeps the fixed options."""
    assignments = []
    for key, value in settings.items():
        key = as_key(key)
        setting, _, rest = key.partition(".")
        if setting == "train" and job == "run":
            assignments += for_training({rest: value} if rest else value)
        elif setting not in (*JOB_SETTINGS[job], "plugin", "plugins"):
            raise InputError(unknown(setting, job))
        elif key in ONE_COMPONENT and isinstance(value, Mapping):
            named = {key if part == "name" else f"{key}.{part}": v for part, v in value.items()}
            assignments += [Assignment(job, *pair) for pair in named.items()]
        else:
            assignments.append(Assignment(job, key, value))
    return assignments


def for_training(settings: Any) -> list[Assignment]:
    if isinstance(settings, Mapping):
        return [Assignment("train", "", True), *assignments_in(settings, "train")]
    if str(settings).lower() not in ("true", "false"):
        raise InputError("train must hold settings of zoo train. For the defaults, write train: {}")
    return [Assignment("train", "", str(settings).lower() == "true")]


def unknown(setting: str, job: str) -> str:
    if job == "train":
        return f"train.{setting} is not a setting. {suggest(setting, JOB_SETTINGS[job])}"
    if setting in ("out", "jobs", "dry_run"):
        return f"{setting} is not a setting. Give --{setting.replace('_', '-')} to zoo sweep."
    own = [name for name in ("train", *Spec.model_fields) if name != "fixed"]
    training = [f"train.{name}" for name in JOB_SETTINGS["train"] if name == setting]
    return f"{setting} is not a setting. {suggest(setting, training or [*JOB_SETTINGS[job], *own])}"


class Builder:
    """Makes one job's experiments. Each distinct value of a setting is validated only once."""

    def __init__(self, job: str) -> None:
        self.defaults = Experiment.gather(job, {})
        self.known: dict[Sequence[Assignment], Any] = {}

    def build(self, assignments: Iterable[Assignment]) -> Experiment:
        by_setting = defaultdict(list)
        for one in assignments:
            if one.key:
                by_setting[one.setting].append(one)
        values = {name: self.value(tuple(some)) for name, some in by_setting.items()}
        origins = dict.fromkeys(("given", "optional"), frozenset(values))
        return self.defaults.model_copy(update=values | origins)

    def value(self, assignments: Sequence[Assignment]) -> Any:
        if assignments not in self.known:
            experiment = self.defaults
            for one in sorted(assignments, key=lambda one: "." in one.key):  # names, then options
                source = "train." if one.job == "train" else ""
                try:
                    experiment = experiment.updated(one.key, one.value, source)
                except InputError as error:
                    is_single = not isinstance(dict(experiment).get(one.setting, ()), tuple)
                    is_list = is_single and isinstance(one.value, list)
                    raise InputError(f"{error}{LIST_HINT * is_list}") from None
            self.known[assignments] = getattr(experiment, assignments[0].setting)
        return self.known[assignments]
