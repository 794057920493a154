"""Distinguishes the metadata columns of a response table from its voxels."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import zoo

REPEAT_TERMS = "repeat|repetition|rep|run|session|sess|ses|scan|trial|block|day|date|presentation"
SUBJECT_TERMS = "subject|subj|sub|participant|listener|patient|person|animal|monkey"
OTHER_TERMS = (
    "onset|offset|duration|dur|start|end|stop|time|timestamp|latency|isi|iti|soa|jitter|order|"
    "condition|category|class|label|group|task|age|sex|gender|rating|accuracy|correct|"
    "loudness|snr|rms|framewise|tr|level|motion"
)
QUALIFIERS = (
    "stim|stimulus|sound|event|response|reaction|displacement|type|name|code|id|index|idx|"
    "number|num|nr|no|in|s|sec|secs|seconds|ms|msec|db"
)
MIN_SERIES_LENGTH = 4
MAX_STD_RATIO = 10


def compile_heading(terms: str) -> re.Pattern[str]:
    """Match one or more of ``terms`` among qualifiers, as in ``stim_onset (s)``."""
    qualifiers = rf"(?:(?:{QUALIFIERS})[\W_]*){{0,3}}"
    return re.compile(rf"\W*{qualifiers}(?:(?:{terms})[\W_]*){{1,3}}{qualifiers}")


METADATA_HEADING = compile_heading(f"{REPEAT_TERMS}|{SUBJECT_TERMS}|{OTHER_TERMS}")
SUBJECT_HEADING = compile_heading(SUBJECT_TERMS)
REPEAT_HEADING = compile_heading(REPEAT_TERMS)
REPEAT_VALUE = re.compile(rf"({REPEAT_TERMS})[\W_]*\d+", re.IGNORECASE)


def is_metadata(heading: str) -> bool:
    return heading in ("t", "stim_on", "stim_off") or bool(METADATA_HEADING.fullmatch(heading))


def is_numbered_metadata(heading: str) -> bool:
    """As in ``onset2`` and ``motion0``. Short terms are left out: T7 is an electrode."""
    term = heading.rstrip("0123456789")
    return len(term) > 3 and term != heading and is_metadata(term)


def get_subject(path: Path, headings: Sequence[str], columns: Sequence[Sequence[str]]) -> str:
    """The one value of the subject column, or an empty string if there is no such column."""
    subject = ""
    for heading, column in zip(headings, columns, strict=True):
        if SUBJECT_HEADING.fullmatch(heading):
            if len(subjects := {cell.lower() for cell in column} - {""}) > 1:
                raise zoo.InputError(
                    f"{path}, column {heading!r} has several subjects ({zoo.some_of(subjects)}), "
                    "whose voxels are not repeats of each other. "
                    "Save a table for each subject, and give one to each run."
                )
            subject = subject or "".join(subjects)
    return subject


def check_repeats(
    path: Path, index: int, heading: str, column: Sequence[str], sound_indices: Sequence[int]
) -> None:
    """Refuse a column that divides the rows into complete sets of sounds, unless it counts runs."""
    values = set(column)
    if len(values) == 1 or REPEAT_HEADING.fullmatch(heading):
        return
    pair_count = len(set(zip(column, sound_indices, strict=True)))
    is_crossed = pair_count == len(values) * len(set(sound_indices))
    if is_crossed and not all(map(REPEAT_VALUE.fullmatch, values)):
        raise zoo.InputError(
            f"{path}, column {index + 1} has a row of every sound for each of "
            f"{zoo.some_of(values)}. If these are repeats in one subject, head the column 'repeat' "
            "or remove it. Otherwise save a table for each, and give one to each run."
        )


def check_voxel_columns(
    path: Path, table: np.ndarray, indices: Sequence[int], headings: Sequence[str]
) -> None:
    """Refuse a column that is unlike the others: one column of metadata can dominate RSA."""
    is_finite = np.isfinite(table)
    values = np.ma.masked_array(np.where(is_finite, table, 0), ~is_finite)
    std = values.std(axis=0).filled(0)
    is_varying = (values.max(axis=0) > values.min(axis=0)).filled(False)
    if not is_varying.any():
        return
    is_integer = (values.data == values.data.round()).all(axis=0)
    in_series = find_numbered_series([headings[index] for index in indices])
    is_outlier = (std > MAX_STD_RATIO * np.median(std[is_varying])) & (4 * std**2 > std @ std)
    reasons = {
        "holds only whole numbers, unlike the rest": is_integer & ~is_integer.all(),
        "is not numbered like the other headings": ~in_series & in_series.any(),
        "is headed like metadata": np.array([is_numbered_metadata(headings[i]) for i in indices]),
        f"has over {MAX_STD_RATIO} times the median standard deviation": is_outlier & ~in_series,
    }
    for reason, mask in reasons.items():
        if (suspects := np.flatnonzero(mask & is_varying)).size:
            index = indices[suspects[0]]
            raise zoo.InputError(
                f"{path}, column {index + 1} {reason}, so {headings[index] or 'it'} may not be a "
                "voxel. Remove it, or head it 'sound' if it has the files' names. "
                "If it is a voxel, save the responses as .npy."
            )


def find_numbered_series(headings: Sequence[str]) -> np.ndarray:
    """Mask of headings such as v1, v2, ..., if one or two such series are most of the columns."""
    templates = [re.sub(r"-?\d+(\.\d+)?", "0", heading) for heading in headings]
    counts = Counter(template for template in templates if "0" in template)
    series = {template: count for template, count in counts.items() if count >= MIN_SERIES_LENGTH}
    is_majority = 2 * sum(sorted(series.values())[-2:]) > len(headings)
    return np.array([is_majority and template in series for template in templates])
