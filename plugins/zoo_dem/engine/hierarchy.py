"""How a user states a hierarchical dynamic model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

import zoo

from .equations import Linearisation
from .generalised import Array

MAX_LOG_PRECISION = 32  # float64 cannot weigh errors that differ by more

LogPrecision = Annotated[float, Field(ge=-MAX_LOG_PRECISION, le=MAX_LOG_PRECISION)]
StateOrder = Annotated[
    int, Field(ge=1, le=12, description="The highest derivative of states and data, n.")
]
CauseOrder = Annotated[int, Field(ge=0, description="The highest derivative of causes, d.")]
LastRow = Annotated[
    Literal["spm", "consistent"],
    Field(
        description="SPM zeroes the flow's highest error but keeps its gradient, which diverges "
        "below a state_order of 3. consistent drops both."
    ),
]
Terms = Annotated[
    int,
    Field(ge=6, le=48, description="In the fast step. 8 are accurate to about 1e-4, 16 to 1e-6."),
]


@dataclass(frozen=True)
class Gaussian:
    """A belief about something that is learned: a prior, or a posterior."""

    mean: ArrayLike
    covariance: ArrayLike = 1.0
    """One variance for all, one for each, or a matrix. What has a variance of 0 is held fixed."""


class Scheme(zoo.Options):
    """The numerical settings of DEM. The defaults are SPM's."""

    state_order: StateOrder = 6
    cause_order: CauseOrder = 2
    smoothness: float = Field(0.5, ge=0.01, le=10)
    """The width of the noise's autocorrelation, in samples."""
    last_row: LastRow = "spm"
    terms: Terms = 32

    @model_validator(mode="after")
    def _orders_agree(self) -> "Scheme":
        if self.cause_order > self.state_order:
            raise ValueError("cause_order must be at most state_order")
        return self


@dataclass(frozen=True)
class Level:
    """States that flow, driven by inputs from above, and emit an output to the level below.

    A precision that is given as a `Gaussian` over its logarithm is learned, as are parameters.
    """

    equations: Linearisation
    states: ArrayLike = ()
    """Their initial values."""
    inputs: ArrayLike = ()
    """The initial values of the causes that drive it."""
    parameters: ArrayLike | Gaussian = ()
    causal: float | Gaussian = 0.0
    """The log-precision of its output."""
    hidden: float | Gaussian = 0.0
    """The log-precision of its flow."""

    def __post_init__(self) -> None:
        if isinstance(self.states, Gaussian) or isinstance(self.inputs, Gaussian):
            raise zoo.InputError("states and inputs are plain initial values, and take no prior.")


@dataclass(frozen=True)
class Place:
    """Where a level lies in the stacked arrays."""

    channels: slice
    """Its errors: of the output, then of the flow."""
    states: slice
    inputs: slice
    parameters: slice

    @property
    def variables(self) -> slice:
        return slice(self.states.start, self.inputs.stop)


def as_vector(values: ArrayLike | Gaussian) -> Array:
    mean = values.mean if isinstance(values, Gaussian) else values
    return np.asarray(mean, np.float64).ravel()


@dataclass(frozen=True)
class Hierarchy:
    """Levels, lowest first. The lowest emits the data, and each other the inputs of the one below.

    Its variables are each level's states and then its inputs, level by level. Its channels of
    error are the data's, and then one for each variable.
    """

    levels: Sequence[Level]
    scheme: Scheme = field(default_factory=Scheme)
    prior: float | Gaussian = 0.0
    """The log-precision of the top level's inputs about their prior mean, if it has any."""

    def __post_init__(self) -> None:
        if not (isinstance(self.levels, Sequence) and isinstance(self.scheme, Scheme)):
            raise zoo.InputError("Call it as Hierarchy([level, ...], Scheme(...), prior=...).")
        if not self.levels or not all(
            len(as_vector(level.states)) + len(as_vector(level.inputs)) for level in self.levels
        ):
            raise zoo.InputError("A hierarchy needs levels, each with states or inputs.")
        for belief in (self.prior, *(b for one in self.levels for b in (one.causal, one.hidden))):
            if not (as_vector(belief).size == 1 and abs(as_vector(belief)) <= MAX_LOG_PRECISION):
                raise zoo.InputError(
                    f"A log-precision is one number within ±{MAX_LOG_PRECISION}, not {belief}."
                )

    @cached_property
    def places(self) -> list[Place]:
        places: list[Place] = []
        channel = variable = parameter = 0
        for number, level in enumerate(self.levels, 1):
            parts = [as_vector(part) for part in (level.states, level.inputs, level.parameters)]
            states, inputs, parameters = map(len, parts)
            linearised = level.equations(*(part[None].copy() for part in parts))
            if [np.ndim(part) for part in linearised] != [2, 3]:
                raise zoo.InputError(
                    f"Level {number}'s equations must return values [batch, rows] and a Jacobian "
                    "[batch, rows, columns]. Wrap plain functions in Equations(flow, output)."
                )
            values, jacobian = linearised
            below = len(as_vector(self.levels[number - 2].inputs))
            rows = states + (below if places else max(1, values.shape[-1] - states))
            if (values.shape, jacobian.shape) != ((1, rows), (1, rows, states + inputs)):
                raise zoo.InputError(
                    f"Level {number} gave {values.shape[-1]} values and a Jacobian of shape "
                    f"{jacobian.shape[1:]}. It needs {rows - states} outputs, then a rate for each "
                    f"of {states} states, and a Jacobian of shape {rows, states + inputs}."
                )
            places.append(
                Place(
                    slice(channel, channel := channel + rows),
                    slice(variable, variable := variable + states),
                    slice(variable, variable := variable + inputs),
                    slice(parameter, parameter := parameter + parameters),
                )
            )
        return places

    @property
    def data_size(self) -> int:
        return self.places[0].channels.stop - self.places[0].states.stop

    @cached_property
    def initial(self) -> Array:
        parts = [part for level in self.levels for part in (level.states, level.inputs)]
        return np.concatenate([*map(as_vector, parts)])

    @cached_property
    def is_state(self) -> np.ndarray:
        """For each variable."""
        flags = np.zeros(len(self.initial), bool)
        for place in self.places:
            flags[place.states] = True
        return flags

    @cached_property
    def is_hidden(self) -> np.ndarray:
        """For each channel, whether it is the error of a flow."""
        return np.concatenate([np.zeros(self.data_size, bool), self.is_state])

    @cached_property
    def top_channels(self) -> slice:
        return slice(self.places[-1].channels.stop, len(self.is_hidden))

    @cached_property
    def noises(self) -> list[tuple[slice, float | Gaussian]]:
        """The channels of each source of noise, in order, with its log-precision."""
        sources = []
        for level, place in zip(self.levels, self.places, strict=True):
            flow = self.data_size + place.states.start
            sources.append((slice(place.channels.start, flow), level.causal))
            sources.append((slice(flow, place.channels.stop), level.hidden))
        sources.append((self.top_channels, self.prior))
        return [
            (channels, belief) for channels, belief in sources if channels.start < channels.stop
        ]

    @cached_property
    def learned_noises(self) -> list[tuple[slice, Gaussian]]:
        return [
            (channels, belief)
            for channels, belief in self.noises
            if isinstance(belief, Gaussian) and np.any(belief.covariance)
        ]

    @cached_property
    def precision(self) -> Array:
        """For each channel. One that is learned starts at its prior mean."""
        sizes = [channels.stop - channels.start for channels, _ in self.noises]
        return np.exp(np.repeat([as_vector(belief) for _, belief in self.noises], sizes))

    @cached_property
    def parameters(self) -> Array:
        """Every level's, at their prior means."""
        return np.concatenate([as_vector(level.parameters) for level in self.levels])
