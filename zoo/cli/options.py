"""The flags that several commands share."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..settings.job_settings import JOB_SETTINGS

if TYPE_CHECKING:
    from ..settings.experiment import Experiment

FLAGS = {
    "backbone": ("NAME", "The model. [default: kell]"),
    "frontend": ("NAME", "Turns sound into features. [default: the model's own]"),
    "feedback": ("NAME", "Top-down connections. [default: the model's own]"),
    "dynamics": ("NAME", "The inference rule. [default: the model's own]"),
    "data": ("NAME|PATH", "A corpus, a folder of word folders or a CSV manifest. [default: demo]"),
    "fit-data": ("NAME|PATH", "The corpus on which missing feedback or coefficients are fitted."),
    "noise": ("NAME|PATH,...", "Noises, sound files or folders. [default: scene]"),
    "snr": ("DB,...", "Signal-to-noise ratios. [default: -9,-6,-3,0,3]"),
    "steps": ("N", "Steps after the feedforward pass. [default: 4]"),
    "analysis": ("NAME,...", "Analyses besides accuracy."),
    "seed": ("N", "Seeds the noise, and training. [default: 0]"),
    "limit": ("N", "Use only N clips, spread evenly over the words."),
    "draws": ("N", "Draws of the noise for each clip. [default: 1]"),
    "starts": ("N", "Random starts of the dynamics' fit, each tested on every trial. [default: 1]"),
    "batch-size": ("N", "Clips at once. It changes only rounding. [default: 32, more on a GPU]"),
    "also": ("NAME,...", "Further feedback and dynamics, fitted in every pairing."),
    "end-to-end": ("BATCHES", "Then train all weights through the unrolled steps. [default: 0]"),
    "end-to-end-rate": ("RATE", "The peak step size of that. [default: 0.001]"),
    "device": ("auto|cpu|cuda", "Where to compute. [default: auto, a usable CUDA GPU, if any]"),
    "precision": (
        "float32|tf32|bfloat16",
        "Of the steps. Lower can be quicker. [default: float32]",
    ),
    "compile": ("auto|always|never", "Compile the steps. [default: auto, for long jobs on a GPU]"),
}
LIST_FLAGS = ("noise", "snr", "analysis", "also")

path = click.Path(path_type=Path)


def load_plugins(context: click.Context, parameter: click.Parameter, files: tuple[str]) -> None:
    for file in files:
        from ..components.plugin_files import load_plugin

        load_plugin(file)


plugin_option = click.option(
    "--plugin",
    multiple=True,
    metavar="FILE.py",
    expose_value=False,
    callback=load_plugins,
    help="A file of your own components, which then work by name.",
)


def set_option(meaning: str) -> Callable[[Any], Any]:
    return click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help=meaning)


def settings(job: str, example: str = "dynamics.error=0", **helps: str) -> Callable[[Any], Any]:
    """Adds a job's flags. They fill an experiment, whose validation is the only one."""
    options = [
        click.option(
            f"--{name}", metavar=metavar, help=helps.get(name, text), multiple=name in LIST_FLAGS
        )
        for name, (metavar, text) in FLAGS.items()
        if name.replace("-", "_") in JOB_SETTINGS[job]
    ] + [
        set_option(f"Any option, such as {example}. `zoo info NAME` lists them."),
        click.option("--config", type=path, metavar="FILE", help="YAML settings, or a run.json."),
        plugin_option,
    ]

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def gather(job: str, flags: dict[str, Any]) -> Experiment:
    from ..base.config import as_list
    from ..settings.experiment import Experiment

    config, assignments = flags.pop("config"), flags.pop("assignments")
    for name in flags.keys() & LIST_FLAGS:  # a repeated flag adds to its list
        flags[name] = (
            [one for text in flags[name] for one in as_list(text)] if flags[name] else None
        )
    return Experiment.gather(job, flags, config, assignments)


def new_folder(prefix: str = "") -> Path:
    """The default of an ``--out`` that must be unused."""
    return Path("runs", f"{prefix}{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}")
