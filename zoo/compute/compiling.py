"""Compiles the functions that a dynamics offers, where the job is long enough to repay it."""

import threading
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from typing import Any

import torch

from ..base.progress import say
from ..components.interfaces import Network
from ..settings.experiment import Compile
from .memory import units

# Units updated, over all sounds and steps: minutes of work for a GPU, where compiling takes one.
# The rule counts work and not time, so that a job always rounds the same way.
LEAST_UPDATES = 2e12

ONE_AT_A_TIME = threading.Lock()


class Compiler:
    def __init__(self, mode: Compile = "never") -> None:
        self.mode = mode
        self.used = False
        self.failure: str | None = None

    def for_job(self, network: Network, device: torch.device, sound_steps: int) -> Network:
        """The network, compiling if that is asked for, or repaid by so many sounds times steps."""
        wanted = self.mode == "always"
        # A CPU gains little, and loses the shortcuts that are written for it.
        if self.mode == "auto" and device.type == "cuda":
            wanted = sound_steps * units(network.backbone) >= LEAST_UPDATES
        return replace(network, compiled=cache(partial(Compiled, self))) if wanted else network


class Compiled:
    """A function that is compiled at its first call, and runs as it is if that fails."""

    def __init__(self, compiler: Compiler, function: Callable[..., Any]) -> None:
        self.compiler, self.function = compiler, function
        self.quick: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        with nullcontext() if self.quick else ONE_AT_A_TIME:
            try:
                if not self.compiler.failure:
                    return self.quick(*arguments) if self.quick else self.compile(*arguments)
            except torch.OutOfMemoryError:
                raise
            except Exception as error:
                outcome = self.function(*arguments)  # a fault of its own is raised here
                reason = str(error).strip().partition("\n")[0] or type(error).__name__
                self.compiler.failure = (
                    f"torch could not compile the steps, so did without: {reason}"
                )
                say(self.compiler.failure)
                return outcome
        return self.function(*arguments)

    def compile(self, *arguments: Any) -> Any:
        say("Compiling the steps, which can take a minute.")
        with warnings.catch_warnings(action="ignore"):  # they are about torch's own workings
            quick = torch.compile(self.function, dynamic=False, fullgraph=True)
            outcome = quick(*arguments)
        self.quick, self.compiler.used = quick, True
        return outcome
