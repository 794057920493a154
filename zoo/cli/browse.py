"""The commands that show what there is: list, info and data."""

import inspect
import json

import click

from ..base.errors import InputError, suggest
from ..components.hooks import KINDS, Plugin
from .options import plugin_option
from .terminal import print_table


@click.command("list")
@click.argument(
    "kind",
    required=False,
    metavar="[KIND]",
    type=click.Choice(["model", *KINDS, "data"], case_sensitive=False),
)
@click.option("--json", "as_json", is_flag=True, help="Print a list of {kind, name, summary}.")
@plugin_option
def list_(kind: str | None, as_json: bool) -> None:
    """List trained models, components and data sets.

    KIND is model, frontend, backbone, feedback, dynamics, analysis, corpus, noise, reproduction,
    importer or data.
    """
    from ..components.discovery import catalogue
    from ..store.listing import everything
    from ..store.registry import read_registry

    registry = read_registry()
    # A model's name is what --backbone takes.
    kinds = {"backbone": ("backbone", "model")}.get(kind or "", (kind,))
    rows = [row for row in everything(registry) if kind is None or row["kind"] in kinds]
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        print_table(("Kind", "Name", "Summary"), (row.values() for row in rows), figures=False)
    for fault in (*catalogue().faults, *registry.faults):
        click.echo(f"Fault: {fault}", err=True)


@click.command()
@click.argument("name")
@plugin_option
def info(name: str) -> None:
    """Describe a model, a component with its options, or a data set."""
    from ..components.discovery import catalogue
    from ..store.listing import as_text, everything
    from ..store.registry import read_registry

    registry = read_registry()
    name = name.partition(":")[0]  # timm:resnet18 has the options of timm
    names = [row["name"] for row in everything(registry)]
    if name not in names:
        unknown = f"Nothing is named {name!r}. {suggest(name, names)}"
        raise InputError("\n".join([unknown, *catalogue().faults, *registry.faults]))
    if model := registry.models.get(name):
        shown = model.model_dump(mode="json")
        shown["speakers"] = {split: len(some) for split, some in model.speakers.items()}
        click.echo(f"{name} (model)\n{as_text(shown)}")
    for plugin in catalogue().plugins:
        if plugin.name == name:
            describe_component(plugin)
    if entry := registry.data.get(name):
        from ..store.datasets import location

        shown = entry.model_dump(mode="json", exclude_defaults=True)
        click.echo(f"{name} (data)\n{as_text(shown | {'folder': str(location(name, entry))})}")


def describe_component(plugin: Plugin) -> None:
    from ..components.discovery import load

    cls = load(plugin)
    click.echo(f"{plugin.name} ({plugin.kind})\n{inspect.getdoc(cls)}\n")
    if rows := [
        (
            cls.scope() + option,
            "" if field.is_required() else json.dumps(field.default, default=str),
            " ".join((field.description or "").split()),
        )
        for option, field in cls.Options.model_fields.items()
    ]:
        print_table(("--set", "Default", "Meaning"), rows, figures=False)
        click.echo()


@click.command()
@click.argument("name", required=False)
@plugin_option
def data(name: str | None) -> None:
    """List the data sets, or download one and print its folder."""
    from ..store.datasets import data_folder, is_present, location
    from ..store.registry import read_registry

    if name:
        click.echo(data_folder(name))
        return
    rows = []
    for known, entry in read_registry().data.items():
        folder = location(known, entry)
        rows.append((known, entry.licence, folder if is_present(folder) else "not downloaded yet"))
    print_table(("Name", "Licence", "Folder"), rows, figures=False)


COMMANDS = (list_, info, data)
