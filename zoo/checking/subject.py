"""A component under test, as the rules see it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from ..components.component import Choice, Component
from ..learning.fits import is_plugin

Outputs = dict[str, Tensor]


class BreachError(Exception):
    """The contract is broken. The message says what was found."""


class CannotCheckError(Exception):
    """A rule cannot be tried here."""


class InapplicableError(Exception):
    """A rule is not for this component, and is left out of the verdicts."""


@dataclass(frozen=True)
class Specimen:
    """What makes the component. An instance of the user's is copied, so that it stays as it is."""

    cls: Any
    options: Mapping[str, Any]
    partner: Choice
    """The backbone to try it with, if the user named one."""
    instance: Component | None = None

    def make(self, *parts: Any) -> Any:
        return deepcopy(self.instance) if self.instance else self.cls(*parts, **self.options)


def remade(component: Component, *parts: Any) -> Any:
    """A new one from the options that a saved model or a ``run.json`` would hold."""
    options = Choice.model_validate_json(component.choice().model_dump_json()).options
    try:
        return type(component)(*parts, **options)
    except TypeError as error:
        if is_plugin(component):
            raise
        raise CannotCheckError("its constructor takes more than options") from error


class Subject(ABC):
    """The component, built, and briefly fitted if it learns."""

    setting = ""
    """What it is tried with."""
    cures: ClassVar[Mapping[str, str]] = {}
    """By a rule's title, where its usual cure would mislead."""

    def __init__(self, specimen: Specimen) -> None:
        self.specimen = specimen
        self.prepare(specimen)

    @abstractmethod
    def prepare(self, specimen: Specimen) -> None: ...

    @abstractmethod
    def outputs(self) -> Outputs:
        """Its answers to a fixed set of inputs, each under a name that its author would know."""

    @abstractmethod
    def in_other_company(self, outputs: Outputs) -> Iterator[tuple[Outputs, Outputs]]:
        """Some of those outputs, each beside what the same input gives in another batch."""

    @abstractmethod
    def reloaded(self) -> "Subject":
        """After saving its options and weights, and loading them into a new one."""

    def misshapen(self, outputs: Outputs) -> Iterator[str]:
        yield from ()

    def mistyped(self, outputs: Outputs) -> Iterator[str]:
        for name, tensor in outputs.items():
            if tensor.dtype != torch.float32:
                yield f"{name} is {tensor.dtype}, not float32"

    def not_finite(self, outputs: Outputs) -> Iterator[str]:
        return (f"{name} holds NaN or inf" for name, x in outputs.items() if not x.isfinite().all())

    def first_step(self, outputs: Outputs) -> tuple[Outputs, Outputs]:
        """The feedforward pass, and what is given as step 0."""
        raise InapplicableError

    def outputs_on(self, device: torch.device) -> Outputs:
        raise InapplicableError
