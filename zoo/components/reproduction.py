"""The interface of a Reproduction: a paper's experiments, and its claims as verdicts."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from .component import Component

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from ..stats.intervals import Estimate

Study = Callable[[], Mapping[str, "pd.DataFrame"]]

RULE = (
    "A claim holds if the whole 95% interval lies in the claimed range, and fails if none of it "
    "does. Otherwise we cannot tell. The intervals are not adjusted for the number of claims."
)


@dataclass(frozen=True)
class Claim:
    text: str
    source: str
    """Where the paper makes it."""
    measure: str
    effect: Estimate
    over: str
    """What the interval generalises over."""
    above: float = -math.inf
    below: float = math.inf
    """With ``above``, the range in which the claim puts the effect."""
    control: Estimate | None = None
    """The same effect in a model that should not show it."""

    @property
    def verdict(self) -> str:
        low, high = self.effect.low, self.effect.high
        if self.above < low and high < self.below:
            return "holds"
        return "fails" if high <= self.above or low >= self.below else "cannot tell"

    @property
    def control_text(self) -> str:
        """It warns where the control passes the same test."""
        if self.control is None:
            return ""
        both_hold = self.verdict == replace(self, effect=self.control).verdict == "holds"
        return str(self.control) + (", holds too" if both_hold else "")

    @property
    def claimed(self) -> str:
        if math.isinf(self.below):
            return f"above {self.above:g}"
        return (
            f"below {self.below:g}"
            if math.isinf(self.above)
            else f"{self.above:g} to {self.below:g}"
        )


@dataclass(frozen=True)
class Exhibit:
    """One section of the report."""

    name: str
    """Its figure is saved as ``<name>.svg`` and ``<name>.pdf``."""
    title: str
    caption: str
    figure: Figure | None = None
    tables: Sequence[pd.DataFrame] = ()


@dataclass(frozen=True)
class Conclusion:
    title: str
    claims: Sequence[Claim]
    exhibits: Sequence[Exhibit]
    notes: Sequence[str] = ()


class Reproduction(Component):
    kind = "reproduction"
    quick: ClassVar[Mapping[str, Any]] = {}
    """The options that ``--quick`` stands for."""

    @classmethod
    def scope(cls) -> str:
        return ""

    def runs(self) -> Mapping[str, Mapping[str, Any]]:
        """The settings of each run by name, as `zoo.run` takes them, in the order to run them."""
        return {}

    def studies(self) -> Mapping[str, Study]:
        """Experiments that are not one run, by name. Each returns tables by name.

        They are redone only if `describe` changes, so let ``content_sha256`` cover their data.
        """
        return {}

    @abstractmethod
    def conclude(self, folder: Path) -> Conclusion:
        """``folder`` holds a run folder for each run, and ``STUDY/TABLE.csv`` for each study."""
