"""Finds the components that the user asks to have checked."""

import re
from collections.abc import Mapping
from typing import Any

from ..base.errors import InputError, suggest
from ..components.component import Choice, Component
from ..components.discovery import catalogue
from ..components.hooks import KINDS, Plugin
from ..components.plugin_files import load_plugin
from .subject import Specimen

Classes = list[tuple[Any, dict[str, Any]]]
"""Each with the options that its name implies."""


def classes_of(given: Any) -> tuple[Classes, dict[str, str]]:
    """Those that load, and why each of the others does not."""
    if isinstance(given, Component):
        return [(type(given), {})], {}
    if isinstance(given, type) and issubclass(given, Component):
        return [(given, {})], {}
    classes, unloadable = [], {}
    for name, plugin in plugins_in(str(given)):
        try:
            classes.append(Choice(name=name).resolve(plugin.kind))
        except InputError as error:
            unloadable[f"{name} ({plugin.kind})"] = str(error)
    return classes, unloadable


def specimens(
    classes: Classes, options: Mapping[str, Any], partner: Choice, instance: Component | None
) -> list[Specimen]:
    """Each class gets those of the options that are its own."""
    if instance and options:
        raise InputError("That is an instance: give its options to its constructor.")
    known = {name for cls, _ in classes for name in cls.Options.model_fields}
    if classes and (unknown := options.keys() - known):
        raise InputError(f"{min(unknown)} is not an option. {suggest(min(unknown), known)}")
    chosen = []
    for cls, implied in classes:
        own = {name: options[name] for name in options.keys() & cls.Options.model_fields}
        chosen.append(Specimen(cls, implied | own, partner, instance))
    return chosen


def plugins_in(name: str) -> list[tuple[str, Plugin]]:
    """The components that have this name, or else those of this file or package."""
    if name.lower().endswith(".py"):
        return [(plugin.name, plugin) for plugin in load_plugin(name)]
    if named := [(name, one) for kind in KINDS if (one := catalogue().named(kind, name))]:
        return named
    owned = [
        (plugin.name, plugin)
        for source in catalogue().sources
        if re.sub("[_.]", "-", source.owner.lower()) == re.sub("[_.]", "-", name.lower())
        for plugin in source.plugins
    ]
    if not owned:
        known = [*(p.name for p in catalogue().plugins), *(s.owner for s in catalogue().sources)]
        unknown = (
            f"No installed component or package is named {name!r}. A package needs pip install "
            f"first, and a file is given as FILE.py. {suggest(name, known)}"
        )
        raise InputError("\n".join([unknown, *catalogue().faults]))
    return owned
