"""Writes the package of a new plugin: a working component, its entry point and a test."""

import re
from importlib.util import find_spec
from pathlib import Path

import jinja2

from .base.errors import InputError
from .base.files import as_path, require_unused, write_folder
from .components.discovery import catalogue
from .components.hooks import PLUGIN_USES, Kind
from .store.registry import read_registry


def new_plugin(name: str, kind: Kind = "dynamics", *, out: str | Path | None = None) -> list[Path]:
    """Write a package in the folder ``out``, or else ``name``, and return its files."""
    if not re.fullmatch("[a-z][a-z0-9]*([-_][a-z0-9]+){0,9}", name) or len(name) > 60:
        raise InputError(
            f"{name!r} cannot name a plugin. Start with a letter, and use lower-case letters, "
            "digits and '-', as in gain-control. To write it elsewhere, give --out."
        )
    if kind not in PLUGIN_USES:
        raise InputError(f"--kind {kind}: choose from {', '.join(PLUGIN_USES)}.")
    words = re.split("[-_]", re.sub("^zoo[-_](?=[a-z])", "", name))
    package, folder = "_".join(["zoo", *words]), as_path(out or name)
    require_unused(folder, folder=True)
    if name in catalogue().of_kind(kind) or name in read_registry().models or find_spec(package):
        raise InputError(f"The name {name} is taken by something installed. Choose another.")

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("zoo", "templates/plugin"), undefined=jinja2.StrictUndefined
    )
    fields = {
        "name": name,
        "kind": kind,
        "package": package,
        "distribution": package.replace("_", "-"),
        # With its kind, the class can be no keyword, and shadows nothing that its file imports.
        "cls": "".join(map(str.capitalize, [*words, kind])),
        "summary": f"Say here in one line what this {kind} does",
        "usage": PLUGIN_USES[kind].format(name=name),
    }
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{package}/__init__.py": "__init__.py",
        f"src/{package}/{kind}.py": f"kinds/{kind}.py",
        f"tests/test_{package}.py": "test.py",
    }
    texts = (templates.get_template(f"{one}.jinja").render(fields) for one in files.values())
    write_folder(folder, {file: text.encode() for file, text in zip(files, texts, strict=True)})
    return [folder / file for file in files]
