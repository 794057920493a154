"""The one flow: trials, front end, dynamics, analyses, result. It names no plugin."""

import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.errors import InputError, ZooError, some_of
from ..base.files import as_path, require_unused
from ..components.analysis import Analysis, Evidence, Finding
from ..components.interfaces import Dynamics
from ..compute.devices import computing_on
from ..settings.experiment import Experiment
from ..stimuli.clips import items_to_test
from ..stimuli.exposure import Exposure
from ..stimuli.trials import grid
from .assembly import connect, resolve_unused_settings, standing_analyses, trained_backbone
from .held_out import restore_fingerprints, select_test_data
from .model import Model
from .presenter import Presenter
from .record import changes_since, describe_run, edits_since_training
from .result import Result

MAX_TRIAL_ROWS = 50_000_000
MAX_STEPS_WATCHED = 100
TOLD_BOUNDARIES = (
    "This model is given where each word starts and ends, from the clean recording. "
    "Models that hear the whole clip have a harder task."
)
OWN_STIMULI = "The results of {} come from other sounds than the synthetic ones of {}."
REDUCED_PRECISION = "With --precision {}, a few close decisions may differ from float32's."


def run(
    *, config: str | Path | None = None, out: str | Path | None = None, **settings: Any
) -> Result:
    """Test a model on words in noise.

    Parameters
    ----------
    config
        A YAML file of settings, or the ``run.json`` of an earlier run.
    out
        A new or empty folder to save the result in. By default nothing is written.
    **settings
        The flags of ``zoo run``, with underscores. A component is a name, a mapping of its name
        and options, or an instance.

    Examples
    --------
    >>> result = run(backbone="kell", dynamics="predify", noise="pink", snr=3, limit=10)
    >>> result.accuracy.step.tolist()
    [0, 1, 2, 3, 4]
    """
    experiment = Experiment.gather("run", settings, config)
    return run_experiment(experiment, None if out is None else as_path(out))


def run_experiment(experiment: Experiment, out: Path | None) -> Result:
    started_s = time.monotonic()
    if out is not None:
        require_unused(out, folder=True)
    with computing_on(experiment.device) as device:
        analyses = [choice.build("analysis") for choice in experiment.analysis]
        backbone = trained_backbone(experiment.backbone, experiment.frontend)
        network, dynamics = connect(backbone, experiment, analyses)
        experiment, network = resolve_unused_settings(experiment, network, dynamics, analyses)
        analyses += standing_analyses(network, dynamics, analyses)
        noises = [choice.build("noise") for choice in experiment.noise]
        conditions = grid(noises, experiment.snr)
        if all(noise.silent for noise in noises):
            experiment = experiment.reset_unused("draws", 1, "without noise")
        corpus = experiment.data.build("corpus")
        offered, word_notes = items_to_test(corpus, backbone)
        recorded = {noise: noise.backgrounds(corpus, "test", corpus.rate_hz) for noise in noises}

        # Bad test files are named before any fitting, which may then rule out further speakers.
        exposure = Exposure.of(backbone)
        restore_fingerprints(exposure, backbone)
        select = partial(
            select_test_data, experiment, exposure, backbone, corpus, offered, recorded
        )
        clips, backgrounds, notes = select()
        require_feasible(experiment, dynamics, analyses, len(clips) * len(conditions))
        stimuli = {analysis: analysis.prepare(corpus, backbone) for analysis in analyses}
        model = Model.ready(network, dynamics, experiment, device, exposure, corpus, clips.longest)
        model.prepare(conditions)
        if model.fitter.notes:
            clips, backgrounds, notes = select()

        presenter = Presenter(
            model, clips, backgrounds, analyses, experiment.seed, experiment.draws
        )
        heard = presenter.present(conditions)
        trials = pd.concat([one.trials for one in heard.values()], ignore_index=True)
        findings = {}
        for analysis in analyses:
            blocks = {block: one.states[analysis] for block, one in heard.items()}
            findings[analysis] = analysis.conclude(
                Evidence(trials.copy(), blocks, stimuli[analysis], model)
            )
            if not isinstance(findings[analysis], Finding):
                raise ZooError(f"{analysis.name}.conclude must return a zoo.Finding(table).")

    record = describe_run(experiment, model, clips, backgrounds, findings)
    own_stimuli = [analysis.name for analysis, one in findings.items() if one.stimuli_sha256]
    if corpus.synthetic and own_stimuli:
        notes.insert(0, OWN_STIMULI.format(some_of(own_stimuli), corpus.name))
    notes = [*corpus.notes(), *word_notes, *notes, *clips.notes, *model.fitter.notes]
    notes += [TOLD_BOUNDARIES] * record["told_boundaries"]
    if model.precision != "float32":
        notes.append(REDUCED_PRECISION.format(model.precision))
    notes += filter(None, [model.compiler.failure])
    notes += changes_since(experiment.sha256, record["sha256"]) + edits_since_training(model)
    record |= {"notes": [*dict.fromkeys(notes)], "rows": len(trials), "timing": presenter.timing}
    record["seconds"] = round(time.monotonic() - started_s, 1)
    mixtures = pd.concat([one.mixtures for block, one in heard.items() if not block.start])
    examples = [example for one in heard.values() for example in one.examples]
    named = {analysis.name: finding for analysis, finding in findings.items()}
    result = Result(trials, named, record, examples, mixtures.reset_index(drop=True))
    if out is not None:
        result.save(out)
    return result


def require_feasible(
    experiment: Experiment, dynamics: Dynamics, analyses: Iterable[Analysis], trials: int
) -> None:
    for analysis in analyses:
        if "activity" in analysis.needs and experiment.steps > MAX_STEPS_WATCHED:
            raise InputError(
                f"{analysis.name} keeps something of every step's activity, so its limit is "
                f"{MAX_STEPS_WATCHED} steps. Lower --steps."
            )
    if experiment.starts > 1 and not dynamics.learns:
        raise InputError(f"--starts: {dynamics.name} has nothing to fit here. Leave --starts out.")
    rows = trials * experiment.draws * experiment.starts * (experiment.steps + 1)
    if rows > MAX_TRIAL_ROWS:
        raise InputError(
            f"trials.csv would have {rows:,} rows, and the limit is {MAX_TRIAL_ROWS:,}. "
            "Lower --draws, --starts, --steps or --limit, or split the conditions between runs."
        )
