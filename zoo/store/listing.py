"""What there is in the zoo, for `zoo list` and `zoo info`. Nothing here imports torch."""

from collections.abc import Iterator
from typing import Any, ClassVar

import yaml

from ..components.discovery import catalogue
from ..components.hooks import KINDS
from .registry import Registry, to_yaml


class TextDumper(yaml.SafeDumper):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


def as_text(fields: dict[str, Any]) -> str:
    """YAML for reading, without quotes round text that looks like a number."""
    return to_yaml(yaml.load(to_yaml(fields), yaml.BaseLoader), TextDumper)


def everything(registry: Registry) -> Iterator[dict[str, str]]:
    for name, model in registry.models.items():
        yield {"kind": "model", "name": name, "summary": model.summary}
    for kind in KINDS:
        for name, plugin in catalogue().of_kind(kind).items():
            yield {"kind": kind, "name": name, "summary": plugin.summary}
    for name, entry in registry.data.items():
        yield {"kind": "data", "name": name, "summary": entry.summary}
