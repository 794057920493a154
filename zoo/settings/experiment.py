"""The one validated description of a job, which flags, ``--set``, YAML and Python all fill."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from ..base.config import Listed, Options, as_list, parse_yaml, read_config, validate
from ..base.errors import InputError, suggest, too_new
from ..base.files import as_path
from ..components.component import Choice
from ..components.discovery import catalogue
from ..components.plugin_files import load_plugin
from .job_settings import JOB_SETTINGS

RUN_FORMAT = 1
PAPER_NOISES = tuple(Choice(name=name) for name in ("pink", "scene", "babble"))
PAPER_SNRS_DB = (-9.0, -6.0, -3.0, 0.0, 3.0)

KIND_OF_SETTING = {  # a backbone's name is a model's, which is for the registry to find
    **{kind: kind for kind in ("frontend", "feedback", "dynamics", "noise", "analysis")},
    **dict.fromkeys(("data", "fit_data"), "corpus"),
}
JOB_DEFAULTS: dict[str, dict[str, Any]] = {
    "train": {"noise": PAPER_NOISES},
    "train_in_place": {"noise": PAPER_NOISES},
    "leaderboard": {"noise": ("clean", *PAPER_NOISES), "data": "speech-commands-mini"},
}

Precision = Literal["float32", "tf32", "bfloat16"]
Compile = Literal["auto", "always", "never"]


def as_level(level: Any) -> Any:
    """A level may be pasted from a paper, with its unit and a printer's minus sign."""
    if not isinstance(level, str):
        return level
    text = re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", level).lower().removesuffix("db").strip()
    if "inf" in text:
        raise ValueError("give a finite number. For no noise, use --noise clean")
    if re.search("[ :;]", text):
        raise ValueError("list each level, with commas between, as in -9,-6,0")
    return text


Decibels = Annotated[float, Field(ge=-100, le=100), BeforeValidator(as_level)]


class Experiment(Options):
    backbone: Choice = Choice(name="kell")
    frontend: Choice = Choice()
    feedback: Choice = Choice()
    dynamics: Choice = Choice()
    data: Choice = Choice(name="demo")
    fit_data: Choice = Choice()
    noise: Listed[Choice] = Field((Choice(name="scene"),), min_length=1, max_length=100)
    snr: Listed[Decibels] = Field(PAPER_SNRS_DB, min_length=1, max_length=200)
    steps: int = Field(4, ge=0, le=1000)
    analysis: Listed[Choice] = Field((), validate_default=True)
    seed: int = Field(0, ge=0, lt=2**63)
    limit: int | None = Field(None, ge=1)
    draws: int = Field(1, ge=1, le=1000)
    starts: int = Field(1, ge=1, le=100)
    batch_size: int | None = Field(None, ge=1, le=4096)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Precision = "float32"
    compile: Compile = "auto"
    known_speakers: bool = False
    known_backgrounds: bool = False
    also: Listed[Choice] = Field((), max_length=20)
    keep_weights: bool = False
    end_to_end: int = Field(0, ge=0)
    end_to_end_rate: float = Field(1e-3, gt=0)
    sha256: dict[str, Any] = Field({}, exclude=True)
    """The hashes of an earlier run, when its ``run.json`` is the config."""
    given: frozenset[str] = Field(frozenset(), exclude=True)
    """The settings that were not left to their defaults."""
    optional: frozenset[str] = Field(frozenset(), exclude=True)
    """Given settings that also serve other models or jobs, so need not apply to this one."""

    @field_validator("device", "precision", "compile", mode="before")
    @classmethod
    def _in_any_case(cls, word: Any) -> Any:
        return word.lower() if isinstance(word, str) else word

    @field_validator(*KIND_OF_SETTING)
    @classmethod
    def _as_announced(cls, chosen: Any, field: ValidationInfo) -> Any:
        """``Pink`` is ``pink``, unless it is a file or a folder."""

        def respelt(choice: Choice) -> Choice:
            name, kind = choice.name or "", KIND_OF_SETTING[str(field.field_name)]
            if name == name.lower() or choice.instance is not None or os.path.lexists(name):
                return choice
            plugins = catalogue().of_kind(kind)
            is_known = name not in plugins and name.lower() in plugins
            return choice.model_copy(update={"name": name.lower()}) if is_known else choice

        return tuple(map(respelt, chosen)) if isinstance(chosen, tuple) else respelt(chosen)

    @field_validator("snr")
    @classmethod
    def _sort(cls, snrs_db: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted({snr_db + 0.0 for snr_db in snrs_db}))  # adding 0 turns -0 into 0

    @field_validator("analysis")
    @classmethod
    def _include_accuracy(cls, choices: tuple[Choice, ...]) -> tuple[Choice, ...]:
        """Every run folder has ``accuracy.csv``."""
        names = [choice.name for choice in choices]
        if {"trials", "mixtures"} & {*names} or len(set(names)) < len(names):
            raise ValueError(
                "each needs a name of its own for its CSV file, not trials or mixtures"
            )
        return choices if "accuracy" in names else (Choice(name="accuracy"), *choices)

    @classmethod
    def gather(
        cls,
        job: str,
        settings: Mapping[str, Any],
        config: str | Path | None = None,
        assignments: Iterable[str] = (),
    ) -> Self:
        """Each of the config file, ``settings`` and ``--set`` overrides the last.

        One config file can serve several jobs, each taking its own settings from it. Other settings
        must be the job's own, or ``plugin``: Python files to load first.
        """
        settings = dict(settings)
        for file in as_list(settings.pop("plugin", None) or ()):
            load_plugin(file)
        experiment = validate(cls, JOB_DEFAULTS.get(job, {}))
        if config is not None:
            saved = read_settings(as_path(config))
            for key, value in saved.items():
                updated = experiment.updated(key, value, f"{config}: ")
                if key.partition(".")[0] in (*JOB_SETTINGS[job], "sha256"):
                    experiment = updated
            # A run.json lists every setting, and a file's steps may be meant for zoo run.
            if "sha256" in saved or job == "train":
                experiment = experiment.make_optional()
        given = [(key, value) for key, value in settings.items() if value is not None]
        for key, value in (*given, *map(parse_assignment, assignments)):
            if (setting := key.partition(".")[0]) not in JOB_SETTINGS[job]:
                hint = suggest(setting, JOB_SETTINGS[job])
                raise InputError(f"{setting} is not a setting of {job}. {hint}")
            experiment = experiment.updated(key, value)
        return experiment

    def make_optional(self) -> Self:
        """The same experiment, in which `reset_unused` refuses none of the present settings."""
        return self.model_copy(update={"optional": self.given})

    def reset_unused(self, setting: str, effective: object, reason: str) -> Self:
        """Record the ``effective`` value of a setting, and refuse any other that was asked for."""
        if getattr(self, setting) != effective and setting in self.given - self.optional:
            raise InputError(f"--{setting.replace('_', '-')} has no effect {reason}. Leave it out.")
        return self.model_copy(update={setting: effective})

    def updated(self, key: str, value: Any, source: str = "") -> Self:
        """Set ``setting``, ``component.option`` or, in a list, ``component.NAME.option``."""
        setting, _, option = key.partition(".")
        if setting in ("plugin", "plugins"):
            raise InputError(f"{source}{key}: settings never run code. Use --plugin FILE.py.")
        old = dict(self).get(setting)
        if option and isinstance(old, tuple):
            name, _, option = option.rpartition(".")
            names = [getattr(choice, "name", None) for choice in old]
            if (name or names[0]) not in names or None in names or (not name and len(names) > 1):
                if not names:
                    raise InputError(f"{source}{key}: first name the part, with --{setting}.")
                forms = [f"{setting}.{known}.{option}" for known in names if known] or [setting]
                raise InputError(f"{source}{key} is unclear here. Set {' or '.join(forms)}.")
            change = Choice(**{option: value})
            value = [change.over(c) if name in ("", c.name) else c for c in old]
        elif option:
            value = {option: value}
        origins = {"given": self.given | {setting}, "optional": self.optional - {setting}}
        new = validate(type(self), dict(self) | {setting: value} | origins, source)
        if isinstance(old, Choice):
            return new.model_copy(update={setting: getattr(new, setting).over(old)})
        return new


def as_key(typed: object) -> str:
    """A setting may be spelt as its flag is, and in capitals. Its options may not."""
    setting, dot, option = str(typed).partition(".")
    return setting.lower().replace("-", "_") + dot + option


def parse_assignment(assignment: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals or not key:
        raise InputError(f"--set {assignment}: write NAME=VALUE, such as dynamics.error=0.")
    is_yaml = text == "null" or (text.startswith("[") and text.endswith("]"))
    return as_key(key), parse_yaml(text, f"--set {key}") if is_yaml else text


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a YAML file, or in a run folder's ``run.json``."""
    settings = read_config(path / "run.json" if path.is_dir() else path)
    if not settings:
        raise InputError(f"{path} holds no settings. Add lines of 'name: value', or drop --config.")
    if not isinstance(settings.get("experiment"), dict) or "format" not in settings:
        keyed = {as_key(key): value for key, value in settings.items()}
        if len(keyed) < len(settings):
            raise InputError(f"{path} has one setting in two spellings. Keep one.")
        return keyed
    if settings["format"] != str(RUN_FORMAT):
        raise too_new(path)
    return settings["experiment"] | {"sha256": settings.get("sha256", {})}
