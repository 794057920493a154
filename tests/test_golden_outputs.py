"""Every packaged pairing keeps its scores, mixtures and stored fits.

After an intended change of results, list it in the changelog and rewrite the outputs with
``python tests/test_golden_outputs.py``.
"""

from pathlib import Path

import pandas as pd
import pytest

import zoo
from zoo.components.pairings import every_pairing
from zoo.store.registry import PACKAGED, Registry

GOLDEN_DIRECTORY = Path(__file__).parent / "golden"
TRIALS = {"noise": "pink,scene,babble", "snr": [-6, 3], "limit": 2, "device": "cpu"}


class Scores(zoo.Analysis):
    def observe(self, state, observation):
        scores = pd.DataFrame(observation.step.scores.numpy()).add_prefix("score_")
        keys = {"item": [item.id for item in observation.items], "step": observation.index}
        return [*(state or []), scores.assign(**observation.block.columns, **keys)]

    def conclude(self, evidence):
        tables = [table for state in evidence.blocks.values() for table in state]
        return zoo.Finding(pd.concat(tables, ignore_index=True))


def list_pairings():
    registry = Registry()
    registry.add(PACKAGED)
    return [
        (name, feedback.name, dynamics.name)
        for name, entry in registry.models.items()
        for feedback, dynamics in every_pairing(entry.feedback, entry.dynamics, entry.also)
    ]


def run_pairing(backbone, feedback, dynamics):
    parts = {"backbone": backbone, "feedback": feedback, "dynamics": dynamics}
    result = zoo.run(**parts, analysis=Scores(), **TRIALS)
    return result.findings["Scores"].table, result


def get_scores_path(pairing):
    return GOLDEN_DIRECTORY / f"{'-'.join(pairing)}.csv"


@pytest.mark.parametrize("pairing", list_pairings(), ids="-".join)
def test_a_packaged_pairing_gives_its_golden_outputs(pairing):
    (scores, result), expected = run_pairing(*pairing), pd.read_csv(get_scores_path(pairing))
    assert not [note for note in result.notes if "was not stored" in note]
    pd.testing.assert_frame_equal(scores, expected, check_dtype=False, rtol=2e-3, atol=1e-3)
    mixtures = pd.read_csv(GOLDEN_DIRECTORY / "mixtures.csv")
    pd.testing.assert_frame_equal(result.mixtures, mixtures, check_dtype=False, atol=1e-4)


if __name__ == "__main__":
    for pairing in list_pairings():
        scores, result = run_pairing(*pairing)
        scores.to_csv(get_scores_path(pairing), index=False, float_format="%.5g")
    result.mixtures.to_csv(GOLDEN_DIRECTORY / "mixtures.csv", index=False)
