"""Trains a backbone, then its feedback, then its dynamics, and registers the outcome by name."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..base.errors import InputError, some_of
from ..base.progress import say
from ..components.code_hashes import running_code
from ..components.component import Choice, Component
from ..components.interfaces import Backbone, Network
from ..components.sources import Corpus
from ..components.splits import SPLITS
from ..compute.devices import computing_on
from ..compute.memory import bytes_per_sound, require_room, require_room_to_learn
from ..learning import end_to_end
from ..learning.fits import Fitter, is_plugin
from ..learning.lessons import Syllabus
from ..running.assembly import model_named, new_backbone, trained_backbone
from ..settings.experiment import Experiment
from ..settings.flags import as_flags, changed_settings, plugin_flags
from ..stimuli.clips import load_clips
from ..stimuli.exposure import LEARNING_SPLITS, Exposure, History
from ..store.registry import ModelEntry, require_new_name
from .keeping import as_the_kept_model, kept_parts
from .saving import save_model
from .stages import fit_all, pair_up, withheld_noises


def train(name: str, *, config: str | Path | None = None, **settings: Any) -> ModelEntry:
    """Train a model, after which ``name`` works as a backbone.

    The settings are the flags of ``zoo train``. Repeating an interrupted call resumes it.
    """
    return train_experiment(name, Experiment.gather("train", settings, config))


def train_in_place(backbone: Backbone, **settings: Any) -> None:
    """Train a backbone of your own, which then works in `zoo.run`. Nothing is saved.

    The settings are ``data``, ``noise``, ``seed``, ``limit`` and ``device``.
    """
    experiment = Experiment.gather("train_in_place", settings)
    with computing_on(experiment.device) as device:
        corpus = experiment.data.build("corpus")
        syllabus = new_syllabus(backbone.to(device), corpus, experiment, device)
        Fitter(Network(backbone), syllabus, experiment.seed, stored=[]).fit_backbone()
    backbone.history = History(experiment.data, experiment.noise, experiment.snr, syllabus.exposure)


def train_experiment(name: str, experiment: Experiment, folder: Path | None = None) -> ModelEntry:
    require_new_name(name)
    experiment = as_the_kept_model(experiment)
    if not experiment.end_to_end:
        for setting in ("steps", "end_to_end_rate"):
            default = Experiment.model_fields[setting].default
            experiment = experiment.reset_unused(setting, default, "without --end-to-end")
    corpus = experiment.data.build("corpus")
    with computing_on(experiment.device) as device:
        torch.manual_seed(experiment.seed)
        backbone = starting_backbone(experiment, corpus)
        pairings = pair_up(backbone, experiment)
        syllabus = new_syllabus(backbone, corpus, experiment, device)
        noises = list(dict.fromkeys(condition.noise for condition in syllabus.conditions))
        feedbacks = [network.feedback for network, _ in pairings]
        rules = [dynamics for _, dynamics in pairings]
        components = [backbone, backbone.frontend, *feedbacks, *rules]
        require_plugins([*components, corpus, *noises])
        check_sounds(syllabus, needs_fit_split=any(dynamics.learns for dynamics in rules))
        require_room_for(components, backbone, syllabus, experiment)
        for withheld in (some for pair in pairings for some in withheld_noises(*pair) if some):
            syllabus.lessons("train", None).without(withheld)  # refuses a wrong name now
        parts = fit_all(pairings, syllabus, experiment, kept_parts(backbone, syllabus, experiment))

    parts[0] = replace(parts[0], about={**parts[0].about, "plugins": running_code(*components)})
    own = [None if part is None else part.choice() for part in (feedbacks[0], rules[0])]
    others = {part.name: part.choice() for part in (*feedbacks, *rules) if part is not None}
    source, changed = backbone.entry, changed_settings("train", experiment, ("backbone", "data"))
    flags = [*as_flags(experiment, changed), *plugin_flags()]
    origin = f"{experiment.backbone.name} trained further" if source else f"{backbone.name} trained"
    return save_model(
        name,
        backbone,
        parts,
        syllabus.exposure,
        folder,
        summary=f"{origin} on {corpus.name}, {len(backbone.labels)} words",
        feedback=own[0],
        dynamics=own[1],
        also=[choice for choice in others.values() if choice not in own],
        data=corpus.choice(),
        noise=[noise.choice() for noise in noises],
        snr=experiment.snr,
        licence=source.licence if source else "Not stated",
        citation=source.citation if source else "None",
        command=shlex.join(["zoo", "train", *flags, "--name", name]),
    )


def starting_backbone(experiment: Experiment, corpus: Corpus) -> Backbone:
    if experiment.keep_weights:
        return trained_backbone(experiment.backbone, experiment.frontend)
    taught = [item for item in corpus.items() if item.split == "train"] or corpus.items()
    labels = sorted({item.label for item in taught})
    if len(labels) < 2:
        raise InputError(f"{corpus.name} has only {labels[0]!r} to train on. Add another word.")
    if model_named(experiment.backbone):
        say(f"Training from scratch. --keep-weights would start from {experiment.backbone.name}'s.")
    return new_backbone(experiment.backbone, experiment.frontend, labels)


def new_syllabus(
    backbone: Backbone, corpus: Corpus, experiment: Experiment, device: torch.device
) -> Syllabus:
    data, exposure = Choice.model_validate(corpus), Exposure.of(backbone)
    noise, snrs_db, limit = experiment.noise, experiment.snr, experiment.limit
    return Syllabus(backbone, data, noise, snrs_db, device, exposure, limit)


def require_plugins(components: Iterable[Component | None]) -> None:
    for component in components:
        if component is not None and not is_plugin(component):
            raise InputError(
                f"The {component.kind} {component.name} is not a plugin, so a saved model could "
                "not find it again. Put it in a file for --plugin, or in a package."
            )


def require_room_for(
    parts: Iterable[Component | None],
    backbone: Backbone,
    syllabus: Syllabus,
    experiment: Experiment,
) -> None:
    """So that a late stage is not refused after hours of the early ones."""
    samples = syllabus.clips("train").longest
    for part in parts:
        if part is not None:
            require_room_to_learn(part, backbone, samples, syllabus.device)
    if experiment.end_to_end and syllabus.device.type == "cpu":
        each = bytes_per_sound(backbone, samples, experiment.steps)
        require_room(end_to_end.BATCH_SIZE, each, "--end-to-end", "Lower --steps.")


def check_sounds(syllabus: Syllabus, *, needs_fit_split: bool) -> None:
    """Bad files are named before any long work."""
    corpus = syllabus.corpus
    if not corpus.published:  # whatever their split, so that all can be mended in one go
        known = [item for item in corpus.items() if item.label in syllabus.backbone.labels]
        load_clips(corpus, known, syllabus.backbone)
    for split in LEARNING_SPLITS:
        if split == "train" or needs_fit_split or any(i.split == split for i in corpus.items()):
            syllabus.lessons(split, None)
    say(f"Words: {some_of(syllabus.backbone.labels)}")
    for note in corpus.notes():
        say(note)
    if not corpus.declares_splits:
        for split in SPLITS:
            speakers = {item.speaker for item in corpus.items() if item.split == split}
            say(f"Speakers dealt to {split}: {some_of(speakers)}")
