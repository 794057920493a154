"""The sounds and partners with which components are tried. They need no network and no cache."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import torch
from torch import nn

from ..base.errors import InputError
from ..base.weights import Part, load_parts, restore, save_parts
from ..components.component import Choice
from ..components.interfaces import Backbone, Network, Parameters
from ..components.sources import Corpus, Split
from ..learning.fits import feedback_stage, restore_stored_feedback
from ..learning.lessons import Lessons, Syllabus
from ..learning.training import Training
from ..running.assembly import trained_backbone
from ..settings.experiment import Experiment
from ..stimuli.clips import spread_over_words
from ..stimuli.exposure import Exposure
from ..stimuli.trials import Condition, Mixture, mix_trial
from ..store.registry import read_registry

T = TypeVar("T")

CPU = torch.device("cpu")
NOISE, SNRS_DB = Choice(name="pink"), (-3.0, 3.0)
SOUNDS = 4
WORDS_LEARNED = 20
BRIEF = Training("Fitting", most_batches=2)


def corpus() -> Corpus:
    return Experiment().data.build("corpus")


def condition() -> Condition:
    return Condition(NOISE.build("noise"), SNRS_DB[0])


def mixtures() -> list[Mixture]:
    """Different words of different lengths, in noise."""
    words, heard = corpus(), condition()
    noise = heard.noise.backgrounds(words, "test", words.rate_hz)
    speech = map(words.read, spread_over_words(words.items(), SOUNDS))
    return [
        mix_trial(one[: len(one) - 333 * row], words.rate_hz, heard, noise, 0, str(row))
        for row, one in enumerate(speech)
    ]


def labels() -> list[str]:
    return sorted({item.label for item in corpus().items()})


def lessons(backbone: Backbone, split: Split, *, pooled: bool = True) -> Lessons:
    data = Experiment().data
    syllabus = Syllabus(backbone, data, [NOISE], SNRS_DB, CPU, Exposure(), WORDS_LEARNED)
    return syllabus.lessons(split, None if pooled else condition())


def teach_feedback(network: Network, *, stored_will_do: bool = True) -> None:
    feedback = network.feedback
    if feedback is None or feedback.trained:
        return
    if not (stored_will_do and restore_stored_feedback(network)):
        feedback_stage(network).learn([lessons(network.backbone, "train")], BRIEF)
        feedback.eval()


def with_a_partner(partner: Choice, attempt: Callable[[Choice, Backbone], T]) -> T:
    """Try each model in turn, or the one named, until one can be paired."""
    refusals = []
    for choice in [partner] if partner.name else models():
        try:
            return attempt(choice, trained_backbone(choice, Choice()))
        except InputError as refusal:
            refusals.append(refusal)
    raise InputError(f"{refusals[0]}\nGive --backbone a model that it can be checked with.")


def models() -> Iterator[Choice]:
    return (Choice(name=name) for name in read_registry().models)


def through_a_file(tensors: Parameters) -> Part:
    with TemporaryDirectory() as folder:
        save_parts(Path(folder, "weights"), [Part({}, tensors)])
        return load_parts(Path(folder, "weights"))[0]


def given_the_weights(new: T, old: nn.Module) -> T:
    assert isinstance(new, nn.Module)
    restore(new, through_a_file(old.state_dict()))
    return new
