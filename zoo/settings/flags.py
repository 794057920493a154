"""Turns an experiment back into the command line that gives it."""

import shlex
from collections.abc import Iterable, Iterator

from ..components.component import Choice
from ..components.discovery import catalogue, load
from .experiment import Experiment
from .job_settings import JOB_SETTINGS


def changed_settings(job: str, experiment: Experiment, always: Iterable[str] = ()) -> list[str]:
    """Those that are not at the job's default. Where it ran is left out."""
    defaults = Experiment.gather(job, {})
    return [
        setting
        for setting in JOB_SETTINGS[job]
        if setting in always or getattr(experiment, setting) != getattr(defaults, setting)
        if setting != "device"
    ]


def plugin_flags() -> list[str]:
    return [word for file in catalogue().files for word in ("--plugin", str(file))]


def data_flags(data: Choice) -> str:
    """What chooses that corpus in a shell, without the options that are at their defaults."""
    plugin, options = catalogue().named("corpus", data.name or ""), dict(data.options)
    fields = load(plugin).Options.model_fields if plugin else {}
    name = options.pop("path", data.name)
    own = {k: v for k, v in options.items() if k not in fields or str(v) != str(fields[k].default)}
    return shlex.join(["--data", str(name), *Choice(**own).set_flags("data")])


def as_flags(experiment: Experiment, settings: Iterable[str]) -> Iterator[str]:
    """The flags that would give those settings again."""
    for setting in settings:
        value, flag = getattr(experiment, setting), f"--{setting.replace('_', '-')}"
        if value is True:
            yield flag
            continue
        given = value if isinstance(value, tuple) else (value,)
        values = [v.instance.choice() if getattr(v, "instance", None) else v for v in given]
        if text := ",".join(str(v.name or "") if isinstance(v, Choice) else str(v) for v in values):
            yield from (flag, text)
        for choice in (v for v in values if isinstance(v, Choice)):
            scope = f"{setting}.{choice.name}" if len(values) > 1 else setting
            yield from choice.set_flags(scope)
