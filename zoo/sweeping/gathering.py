"""Stacks the cells' tables, each row under the settings that vary."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

Rows = list[list[str]]


def gather_tables(
    cells: Iterable[tuple[Mapping[str, str], Path]], axes: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """Each analysis's main table, by its name. Cells stay text, so every figure stays as it was."""
    tables: dict[str, dict[tuple[str, ...], Rows]] = defaultdict(lambda: defaultdict(list))
    for settings, folder in cells:
        lead = [folder.name, *(settings.get(axis, "") for axis in axes)]
        for analysis in json.loads((folder / "run.json").read_bytes())["experiment"]["analysis"]:
            with (folder / f"{analysis['name']}.csv").open(encoding="utf-8", newline="") as file:
                rows = csv.reader(file)
                tables[analysis["name"]][tuple(next(rows, ()))] += (lead + row for row in rows)
    return {name: stacked(by_header, axes) for name, by_header in tables.items()}


def stacked(by_header: Mapping[tuple[str, ...], Rows], axes: Sequence[str]) -> pd.DataFrame:
    parts = []
    for header, rows in by_header.items():
        lead = [f"grid.{axis}" if axis in header else axis for axis in ("cell", *axes)]
        parts.append(pd.DataFrame(rows, columns=[*lead, *header], dtype=object))
    return pd.concat(parts, ignore_index=True)
