"""The one reader and writer of CSV tables."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import InputError
from .files import read_text

if TYPE_CHECKING:
    import pandas as pd

MAX_TABLE_BYTES = 200_000_000
MAX_LINES_ABOVE_HEADER = 50
ROWS_SAMPLED, CHARACTERS_SAMPLED = 15, 10_000
SEPARATORS = "\t;|, "  # in order of priority: commas and spaces also occur within cells
FORMULA_MARKS = tuple("=+-@\t\r")
TEXT_COLUMNS = ("item", "speaker", "label", "noise", "background")  # even if they read 007 or NA
NEGATIVE_NUMBER = re.compile(r"-(inf|[0-9.]+(e[+-]?[0-9]+)?)")


def read_table(
    path: Path, required: Collection[str], synonyms: Mapping[str, str] | None = None
) -> dict[int, dict[str, str]]:
    """Rows of text by line number, under lower-case column names.

    The header is the first line that names every required column.
    """

    def parse_header(cells: list[str]) -> list[str]:
        names = [cell.lower() for cell in cells]
        aliases = {alias: name for alias, name in (synonyms or {}).items() if name not in names}
        return [aliases.get(name, name) for name in names]

    records = read_cells(path, lambda cells: set(required) <= set(parse_header(cells)))
    if (first_record := next(records, None)) is None:
        raise InputError(f"{path} needs a header row with the columns: {', '.join(required)}.")
    header = parse_header(first_record[1])
    if repeated := {name for name in header if name and header.count(name) > 1}:
        raise InputError(f"{path} has more than one {min(repeated)!r} column. Keep one.")
    rows = {}
    for line_number, cells in records:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line_number} has more cells than the header. Give each column "
                "a heading, and put quotes around any cell that contains the separator."
            )
        rows[line_number] = dict(zip_longest(header, cells[: len(header)], fillvalue=""))
    return rows


def read_cells(
    path: Path, is_header: Callable[[list[str]], bool] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Yield each non-empty record with the number of its first line.

    With ``is_header``, start at the first line that it accepts, or yield nothing if there is none.
    """
    lines = io.StringIO(read_text(path, MAX_TABLE_BYTES).rstrip() + "\n").readlines()
    try:
        for separator in rank_separators(lines):
            if is_header and separator == " ":  # a title could contain the column names
                continue
            for index, line in enumerate(lines[:MAX_LINES_ABOVE_HEADER]):
                if is_header is None or is_header(split_line(line, separator)):
                    yield from parse_records(path, lines, index, separator)
                    return
    except csv.Error as error:
        raise InputError(f"{path} is not a readable CSV table: {error}.") from None


def rank_separators(lines: list[str]) -> list[str]:
    """Separators that split most of the last rows come first."""
    sample = [line[:CHARACTERS_SAMPLED] for line in lines[-ROWS_SAMPLED:] if line.strip()]

    def splits_most_rows(separator: str) -> bool:
        return 2 * sum(len(split_line(line, separator)) > 1 for line in sample) > len(sample)

    return sorted(SEPARATORS, key=lambda separator: not splits_most_rows(separator))


def split_line(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def parse_records(
    path: Path, lines: list[str], start_index: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    """A quoted cell may span lines, unless those lines could be rows of their own."""
    # Only a quote that is never closed continues into the extra line.
    reader = csv.reader([*lines[start_index:], "\n"], delimiter=separator, skipinitialspace=True)
    line_number = start_index + 1
    file_name_cell = re.compile(rf"\n.*\w\.[A-Za-z]\w{{2,3}}{re.escape(separator)}")
    while line_number <= len(lines):
        try:
            cells = next(reader)
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line_number}: {error}. Close or remove any unclosed quote."
            ) from None
        last_line_number = start_index + reader.line_num
        if last_line_number > line_number:
            text = "".join(cell for cell in cells if "\n" in cell)
            contains_rows = text.count(separator) >= len(cells) - 1 or file_name_cell.search(text)
            if contains_rows or last_line_number > len(lines):
                raise InputError(
                    f'{path}, line {line_number} has a quote (") that is not closed on that line, '
                    "so the text after it would be read as one cell. Close or remove the quote."
                )
        if any(cells := [cell.strip() for cell in cells]):
            yield line_number, cells
        line_number = last_line_number + 1


def points(row: pd.Series, name: str, form: str = "+z.1f", scale: float = 100) -> str:
    """A proportion in points, with the interval that the columns beside it hold."""
    values = [row[name + end] for end in ("", "_low", "_high") if name + end in row]
    texts = [f"{scale * value:{form}}" for value in values if not math.isnan(value)]
    return "{} [{}, {}]".format(*texts) if len(texts) == 3 else "".join(texts[:1])


def looks_like_a_formula(cell: object) -> bool:
    marked = isinstance(cell, str) and cell.startswith(FORMULA_MARKS)
    return marked and not NEGATIVE_NUMBER.fullmatch(str(cell))


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.copy(deep=False)
    for name, column in table.select_dtypes(exclude="number").items():
        if risky := [*filter(looks_like_a_formula, column.unique())]:
            safe[name] = column.astype(object).mask(column.isin(risky), "'" + column.astype(str))
    safe = safe.rename(columns=lambda name: f"'{name}" if looks_like_a_formula(name) else name)
    return safe.to_csv(index=False, lineterminator="\n").encode()
