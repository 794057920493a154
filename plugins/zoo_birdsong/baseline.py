"""Word error rate beside the baseline's."""

from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

import zoo

from .dtw import Dtw

RATES = {"wer": "Model", "dtw_wer": "DTW", "excess": "Model - DTW"}
COLUMNS = [rate + end for rate in RATES for end in ("", "_low", "_high")]


class Baseline(zoo.Analysis):
    """The word error rate beside that of dynamic time warping, which is given the same training
    words, features, word boundaries and noise subtraction. Every run of dem has it.
    """

    needs = frozenset({"exemplars", "trajectories"})
    thread_safe = True

    def observe(self, state: list[Any] | None, observation: zoo.Observation) -> list[Any]:
        block, model = observation.block, observation.block.model
        parameters = model.parameters(block.condition, block.start)
        (step,) = Dtw().unroll(model.network, observation.sounds, parameters, 0)
        state = state or []
        state += model.decide(step.scores)
        return state

    def condense(self, state: list[Any], block: zoo.Block, trials: pd.DataFrame) -> pd.DataFrame:
        return trials.assign(
            dtw_predicted=state, dtw_correct=(trials["label"] == state).astype(int)
        )

    def conclude(self, evidence: zoo.Evidence) -> zoo.Finding:
        trials = pd.concat(evidence.blocks.values(), ignore_index=True)
        rows, lines = [], []
        for (noise, snr_db), some in trials.groupby(["noise", "snr_db"], sort=False):
            once, (correct,) = zoo.by_start(some)
            _, (rival,) = zoo.by_start(some.assign(correct=some["dtw_correct"]))
            design = zoo.Design(once)
            excess = design.difference(rival - correct).within(1)
            rates = [*map(design.proportion, (1 - correct, 1 - rival)), excess]
            rows.append([noise, snr_db, len(once), *(n for rate in rates for n in astuple(rate))])
            cells = [
                f"{100 * rates[0].mean:.1f}",
                f"{100 * rates[1].mean:.1f}",
                str(rates[2] * 100),
            ]
            lines.append([noise, f"{snr_db:+g}" if np.isfinite(snr_db) else "", *cells])
        table = pd.DataFrame(rows, columns=["noise", "snr_db", "n", *COLUMNS])
        caption = (
            "Per cent of words wrong, beside the nearest training word under dynamic time warping "
            "(DTW) on the same features and trials. Brackets hold the 95% interval."
        )
        summary = pd.DataFrame(lines, columns=["Noise", "dB", *RATES.values()])
        return zoo.Finding(table, None, summary, caption, {"trials": trials})
