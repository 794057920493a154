"""The interface of an Analysis, which streams: it keeps a summary, never the activity itself."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .component import Component

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from ..running.model import Model
    from ..stats.jackknife import Folds
    from ..stimuli.trials import Condition
    from .interfaces import Backbone, Sounds, Step
    from .sources import Corpus, Item


@dataclass(frozen=True, eq=False)
class Block:
    """The trials of one condition, as heard by the fit from one random start."""

    model: Model
    condition: Condition
    start: int
    items: Sequence[Item]
    """Each is heard once in each draw of the noise. The draws come one after another."""
    draws: int
    folds: Folds
    """Groups of speakers and backgrounds, for intervals."""

    def __len__(self) -> int:
        return len(self.items) * self.draws

    @property
    def columns(self) -> dict[str, Any]:
        """The cells that identify this block in a table."""
        start = self.model.start_column(self.start)
        return {"noise": self.condition.noise.name, "snr_db": self.condition.snr_db, **start}


@dataclass(frozen=True)
class Observation:
    """One step on one batch of a block's trials."""

    block: Block
    rows: range
    """The batch's place in the block."""
    items: Sequence[Item]
    backgrounds: Sequence[str]
    sounds: Sounds
    index: int
    step: Step
    clean_step: Step | None
    """The same step on the words without noise, if an analysis needs ``clean``."""


@dataclass(frozen=True)
class Evidence:
    """All that an analysis concludes from."""

    trials: pd.DataFrame
    """The rows of ``trials.csv``."""
    blocks: Mapping[Block, Any]
    """What `Analysis.condense` returned for each."""
    stimuli: Any
    """What `Analysis.prepare` returned."""
    model: Model
    """It can hear sounds of your own."""


@dataclass(frozen=True)
class Finding:
    table: pd.DataFrame
    """Tidy, and saved as ``<analysis>.csv``."""
    figure: Figure | None = None
    summary: pd.DataFrame | None = None
    """A short table of text, for the terminal and the report."""
    caption: str = ""
    details: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Further tidy tables, saved as ``<analysis>-<name>.csv``."""
    stimuli_sha256: str | None = None
    """Identifies any sounds or data of the analysis's own."""


class Analysis(Component):
    """Consumes steps batch by batch, and returns a table and a figure."""

    kind = "analysis"

    @classmethod
    def scope(cls) -> str:
        return f"analysis.{cls.class_name()}."

    def prepare(self, corpus: Corpus, backbone: Backbone) -> Any:
        """Read and check any stimuli of your own, before long work starts."""
        return None

    def observe(self, state: Any, observation: Observation) -> Any:
        """Fold one observation into its block's state, which starts as ``None``."""
        return state

    def condense(self, state: Any, block: Block, trials: pd.DataFrame) -> Any:
        """At the end of a block, reduce its state to what is worth keeping."""
        return state

    @abstractmethod
    def conclude(self, evidence: Evidence) -> Finding: ...
