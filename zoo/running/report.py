"""``report.html``: one self-contained page of tables, figures and mixtures to play."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.audio import to_wav
from ..base.figures import draw_features, new_figure, render
from ..base.pages import data_url, render_page
from ..components.analysis import Finding
from ..components.interfaces import Frontend
from ..components.sources import Item
from ..stimuli.trials import Condition, Mixture

MAX_EXAMPLES = 6
PLAYBACK_PEAK = 0.7


@dataclass(frozen=True)
class Example:
    item: Item
    condition: Condition
    mixture: Mixture
    features: np.ndarray
    frontend: Frontend
    words: Sequence[str | None]
    """The decision at each step."""


def pick_examples(conditions: Sequence[Condition], clips: int) -> dict[Condition, int]:
    """The clip to show for some of the conditions: evenly spread, whatever the outcome."""
    count = min(MAX_EXAMPLES, len(conditions))
    positions = np.linspace(0, len(conditions) - 1, count).round().astype(int)
    # Even steps through a corpus that is sorted by word would meet the same speaker each time.
    shares = (np.arange(count) + np.linspace(0.1, 0.8, count) ** 2) / count
    return {conditions[at]: int(share * clips) for at, share in zip(positions, shares, strict=True)}


def picture(example: Example) -> str:
    with new_figure(3.6, 2.3, fitted=False) as figure:
        draw_features(figure.add_axes((0.2, 0.21, 0.76, 0.76)), example.features, example.frontend)
    return data_url("image/png", render(figure, "png"))


def playable(waveform: np.ndarray, mixture: Mixture) -> str:
    """Speech and mixture share one gain, so that the word is as loud in both."""
    peak = max(np.abs(mixture.sound).max(), np.abs(mixture.speech).max())
    return data_url("audio/wav", to_wav(waveform * PLAYBACK_PEAK / peak, mixture.rate_hz, "PCM_16"))


def render_report(
    title: str,
    findings: Mapping[str, Finding],
    record: Mapping[str, Any],
    examples: Sequence[Example],
) -> bytes:
    return render_page(
        "report.html",
        title=title,
        notes=record["notes"],
        findings=findings,
        examples=examples,
        picture=picture,
        playable=playable,
        record=json.dumps(record, indent=2, ensure_ascii=False),
    )
