"""Makes sense of a CSV table of sounds x voxels. What could be read in two ways is refused."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

import zoo

from .voxel_metadata import check_repeats, check_voxel_columns, get_subject, is_metadata

EDGE_COLUMNS = 3  # numeric names are sought only at either end of a row
MISSING = ("", "na", "n/a", "#n/a", "null")
NAME_HEADINGS = ("sound", "file", "filename", "file name", "name", "path", "stimulus", "stim")
FORMATTED_NUMBER = re.compile(r"[-+\N{MINUS SIGN}(']?\d[\d\s.,'\u2019]*[%)]?")
GROUPED_INTEGER = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")


def plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace("\\", "/")


class Names:
    """Finds a sound by any name that fits no other: with or without its folders and suffix."""

    def __init__(self, sounds: Sequence[str]) -> None:
        forms = [
            {plain(str(form)) for form in (path, path.with_suffix(""), path.name, path.stem)}
            for path in map(PurePosixPath, sounds)
        ]
        uses = Counter(form for some in forms for form in some)
        self.known = {form: n for n, some in enumerate(forms) for form in some if uses[form] == 1}

    def find(self, cell: str) -> int | None:
        parts = plain(cell).split("/")
        tails = ("/".join(parts[first:]) for first in range(len(parts)))
        return next((self.known[tail] for tail in tails if tail in self.known), None)

    def count_in(self, cells: Sequence[str]) -> int:
        """Files may be called 1.wav, but a bare 1 is a name only under a heading that says so."""
        headed = any(plain(cell) in NAME_HEADINGS for cell in cells)
        return sum(self.find(cell) is not None for cell in cells if headed or number(cell) is None)


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan if cell.lower() in MISSING else None


def counts_up(cells: Sequence[str]) -> bool:
    """As in the header and the index that pandas and R write."""
    filled = [cell for cell in cells if cell]
    return len(filled) > 1 and any(filled == [*map(str, range(n, n + len(filled)))] for n in (0, 1))


def is_mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(cell) and number(cell) is not None for cell in cells) > len(cells)


def read_aligned_lines(path: Path) -> dict[int, list[str]]:
    """Cells by line number, without trailing empty columns, and with R's short header padded."""
    # numpy.savetxt starts its header with a comment mark.
    lines = {line: cells[cells[0] == "#" :] for line, cells in zoo.read_cells(path)}
    lines = {line: cells for line, cells in lines.items() if any(cells)}
    width = max(map(len, lines.values()), default=0)
    while width and not any(any(cells[width - 1 :]) for cells in lines.values()):
        width -= 1
    lines = {line: cells[:width] for line, cells in lines.items()}
    for cells in lines.values():
        if len(cells) == width:
            break
        if len(cells) == width - 1:  # write.table has no heading for the row names
            cells.insert(0, "")
    return lines


def select_header(path: Path, lines: dict[int, list[str]], width: int) -> list[str] | None:
    """Of the lines above the data, the one with most distinct cells. Others are titles or units."""
    matching = [cells for cells in lines.values() if len(cells) == width]
    if matching:
        return max(reversed(matching), key=lambda cells: len({*cells} - {""}))
    for line, cells in lines.items():
        if 2 * len(cells) > width or plain(cells[0]) in NAME_HEADINGS:
            raise zoo.InputError(
                f"{path}, line {line} has {len(cells)} headings for {width} columns. Give each "
                "column one heading, and save the numbers without a thousands separator."
            )
    return None


def read_voxel_table(
    path: Path, sounds: Sequence[str]
) -> tuple[np.ndarray, list[int] | None, list[str], str]:
    """``[rows, voxels]``, and if the table has them, each row's sound, headings and the subject."""
    lines, names = read_aligned_lines(path), Names(sounds)
    width = max(map(len, lines.values()), default=0)
    edges = sorted({*range(width)[:EDGE_COLUMNS], *range(width)[-EDGE_COLUMNS:]})
    last_row = lines[max(lines)] if lines else []
    indices = sorted({*edges, *(n for n, cell in enumerate(last_row) if number(cell) is None)})
    found = {n: names.count_in([c[n] for c in lines.values() if n < len(c)]) for n in indices}
    named = max(found, key=found.__getitem__) if max(found.values(), default=0) > 1 else None

    def is_data(cells: list[str]) -> bool:
        if named is None:
            return is_mostly_numbers(cells) and not counts_up(cells)
        name = cells[named] if named < len(cells) else ""
        # The first row may name a sound that is not in the directory.
        is_heading = not name or any(heading in plain(name) for heading in NAME_HEADINGS)
        has_fractions = any((number(cell) or 0) % 1 > 0 for cell in cells)
        return names.find(name) is not None or (has_fractions and not is_heading)

    first = next((line for line, cells in lines.items() if is_data(cells)), None)
    if first is None:
        raise zoo.InputError(f"{path} has no numbers. Give it a row of them for each sound.")
    rows = {line: cells for line, cells in lines.items() if line >= first}
    above = {line: cells for line, cells in lines.items() if line < first}
    if above and names.count_in(above[max(above)]) > 1:
        raise zoo.InputError(f"{path} has a column for each sound. Transpose it.")
    for line, cells in rows.items():
        if len(cells) != len(rows[first]):
            raise zoo.InputError(
                f"{path}: lines {first} and {line} differ in length. Give each row the same "
                "columns, and save the numbers without a thousands separator."
            )
    header = select_header(path, above, len(rows[first]))
    columns = list(zip(*rows.values(), strict=True))
    headings = [plain(heading) for heading in header or [""] * len(columns)]
    if (
        named == 0
        and header
        and not header[0]
        and headings[1] in NAME_HEADINGS
        and is_mostly_numbers(columns[1])
    ):
        raise zoo.InputError(
            f"{path}, line {max(above)} has no heading for one column. Give each "
            "column one heading, and save the numbers without a thousands separator."
        )
    subject = get_subject(path, headings, columns)
    indices = select_voxel_columns(path, columns, headings, named)
    table = read_numbers(path, rows, indices, sounds[0])
    sound_indices = None
    if named is not None:
        sound_indices = sounds_of_rows(path, rows, named, names)
        for index in sorted(set(range(len(columns))) - {named, *indices}):
            check_repeats(path, index, headings[index], columns[index], sound_indices)
    else:
        for index in sorted(set(range(len(columns))) - set(indices)):
            check_row_order(path, index, columns[index])
    check_voxel_columns(path, table, indices, headings)
    return table, sound_indices, [headings[index] for index in indices] if header else [], subject


def check_row_order(path: Path, index: int, column: Sequence[str]) -> None:
    """Refuse text or integer ids that identify unnamed rows, unless the ids are ascending."""
    values = np.array([number(cell) for cell in column], float)  # text becomes NaN
    is_measurement = (values % 1 > 0).any()
    if len(set(column)) == len(column) and not (is_measurement or (np.diff(values) > 0).all()):
        raise zoo.InputError(
            f"{path}, column {index + 1} differs in every row but names no sound file, so the "
            "order of the rows is unknown. Add a column 'sound' with each row's file name."
        )


def select_voxel_columns(
    path: Path, columns: list[tuple[str, ...]], headings: list[str], name_index: int | None
) -> list[int]:
    if "voxel" in headings:
        raise zoo.InputError(f"{path} has a row for each voxel. Pivot it to a column for each.")
    has_index = bool(any(headings) and name_index and not headings[0]) or counts_up(columns[0])
    indices = [
        index
        for index, column in enumerate(columns)
        if index != name_index and any(column) and (index or not has_index)
        if not is_metadata(headings[index])
        # Where the rows have no names, a column of text may be names that are wrong.
        if name_index is None
        or any(
            number(cell) is not None or FORMATTED_NUMBER.fullmatch(cell) for cell in column if cell
        )
    ]
    if not indices:
        raise zoo.InputError(f"{path} has no column of responses. Give it one for each voxel.")
    return indices


def read_numbers(
    path: Path, rows: dict[int, list[str]], columns: list[int], example: str
) -> np.ndarray:
    table, marked = np.empty((len(rows), len(columns))), dict[str, int]()
    for row, (line, cells) in zip(table, rows.items(), strict=True):
        values = [number(cells[column]) for column in columns]
        if None in values:
            column = columns[values.index(None)]
            raise zoo.InputError(
                f"{path}, line {line}, column {column + 1}: {cells[column]!r} is neither a number "
                f"nor a sound in the folder, such as {example}. Write a plain number, "
                "without a thousands separator or unit, or remove the column."
            )
        row[:] = values
        text = "".join(cells[column] for column in columns)
        marked |= {mark: line for mark in ".," if mark in text}
    if len(marked) > 1:
        raise zoo.InputError(
            f"{path}, line {marked[',']} has a comma in a number, and line {marked['.']} a point. "
            "Save the numbers with one decimal mark, and no mark for thousands."
        )
    check_thousands_separator(path, rows, columns, decimal_mark="".join(marked))
    return table


def check_thousands_separator(
    path: Path, rows: dict[int, list[str]], columns: list[int], decimal_mark: str
) -> None:
    """Refuse a table in which no cell shows that ``decimal_mark`` is not a thousands separator."""
    suspect, has_hundreds = None, False
    for line, cells in rows.items():
        for column in columns:
            cell = cells[column]
            # An unquoted 1,025 is split into the cells 1 and 025.
            if GROUPED_INTEGER.fullmatch(cell) or re.fullmatch(r"0\d\d", cell):
                suspect = suspect or f"line {line}, column {column + 1}: {cell!r}"
            elif decimal_mark and decimal_mark in cell:
                return
            has_hundreds |= len(digits := cell.lstrip("-")) == 3 and digits.isdigit()
    if suspect and (decimal_mark == "," or has_hundreds):
        raise zoo.InputError(
            f"{path}, {suspect} is ambiguous: the table may have a thousands separator. "
            "Save the numbers without one, or with four decimal places."
        )


def sounds_of_rows(path: Path, rows: dict[int, list[str]], column: int, names: Names) -> list[int]:
    sounds = []
    for line, cells in rows.items():
        if (sound := names.find(cells[column])) is None:
            raise zoo.InputError(
                f"{path}, line {line}: no one sound in the folder is named {cells[column]!r}. "
                "Add the file, or mend or remove the row."
            )
        sounds.append(sound)
    return sounds
