"""A backbone made of any chain of torch layers."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from ..base.errors import InputError, some_of
from ..components.component import Choice
from ..components.interfaces import Frontend, StagedBackbone
from .lessons import Lessons
from .supervised import Recipe, learn_words
from .training import Training


class ChainOptions(Recipe):
    duration_s: float = Field(1.0, ge=0.05, le=60)
    """The length of sound that the network hears."""


class Sequential(StagedBackbone):
    """Your own ``torch.nn.Sequential``, from ``[batch, 1, channels, frames]`` to word scores.

    Parameters
    ----------
    layers
        They are used, not copied. Any that work in place are told not to, as levels are kept.
    levels
        The names or positions of the layers whose outputs are levels. By default, every layer
        that is or holds a ``Conv2d``.
    trained
        Whether the layers come with their weights. If not, see `zoo.train_in_place`.
    """

    Options: ClassVar[type[ChainOptions]] = ChainOptions
    default_dynamics = "predify"

    def __init__(
        self,
        frontend: Frontend | str | Mapping[str, Any],
        labels: Sequence[str],
        layers: nn.Sequential,
        *,
        levels: Sequence[str | int] | None = None,
        trained: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(Choice.model_validate(frontend).build("frontend"), labels, **options)
        self.duration_s, self.trained = self.options.duration_s, trained
        if not isinstance(layers, nn.Sequential):
            raise InputError(f"layers must be a torch.nn.Sequential, not {type(layers).__name__}.")
        named = list(layers._modules.items())  # named_children would skip a layer's second use
        ends = level_ends(named, levels)
        self.levels = [f"layer{name}" if name.isdigit() else name for name in ends]
        starts = [0, *ends.values()]
        self.chain = nn.ModuleList(
            nn.Sequential(OrderedDict(named[start:stop]))
            for start, stop in zip(starts, [*starts[1:], None], strict=True)
        )
        for layer in self.modules():
            if getattr(layer, "inplace", False):
                layer.inplace = False  # type: ignore[assignment]
        self.eval()
        self.require_sound_layers()

    @torch.no_grad()
    def require_sound_layers(self) -> None:
        if any(w.is_floating_point() and w.dtype != torch.float32 for w in self.parameters()):
            raise InputError(
                "The layers must be float32, as the features are. Call layers.float()."
            )
        silence = self.silence()
        activity, versions = [self.input_level(silence)], [0]
        try:
            for part in self.chain:
                activity.append(part(activity[-1]))
                versions.append(activity[-1]._version)
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"The layers cannot take an input of {[1, *silence.shape]} (batch, 1, channels, "
                f"frames): {str(error).rstrip('.')}. Change them, the front end or duration_s."
            ) from None
        scores = activity[-1]
        for name, level, version in zip(self.levels, activity[1:], versions[1:], strict=False):
            if level.ndim != 4:
                raise InputError(
                    f"The level {name} is {list(level.shape[1:])}, not [channels, height, width]. "
                    "Give levels that come before any flattening."
                )
            if level._version != version:
                raise InputError(
                    f"A layer after {name} changes it in place. Have it return a copy."
                )
        if scores.shape[1:] != (len(self.labels),):
            raise InputError(
                f"The layers give scores of shape {list(scores.shape[1:])} for "
                f"{len(self.labels)} labels. End them with one score for each label."
            )

    def stage(self, level: int, below: Tensor) -> Tensor:
        return self.chain[level - 1](below)

    def readout(self, top: Tensor) -> Tensor:
        return self.chain[-1](top)

    def fit(self, lessons: Lessons, training: Training) -> None:
        learn_words(self, lessons, training, self.options)


def level_ends(
    named: Sequence[tuple[str, Any]], levels: Sequence[str | int] | None
) -> dict[str, int]:
    """Each level's layer, with the position after it."""
    names = [name for name, _ in named]
    if levels is None:
        levels = [n for n, one in named if any(isinstance(m, nn.Conv2d) for m in one.modules())]
    by_position: dict[str | int, str] = dict(enumerate(names))
    wanted = {by_position.get(level, str(level)) for level in levels}
    if not wanted or not wanted <= set(names):
        raise InputError(f"Give levels among the layers' names or positions: {some_of(names)}.")
    return {name: place for place, name in enumerate(names, 1) if name in wanted}
