"""Detects labels and speaker ids that are missing values or that a spreadsheet has converted."""

import re
from collections.abc import Iterator

MISSING_VALUE = re.compile(
    r"-?(nan|NaN|NAN)|(?i:n/a|n\.a\.|<na>|#n/?[av]|#[\w/]+[!?]|err:\d+)|\\N|#{3,}"
)
MISSING_SPEAKER = re.compile(
    r"(?i)null|none|nil|unknown|undefined|missing|inf|\(blank\)|[-?.\u2013\u2014]+"
)
MONTH = "(jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])"
CONVERTED_VALUE = re.compile(
    r"\d([.,]\d+)?e[+-]\d+"  # scientific notation
    r"|\d{15}0+"  # rounded to 15 digits
    r"|(\d{4}([-/.]\d\d?){2}|\d\d?/\d\d?/\d\d|(\d\d?[-/.]){2}\d{4})([ t][\d:]+)?"
    rf"|\d\d?[-. ]+{MONTH}([-. ]+\d{{2,4}})?|{MONTH}-\d\d",
    re.IGNORECASE,
)
INTEGER = re.compile(r"""['="]*0*(\d+?)([.,]0{1,2})?"?""")


def find_invalid_identifiers(rows: dict[int, dict[str, str]], column: str) -> Iterator[str]:
    """Yield a message for each invalid value of ``column``, with the first line that has it."""
    first_lines: dict[str, int] = {}
    for line, row in rows.items():
        first_lines.setdefault(row.get(column, ""), line)
    is_speaker = column == "speaker"
    # "None" and "null" are also words, so such a label is missing only if no other is capitalized.
    capitalized = {value for value in first_lines if value != value.lower()}
    null_labels = capitalized if len(first_lines) > 1 and capitalized <= {"None", "NULL"} else ()
    spellings: dict[str, str] = {}
    for value, line in first_lines.items():
        prefix, integer = f"Line {line} has the {column} {value!r}", INTEGER.fullmatch(value)
        is_null = MISSING_SPEAKER.fullmatch(value) if is_speaker else value in null_labels
        if is_null or MISSING_VALUE.fullmatch(value):
            yield f"{prefix}, which marks a missing value. Fill it in, or rename that {column}."
        elif "\n" in value:
            yield f"{prefix}, which spans lines. Close or remove the quote on that line."
        elif CONVERTED_VALUE.fullmatch(value) or (is_speaker and integer and integer[2]):
            yield (
                f"{prefix}, which looks converted to a number or date by a spreadsheet. "
                f"Restore it and format the column as text, or rename that {column}."
            )
        elif integer and (other := spellings.setdefault(integer[1], value)) != value:
            yield (
                f"{prefix}, and line {first_lines[other]} has {other!r}. "
                f"Spell them alike if they are one {column}; otherwise rename one."
            )
