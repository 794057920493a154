"""Times a model afresh, as runs that were made on different days are not fair to compare."""

from typing import Any

from ..base.progress import quietly
from ..running.harness import run_experiment
from ..settings.experiment import Experiment

PASSES = 7


def timing(experiment: Experiment, batch_size: int) -> dict[str, Any]:
    """That of a short run: several draws of one batch, in one condition."""
    *_, noise = (choice for choice in experiment.noise if not choice.build("noise").silent)
    limit = min(batch_size, experiment.limit or batch_size)
    short = {"noise": (noise,), "snr": experiment.snr[-1:], "draws": PASSES}
    short |= {"limit": limit, "batch_size": limit}
    with quietly():
        return run_experiment(experiment.model_copy(update=short), None).record["timing"]
