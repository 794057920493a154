"""Puts components through the rules, and gives the verdicts."""

import inspect
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import torch

from ..base.errors import InputError, ZooError
from ..base.progress import quietly
from ..components.component import Choice, Component
from ..compute.devices import computing_on
from .analyses import AnalysisSubject
from .frontends import FrontendSubject
from .model_parts import BackboneSubject, DynamicsSubject, FeedbackSubject
from .rules import DEPENDS_ON, RULES, Rule
from .selection import classes_of, specimens
from .stimuli import CorpusSubject, NoiseSubject
from .subject import (
    BreachError,
    CannotCheckError,
    InapplicableError,
    Outputs,
    Specimen,
    Subject,
    remade,
)

SUBJECTS: dict[str, type[Subject]] = {
    "frontend": FrontendSubject,
    "backbone": BackboneSubject,
    "feedback": FeedbackSubject,
    "dynamics": DynamicsSubject,
    "analysis": AnalysisSubject,
    "corpus": CorpusSubject,
    "noise": NoiseSubject,
}
FINDINGS_SHOWN = 2
UNASKED = (
    " sounds.clean, sounds.condition and network.feedback are None unless its needs have 'clean', "
    "'condition' and 'predictions'."
)


@dataclass(frozen=True)
class Verdict:
    rule: str
    status: Literal["ok", "FAILED", "not checked"]
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.status:<12} {self.rule}" + f": {self.reason}" * bool(self.reason)


@dataclass(frozen=True)
class Checked:
    verdicts: Mapping[str, list[Verdict]]
    """Under each component's title."""

    @property
    def failures(self) -> list[Verdict]:
        return [one for some in self.verdicts.values() for one in some if one.status == "FAILED"]

    def __str__(self) -> str:
        parts = ("\n  ".join([title, *map(str, some)]) for title, some in self.verdicts.items())
        return "\n".join(parts)


class ContractError(ZooError, AssertionError):
    """A component breaks its contract. ``checked`` holds every verdict."""

    def __init__(self, checked: Checked) -> None:
        super().__init__(f"The contract is broken.\n{checked}")
        self.checked = checked


def check_plugin(
    component: str | Path | Component | type[Component], /, *, backbone: Any = None, **options: Any
) -> Checked:
    """Check a component's contract, and raise `ContractError` with each failure and its cure.

    Parameters
    ----------
    component
        A name, a class or an instance. An installed package's name, or a ``.py`` file, stands for
        all of its components.
    backbone
        The model to try it with. By default, the first that suits it.
    **options
        The component's own.

    Examples
    --------
    >>> check_plugin("feedforward").failures
    []
    """
    __tracebackhide__ = True  # pytest then shows the verdicts, not this function
    verdicts: dict[str, list[Verdict]] = {}
    with computing_on("cpu"), quietly():
        classes, unloadable = classes_of(component)
        verdicts |= {name: [Verdict("loading", "FAILED", why)] for name, why in unloadable.items()}
        instance = component if isinstance(component, Component) else None
        chosen = specimens(classes, options, Choice.model_validate(backbone), instance)
        for specimen in chosen:
            try:
                setting, found = examine(specimen)
            except InputError as error:  # such as an option that it cannot do without
                if len(chosen) == 1:
                    raise
                setting, found = "", [Verdict("running", "not checked", str(error))]
            verdicts[f"{specimen.cls.class_name()} ({specimen.cls.kind}) {setting}".strip()] = found
    if (checked := Checked(verdicts)).failures:
        raise ContractError(checked)
    return checked


def examine(specimen: Specimen) -> tuple[str, list[Verdict]]:
    """What it was tried with, and the verdicts."""
    if not specimen.instance:
        specimen.cls.check_options(specimen.options)
    try:
        if specimen.cls.kind not in SUBJECTS:  # these are whole jobs, with no outputs to try
            remade(specimen.make())
            return "", [Verdict("loading", "ok")]
        torch.manual_seed(0)
        subject = SUBJECTS[specimen.cls.kind](specimen)
        outputs = subject.outputs()
    except InputError:
        raise
    except Exception as error:
        return "", [Verdict("running", "FAILED", explain(error, specimen))]
    verdicts: dict[Rule, Verdict] = {}
    for rule in RULES:
        needed = (verdicts[one] for one in DEPENDS_ON.get(rule, ()))
        if failed := next((one for one in needed if one.status == "FAILED"), None):
            verdicts[rule] = Verdict(title(rule), "not checked", f"mend the {failed.rule} first")
        else:
            with suppress(InapplicableError):
                verdicts[rule] = judge(rule, subject, outputs)
    return subject.setting, [*verdicts.values()]


def title(rule: Rule) -> str:
    return rule.__name__.replace("_", " ")


def judge(rule: Rule, subject: Subject, outputs: Outputs) -> Verdict:
    try:
        found = [*islice(rule(subject, outputs), FINDINGS_SHOWN)]
    except InapplicableError:
        raise
    except CannotCheckError as reason:
        return Verdict(title(rule), "not checked", str(reason))
    except Exception as error:
        found = [explain(error, subject.specimen).rstrip(".")]
    if not found:
        return Verdict(title(rule), "ok")
    cure = subject.cures.get(title(rule), inspect.getdoc(rule))
    return Verdict(title(rule), "FAILED", f"{'; '.join(found)}. {cure}")


def explain(error: Exception, specimen: Specimen) -> str:
    """With the last line of the author's own package that it passed through."""
    if isinstance(error, BreachError | ZooError):
        return f"{str(error).rstrip('.')}."
    package = specimen.cls.__module__.partition(".")[0]
    hint = UNASKED if "'NoneType' object has no attribute" in str(error) else ""
    places = [
        f", at {frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == package
    ]
    return f"{type(error).__name__}: {str(error).rstrip('.')}{''.join(places[-1:])}.{hint}"
