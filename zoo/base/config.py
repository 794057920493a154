"""The one reader of YAML and JSON settings, and their validation."""

import os
import re
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from .errors import InputError, suggest
from .files import as_path, read_text

MAX_CONFIG_BYTES = 1_000_000

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


class Options(BaseModel):
    """Validated, frozen settings that reject unknown names."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


def as_list(value: Any) -> list[Any]:
    """Take ``"a,b"``, one value or any collection of values as a list."""
    if isinstance(value, str):
        # Unlike Path.exists, this does not raise on a list too long to be a file name.
        parts = [value] if os.path.exists(value) else value.split(",")  # noqa: PTH110
        return [part.strip() for part in parts if part.strip()]
    if isinstance(value, Mapping | BaseModel) or not hasattr(value, "__iter__"):
        return [value]
    return list(value)


Listed = Annotated[tuple[T, ...], BeforeValidator(as_list)]


def existing(is_right: Callable[[Path], bool], what: str) -> AfterValidator:
    def check(given: Path) -> Path:
        if not is_right(path := as_path(given).resolve()):
            raise ValueError(f"there is no such {what}")
        return path

    return AfterValidator(check)


File = Annotated[Path, existing(Path.is_file, "file")]
Folder = Annotated[Path, existing(Path.is_dir, "folder")]
Place = Annotated[Path, existing(Path.exists, "file or folder")]


class TextLoader(yaml.composer.Composer, yaml.CSafeLoader):
    """Leaves scalars as text, for the field's type to decide: ``no`` can be a word or false.

    The parser is libyaml's, for speed. Its composer is not used, as deep nesting crashes it.
    """

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def __init__(self, stream: str) -> None:
        yaml.CSafeLoader.__init__(self, stream)
        yaml.composer.Composer.__init__(self)

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Counts values, as a few lines of aliases can stand for billions."""
        is_alias = self.check_event(yaml.AliasEvent)
        node: Any = super().compose_node(parent, index)
        if is_alias and not hasattr(node, "size"):
            raise yaml.MarkedYAMLError(None, None, "it refers to itself", node.start_mark)
        if not is_alias:
            children = () if isinstance(node.value, str) else node.value
            values = (child[1] if isinstance(child, tuple) else child for child in children)
            node.size = 1 + sum(value.size for value in values)
        if node.size > MAX_CONFIG_BYTES:
            raise yaml.MarkedYAMLError(None, None, "its aliases expand too far", node.start_mark)
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if not key.tag.endswith((":str", ":merge")):
                raise yaml.MarkedYAMLError(None, None, "a name must be plain text", key.start_mark)
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


TextLoader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(~|null|)$"), [*"~n", ""])
TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), ["<"])


def parse_yaml(text: str, source: object) -> Any:
    try:
        return yaml.load(text, TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        has_tab = "\t" in "".join(text.splitlines()[line : line + 1])
        cure = "Indent with spaces, not tabs" if has_tab else "Mend the YAML there"
        problem = str(error.problem).removeprefix("but ")
        raise InputError(f"{source}, line {line + 1}: {problem}. {cure}.") from None
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, AttributeError):  # of !!tags
        raise InputError(
            f"{source} is not readable as YAML. Write plain lines of 'name: value'."
        ) from None


def read_config(path: Path) -> dict[str, Any]:
    settings = parse_yaml(read_text(path, MAX_CONFIG_BYTES), path)
    if not isinstance(settings, dict | None):
        raise InputError(f"{path} must hold lines of the form 'name: value'.")
    return settings or {}


def validate(model: type[Model], values: Mapping[str, Any], prefix: str = "") -> Model:
    """Validate, and explain each fault under the name by which the user sets that field."""

    def explain(fault: ErrorDetails) -> str:
        where = prefix + ".".join(part for part in fault["loc"] if isinstance(part, str))
        if fault["type"] == "extra_forbidden":
            hint = suggest(str(fault["loc"][-1]), model.model_fields)
            return f"{where} is not a setting. {hint if len(fault['loc']) == 1 else ''}".strip()
        if fault["type"] == "too_short":
            return f"{where}: give at least {fault['ctx']['min_length']}."
        message = fault["msg"].removeprefix("Value error, ")
        given = (
            f" (got {fault['input']!r})" if isinstance(fault["input"], str | float | int) else ""
        )
        return f"{where.rstrip('.: ')}: {message}{given}.".removeprefix(": ")

    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A list whose only item is wrong is also reported as too short, which would mislead.
        faults = [f for f in error.errors() if f["type"] != "too_short"] or error.errors()
        raise InputError("\n".join(map(explain, faults))) from None
