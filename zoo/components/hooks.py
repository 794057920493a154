"""How a plugin announces what it brings. Nothing here imports torch."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import pluggy

PROJECT = "auditory_zoo"

Kind = Literal[
    "frontend",
    "backbone",
    "feedback",
    "dynamics",
    "analysis",
    "corpus",
    "noise",
    "reproduction",
    "importer",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
PLUGIN_USES: dict[Kind, str] = {
    "frontend": "zoo train --frontend {name} --name kell.{name}",
    "backbone": "zoo train --backbone {name} --name {name}.demo",
    "feedback": "zoo run --feedback {name} --dynamics precision",
    "dynamics": "zoo run --dynamics {name}",
    "analysis": "zoo run --analysis {name}",
    "corpus": "zoo run --data {name}",
    "noise": "zoo run --noise {name}",
}
"""The kinds that `zoo plugin new` can write, each with a first command to try."""

hookimpl = pluggy.HookimplMarker(PROJECT)
hookspec = pluggy.HookspecMarker(PROJECT)


@dataclass(frozen=True)
class Plugin:
    """A light description of a component, which is imported on first use."""

    kind: Kind
    name: str
    target: str
    """Where the class is, as ``module:Class``."""
    summary: str
    opens: Callable[[Path], bool] | None = None
    """Says whether this component takes a path given in place of a name, as its ``path`` option."""
    argument: str | None = None
    """The option that ``NAME:VALUE`` sets, as in ``timm:resnet18``."""


class Hooks:
    @hookspec
    def zoo_components(self) -> Iterable[Plugin]:
        """The components that this plugin brings."""
        return ()

    @hookspec
    def zoo_registries(self) -> Iterable[Path]:
        """Registry files with this plugin's named models and data sets."""
        return ()
