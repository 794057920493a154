"""Builds the components that an experiment names, and refuses pairings that cannot work."""

import shlex
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from typing import Any

from ..base.errors import InputError, spelt_out, suggest
from ..base.files import as_path, file_sha256
from ..base.weights import load_parts, restore
from ..components.component import Choice, Component
from ..components.discovery import catalogue, load
from ..components.hooks import Kind
from ..components.interfaces import Backbone, Dynamics, Network
from ..learning.fits import restore_stored_feedback
from ..settings.experiment import Experiment
from ..store.registry import ModelEntry, entry_in, read_registry

HARNESS_OFFERS = frozenset({"boundaries", "clean", "condition"})
MODEL_KINDS: tuple[Kind, ...] = ("frontend", "backbone", "feedback", "dynamics")


def create(kind: Kind, name: str, /, **options: Any) -> Any:
    """Make a component by name.

    A backbone comes with its registry entry's weights, or untrained if you give ``labels``.
    A feedback needs the ``backbone`` that it is for, and is ``trained`` if that brings its weights.

    Examples
    --------
    >>> create("frontend", "cochleagram", n=30).rate_hz
    16000
    """
    if kind == "backbone":
        frontend = Choice.model_validate(options.pop("frontend", None))
        if labels := options.pop("labels", None):
            return new_backbone(Choice(name=name, **options), frontend, labels)
        return trained_backbone(Choice(name=name, **options), frontend)
    if kind == "feedback":
        given = Choice.model_validate(options.pop("backbone", None))
        backbone = given.instance or trained_backbone(given, Choice())
        feedback = as_stored(Choice(name=name, **options), backbone.entry).build(kind, backbone)
        if restore_stored_feedback(Network(backbone, feedback)):
            feedback.trained = True
        return feedback
    return Choice(name=name, **options).build(kind)


def new_backbone(choice: Choice, frontend: Choice, labels: Sequence[str]) -> Backbone:
    """An untrained backbone. A model's name stands for its component, options and front end."""
    if choice.instance is not None:
        raise InputError("Training starts from nothing: give the backbone's name, not an instance.")
    choice, frontend = blueprint(choice, frontend, model_named(choice))
    backbone = choice.build("backbone", frontend.build("frontend"), labels)
    backbone.initialise()
    return backbone.eval()


def blueprint(choice: Choice, frontend: Choice, like: ModelEntry | None) -> tuple[Choice, Choice]:
    """The backbone and front end to build, filled in from the model that they are to be like."""
    if like:
        choice = Choice(**choice.options).over(like.backbone)
        frontend = frontend.over(like.frontend)
    cls, options = choice.resolve("backbone")
    return choice, frontend.over(cls.default_frontend(cls.check_options(options)))


def model_named(choice: Choice) -> ModelEntry | None:
    """The entry whose settings a name stands for in training, unless it is a component's."""
    return None if catalogue().named("backbone", choice.name or "") else find_entry(choice)


def find_entry(choice: Choice) -> ModelEntry:
    registry, name = read_registry(), choice.name or ""
    if name in registry.models:
        return registry.models[name]
    if entry := entry_in(as_path(name)):
        return entry
    if namesake := registry.namesake(name):
        return registry.models[namesake]
    components = catalogue().of_kind("backbone")
    if catalogue().named("backbone", name):
        raise InputError(f"The backbone {name!r} has no weights. {train_hint(choice, Choice())}")
    unknown = f"There is no backbone {name!r}. {suggest(name, [*registry.models, *components])}"
    if (source := name.partition(".")[0]) in catalogue().of_kind("importer"):
        unknown += f" To bring in its published weights: zoo import {source} FOLDER"
    raise InputError(
        "\n".join([unknown + catalogue().file_hint, *registry.faults, *catalogue().faults])
    )


def train_hint(backbone: Choice, frontend: Choice) -> str:
    words = ["zoo", "train", "--backbone", str(backbone.name)]
    words += ["--frontend", frontend.name] if frontend.name else []
    words += [*backbone.set_flags("backbone"), *frontend.set_flags("frontend")]
    words += ["--data", "speech-commands-mini", "--name", "NAME"]
    return f"Train them, then run with --backbone NAME:\n  {shlex.join(words)}"


def stored_backbone(entry: ModelEntry) -> Backbone:
    path, cure = entry.weights.file, f"Restore it, or train again:\n  {entry.command}"
    if not path.is_file() or file_sha256(path) != entry.weights.sha256:
        raise InputError(
            f"{path} is missing, or does not match the checksum in its registry entry. {cure}"
        )
    frontend, part = entry.frontend.build("frontend"), load_parts(path)[0]
    if (heard_by := part.about.get("frontend")) and not frontend.matches(heard_by):
        raise InputError(
            f"{path} was trained for another front end than its registry entry gives: version "
            f"{heard_by['version']} of {heard_by['name']}, {spelt_out(heard_by['options'])}. {cure}"
        )
    backbone = entry.backbone.build("backbone", frontend, entry.labels)
    restore(backbone, part)
    backbone.trained, backbone.entry = True, entry
    return backbone


def trained_backbone(choice: Choice, frontend: Choice) -> Backbone:
    """A backbone with its weights, which are never random and never meant for other settings."""
    if choice.instance is not None:
        backbone = choice.build("backbone")
        if not backbone.trained:
            raise InputError(
                "That backbone is untrained. Train it with zoo.train_in_place, or set its "
                "`trained` to True if you have loaded weights into it."
            )
    else:
        backbone = stored_backbone(find_entry(choice))
    for component, asked in ((backbone, Choice(**choice.options)), (backbone.frontend, frontend)):
        wanted = asked.instance.choice() if asked.instance else asked.over(component.choice())
        if not component.is_choice(wanted):
            cls, options = wanted.resolve(component.kind)
            cls.check_options(options)
            raise InputError(
                f"{choice.name} has no weights for those {component.kind} settings. "
                + train_hint(choice, frontend)
            )
    return backbone.eval()


def connect(
    backbone: Backbone,
    experiment: Experiment,
    analyses: Iterable[Component] = (),
    like: ModelEntry | None = None,
) -> tuple[Network, Dynamics]:
    """Add feedback and dynamics to a backbone. What is not named comes from its entry.

    An untrained backbone has none, but may be meant to become ``like`` one.
    """
    entry = backbone.entry or like
    default = entry.dynamics if entry else Choice(name=backbone.default_dynamics)
    dynamics = as_stored(experiment.dynamics.over(default), entry).build("dynamics")
    offered = HARNESS_OFFERS | backbone.offers | backbone.frontend.offers
    require(backbone, offered, backbone.frontend)

    choice, feedback = experiment.feedback, None
    if dynamics.default_feedback or "predictions" in dynamics.needs:
        choice = choice.over(default_feedback(dynamics, entry))
    if choice.name or choice.options:
        choice = as_stored(choice, entry)
        cls = type(choice.instance) if choice.instance else choice.resolve("feedback")[0]
        if experiment.feedback.name:  # what the user named is blamed before a default
            require(cls, offered, backbone)
        require(dynamics, offered | cls.offers, backbone, cls)
        require(cls, offered, backbone)
        feedback = choice.build("feedback", backbone)
        offered |= feedback.offers
    require(dynamics, offered, backbone, feedback)
    for analysis in analyses:
        require(analysis, offered | dynamics.offers, backbone, feedback, dynamics)
    return Network(backbone, feedback), dynamics


def resolve_unused_settings(
    experiment: Experiment, network: Network, dynamics: Dynamics, analyses: Iterable[Component] = ()
) -> tuple[Experiment, Network]:
    """The experiment and network without what the dynamics ignores. Asking for that is refused."""
    reason = f"under the dynamics {dynamics.name}"
    if (last_step := dynamics.max_steps) is not None:
        steps = min(experiment.steps, last_step)
        experiment = experiment.reset_unused("steps", steps, f"{reason} after step {last_step}")
    if not dynamics.uses_precision:
        experiment = experiment.reset_unused("precision", "float32", reason)
    needs = frozenset(dynamics.needs).union(*(analysis.needs for analysis in analyses))
    feedback = network.feedback
    if feedback is not None and not dynamics.default_feedback and not needs & feedback.offers:
        reason += f", whose needs include nothing that {feedback.name} offers"
        return experiment.reset_unused("feedback", Choice(), reason), Network(network.backbone)
    return experiment, network


def default_feedback(dynamics: Dynamics, entry: ModelEntry | None) -> Choice:
    """The model's own, unless it lacks just what the dynamics' default would bring."""
    default = Choice(name=dynamics.default_feedback)
    if not (entry and entry.feedback):
        return default
    lacking = dynamics.needs - offered_by(entry)
    mends = lacking and default.name and lacking <= default.resolve("feedback")[0].offers
    return default if mends else entry.feedback


def as_stored(choice: Choice, entry: ModelEntry | None) -> Choice:
    return entry.as_stored(choice) if entry else choice


def standing_analyses(
    network: Network, dynamics: Dynamics, chosen: Iterable[Component]
) -> list[Any]:
    """Those of the backbone's own analyses that this pairing allows, and that were not chosen."""
    backbone, named = network.backbone, {analysis.name for analysis in chosen}
    parts = backbone.frontend, backbone, network.feedback, dynamics
    offered = HARNESS_OFFERS.union(*(part.offers for part in parts if part is not None))
    own = [Choice(name=name).build("analysis") for name in backbone.default_analyses]
    return [one for one in own if one.name not in named and one.needs <= offered]


def require(component: Any, offered: Set[str], *partners: Any) -> None:
    """Refuse a component, or its class, whose needs are not met."""
    if not (missing := component.needs - offered):
        return
    workable = []
    for name, plugin in catalogue().of_kind(component.kind).items():
        with suppress(InputError):
            if load(plugin).needs <= offered:
                workable.append(name)
    suited = [
        name
        for name, entry in read_registry().models.items()
        if component.needs <= offered_by(entry) and missing & offered_by(entry, ["backbone"])
    ]
    others = " or ".join(title(partner) for partner in partners if partner is not None)
    raise InputError(
        f"The pairing cannot work: {title(component)} needs {', '.join(sorted(missing))}, "
        f"not offered by {others}. In its place you can use: {', '.join(workable) or 'nothing'}."
        + (f" It works with --backbone {' or '.join(suited)}." if suited else "")
    )


def offered_by(entry: ModelEntry, kinds: Iterable[Kind] = MODEL_KINDS) -> Set[str]:
    offered = HARNESS_OFFERS
    for kind in kinds:
        with suppress(InputError):
            offered |= (getattr(entry, kind) or Choice()).resolve(kind)[0].offers
    return offered


def title(component: Any) -> str:
    return f"the {component.kind} {component.class_name()}"
