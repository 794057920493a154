"""The commands for people who write plugins."""

import shlex
from pathlib import Path
from typing import Any

import click

from ..components.hooks import PLUGIN_USES
from .options import path, plugin_option, set_option


@click.group()
def plugin() -> None:
    """Start a plugin of your own, or check one."""


@plugin.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(list(PLUGIN_USES), case_sensitive=False),
    default="dynamics",
    show_default=True,
)
@click.option("--out", type=path, metavar="DIR", help="A new folder. [default: ./NAME]")
def new(name: str, kind: Any, out: Path | None) -> None:
    """Write a package with a working component and its test."""
    from ..scaffold import new_plugin

    files = new_plugin(name, kind, out=out)
    folder = files[0].parent
    # Without a slash, pip would look for a package of that name.
    place = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    click.echo("\n  ".join(["Wrote:", *map(str, files)]))
    steps = (
        f"pip install -e {place}",
        f"zoo plugin check {name}",
        PLUGIN_USES[kind].format(name=name),
    )
    click.echo("\n  ".join(["Next:", *steps]))


@plugin.command()
@click.argument("name")
@click.option(
    "--backbone", metavar="NAME", help="The model to try it with. [default: any that fits]"
)
@set_option("One of the component's options.")
@plugin_option
def check(name: str, backbone: str | None, assignments: tuple[str, ...]) -> None:
    """Check that a component keeps its contract, and explain each failure.

    NAME is a component. An installed package, or FILE.py, stands for all of its components.
    """
    from ..checking.job import ContractError, check_plugin
    from ..settings.experiment import parse_assignment

    options = {key.rpartition(".")[2]: value for key, value in map(parse_assignment, assignments)}
    try:
        click.echo(check_plugin(name, **options | {"backbone": backbone}))
    except ContractError as error:
        click.echo(error.checked)
        count = len(error.checked.failures)
        raise click.ClickException(f"{count} check{'s' * (count > 1)} failed.") from None


COMMANDS = (plugin,)
