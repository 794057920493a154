"""How each cell of a sweep stands, and the files that say so."""

from collections.abc import Sequence

import pandas as pd

from ..base.files import write_atomically
from ..base.tables import to_csv
from .folder import SweepFolder
from .gathering import gather_tables
from .plan import Keyed

CUT_SHORT = "Its job ended before it did: cancelled, or out of time or memory. See slurm/."


def standing(planned: Sequence[Keyed], folder: SweepFolder, *, tried: bool) -> pd.DataFrame:
    cells, models = folder.finished("run"), folder.finished("train")
    failed = {path.stem for path in folder.log("").parent.glob("*.failed")}

    def outcome(one: Keyed) -> dict[str, str]:
        untrained = one.model if one.model not in models else None
        if one.key in cells:
            return {"status": "done"}
        if not tried:
            again = " again" * ((untrained or one.key) in failed)
            return {"status": ("to train and run" if untrained else "to run") + again}
        failure = folder.failure(untrained or one.key)
        reason = failure.read_text(encoding="utf-8") if failure.exists() else CUT_SHORT
        log = str(folder.log(untrained or one.key))
        return {"status": "failed", "error": "In training: " * bool(untrained) + reason, "log": log}

    rows = [
        {"cell": one.key, **one.cell.axes, "model": one.model, **outcome(one)} for one in planned
    ]
    columns = ["cell", *axes_of(planned), "model", "status", "error", "log"]
    return pd.DataFrame(rows, columns=columns, dtype=object).fillna("")


def axes_of(planned: Sequence[Keyed]) -> list[str]:
    return list(dict.fromkeys(axis for one in planned for axis in one.cell.axes))


def write_tables(planned: Sequence[Keyed], cells: pd.DataFrame, folder: SweepFolder) -> None:
    """``cells.csv`` comes last, so if it needs no change, neither do the tables."""
    listing, path = to_csv(cells), folder.path / "cells.csv"
    is_gathered = (folder.path / "tables" / "accuracy.csv").exists()
    if is_gathered and path.exists() and path.read_bytes() == listing:
        return
    path.unlink(missing_ok=True)
    done = [one for one, status in zip(planned, cells["status"], strict=True) if status == "done"]
    places = [(one.cell.axes, folder.place("run", one.key)) for one in done]
    tables = gather_tables(places, axes_of(planned))
    for old in (folder.path / "tables").glob("*.csv"):  # of analyses that no cell has any more
        if old.stem not in tables and old.read_bytes().startswith(b"cell,"):
            old.unlink()
    for name, table in tables.items():
        write_atomically(folder.path / "tables" / f"{name}.csv", to_csv(table))
    write_atomically(path, listing)
