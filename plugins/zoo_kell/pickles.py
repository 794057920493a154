"""Reads dicts of float arrays from a pickled ``.npy`` file, running none of the file's code.

Not even numpy is called by the pickle: stand-ins collect what it says, and arrays are made after.
"""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import zoo

MAX_BYTES = 1_000_000_000
FLOATS = ("f2", "f4", "f8")


class Recorded:
    """Stands in for an array or a dtype."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


STAND_INS = {
    ("numpy.core.multiarray", "_reconstruct"): Recorded,
    ("numpy._core.multiarray", "_reconstruct"): Recorded,
    ("numpy", "ndarray"): Recorded,
    ("numpy", "dtype"): Recorded,
    ("collections", "OrderedDict"): dict,
}


class OnlyData(pickle._Unpickler):
    """The Python unpickler, since a few bytes can make the C one allocate gigabytes."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in STAND_INS:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return STAND_INS[module, name]


def as_array(recorded: Recorded) -> np.ndarray:
    _, shape, dtype, by_columns, data = recorded.state
    if dtype.arguments[0] not in FLOATS:
        raise ValueError("an array is not of floats")
    raw = data.encode("latin-1") if isinstance(data, str) else data  # Python 2 had no bytes
    flat = np.frombuffer(raw, np.dtype(dtype.arguments[0]).newbyteorder(dtype.state[1]))
    return flat.reshape(shape, order="F" if by_columns else "C").astype(np.float32)


def read_layers(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, dict[str, np.ndarray]]:
    """``[layer]["W" or "b"]`` for the ``required`` layers, and any ``optional`` ones present."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES:,} bytes")
        with path.open("rb") as file:
            np.lib.format.read_magic(file)
            np.lib.format.read_array_header_1_0(file)
            (layers,) = OnlyData(file, encoding="latin-1").load().state[-1]
        names = *required, *(name for name in optional if name in layers)
        return {name: {part: as_array(layers[name][part]) for part in "Wb"} for name in names}
    except Exception as error:  # a damaged pickle can raise almost anything
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        raise zoo.InputError(
            f"{path} is not a whole dict of weight arrays ({reason}). Download it again."
        ) from None
