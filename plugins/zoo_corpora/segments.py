"""Parses the columns of a manifest that select a segment of each file."""

import re
from collections.abc import Sequence
from pathlib import Path

import zoo

MAX_UNITLESS_DURATION_S = 10
ROLES = {
    **dict.fromkeys(("start", "begin", "beg", "onset", "from", "tmin", "xmin", "t0"), "start"),
    **dict.fromkeys(("end", "stop", "finish", "to", "tmax", "xmax", "t1"), "end"),
    **dict.fromkeys(("duration", "dur", "length"), "duration"),
    "offset": "offset",
    **{"on": "start", "off": "end", "in": "start", "out": "end"},
}
PAIRED_HEADINGS = ({"from", "to"}, {"t0", "t1"}, {"on", "off"}, {"in", "out"})
SECONDS_PER_UNIT = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 0.001),
}
HEADING = re.compile(
    r"(?:(?:segment|seg|word|token|clip|utterance|utt|speech|audio|time|t)[\W_]*)?"
    rf"(?P<term>{'|'.join(ROLES)})[\W_]*(?:time(?:stamp)?|at)?[\W_]*(?:in[\W_]+)?"
    rf"(?P<unit>{'|'.join(SECONDS_PER_UNIT)}|samples?|frames?|min(?:utes)?|index|idx)?\W*"
)
DECIMAL = re.compile(r"(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?")
CLOCK_TIME = re.compile(r"\d+:\d\d:\d\d([.,]\d+)?|\d+:\d\d[.,]\d+")


def find_segment_columns(headings: Sequence[str], manifest: Path) -> dict[str, str]:
    """Headings by role: ``start``, and ``end`` or ``duration``. Empty for whole files."""
    headings_by_role: dict[str, list[str]] = {}
    for heading in headings:
        # Alone, these are unlikely to be times.
        is_unpaired = any(heading in pair and not pair <= {*headings} for pair in PAIRED_HEADINGS)
        if (match := HEADING.fullmatch(heading)) and not is_unpaired:
            headings_by_role.setdefault(ROLES[match["term"]], []).append(heading)
    if offsets := headings_by_role.pop("offset", None):  # onset and offset, or offset and duration
        role = "end" if "start" in headings_by_role else "start"
        headings_by_role.setdefault(role, []).extend(offsets)
    if "end" in headings_by_role or "start" not in headings_by_role:
        headings_by_role.pop("duration", None)
    ambiguous = [names for names in headings_by_role.values() if len(names) > 1]
    if not headings_by_role:
        ambiguous = [
            [heading, counterpart]
            for heading in headings
            for start, end in (
                ("start", "end"),
                ("start", "stop"),
                ("begin", "end"),
                ("onset", "offset"),
            )
            if start in heading and "date" not in heading
            if (counterpart := heading.replace(start, end)) in headings
        ]
    if ambiguous:
        raise zoo.InputError(
            f"{manifest}: the columns {zoo.some_of(ambiguous[0])} do not clearly define a segment. "
            "Give one start_s and one end_s column, or remove them to use whole files."
        )
    return {role: names[0] for role, names in headings_by_role.items()}


def parse_segment(
    row: dict[str, str], columns: dict[str, str]
) -> tuple[float, float] | tuple[None, None]:
    """``(start_s, end_s)``, or ``(None, None)`` for the whole file. Raises ``ValueError``."""
    filled = {role: heading for role, heading in columns.items() if row[heading]}
    if filled.keys() <= {"duration"}:
        return None, None
    values = " and ".join(f"{heading}={row[heading]}" for heading in filled.values())
    if len(filled) == 1:
        raise ValueError(
            f"{values} is only one bound of a segment. "
            "Give both start and end, or neither to use the whole file."
        )
    seconds = {role: parse_seconds(row[heading], heading) for role, heading in filled.items()}
    start_s = seconds["start"]
    end_s = seconds["end"] if "end" in seconds else start_s + seconds["duration"]
    units = {SECONDS_PER_UNIT.get(get_unit(heading)) for heading in filled.values()}
    if None in units and (units - {None, 1} or end_s - start_s > MAX_UNITLESS_DURATION_S):
        raise ValueError(
            f"the unit of {values} is ambiguous. "
            "Name the columns start_s and end_s, or start_ms and end_ms."
        )
    if end_s <= start_s:
        raise ValueError(f"{values} is an empty segment. The end must be after the start.")
    return round(start_s, 6), round(end_s, 6)


def get_unit(heading: str) -> str:
    match = HEADING.fullmatch(heading)
    return (match and match["unit"]) or ""


def parse_seconds(cell: str, heading: str) -> float:
    scale = SECONDS_PER_UNIT.get(get_unit(heading) or "s")
    if scale is None:
        raise ValueError(
            f"{heading}={cell} has an unsupported unit. Give start_s and end_s in seconds."
        )
    if scale == 1 and CLOCK_TIME.fullmatch(cell):
        fields = reversed(cell.replace(",", ".").split(":"))
        return sum(float(field) * 60**power for power, field in enumerate(fields))
    # In milliseconds, 1,025 may have a thousands separator.
    if not DECIMAL.fullmatch(cell) or (scale != 1 and re.fullmatch(r"[1-9]\d*,\d{3}", cell)):
        raise ValueError(
            f"{heading}={cell} is not a time. Give a number of at least 0, "
            "without a unit or thousands separator."
        )
    return scale * float(cell.replace(",", "."))
