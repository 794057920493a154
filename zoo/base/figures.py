"""One look for every figure. Figures are made without pyplot, so they need no display."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..components.interfaces import Frontend

MAX_STEPS_SHOWN = 5
MAX_FRAMES_DRAWN = 2000  # more than a picture has pixels
STYLE: Any = {
    "text.parse_math": False,  # a label such as $x^2$ stays text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 10,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "zoo",
}


@contextmanager
def new_figure(width_in: float, height_in: float, *, fitted: bool = True) -> Iterator[Figure]:
    """Draw on the figure inside this block. Fitting its layout to the labels doubles its cost."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(STYLE):
        yield Figure(figsize=(width_in, height_in), layout="constrained" if fitted else None)


def render(figure: Figure, file_format: str) -> bytes:
    import matplotlib

    buffer = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # labels in any script
        figure.savefig(buffer, format=file_format, dpi=110)
    return buffer.getvalue()


def panels(figure: Any, rows: int, columns: int, **layout: Any) -> list[Any]:
    """Divides a figure, or a panel of one, into panels that are each drawn on like a figure."""
    return list(figure.subfigures(rows, columns, squeeze=False, **layout).flat)


def steps_shown(last: int) -> list[int]:
    """A few steps, evenly spread from the first to the last."""
    return sorted({round(step) for step in np.linspace(0, last, MAX_STEPS_SHOWN).tolist()})


def step_colour(step: int, last: int) -> Any:
    from matplotlib import colormaps

    return colormaps["viridis"](0.85 * (1 - step / max(1, last)))


def draw_curve(axes: Axes, rows: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    """The mean of ``y`` at each ``x``, with its standard error across any ``start`` column."""
    starts = rows["start"] if "start" in rows else np.zeros(len(rows))
    means = rows.groupby([rows[x], starts], sort=False)[y].mean().groupby(level=0, sort=False)
    curve = means.mean()
    axes.errorbar(curve.index, curve, means.sem().fillna(0), marker="o", ms=4, **style)


def legend_beside(axes: Axes) -> None:
    axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)


def draw_features(axes: Axes, features: np.ndarray, frontend: Frontend) -> None:
    """``[channels, frames]`` as a picture with axes in seconds and hertz."""
    channels, frames = features.shape
    extent = 0, frames / frontend.frame_rate_hz, -0.5, channels - 0.5
    if frames > MAX_FRAMES_DRAWN:
        edges = np.linspace(0, frames, MAX_FRAMES_DRAWN + 1).astype(int)
        features = np.add.reduceat(features, edges[:-1], axis=1) / np.diff(edges)
    axes.imshow(features, origin="lower", aspect="auto", cmap="magma", extent=extent)
    ticks = np.linspace(0, channels - 1, 6).round().astype(int)[1:-1]
    axes.set_yticks(ticks, [f"{frontend.centres_hz[tick]:.0f}" for tick in ticks])
    axes.set(xlabel="Time (s)", ylabel="Frequency (Hz)")
