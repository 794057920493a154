"""Saves a model under a name, with its weights beside its registry entry."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..base.files import file_sha256
from ..base.weights import Part, save_parts
from ..components.interfaces import Backbone
from ..stimuli.exposure import Exposure
from ..store.registry import ModelEntry, WeightsFile, model_folder, require_new_name, save_entry

WEIGHTS_FILE = "weights.safetensors"


def save_model(
    name: str,
    backbone: Backbone,
    parts: Sequence[Part],
    exposure: Exposure,
    folder: Path | None = None,
    **fields: Any,
) -> ModelEntry:
    """``fields`` are those of the entry that the backbone and its exposure do not tell.

    A model in a ``folder`` of its own is not in the registry, and is chosen by that folder's path.
    """
    require_new_name(name)
    folder = folder or model_folder(name)
    weights = folder / WEIGHTS_FILE
    first = replace(parts[0], about={**parts[0].about, "frontend": backbone.frontend.describe()})
    save_parts(weights, [first, *parts[1:], exposure.as_part()])
    entry = ModelEntry(
        backbone=backbone.choice(),
        frontend=backbone.frontend.choice(),
        labels=backbone.labels,
        speakers={split: tuple(sorted(some)) for split, some in exposure.speakers.items()},
        weights=WeightsFile(file=Path(WEIGHTS_FILE), sha256=file_sha256(weights)),
        **fields,
    )
    save_entry(name, entry, folder)
    return entry
