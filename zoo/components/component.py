"""What every kind of component shares, and how one is chosen by name."""

from __future__ import annotations

import json
import time
from abc import ABC
from collections.abc import Iterator, Mapping, Set
from os import PathLike, fspath
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import to_jsonable_python

from ..base import config
from ..base.errors import InputError
from ..base.files import digest, file_sha256, files_sha256
from .discovery import catalogue, load
from .hooks import Kind


class Component(ABC):
    """A named, replaceable part with validated options.

    ``offers`` and ``needs`` are sets of capability names. A pairing whose needs are not all
    offered is refused before any work.
    """

    kind: ClassVar[Kind]
    Options: ClassVar[type[config.Options]] = config.Options
    version: ClassVar[int] = 1
    """Raise it when the component's numbers change, so that cached fits are redone."""
    offers: Set[str] = frozenset()
    needs: Set[str] = frozenset()
    thread_safe: bool = False
    """Whether several batches may pass through it at once, which is quicker on a CPU."""
    options: Any
    imported_s: ClassVar[float]

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        cls.imported_s = time.time()

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = self.check_options(options)

    @classmethod
    def check_options(cls, options: Mapping[str, Any]) -> Any:
        return config.validate(cls.Options, options, cls.scope())

    @classmethod
    def class_name(cls) -> str:
        """The name of its plugin, or else of the class itself."""
        return catalogue().name_of(cls) or cls.__name__

    @classmethod
    def scope(cls) -> str:
        """What comes before an option's name in ``--set``."""
        return f"{cls.kind}."

    @property
    def name(self) -> str:
        return self.class_name()

    @property
    def content_sha256(self) -> str | None:
        """Identifies whatever the options only point to. By default, their files and folders."""
        return paths_sha256(self.options)

    def choice(self) -> Choice:
        """The choice that would make this component again, with every option spelt out."""
        return Choice(name=self.class_name(), **self.options.model_dump(mode="json"))

    def describe(self) -> dict[str, Any]:
        """All that decides this component's behaviour, apart from learned weights.

        A ``path`` option is left out, as its content stands for it.
        """
        return {
            "name": self.name,
            "options": self.options.model_dump(mode="json", exclude={"path"}),
            "version": self.version,
            "content": self.content_sha256,
        }

    def matches(self, description: Mapping[str, Any]) -> bool:
        """Compare with a stored description, which may predate options that have defaults."""
        fields = self.Options.model_fields
        defaults = {name: field.default for name, field in fields.items() if name != "path"}
        options = to_jsonable_python(defaults, serialize_unknown=True) | description["options"]
        return {**description, "options": options} == self.describe()

    def is_choice(self, choice: Choice) -> bool:
        try:
            return (
                choice.name == self.class_name()
                and config.validate(self.Options, choice.options) == self.options
            )
        except InputError:
            return False


def paths_sha256(options: BaseModel, apart_from: str = "") -> str | None:
    def content(path: Path) -> str:
        if path.is_dir():
            return files_sha256(path, filter(Path.is_file, path.rglob("[!.]*")))
        return file_sha256(path)

    chosen = (value for name, value in options if name != apart_from)
    values = [one for value in chosen for one in (value if type(value) is tuple else [value])]
    paths = [value for value in values if isinstance(value, Path) and value.exists()]
    return digest([*map(content, paths)]) if paths else None


class Choice(BaseModel):
    """A component as users give it: a name, a path, ``{name: ..., option: ...}`` or an instance."""

    model_config = ConfigDict(extra="allow", frozen=True)

    name: str | None = None
    instance: Any = Field(None, exclude=True, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _accept_short_forms(cls, value: Any) -> Any:
        if isinstance(value, Component):
            return {"name": value.name, "instance": value}
        if isinstance(value, str | PathLike):
            return {"name": fspath(value)}
        if not isinstance(value, Mapping | Choice | None):
            raise ValueError("give a name, a mapping with a name and options, or an instance")
        return {} if value is None else value

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}

    def over(self, default: Choice | None) -> Choice:
        """Fill in from a default, unless this names another component."""
        if default is None or self.instance is not None or self.name not in (None, default.name):
            return self
        return Choice(name=default.name, **default.options | self.options)

    def set_flags(self, scope: str) -> Iterator[str]:
        """The ``--set`` flags that give these options."""
        for option, value in self.options.items():
            text = value if isinstance(value, str) else json.dumps(value, default=str)
            yield from ("--set", f"{scope}.{option}={text}")

    def resolve(self, kind: Kind) -> tuple[Any, dict[str, Any]]:
        """The component's class and options."""
        if not self.name:
            names = ", ".join(catalogue().of_kind(kind))
            raise InputError(f"No {kind} is named. Choose from: {names}.")
        plugin, implied = catalogue().find(kind, self.name)
        return load(plugin), implied | self.options

    def build(self, kind: Kind, *parts: Any) -> Any:
        """The component itself. ``parts`` are what its constructor takes besides options."""
        if self.instance is None:
            cls, options = self.resolve(kind)
            try:
                return cls(*parts, **options)
            except TypeError:  # an unknown option may have the name of one of the parts
                cls.check_options(options)
                raise
        if getattr(self.instance, "kind", None) != kind:
            raise InputError(f"{kind} was given a {type(self.instance).__name__}, not a {kind}.")
        if self.options:
            raise InputError(f"The {kind} is an instance: give its options to its constructor.")
        return self.instance
