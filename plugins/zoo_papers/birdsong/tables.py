"""Reading the studies' tables, and intervals on what they hold."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import zoo

Section = tuple[Sequence[zoo.Claim], Sequence[zoo.Exhibit]]
TEXT = dict.fromkeys(("item", "speaker", "label", "predicted", "background", "sentence"), str)


def read(path: Path) -> pd.DataFrame:
    """Words such as ``NA`` stay text. A number that is missing marks a diverged filter."""
    return pd.read_csv(path, converters=TEXT, keep_default_na=False, na_values=[""])


def mean_over(values: pd.Series, unit: str) -> zoo.Estimate:
    """With Student's interval on the means of ``unit``, which is a level of the index.

    It is not defined if any filter diverged.
    """
    if values.isna().any():
        return zoo.Estimate(np.nan, np.nan, np.nan)
    means = values.groupby(level=unit).mean()
    half = zoo.half_width([(means.var() / len(means), len(means) - 1)])
    return zoo.Estimate(means.mean(), means.mean() - half, means.mean() + half)


def proportion(rows: pd.DataFrame, column: str) -> zoo.Estimate:
    """In per cent, with an interval over speakers. The rows share one generated noise, or none."""
    design = zoo.Design(rows.assign(noise="", snr_db=0, background=""))
    return design.proportion(rows[column].to_numpy(float)) * 100


def sheet(values: np.ndarray, **columns: Any) -> pd.DataFrame:
    """``[time, units]`` as tidy rows, to be drawn later."""
    time, unit = np.indices(values.shape).reshape(2, -1)
    return pd.DataFrame(columns | {"time": time, "unit": unit, "value": values.ravel()})


def draw_sheet(axes: Any, rows: pd.DataFrame, **style: Any) -> None:
    image = rows.pivot(index="unit", columns="time", values="value")
    axes.imshow(image, aspect="auto", cmap="magma", interpolation="nearest", **style)


def as_text(table: pd.DataFrame, places: int = 1) -> pd.DataFrame:
    """With the index as its first columns."""
    return table.map(f"{{:z.{places}f}}".format).rename(columns=str).reset_index().astype(str)
