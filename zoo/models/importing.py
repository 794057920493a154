"""Turns weights that others have published into registry entries."""

import shlex
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from ..base.errors import InputError
from ..base.files import as_path
from ..base.weights import Part
from ..components.component import Choice, Component
from ..components.interfaces import Backbone
from ..compute.devices import computing_on
from ..settings.experiment import PAPER_NOISES, PAPER_SNRS_DB
from ..stimuli.exposure import Exposure
from ..store.registry import ModelEntry, require_new_name
from .saving import save_model


class Importer(Component):
    """Reads one published format. It must not run code from the files."""

    kind = "importer"
    licence: ClassVar[str]
    citation: ClassVar[str]
    dynamics: ClassVar[str]
    """What the models run with by default. It must have nothing to fit."""

    @abstractmethod
    def read(self, folder: Path) -> Mapping[str, Backbone]:
        """Backbones with their weights, each under the ending that its name will have."""


def import_models(
    source: str, folder: str | Path, *, name: str | None = None
) -> dict[str, ModelEntry]:
    """Register published weights as ``NAME.ENDING``. By default ``name`` is that of the source."""
    importer, folder = Choice(name=source).build("importer"), as_path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the one that holds {source}'s files.")
    with computing_on("cpu"):
        backbones = {f"{name or source}.{end}": one for end, one in importer.read(folder).items()}
    for model in backbones:
        require_new_name(model)
    command = ["zoo", "import", source, str(folder), *(["--name", name] if name else [])]
    return {
        model: save_model(
            model,
            backbone,
            [Part({"kind": "backbone"}, backbone.state_dict())],
            Exposure(),
            summary=f"Published {source} weights, {len(backbone.labels)} labels",
            dynamics=importer.dynamics,
            data=None,
            noise=PAPER_NOISES,
            snr=PAPER_SNRS_DB,
            licence=importer.licence,
            citation=importer.citation,
            command=shlex.join(command),
        )
        for model, backbone in backbones.items()
    }
