"""Reads measured responses, and lines them up with a folder of sounds."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import zoo

from .voxel_metadata import SUBJECT_TERMS
from .voxel_table import read_voxel_table

MAX_VALUES = 200_000_000
SUBJECT_IN_PATH = re.compile(  # sub-01, sub-control01, subject_2, S01
    rf"(?<![^\W_])(?:(?:{SUBJECT_TERMS})(?:[-_ ]|(?=\d))|[sp](?=\d\d))0*([^\W_]+)"
)


def read_responses(paths: Sequence[Path], sounds: Sequence[str]) -> np.ndarray:
    """``[repeats, sounds, voxels]``, in the order of ``sounds``: their paths within the folder.

    Files are lined up by their voxels' headings, or by position where they share none.
    """
    files = [(path, *read_file(path, sounds)) for path in paths]
    check_single_subject({path: subject for path, _, _, subject in files})
    first, reference, voxels, _ = next((file for file in files if file[2]), files[0])
    arrays = []
    for path, array, headings, _ in files:
        if array.shape[2] != reference.shape[2]:
            raise zoo.InputError(
                f"{path} and {first} differ in their number of voxels. Repeats must not."
            )
        if set(headings) & set(voxels):
            if sorted(headings) != sorted(voxels):
                raise zoo.InputError(
                    f"{path} and {first} share only some of their voxels' headings. "
                    "Give every repeat the same voxels, under the same headings."
                )
            ranks = np.argsort(np.argsort(voxels, stable=True))
            array = array[..., np.argsort(headings, stable=True)[ranks]]
        arrays.append(array)
    return np.concatenate(arrays)


def check_single_subject(subject_by_path: dict[Path, str]) -> None:
    """Compare the files' subject columns or, unless each has one, ids such as sub-01 in paths."""
    subjects = set(subject_by_path.values())
    if "" in subjects and len(subjects) < 3:
        matches = (SUBJECT_IN_PATH.findall(str(path).lower()) for path in subject_by_path)
        subjects = {ids[-1] for ids in matches if ids}
    if len(subjects := subjects - {""}) > 1:
        raise zoo.InputError(
            f"{zoo.some_of([*map(str, subject_by_path)])} are from different subjects "
            f"({zoo.some_of(subjects)}), but files are averaged as repeats. "
            "Set analysis.brain.responses to one subject's files in each run."
        )


def read_file(path: Path, sounds: Sequence[str]) -> tuple[np.ndarray, list[str], str]:
    """``[repeats, sounds, voxels]``, and the voxels' headings and the subject if it has them."""
    if path.suffix.lower() in (".npy", ".npz"):
        return in_folder_order(read_array(path), path, sounds), [], ""
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise zoo.InputError(f"{path} is not a format of responses. Save it as .csv or .npy.")
    table, sound_of_row, headings, subject = read_voxel_table(path, sounds)
    if sound_of_row is None:
        return in_folder_order(table[None], path, sounds), headings, subject
    return by_name(table, sound_of_row, path, sounds), headings, subject


def read_array(path: Path) -> np.ndarray:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if not isinstance(array, np.ndarray):
            with array as archive:
                if len(archive) != 1:
                    raise zoo.InputError(
                        f"{path} holds {len(archive)} arrays. Save only the responses."
                    )
                if archive.zip.infolist()[0].file_size > 8 * MAX_VALUES:
                    raise zoo.InputError(f"{path} is over the limit of {MAX_VALUES:,} values.")
                (array,) = archive.values()
    except zoo.InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise zoo.InputError(
            f"{path} is not an array of numbers. Save one with numpy.save."
        ) from None
    if (
        array.dtype.kind not in "fiu"
        or array.ndim not in (2, 3)
        or not 0 < array.size <= MAX_VALUES
    ):
        raise zoo.InputError(
            f"{path} holds {array.dtype} of shape {list(array.shape)}. It must be numbers, at most "
            f"{MAX_VALUES:,}, as [sounds, voxels] or [repeats, sounds, voxels]."
        )
    return np.array(array, float, ndmin=3)


def in_folder_order(array: np.ndarray, path: Path, sounds: Sequence[str]) -> np.ndarray:
    """Rows without names follow the file names, provided that these sort in only one way."""
    if array.shape[1] != len(sounds):
        raise zoo.InputError(
            f"{path} has shape {list(array.shape[len(array) == 1 :])}, but the folder has "
            f"{len(sounds)} sounds. It must be [sounds, voxels] or [repeats, sounds, voxels]. "
            "In a CSV table, start each row with its sound's file name."
        )
    by_number = sorted(
        sounds, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(30), name.lower())
    )
    for plain, natural in zip(sorted(sounds), by_number, strict=True):
        if plain != natural:
            raise zoo.InputError(
                f"{path} does not name its rows, and either {plain} or {natural} could come first. "
                "Give a CSV table whose rows start with the file name, or rename the files in one "
                "letter case, with numbers of equal length (01, 02, ...)."
            )
    return array[:, np.argsort(np.argsort(sounds))]


def by_name(
    table: np.ndarray, sound_of_row: list[int], path: Path, sounds: Sequence[str]
) -> np.ndarray:
    """A sound's further rows are its repeats."""
    counts = np.bincount(sound_of_row, minlength=len(sounds))
    if short := [name for name, count in zip(sounds, counts, strict=True) if count < counts.max()]:
        raise zoo.InputError(
            f"{path} lacks a row for {zoo.some_of(short)}. "
            "Every sound in the folder needs one for each repeat."
        )
    in_order = table[np.argsort(sound_of_row, kind="stable")]
    return in_order.reshape(len(sounds), counts.max(), -1).swapaxes(0, 1)
