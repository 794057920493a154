"""Identifies other people's code, so that nothing made before an edit is reused after it."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel

from ..base.files import digest, file_sha256
from .component import Component
from .discovery import Source, catalogue


def sources_of(cls: type[Component], options: BaseModel) -> list[Source]:
    """The plugins whose code a component runs: its own, its bases' and any that it wraps.

    Built-ins are left out. They go by the package's version and their own.
    """
    names = {catalogue().name_of(base) for base in cls.__mro__}
    names |= {value for _, value in options if isinstance(value, str)}
    return [
        source
        for source in catalogue().sources
        if not source.is_built_in
        if any(plugin.kind == cls.kind and plugin.name in names for plugin in source.plugins)
    ]


def code_sha256(source: Source, imported_s: float | None = None) -> str:
    """Files that were edited after their import are not what runs, so get another hash."""
    files = python_files(source)
    content = digest(sorted(map(file_sha256, files)))
    is_stale = imported_s and any(file.stat().st_mtime > imported_s for file in files)
    return digest(content, imported_s) if is_stale else content


def running_code(*components: Component | None) -> dict[str, str]:
    """By the name of each plugin's package or file."""
    return {
        Path(source.owner).name: code_sha256(source, component.imported_s)
        for component in components
        if component is not None
        for source in sources_of(type(component), component.options)
    }


def python_files(source: Source) -> set[Path]:
    """A plugin file and all that it imports from beside it, or the whole of a package."""
    if source.file:
        files, unread = set(), {source.file}
        while unread:
            files.add(file := unread.pop())
            for name in imported_names(file):
                unread |= modules_at(source.file.parent / name) - files
        return {file for file in files if file.is_file()}
    packages = {plugin.target.partition(":")[0].partition(".")[0] for plugin in source.plugins}
    return {
        file
        for spec in filter(None, map(find_spec, packages))
        for place in spec.submodule_search_locations or [str(spec.origin).removesuffix(".py")]
        for file in modules_at(Path(place))
    }


def modules_at(place: Path) -> set[Path]:
    return set(filter(Path.is_file, [Path(f"{place}.py"), *place.rglob("[!.]*.py")]))


def imported_names(file: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError, OSError):  # in mid-edit, it changes the hash anyway
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
