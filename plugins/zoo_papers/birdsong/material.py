"""The sounds and the untrained models that the studies share."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from pydantic import Field, model_validator

import zoo
import zoo_dem
from zoo_birdsong import Birdsong, IVectors, trim

FAITHFUL, LIGHT = "birdsong.paper", "birdsong"
SENTENCE_RATE_HZ = 16000
SYNTHETIC_SENTENCE_S = 2
SENTENCES = (  # short utterances by seven readers
    *("118-47824-0002", "1898-145715-0002", "4640-19188-0003", "163-122947-0000"),
    *("7367-86737-0000", "7312-92432-0000", "6848-252323-0001"),
)


class BirdsongOptions(zoo.Options):
    data: str | Path = "fsdd"
    """The words: a corpus in which each speaker says each word several times."""
    speakers: zoo.Listed[str] = Field(
        ("jackson", "george", "lucas", "nicolas", "theo"), min_length=2
    )
    """The first has the native accent, and up to three after it the foreign ones."""
    takes: int = Field(10, ge=2, le=1000)
    """Of each word by each speaker, for the cross-validation."""
    folds: int = Field(5, ge=2)
    """Each holds some takes of every word and speaker."""
    confirm: bool = True
    """Repeat the cross-validation on as many further takes."""
    words: int = Field(10, ge=2)
    """The most words in the studies of single clips."""
    sentences: int = Field(len(SENTENCES), ge=2, le=len(SENTENCES))
    """For the cocktail party."""
    draws: int = Field(3, ge=1, le=100)
    """Of the talkers who compete with each sentence."""
    seed: int = Field(0, ge=0)
    """Seeds the noise."""

    @model_validator(mode="after")
    def _folds_have_takes(self) -> Self:
        if self.folds > self.takes:
            raise ValueError("folds must be at most takes")
        return self


@dataclass(frozen=True)
class Agent:
    """A packaged model's settings, without its weights."""

    backbone: Birdsong
    feedback: IVectors
    dynamics: Any
    """The options of dem, which are also its scheme."""

    def hear(self, mixtures: Sequence[zoo.Mixture]) -> np.ndarray:
        return self.backbone.data(zoo.hear(self.backbone, mixtures, torch.device("cpu")))

    def recognise(
        self, words: np.ndarray, drives: np.ndarray, **log_precisions: Sequence[float]
    ) -> zoo_dem.Trace:
        """Leading axes broadcast. The log-precisions are those of recognition, unless given."""
        given = {"causal": self.dynamics.causal, "hidden": self.dynamics.hidden} | log_precisions
        hierarchy = self.backbone.hierarchy(scheme=self.dynamics, **given)
        return zoo_dem.recognise(hierarchy, words, drives.reshape(*drives.shape[:-2], -1))

    def learn(
        self,
        words: np.ndarray,
        level1: Sequence[float],
        sweeps: int,
        prior: np.ndarray | None = None,
    ) -> np.ndarray:
        """I for each word, with those causal and hidden log-precisions at level 1."""
        options = dict(self.feedback.options)
        options |= {"causal": (level1[0], options["causal"][1]), "sweeps": sweeps}
        options |= {"hidden": (level1[1], options["hidden"][1])}
        return IVectors(self.backbone, **options).learn(words, prior)


class Material:
    def __init__(self, options: BirdsongOptions) -> None:
        self.options = options
        self.corpus: zoo.Corpus = zoo.Choice.model_validate(options.data).build("corpus")
        self.labels = sorted({item.label for item in self.corpus.items()})
        self.speakers = [*dict.fromkeys(speaker.lower() for speaker in options.speakers)]
        self.takes: dict[tuple[str, str], list[zoo.Item]] = defaultdict(list)
        for item in sorted(self.corpus.items(), key=lambda item: (len(item.id), item.id)):
            self.takes[item.speaker, item.label].append(item)
        self.require_takes(options.takes * (1 + options.confirm))
        self.sets = {
            name: self.items(range(first, first + options.takes))
            for name, first in (("main", 0), ("unused", options.takes))[: 1 + options.confirm]
        }
        self.check_distinct_takes()

    def read_speech(self, item: zoo.Item) -> zoo.Waveform:
        return zoo.read_speech(self.corpus, item)[0]

    def check_distinct_takes(self) -> None:
        """A copy of a take would be in both the training and the test side of a fold."""
        items, rate_hz = [item for some in self.sets.values() for item in some], self.corpus.rate_hz
        waveforms = zoo.read_all(self.read_speech, items)
        originals = zoo.find_originals([zoo.compute_fingerprint([w], rate_hz) for w in waveforms])
        zoo.refuse_all(
            [f"{items[i].path} and {items[j].path}" for i, j in enumerate(originals) if i != j],
            "These takes are copies of one recording. Remove one of each pair:",
        )

    def require_takes(self, needed: int) -> None:
        known = {speaker for speaker, _ in self.takes}
        if unknown := set(self.speakers) - known:
            raise zoo.InputError(
                f"{self.corpus.name} has no speaker {zoo.some_of(unknown)}. Name two or more of "
                f"its own with --set speakers=A,B: {zoo.some_of(known)}."
            )
        if len(self.speakers) < 2 or len(self.labels) < 2:
            raise zoo.InputError("The studies need two different speakers, and two words.")
        pairs = product(self.speakers, self.labels)
        fewest, speaker, label = min((len(self.takes[pair]), *pair) for pair in pairs)
        if fewest < needed:
            raise zoo.InputError(
                f"{needed} takes are needed, but {speaker} says {label!r} {fewest} time(s). "
                "Lower takes and folds, or --set confirm=false."
            )

    def items(self, takes: Sequence[int], labels: Sequence[str] | None = None) -> list[zoo.Item]:
        """By speaker, then word, then take."""
        return [
            self.takes[speaker, label][take]
            for speaker in self.speakers
            for label in labels or self.labels
            for take in takes
        ]

    def single_clips(self, take: int = 0) -> list[zoo.Item]:
        return self.items([take], self.labels[: self.options.words])

    def mixtures(
        self, items: Sequence[zoo.Item], noise: str = "clean", snr_db: float = np.inf
    ) -> list[zoo.Mixture]:
        """The very sounds that `zoo.run` would present."""
        condition, rate_hz = zoo.Condition(zoo.create("noise", noise), snr_db), self.corpus.rate_hz
        backgrounds = condition.noise.backgrounds(self.corpus, "test", rate_hz)
        return [
            zoo.mix_trial(speech, rate_hz, condition, backgrounds, self.options.seed, item.id)
            for item, speech in zip(items, zoo.read_all(self.read_speech, items), strict=True)
        ]

    def agent(self, model: str = FAITHFUL, rate_hz: int | None = None, **options: Any) -> Agent:
        entry, rate_hz = zoo.read_registry().models[model], rate_hz or self.corpus.rate_hz
        # The faithful recipe runs Lyon's model at the rate of narrow-band recordings.
        frontend = {"rate_hz": 8000} if model == FAITHFUL and rate_hz <= 8000 else {}
        options |= {"baseline_steps": entry.backbone.options["word_steps"]}
        backbone = zoo.create("backbone", model, labels=self.labels, frontend=frontend, **options)
        backbone.use_channels_below(rate_hz / 2)
        feedback = IVectors(backbone, **(entry.feedback or zoo.Choice()).options)
        dynamics = zoo.create("dynamics", "dem", **entry.dynamics.options)
        return Agent(backbone, feedback, dynamics.options)

    @cached_property
    def sentences(self) -> dict[str, zoo.Waveform]:
        """By talker, under the names that babble knows them by."""
        if self.corpus.synthetic:
            paths = zoo.find_sounds(zoo.data_folder("demo") / "talkers")
            named, samples = {p.stem: p for p in paths}, SYNTHETIC_SENTENCE_S * SENTENCE_RATE_HZ
        else:
            folder = zoo.data_folder("librispeech-mini")
            found = {path.stem: path for path in zoo.find_sounds(folder)}
            named = {id.split("-")[0]: found.get(id, folder / f"{id}.flac") for id in SENTENCES}
            samples = None
        sounds = {
            talker: zoo.read_audio(path, SENTENCE_RATE_HZ)[0][:samples]
            for talker, path in list(named.items())[: self.options.sentences]
        }
        return {talker: sound[trim(sound, SENTENCE_RATE_HZ)] for talker, sound in sounds.items()}

    def sha256(self) -> str:
        items = [item for some in self.sets.values() for item in some]
        agents = [self.agent(model) for model in (FAITHFUL, LIGHT)]
        return zoo.digest(
            [(item.id, item.label, item.speaker, self.corpus.sha256(item)) for item in items],
            {talker: zoo.rms(sound) for talker, sound in self.sentences.items()},
            [
                (
                    a.backbone.frontend.describe(),
                    a.backbone.describe(),
                    a.feedback.describe(),
                    a.dynamics.model_dump(),
                )
                for a in agents
            ],
        )


def about(items: Sequence[zoo.Item], **columns: Any) -> pd.DataFrame:
    """One row for each item."""
    named = pd.DataFrame(
        [(i.id, i.speaker, i.label) for i in items], columns=["item", "speaker", "label"]
    )
    return named.assign(**columns)


def squared(errors: np.ndarray) -> np.ndarray:
    """Summed over time and channels."""
    return np.square(errors).sum(axis=(-2, -1))
