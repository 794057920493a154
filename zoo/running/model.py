"""A network and its dynamics, fitted and ready to listen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

import torch
from torch import Tensor

from ..base.errors import InputError, ZooError
from ..components.component import Choice, Component
from ..components.interfaces import Dynamics, Network, Parameters, Sounds, Step
from ..components.sources import Corpus
from ..compute.arithmetic import steps_in
from ..compute.compiling import Compiler
from ..compute.memory import batch_size_for
from ..learning.fits import Case, Fitter
from ..learning.lessons import Syllabus
from ..settings.experiment import PAPER_NOISES, PAPER_SNRS_DB, Experiment
from ..stimuli.exposure import Exposure
from ..stimuli.hearing import hear
from ..stimuli.trials import Condition, Mixture

DIVERGED = -1


@torch.no_grad()
def steps_of(
    dynamics: Dynamics, network: Network, sounds: Sounds, parameters: Parameters, steps: int
) -> Iterator[Step]:
    if not isinstance(unrolled := dynamics.unroll(network, sounds, parameters, steps), Iterable):
        raise ZooError(f"{dynamics.name}.unroll must yield each zoo.Step, not return it.")
    for index, step in enumerate(unrolled):
        if not isinstance(step, Step):
            found = type(step).__name__
            raise ZooError(f"{dynamics.name} yields a {found}. Yield zoo.Step(scores).")
        if index > steps:
            raise ZooError(f"{dynamics.name} yields too many steps. Stop after step {steps}.")
        yield step


class Model:
    def __init__(
        self, fitter: Fitter, dynamics: Dynamics, experiment: Experiment, samples: int = 0
    ) -> None:
        """``samples`` is the length of the longest clip that it is to hear."""
        self.fitter, self.dynamics = fitter, dynamics
        self.steps, self.starts = experiment.steps, experiment.starts
        self.network, self.backbone = fitter.network, fitter.network.backbone
        self.device = fitter.syllabus.device
        self.batch_size = batch_size_for(self.backbone, samples, self.device, experiment.batch_size)
        self.precision = experiment.precision
        if self.precision == "tf32" and self.device.type != "cuda":
            raise InputError("--precision tf32 is for a GPU. On a CPU, use float32 or bfloat16.")
        self.compiler = fitter.compiler = Compiler(experiment.compile)
        self._by_batch_size: dict[int, Network] = {}
        self.told_condition = "condition" in dynamics.needs
        self._parameters: dict[Case, Parameters] = {}
        for module in self.network.modules:
            module.to(self.device)

    @classmethod
    def ready(
        cls,
        network: Network,
        dynamics: Dynamics,
        experiment: Experiment,
        device: torch.device,
        exposure: Exposure,
        corpus: Corpus | None = None,
        samples: int = 0,
    ) -> Self:
        """A trained backbone's model.

        Missing parts are fitted on ``corpus`` if it declares a fit split, or else on its own.
        """
        past = network.backbone.history or network.backbone.entry
        data = (past and past.data) or experiment.data
        if experiment.fit_data.name:
            data = experiment.fit_data
        elif corpus and corpus.declares_splits and any(i.split == "fit" for i in corpus.items()):
            data = Choice.model_validate(corpus)
        noise, snrs_db = (past.noise, past.snr) if past else (PAPER_NOISES, PAPER_SNRS_DB)
        syllabus = Syllabus(network.backbone, data, noise, snrs_db, device, exposure)
        model = cls(Fitter(network, syllabus), dynamics, experiment, samples)
        model.fitter.fit_feedback()
        return model

    @property
    def components(self) -> list[Component | None]:
        return [self.backbone.frontend, self.backbone, self.network.feedback, self.dynamics]

    def start_column(self, start: int) -> dict[str, int]:
        """Tables have it only where a run has several starts."""
        return {"start": start} if self.starts > 1 else {}

    def prepare(self, conditions: Sequence[Condition] | None) -> None:
        """Find or fit the dynamics' parameters for known conditions, or for unknown ones."""
        wanted: Sequence[Condition | None] = (
            conditions if self.told_condition and conditions else [None]
        )
        cases = [Case(condition, start) for condition in wanted for start in range(self.starts)]
        if missing := [case for case in cases if case not in self._parameters]:
            fitted = self.fitter.fit_dynamics(self._rule(wanted[0]), missing)
            self._parameters |= zip(missing, fitted, strict=True)

    def expect(self, blocks: Sequence[int]) -> None:
        """Compile if blocks of these sizes repay it. Each shape compiles anew, so only one does."""
        network = self.compiler.for_job(self.network, self.device, sum(blocks) * self.steps)
        self._by_batch_size = {min(self.batch_size, max(blocks)): network}

    def _rule(self, condition: Condition | None) -> Dynamics:
        return self.dynamics if condition else self.dynamics.blind()

    def parameters(self, condition: Condition | None, start: int = 0) -> Parameters:
        self.prepare([condition] if condition else None)
        return self._parameters[Case(condition if self.told_condition else None, start)]

    def hear(self, mixtures: Sequence[Mixture], *, clean: bool = False) -> Sounds:
        """With ``clean``, the result holds the clean twins too."""
        clean = clean or "clean" in self.dynamics.needs
        return hear(self.backbone, mixtures, self.device, clean=clean)

    def unroll(
        self, sounds: Sounds, condition: Condition | None = None, start: int = 0
    ) -> Iterator[Step]:
        """The dynamics learns the condition, and sees the clean twins, only if it asks."""
        parameters = self.parameters(condition, start)
        condition = condition if self.told_condition else None
        clean = (sounds.clean or sounds) if "clean" in self.dynamics.needs else None
        sounds = replace(sounds, condition=condition, clean=clean)
        network = self._by_batch_size.get(len(sounds.frames), self.network)
        steps = steps_of(self._rule(condition), network, sounds, parameters, self.steps)
        return (
            steps if self.precision == "float32" else steps_in(self.precision, self.device, steps)
        )

    def decide(self, scores: Tensor) -> list[str | None]:
        """The word for each row, or ``None`` where inference has diverged."""
        if scores.shape[1:] != (len(self.backbone.labels),):
            raise ZooError(
                f"{self.dynamics.name} gave scores of shape {list(scores.shape)}. "
                f"They must be [batch, {len(self.backbone.labels)}], one for each label."
            )
        highest, best = scores.max(dim=1)  # a NaN anywhere becomes the highest
        best = best.where(highest.isfinite(), DIVERGED)
        return [None if i == DIVERGED else self.backbone.labels[i] for i in best.tolist()]

    def compute_confidence(self, scores: Tensor) -> list[float]:
        """For each row of ``[batch, labels]``, a value from 0 to 1. It is 0 after divergence."""
        confidence = self.dynamics.compute_confidence(scores.double())
        return confidence.where(scores.amax(dim=1).isfinite(), 0).round(decimals=6).tolist()
