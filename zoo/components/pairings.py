"""Which of a model's several feedbacks go with which of its dynamics."""

from collections.abc import Iterable
from itertools import product

from ..base.errors import InputError, suggest
from .component import Choice
from .discovery import catalogue
from .hooks import Kind


def kind_of(further: Choice) -> Kind:
    kinds: tuple[Kind, ...] = "feedback", "dynamics"
    known = {name: kind for kind in kinds for name in catalogue().of_kind(kind)}
    if further.name not in known:
        hint = suggest(further.name or "", known)
        raise InputError(f"--also: {further.name!r} is no feedback or dynamics. {hint}")
    return known[further.name]


def every_pairing(
    feedback: Choice | None, dynamics: Choice, also: Iterable[Choice]
) -> list[tuple[Choice, Choice]]:
    """Each feedback with each dynamics that can use it, starting with the model's own."""
    chosen: dict[Kind, list[Choice]] = {"feedback": [feedback or Choice()], "dynamics": [dynamics]}
    for choice in also:
        kind = kind_of(choice)
        if not feedback or getattr(choice.resolve(kind)[0], "derived", False):
            raise InputError(
                f"--also cannot store {choice.name}. It is for a model that has feedback of its "
                "own, and a control needs no storing. Leave it out."
            )
        if any(choice.name == one.name for one in chosen[kind]):
            raise InputError(f"--also: the model has {choice.name} already. Leave it out there.")
        chosen[kind].append(choice)
    if not feedback:
        return [(Choice(), dynamics)]
    offers = {one.name: one.resolve("feedback")[0].offers for one in chosen["feedback"]}
    from_feedback = frozenset().union(*offers.values())
    pairs = [
        (one, rule)
        for one, rule in product(chosen["feedback"], chosen["dynamics"])
        if rule.resolve("dynamics")[0].needs & from_feedback <= offers[one.name]
    ]
    for choice in (*chosen["feedback"], *chosen["dynamics"]):
        if not any(choice in pair for pair in pairs):
            raise InputError(
                f"--also: {choice.name} pairs with none of the model's parts. Add one that it "
                f"works with (see zoo info {choice.name}), or leave it out."
            )
    return pairs
