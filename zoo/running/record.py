"""What ``run.json`` says: enough to repeat a run, and to tell whether two had the same data."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from ..base.weights import tensors_sha256
from ..components.analysis import Analysis, Finding
from ..components.code_hashes import running_code
from ..components.component import Choice
from ..components.sources import Backgrounds, Noise
from ..settings.experiment import RUN_FORMAT, Experiment
from ..stimuli.clips import Clips
from .model import Model

PACKAGES = ("auditory-zoo", "torch", "numpy", "scipy", "numba", "soundfile")


def changes_since(recorded: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """Notes on what differs from the hashes in the ``run.json`` that a run was configured by."""
    notes = []
    for name, before in recorded.items():
        after = now.get(name, before)
        if isinstance(before, dict) and isinstance(after, dict):
            after = {key: after.get(key, value) for key, value in before.items()}
        if after != before:
            notes.append(f"The {name} are not those of the run.json given as the config.")
    return notes


def edits_since_training(model: Model) -> list[str]:
    """Of plugin files. A package's releases differ too, and it has `Component.version` to tell."""
    then = model.fitter.stored[0].about.get("plugins", {}) if model.fitter.stored else {}
    return [
        f"{name} has changed since this model was trained. If its numbers have, train again."
        for name, sha256 in running_code(*model.components).items()
        if name.endswith(".py") and then.get(name, sha256) != sha256
    ]


def describe_run(
    experiment: Experiment,
    model: Model,
    clips: Clips,
    backgrounds: Mapping[Noise, Backgrounds],
    findings: Mapping[Analysis, Finding],
) -> dict[str, Any]:
    backbone, feedback = model.backbone, model.network.feedback
    resolved = {
        "backbone": backbone.choice().model_copy(update={"name": experiment.backbone.name}),
        "frontend": backbone.frontend.choice(),
        "feedback": feedback.choice() if feedback is not None else experiment.feedback,
        "dynamics": model.dynamics.choice(),
        "data": clips.corpus.choice(),
        "fit_data": experiment.fit_data if model.fitter.notes else Choice(),
        "noise": tuple(noise.choice() for noise in backgrounds),
        "analysis": tuple(analysis.choice() for analysis in findings),
    }
    weights = {"backbone": tensors_sha256(backbone.state_dict())}
    for part in model.fitter.used:
        about = part.about
        noise = about["noise"] and f" {about['noise']['name']} {about['snr_db']}"
        start = f" start {about['start']}" if about.get("start") else ""
        weights[about["kind"] + (noise or "") + start] = tensors_sha256(part.tensors)
    return {
        "format": RUN_FORMAT,
        "experiment": experiment.model_copy(update=resolved).model_dump(mode="json"),
        "told_condition": model.told_condition,
        "told_clean_speech": "clean" in model.dynamics.needs,
        "told_boundaries": "boundaries" in backbone.needs,
        "vocabulary": len(backbone.labels),
        "synthetic": clips.corpus.synthetic,
        "device": model.device.type,
        "batch_size": model.batch_size,
        "compiled": model.compiler.used,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
        "sha256": {
            "weights": weights,
            "words": clips.sha256,
            "backgrounds": {noise.name: drawn.sha256 for noise, drawn in backgrounds.items()},
            "plugins": running_code(*model.components, clips.corpus, *backgrounds, *findings),
            "stimuli": {a.name: f.stimuli_sha256 for a, f in findings.items() if f.stimuli_sha256},
        },
    }
