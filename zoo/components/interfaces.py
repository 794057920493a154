"""The interfaces of a model: Frontend, Backbone, Feedback and Dynamics."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import Tensor, nn

from ..base.errors import InputError
from .component import Choice, Component

if TYPE_CHECKING:
    from ..base.audio import Waveform
    from ..learning.lessons import Lessons
    from ..learning.training import Training
    from ..stimuli.exposure import History
    from ..stimuli.trials import Condition
    from ..store.registry import ModelEntry

Parameters = dict[str, Tensor]


class Frontend(Component, nn.Module):
    """Turns waveforms into features."""

    kind = "frontend"
    rate_hz: int
    frame_rate_hz: float
    centres_hz: Sequence[float]
    """Each channel's centre, low to high."""

    @abstractmethod
    def transform(self, waveforms: Tensor) -> Tensor:
        """``[batch, samples]`` to ``[batch, channels, frames]``, with no padding to mind."""

    def frames(self, samples: int) -> int:
        return int(-(-samples * self.frame_rate_hz // self.rate_hz))

    def forward(self, waveforms: Tensor, lengths: Tensor | None = None) -> Tensor:
        """With ``lengths`` in samples, each row is taken as if alone, then padded with zeros."""
        if not (isinstance(waveforms, Tensor) and waveforms.is_floating_point()):
            raise InputError(
                "A front end takes a floating-point torch tensor: use torch.as_tensor."
            )
        if waveforms.ndim != 2 or not waveforms.numel():
            raise InputError(f"Waveforms must be [batch, samples], not {list(waveforms.shape)}.")
        if lengths is None:
            return self.transform(waveforms)
        return self.transform_each(waveforms, lengths.tolist())

    def transform_each(self, waveforms: Tensor, lengths: Sequence[int]) -> Tensor:
        """Rows of different lengths. Override it if you can do better than one length at a time."""
        shape = len(waveforms), len(self.centres_hz), self.frames(waveforms.shape[1])
        features = waveforms.new_zeros(shape)
        for samples in set(lengths):
            rows = [row for row, length in enumerate(lengths) if length == samples]
            features[rows, :, : self.frames(samples)] = self.transform(waveforms[rows, :samples])
        return features


class Backbone(Component, nn.Module):
    """A hierarchy of named levels that ends in a word readout.

    It offers ``staged`` (see `StagedBackbone`), or a capability of its own that its dynamics
    needs, such as ``generative``. The harness calls none of a capability's methods.
    """

    kind = "backbone"
    default_dynamics: ClassVar[str | None] = None
    default_analyses: ClassVar[Sequence[str]] = ()
    """Added to each of its runs that offers what they need."""
    levels: Sequence[str]
    """Names, lowest first, the input aside."""
    duration_s: float | None = None
    """The length of sound that it hears, or ``None`` for any."""
    fixed_size: ClassVar[bool] = False
    """Whether its activity has one size for all sounds, even without a ``duration_s``."""
    trained: bool = False
    """Only a trained backbone is run. Set it yourself if you bring the weights."""
    entry: ModelEntry | None = None
    """The registry entry that it was loaded from."""
    history: History | None = None
    """What it learned from, if it was trained in place."""

    def __init__(self, frontend: Frontend, labels: Sequence[str], **options: Any) -> None:
        super().__init__(**options)
        self.frontend = frontend
        self.labels = tuple(labels)

    @classmethod
    def default_frontend(cls, options: Any) -> Choice | None:
        return None

    def initialise(self) -> None:
        """Set the weights that training starts from. It is not called before stored ones load."""

    def find_word(self, sound: Waveform, rate_hz: int) -> slice:
        """The part of a clip that a backbone without a ``duration_s`` hears.

        One that needs ``boundaries`` is asked about the clean speech instead of the mixture.
        """
        return slice(0, len(sound))

    @abstractmethod
    def fit(self, lessons: Lessons, training: Training) -> None:
        """Learn the weights from the train split."""


class StagedBackbone(Backbone):
    """A backbone with a function from each level to the next. Level 0 is the input."""

    offers = frozenset({"staged"})

    def input_level(self, features: Tensor) -> Tensor:
        return features.unsqueeze(1)

    @abstractmethod
    def stage(self, level: int, below: Tensor) -> Tensor:
        """The activity of ``level``, counted from 1, given that of the level below."""

    @abstractmethod
    def readout(self, top: Tensor) -> Tensor:
        """Scores ``[batch, labels]`` from the top level."""

    def sweep(self, features: Tensor) -> list[Tensor]:
        """The feedforward activity of every level, the input first."""
        activity = [self.input_level(features)]
        for level in range(1, len(self.levels) + 1):
            activity.append(self.stage(level, activity[-1]))
        return activity

    def silence(self) -> Tensor:
        """The features of one silent clip of the length that it hears."""
        if self.duration_s is None:
            raise InputError(f"The backbone {self.name} must state its duration_s.")
        frames = self.frontend.frames(round(self.duration_s * self.frontend.rate_hz))
        like = next(self.parameters(), torch.empty(0))
        return like.new_zeros(1, len(self.frontend.centres_hz), frames)

    @torch.no_grad()
    def level_shapes(self) -> list[torch.Size]:
        """Each level's shape for one sound, the input first."""
        return [activity.shape[1:] for activity in self.sweep(self.silence())]

    def forward(self, features: Tensor) -> Tensor:
        return self.readout(self.sweep(features)[-1])


class Feedback(Component, nn.Module):
    """Learned top-down connections, by which a level predicts the one below.

    One that offers ``reach`` has a method ``reach(level)``: the number of predicted cells that
    the central unit of that level reaches.
    """

    kind = "feedback"
    offers = frozenset({"predictions"})
    trained: bool = False
    """If not, it is fitted before use."""
    derived: ClassVar[bool] = False
    """Whether it is made from a model's other feedback, and so is not stored beside that."""

    def __init__(self, backbone: Backbone, **options: Any) -> None:
        super().__init__(**options)

    @abstractmethod
    def predict(self, level: int, activity: Tensor) -> Tensor:
        """What the activity of ``level`` predicts for the level below."""

    @abstractmethod
    def fit(self, backbone: Any, lessons: Lessons, training: Training) -> None:
        """Learn the weights from the train split. The backbone is frozen."""

    def error_gradient(self, level: int, activity: Tensor, error: Tensor) -> Tensor:
        """The gradient by ``activity`` of a sound's squared ``error`` (predicted - actual).

        An override must be differentiable by both, as waveform gradients pass through it.
        """
        create_graph = torch.is_grad_enabled() and (activity.requires_grad or error.requires_grad)
        with torch.inference_mode(False):  # in inference mode, vjp returns zeros
            _, gradient = torch.autograd.functional.vjp(
                lambda varied: self.predict(level, varied),
                activity.clone() if activity.is_inference() else activity,
                2 * error,
                create_graph=create_graph,
            )
        return gradient


@dataclass(frozen=True)
class Network:
    """What a dynamics runs on. Its ``needs`` decide which methods it can count on."""

    backbone: Any
    feedback: Any = None
    compiled: Callable[[Any], Any] = field(default=lambda function: function, compare=False)
    """Given a function of tensors and modules, such as one step, it returns that function or, in
    a long job, its compiled form."""

    @property
    def modules(self) -> list[Any]:
        """The backbone, and the feedback if there is one."""
        return [part for part in (self.backbone, self.feedback) if part is not None]


@dataclass(frozen=True)
class Sounds:
    """A batch as a model hears it."""

    features: Tensor
    """``[batch, channels, frames]``"""
    frames: Tensor
    """How many frames of each row are in use."""
    clean: Sounds | None = None
    """The same words without noise, only for a component that needs ``clean``."""
    condition: Condition | None = None
    """Only for a dynamics that needs ``condition``."""


@dataclass(frozen=True)
class Step:
    """One step of inference, which is not a step of acoustic time."""

    scores: Tensor
    """``[batch, labels]``. The highest is the decision. NaN means diverged; -inf, ruled out."""
    activity: Mapping[str, Tensor] = field(default_factory=dict)
    errors: Callable[[], Mapping[str, Tensor]] = dict
    """Each level's error in predicting the one below, computed only if called."""


class Dynamics(Component):
    """The inference rule. One that needs ``condition`` is fitted for each noise and SNR."""

    kind = "dynamics"
    default_feedback: ClassVar[str | None] = None
    uses_precision: bool = True
    """Whether `unroll` computes in torch, so that the ``precision`` setting applies to it."""
    max_steps: int | None = None
    """The last step that `unroll` can yield, or ``None`` for any. A larger ``steps`` setting is
    refused."""

    @abstractmethod
    def unroll(
        self, network: Network, sounds: Sounds, parameters: Parameters, steps: int
    ) -> Iterator[Step]:
        """Yield step 0 and up to ``steps`` more, or a single step that is the decision."""

    def fit(
        self, network: Network, lessons: Sequence[Lessons], training: Training
    ) -> list[Parameters]:
        """Parameters for each set of lessons, independent of the others. The network is frozen."""
        return [{} for _ in lessons]

    def compute_confidence(self, scores: Tensor) -> Tensor:
        """Map a step's ``scores``, ``[batch, labels]``, to confidences ``[batch]`` in [0, 1]."""
        return scores.softmax(dim=1).amax(dim=1)

    @property
    def learns(self) -> bool:
        return type(self).fit is not Dynamics.fit

    def blind(self) -> Dynamics:
        """This rule as it runs on a sound whose noise and SNR are unknown."""
        return self
