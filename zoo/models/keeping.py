"""What training takes over from a model under ``--keep-weights``."""

from ..base.errors import InputError
from ..base.weights import Part
from ..components.interfaces import Backbone
from ..learning.fits import stored_parts
from ..learning.lessons import Syllabus
from ..running.assembly import find_entry
from ..settings.experiment import Experiment
from ..stimuli.trials import Condition, grid


def as_the_kept_model(experiment: Experiment) -> Experiment:
    """Kept weights bring their model's corpus, noises and SNRs, unless others are given."""
    if not experiment.keep_weights:
        return experiment
    if experiment.backbone.instance is not None:
        raise InputError("keep_weights needs the name of a model, not an instance.")
    entry = find_entry(experiment.backbone)
    own = {name: getattr(entry, name) for name in {"data", "noise", "snr"} - experiment.given}
    return experiment.model_copy(update={name: value for name, value in own.items() if value})


def kept_parts(backbone: Backbone, syllabus: Syllabus, experiment: Experiment) -> list[Part]:
    """A kept model's parts, or its backbone alone if the rest are to learn from other sounds."""
    if (entry := backbone.entry) is None:
        return []
    theirs = grid([choice.build("noise") for choice in entry.noise], entry.snr)
    same = (
        entry.data
        and syllabus.corpus.is_choice(entry.data)
        and [*map(describe, theirs)] == [*map(describe, syllabus.conditions)]
        and not experiment.given & {"seed", "limit"}
    )
    return stored_parts(backbone)[: None if same else 1]


def describe(condition: Condition) -> object:
    return condition.noise.describe(), condition.snr_db
