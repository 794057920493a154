"""The order in which a model's parts are trained."""

from collections.abc import Sequence

from ..base.errors import InputError
from ..base.files import digest
from ..base.progress import say
from ..base.weights import Part
from ..components.interfaces import Backbone, Dynamics, Network
from ..components.pairings import every_pairing
from ..learning.end_to_end import EndToEnd
from ..learning.fits import Fitter
from ..learning.lessons import Syllabus
from ..running.assembly import connect, model_named
from ..running.model import Model
from ..settings.experiment import Experiment

Pairing = tuple[Network, Dynamics]


def pair_up(backbone: Backbone, experiment: Experiment) -> list[Pairing]:
    """The model's own pairing, then every other that ``also`` makes."""
    like = backbone.entry or model_named(experiment.backbone)
    pairings = [connect(backbone, experiment, like=like)]
    network, dynamics = pairings[0]
    if experiment.end_to_end and ("staged" not in backbone.offers or "clean" in dynamics.needs):
        raise InputError(
            f"--end-to-end cannot train {backbone.name} with {dynamics.name}. It needs a staged "
            "backbone, and dynamics that hear only the noisy sound. Leave it out."
        )
    if experiment.end_to_end and not experiment.steps:
        raise InputError("--end-to-end has nothing to unroll at --steps 0. Give 1 or more.")
    # A model's further parts come with its name, unless its own are chosen or trained anew.
    anew = experiment.feedback.name or experiment.dynamics.name or experiment.end_to_end
    also = experiment.also or (like.also if like and not anew else ())
    if like and not also and (left := [one.name for one in like.also if one.name]):
        say(f"To store {', '.join(left)} too, as {experiment.backbone.name} does, use --also.")
    feedback = None if network.feedback is None else network.feedback.choice()
    for other, rule in every_pairing(feedback, dynamics.choice(), also)[1:]:
        settings = experiment.model_copy(update={"feedback": other, "dynamics": rule})
        pairings.append(connect(backbone, settings, like=like))
    return pairings


def withheld_noises(network: Network, dynamics: Dynamics) -> list[Sequence[str]]:
    """For each part, the noises that it is never to hear."""
    parts = *network.modules, dynamics
    return [getattr(part.options, "withheld_noise", ()) for part in parts]


def fit_all(
    pairings: Sequence[Pairing], syllabus: Syllabus, experiment: Experiment, kept: list[Part]
) -> list[Part]:
    """Every learned part once, the backbone first. Those in ``kept`` are not learned again."""
    network, dynamics = pairings[0]
    fitter = Fitter(network, syllabus, experiment.seed, kept)
    model = Model(fitter, dynamics, experiment)
    if kept:
        fitter.used.append(kept[0])
    else:
        fitter.fit_backbone()
    if experiment.end_to_end:
        recipe = EndToEnd(
            batches=experiment.end_to_end,
            learning_rate=experiment.end_to_end_rate,
            steps=experiment.steps,
            withheld_noise=tuple(sorted(set().union(*withheld_noises(network, dynamics)))),
        )
        fitter.fit_feedback()
        fitter.fit_together(dynamics.blind(), model.parameters(None), recipe)

    parts = fitter.used
    for network, dynamics in pairings:
        later = Fitter(network, syllabus, experiment.seed, [*fitter.stored, *parts])
        model = Model(later, dynamics, experiment)
        later.fit_feedback()
        model.prepare(syllabus.conditions)
        model.prepare(None)
        parts += later.used
    return list({digest(part.about): part for part in parts}.values())
