"""The commands that span many runs: sweep and compare."""

import shlex
from pathlib import Path
from typing import Any

import click

from ..base.errors import ZooError, spelt_out
from .options import new_folder, path, plugin_option
from .terminal import print_ending, print_prose, print_table

MAX_CELLS_TABULATED = 200
MAX_FAILURES_SHOWN = 10


@click.command()
@click.argument("file", type=path, metavar="FILE.yaml")
@click.option("--dry-run", is_flag=True, help="List the work, and do none.")
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Local processes. [default: one for each GPU, or else each core]",
)
@click.option("--slurm", is_flag=True, help="Submit job arrays, with the file's slurm settings.")
@plugin_option
@click.option(
    "--out", type=path, metavar="DIR", help="A new folder, or one to resume. [default: runs/FILE]"
)
def sweep(file: Path, **flags: Any) -> None:
    """Run, and if need be train, every cell of a grid.

    \b
    The file holds settings of zoo run, and what varies:
      noise: [pink, scene]
      grid:
        backbone: [kell, kell.narrow]
        dynamics.error: [0, 0.1]

    The same command skips finished cells, and does those that changed or failed.
    """
    from ..sweeping.job import sweep

    swept = sweep(file, **flags)
    if flags["dry_run"]:
        print_cells(swept.cells.drop(columns=["error", "log"]))
        click.echo(f"\n{swept}" + f" Models to train: {swept.to_train}." * bool(swept.to_train))
        return
    click.echo(swept)
    if len(swept.failed) < len(swept.cells):
        click.echo(f"Tables: {swept.folder / 'tables'}")
        click.echo(f"Rank the cells with:\n  zoo compare {shlex.quote(str(swept.folder))}")
    if len(swept.failed):
        raise ZooError(failures(swept))


def print_cells(cells: Any) -> None:
    cells = cells.loc[:, (cells != "").any()]
    if len(cells) <= MAX_CELLS_TABULATED:
        print_table(cells.columns, cells.to_numpy(), figures=False)
    else:  # laying out a long table would take longer than planning it
        click.echo(cells.to_csv(sep="\t", index=False, lineterminator="\n"), nl=False)


def failures(swept: Any) -> str:
    lines = [f"{len(swept.failed)} of the cells failed. The same command tries them again."]
    for _, cell in swept.failed.head(MAX_FAILURES_SHOWN).iterrows():
        axes = cell.drop(["cell", "model", "status", "error", "log"])
        where = spelt_out(axes[axes != ""])
        lines += [f"  {where or cell['cell']}: {cell['error']}", f"    Log: {cell['log']}"]
    return "\n".join([*lines, f"All are listed in {swept.folder / 'cells.csv'}"])


@click.command()
@click.argument("runs", nargs=-1, required=True, type=path, metavar="RUN...")
@click.option(
    "--baseline",
    metavar="RUN",
    help="The folder or name of the run that differences are from. [default: the first]",
)
@click.option(
    "--srt-at",
    type=float,
    default=50,
    metavar="PERCENT",
    help="The accuracy at which speech reception thresholds are read. [default: 50]",
)
@click.option("--out", type=path, metavar="DIR", help="A new folder. [default: under ./runs]")
def compare(runs: tuple[Path, ...], out: Path | None, **flags: Any) -> None:
    """Rank runs, or a sweep's cells, with paired differences and thresholds.

    Each RUN is the folder of a run or of a sweep. Trials are paired only if their sounds are the
    very same.
    """
    from ..comparing.job import compare

    out = out or new_folder("compare-")
    comparison = compare(*runs, out=out, **flags)
    for heading, table, caption in comparison.summaries():
        print_prose(f"{heading}\n")
        print_table(table.columns, table.to_numpy(), figures=True)
        print_prose(f"\n{caption}\n")
    print_ending(comparison.notes, out)


COMMANDS = (sweep, compare)
