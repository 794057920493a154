"""Finds the installed plugins. A broken one is reported, and leaves the others working."""

import pkgutil
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from ..base.errors import InputError, suggest
from ..base.files import as_path
from .hooks import KINDS, PROJECT, Hooks, Plugin

OWN_DISTRIBUTION = "auditory-zoo"


@dataclass(frozen=True, eq=False)
class Source:
    """What one entry point or one plugin file brings."""

    owner: str
    """The distribution's name, or the file's path."""
    plugins: list[Plugin]
    registries: list[Path]
    file: Path | None = None

    @property
    def is_built_in(self) -> bool:
        return self.owner == OWN_DISTRIBUTION


def announced_by(module: object) -> tuple[list[Plugin], list[Path]]:
    # One manager each, as pluggy would silently drop a second entry point of the same name.
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(Hooks)
    manager.register(module)
    manager.check_pending()
    plugins = [plugin for some in manager.hook.zoo_components() for plugin in some]
    for plugin in plugins:
        if not isinstance(plugin, Plugin) or plugin.kind not in KINDS:
            raise TypeError(f"{plugin!r} is not a zoo.Plugin of the kinds {', '.join(KINDS)}")
    return plugins, [Path(path) for some in manager.hook.zoo_registries() for path in some]


@dataclass
class Catalogue:
    sources: list[Source] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def add(self, source: Source) -> None:
        """A file that is loaded again replaces its earlier self."""
        self.sources = [one for one in self.sources if not one.file or one.file != source.file]
        self.sources.append(source)

    @property
    def plugins(self) -> list[Plugin]:
        return [plugin for source in self.sources for plugin in source.plugins]

    @property
    def files(self) -> list[Path]:
        return [source.file for source in self.sources if source.file]

    @property
    def file_hint(self) -> str:
        return "" if self.files else " For one in a file of your own, add --plugin FILE.py."

    @property
    def faults(self) -> list[str]:
        return [*self.failures, *dict.fromkeys(filter(None, map(self.clash, self.plugins)))]

    def clash(self, plugin: Plugin) -> str | None:
        owners = [
            source.owner
            for source in self.sources
            for other in source.plugins
            if other.name == plugin.name and other.kind == plugin.kind
        ]
        if len(owners) == 1:
            return None
        return (
            f"The {plugin.kind} {plugin.name!r} is claimed by {' and '.join(owners)}. "
            "Rename or remove one of them."
        )

    def of_kind(self, kind: str) -> dict[str, Plugin]:
        if kind not in KINDS:
            raise InputError(f"There is no kind of component {kind!r}. {suggest(kind, KINDS)}")
        return {plugin.name: plugin for plugin in self.plugins if plugin.kind == kind}

    def named(self, kind: str, name: str) -> Plugin | None:
        """The plugin of ``NAME``, or of ``NAME:VALUE`` if it takes an argument.

        A file's components also answer to their classes' names, as their instances do.
        """
        plugins = self.of_kind(kind)
        if (plugin := plugins.get(name.partition(":")[0].lower())) and plugin.argument:
            return plugin
        in_files = (one for source in self.sources if source.file for one in source.plugins)
        by_class = {one.target.rpartition(":")[2]: one for one in in_files if one.kind == kind}
        return plugins.get(name) or by_class.get(name)

    def find(self, kind: str, name: str) -> tuple[Plugin, dict[str, Any]]:
        """The plugin that a name or a path stands for, and the options that this implies."""
        plugins = self.of_kind(kind)
        if plugin := self.named(kind, name):
            if clash := self.clash(plugin):
                raise InputError(clash)
            value = name.partition(":")[2]
            return plugin, {plugin.argument: value} if plugin.argument and value else {}
        path = as_path(name)
        openers = [plugin for plugin in plugins.values() if plugin.opens]
        for plugin in openers:
            if plugin.opens and plugin.opens(path):
                return plugin, {"path": path.resolve()}
        nor = ", nor a file or folder of that name" if openers else ""
        unknown = f"There is no {kind} {name!r}{nor}. {suggest(name, plugins)}"
        unknown += "".join(
            f" {name} is of the kind {p.kind}." for p in self.plugins if p.name == name
        )
        raise InputError("\n".join([unknown + self.file_hint, *self.faults]))

    def name_of(self, cls: type) -> str | None:
        """The plugin that a class is. Its target may name it where a package re-exports it."""
        ending = f":{cls.__name__}"
        for plugin in [one for one in self.plugins if one.target.endswith(ending)]:
            module = sys.modules.get(plugin.target.removesuffix(ending))
            if getattr(module, cls.__name__, None) is cls:
                return plugin.name
        return None


@cache
def catalogue() -> Catalogue:
    found = Catalogue()
    for entry_point in sorted(entry_points(group=PROJECT), key=lambda point: point.name):
        owner = entry_point.dist.name if entry_point.dist else entry_point.value
        try:
            found.add(Source(owner, *announced_by(entry_point.load())))
        except (Exception, SystemExit) as error:
            found.failures.append(
                f"Plugin {entry_point.name!r} of {owner} failed to load: {error!r}"
            )
    return found


def load(plugin: Plugin) -> Any:
    """Import a component's class."""
    try:
        cls = pkgutil.resolve_name(plugin.target)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"The {plugin.kind} {plugin.name!r} failed to import from {plugin.target}: {error!r}"
        ) from error
    if getattr(cls, "kind", None) != plugin.kind:
        raise InputError(
            f"{plugin.target} is announced as the {plugin.kind} {plugin.name!r}, so it must be a "
            f"subclass of zoo.{plugin.kind.capitalize()}."
        )
    if missing := sorted(cls.__abstractmethods__):
        raise InputError(f"The {plugin.kind} {plugin.name!r} must define {' and '.join(missing)}.")
    return cls
