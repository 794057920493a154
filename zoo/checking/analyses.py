"""An analysis under test, in a small run."""

from collections.abc import Iterator, Mapping
from copy import copy
from numbers import Number
from typing import Any, ClassVar, Self
from zlib import crc32

import numpy as np
import pandas as pd
import torch
from pandas.api.types import is_numeric_dtype

from ..base.figures import render
from ..components.component import Choice
from ..components.interfaces import Backbone
from ..running.assembly import connect
from ..running.harness import run
from ..settings.experiment import Experiment
from . import bench
from .subject import BreachError, Outputs, Specimen, Subject, remade

CLIPS = 10
CELL_TYPES = (str, Number, np.generic, type(None), type(pd.NA))
KEY_COLUMNS = ("snr_db", "step", "start")


class AnalysisSubject(Subject):
    cures: ClassVar[Mapping[str, str]] = {
        "finite output": "Guard each division, and have observe return its state.",
        "batch independence": "In observe, add sums to the state. Batches differ in size.",
    }

    def prepare(self, specimen: Specimen) -> None:
        self.analysis = specimen.make()

        def pair(model: Choice, backbone: Backbone) -> Backbone:
            _, dynamics = connect(backbone, Experiment(), [self.analysis])
            self.steps = 0 if dynamics.max_steps == 0 else 1
            self.setting = f"on {model.name}"
            return backbone

        self.backbone = bench.with_a_partner(specimen.partner, pair)

    def outputs(self, batch_size: int = CLIPS) -> Outputs:
        trials: Any = {"noise": bench.NOISE, "snr": bench.SNRS_DB, "limit": CLIPS}
        result = run(
            backbone=self.backbone,
            analysis=self.analysis,
            batch_size=batch_size,
            steps=self.steps,
            **trials,
        )
        self.finding = result.findings[self.analysis.name]
        if not isinstance(table := self.finding.table, pd.DataFrame):
            raise BreachError(f"its table is a {type(table).__name__}, not a pandas DataFrame")
        return {f"column {name!r}": as_numbers(column) for name, column in table.items()}

    def misshapen(self, outputs: Outputs) -> Iterator[str]:
        if (table := self.finding.table).empty:
            yield "its table is empty"
        if any(table.index.names):
            yield f"its table's index, {table.index.names}, is not saved. Use reset_index"

    def mistyped(self, outputs: Outputs) -> Iterator[str]:
        for name, column in self.finding.table.items():
            if odd := [cell for cell in column if not isinstance(cell, CELL_TYPES)]:
                yield f"column {name!r} holds a {type(odd[0]).__name__}, not a number or text"

    def not_finite(self, outputs: Outputs) -> Iterator[str]:
        """NaN may stand for 'not defined', but not everywhere."""
        table = self.finding.table.drop(columns=[*KEY_COLUMNS], errors="ignore")
        measures = table.loc[:, table.dtypes.map(is_numeric_dtype) | table.isna().all()]
        for name, column in measures.items():
            if as_numbers(column).isinf().any():
                yield f"column {name!r} holds inf"
        if measures.size and measures.isna().all(axis=None):
            yield "every figure in its table is NaN"

    def in_other_company(self, outputs: Outputs) -> Iterator[tuple[Outputs, Outputs]]:
        yield outputs, self.outputs(batch_size=3)

    def reloaded(self) -> Self:
        if self.finding.figure is not None:
            render(self.finding.figure, "svg")
        other = copy(self)
        other.analysis = remade(self.analysis)
        return other


def as_numbers(column: pd.Series) -> torch.Tensor:
    if not is_numeric_dtype(column):
        column = pd.Series([crc32(str(cell).encode()) for cell in column], dtype=float)
    return torch.tensor(column.to_numpy(float, na_value=float("nan")))
