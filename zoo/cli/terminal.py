"""Tables and prose on standard output."""

from collections.abc import Iterable
from pathlib import Path

import click

from ..base.errors import printable

WIDTH_WHEN_PIPED = 200


def print_table(header: Iterable[str], rows: Iterable[Iterable[object]], *, figures: bool) -> None:
    """Cells stay plain text, whatever markup they hold. Figures line up on the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for position, name in enumerate(header):
        justify = "right" if figures and position else "left"
        table.add_column(Text(printable(name)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = WIDTH_WHEN_PIPED
    console.print(table)


def print_prose(text: str) -> None:
    """Wrapped between words on a terminal, and left as one line in a pipe."""
    from rich.console import Console
    from rich.text import Text

    console = Console()
    console.print(Text(printable(text)), soft_wrap=not console.is_terminal)


def print_ending(notes: Iterable[str], folder: Path) -> None:
    for note in notes:
        print_prose(f"Note: {note}")
    click.echo(f"Report: {folder / 'report.html'}")
