"""Learned parts, each taken from the model's weights file, or the cache, or fitted and cached."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from filelock import FileLock
from torch import nn

from ..base.errors import ZooError
from ..base.files import digest, home
from ..base.progress import say
from ..base.weights import Part, load_parts, restore, save_parts, tensors_sha256
from ..components.code_hashes import running_code
from ..components.component import Component
from ..components.discovery import catalogue
from ..components.interfaces import Backbone, Dynamics, Network, Parameters
from ..components.sources import Split
from ..compute.compiling import Compiler
from ..compute.memory import require_room_to_learn
from ..stimuli.trials import Condition
from .end_to_end import EndToEnd, learn_end_to_end
from .lessons import Lessons, Syllabus
from .training import Training


class Case(NamedTuple):
    """What one fit is for. A condition of ``None`` stands for the whole training grid."""

    condition: Condition | None = None
    start: int = 0


@dataclass(frozen=True)
class Stage:
    """One stage of training."""

    component: Component
    frozen: Sequence[Component]
    """What it builds on."""
    basis: str
    """Identifies the weights that it starts from."""
    split: Split
    learn: Callable[[list[Lessons], Training], list[Parameters]]
    detail: str = ""
    """Tells it from other stages of the same component, in messages."""

    def __str__(self) -> str:
        return f"{self.component.name} {self.component.kind}{self.detail}"

    def involved(self, conditions: Iterable[Condition | None]) -> list[Component]:
        noises = dict.fromkeys(condition.noise for condition in conditions if condition)
        return [self.component, *self.frozen, *noises]

    def about(self, case: Case) -> dict[str, Any]:
        condition, start = case
        return {
            "kind": self.component.kind,
            "component": self.component.describe(),
            "basis": self.basis,
            "noise": condition and condition.noise.describe(),
            "snr_db": condition and str(condition.snr_db),
            "start": start,
        }

    def made(self, about: Mapping[str, Any], condition: Condition | None) -> bool:
        """Whether a stored part is this stage's outcome for that condition."""
        return (
            all(map(is_plugin, self.involved([condition])))
            and (about["kind"], about.get("basis")) == (self.component.kind, self.basis)
            and about["snr_db"] == (condition and str(condition.snr_db))
            and (condition is None or condition.noise.matches(about["noise"]))
            and self.component.matches(about["component"])
        )


class Fitter:
    """Runs the three stages for one network, each freezing the last."""

    def __init__(
        self, network: Network, syllabus: Syllabus, seed: int = 0, stored: list[Part] | None = None
    ) -> None:
        self.network, self.syllabus, self.seed = network, syllabus, seed
        self.stored = stored_parts(network.backbone) if stored is None else stored
        self.used: list[Part] = []
        self.notes: list[str] = []
        self.compiler = Compiler()

    def fit_backbone(self) -> None:
        backbone = self.network.backbone

        def learn(lessons: list[Lessons], training: Training) -> list[Parameters]:
            backbone.fit(lessons[0], training)
            return [backbone.state_dict()]

        basis = digest(backbone.labels, fingerprint(backbone))
        stage = Stage(backbone, [backbone.frontend], basis, "train", learn)
        restore(backbone, *self._obtain(stage, [Case()]))
        backbone.trained = True

    def fit_feedback(self) -> None:
        if (feedback := self.network.feedback) is None:
            return
        stage = feedback_stage(self.network)
        if feedback.trained:
            self.used.append(Part(stage.about(Case()), feedback.state_dict()))
        else:
            restore(feedback, *self._obtain(stage, [Case()]))

    def fit_dynamics(self, dynamics: Dynamics, cases: Sequence[Case]) -> list[Parameters]:
        if not dynamics.learns:
            return [{} for _ in cases]
        return [
            {name: tensor.to(self.syllabus.device) for name, tensor in part.tensors.items()}
            for part in self._obtain(self._dynamics_stage(dynamics), cases)
        ]

    def _dynamics_stage(self, dynamics: Dynamics) -> Stage:
        learned = self.network.modules

        def learn(lessons: list[Lessons], training: Training) -> list[Parameters]:
            # A copy learns, so that the first run is like later ones, which only get the result.
            learner = deepcopy(dynamics) if is_plugin(dynamics) else dynamics
            with held_still(learned):
                fitted = learner.fit(self.network, lessons, training)
            if is_plugin(dynamics) and not (isinstance(fitted, list) and all(fitted)):
                raise ZooError(
                    f"{dynamics.name}.fit must return what it learns, as a list with a dict of "
                    "tensors for each lessons. Nothing on self is kept."
                )
            return fitted

        frozen = [self.network.backbone.frontend, *learned]
        detail = "".join(f" for {feedback.name}" for feedback in learned[1:])
        return Stage(dynamics, frozen, fingerprint(*learned), "fit", learn, detail)

    def fit_together(self, dynamics: Dynamics, parameters: Parameters, recipe: EndToEnd) -> None:
        """Train the network through the dynamics' steps. The outcome replaces the earlier parts."""
        backbone, feedback = self.network.backbone, self.network.feedback
        learned: Any = nn.ModuleList(self.network.modules)

        def learn(lessons: list[Lessons], training: Training) -> list[Parameters]:
            learn_end_to_end(self.network, dynamics, parameters, lessons[0], training, recipe)
            return [learned.state_dict()]

        basis = digest(fingerprint(*learned), tensors_sha256(parameters), recipe.model_dump())
        stage = Stage(
            backbone, [backbone.frontend, *learned, dynamics], basis, "train", learn, " end to end"
        )
        restore(learned, *self._obtain(stage, [Case()]))
        self.stored, self.used = [], [Part(stage.about(Case()), backbone.state_dict())]
        if feedback is not None:
            feedback.trained = True
            self.fit_feedback()
        if dynamics.learns:
            self.stored = [Part(self._dynamics_stage(dynamics).about(Case()), parameters)]

    def _obtain(self, stage: Stage, cases: Sequence[Case]) -> list[Part]:
        # Starts are compared with each other, so all are fitted here, on the same sounds.
        stored = [] if any(case.start for case in cases) else self.stored
        parts = {
            case: part
            for case in cases
            for part in stored
            if stage.made(part.about, case.condition)
        }
        if missing := [case for case in cases if case not in parts]:
            parts |= zip(missing, self._from_cache(stage, missing), strict=True)
        self.used += parts.values()
        return [parts[case] for case in cases]

    def _from_cache(self, stage: Stage, cases: list[Case]) -> list[Part]:
        """Fits whatever is not there yet."""
        lessons = self._lessons(stage, cases)
        corpus = self.syllabus.corpus.name
        self.notes.append(
            f"The {stage} was not stored, so was fitted on {corpus}'s {stage.split} split."
        )
        made_by = [c.describe() for c in (stage.component, *stage.frozen)], stage.basis, self.seed
        behind = [tuple(stage.involved(one.conditions)) for one in lessons]
        code = {parts: sorted(running_code(*parts).values()) for parts in set(behind)}
        keys = [
            digest(made_by, one.describe(), *code[parts])
            for one, parts in zip(lessons, behind, strict=True)
        ]
        # Of any other code, there is no telling whether it has changed since an earlier fit.
        reusable = all(is_plugin(part) for parts in code for part in parts)
        with cache_folder(reusable) as folder, ExitStack() as locks:
            # One lock for each condition, so that jobs whose conditions overlap fit each once.
            names = {digest(made_by, replace(one, start=0).describe()) for one in lessons}
            for lock in sorted(names):
                locks.enter_context(FileLock(folder / f"{lock}.lock"))
            paths = [folder / f"{key}.safetensors" for key in keys]
            if todo := {p: one for p, one in zip(paths, lessons, strict=True) if not p.exists()}:
                count = f", {len(todo)} times" if len(todo) > 1 else ""
                kept = " If interrupted, the same command resumes it." if reusable else ""
                say(f"Fitting the {stage} on {corpus}{count}.{kept}")
                self._fit(stage, todo, folder / f"{digest([p.name for p in todo])}.checkpoint")
            return [
                Part(stage.about(case), load_parts(path)[0].tensors)
                for case, path in zip(cases, paths, strict=True)
            ]

    def _lessons(self, stage: Stage, cases: list[Case]) -> list[Lessons]:
        try:
            return [self.syllabus.lessons(stage.split, *case) for case in cases]
        except ZooError as error:
            if not self.stored:
                raise
            raise type(error)(
                f"The model has no {stage} for these settings, and cannot be fitted now. {error}\n"
                "--fit-data chooses another corpus of the model's words to fit on."
            ) from None

    def _fit(self, stage: Stage, todo: Mapping[Path, Lessons], checkpoint: Path) -> None:
        samples, device = self.syllabus.clips(stage.split).longest, self.syllabus.device
        require_room_to_learn(stage.component, self.network.backbone, samples, device)
        torch.manual_seed(self.seed)
        training = Training(
            f"Fitting {stage.component.name}", self.seed, checkpoint, compiler=self.compiler
        )
        learned = stage.learn(list(todo.values()), training)
        for path, tensors in zip(todo, learned, strict=True):
            if not all(tensor.isfinite().all() for tensor in tensors.values()):
                raise ZooError(
                    f"Fitting the {stage} diverged. Lower its learning_rate, or any held value."
                )
            save_parts(path, [Part({"kind": stage.component.kind}, tensors)])
        checkpoint.unlink(missing_ok=True)


def feedback_stage(network: Network) -> Stage:
    backbone, feedback = network.backbone, network.feedback

    def learn(lessons: list[Lessons], training: Training) -> list[Parameters]:
        feedback.fit(backbone, lessons[0], training)
        return [feedback.state_dict()]

    return Stage(feedback, [backbone.frontend, backbone], fingerprint(backbone), "train", learn)


def restore_stored_feedback(network: Network) -> bool:
    """Whether the backbone's weights file had this feedback's weights."""
    stage = feedback_stage(network)
    for part in stored_parts(network.backbone):
        if stage.made(part.about, None):
            restore(network.feedback, part)
            return True
    return False


def stored_parts(backbone: Backbone) -> list[Part]:
    return load_parts(backbone.entry.weights.file) if backbone.entry else []


def is_plugin(component: Component) -> bool:
    return catalogue().name_of(type(component)) is not None


@contextmanager
def cache_folder(lasting: bool) -> Iterator[Path]:
    if lasting:
        (home() / "cache").mkdir(parents=True, exist_ok=True)
        yield home() / "cache"
    else:
        with TemporaryDirectory() as folder:
            yield Path(folder)


@contextmanager
def held_still(modules: Sequence[nn.Module]) -> Iterator[None]:
    """Spares autograd the record that these modules' own gradients would need."""
    weights = [
        weight for module in modules for weight in module.parameters() if weight.requires_grad
    ]
    for weight in weights:
        weight.requires_grad_(False)
    try:
        yield
    finally:
        for weight in weights:
            weight.requires_grad_(True)


def fingerprint(*modules: nn.Module) -> str:
    return digest([tensors_sha256(module.state_dict()) for module in modules])
