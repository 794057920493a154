"""A control: feedback of the same size and strength that has learned nothing."""

from typing import Any

import torch
from pydantic import Field
from torch import Tensor

import zoo


class ShuffledOptions(zoo.Options):
    source: str | None = None
    """The feedback whose weights are permuted. By default the model's own, or else deconv."""
    seed: int = Field(0, ge=0, lt=2**63)
    """Chooses the permutation."""


class Shuffled(zoo.Feedback):
    """The model's own decoders, with each one's weights permuted at random. Biases stay.

    The dynamics are fitted afresh for it. A gain that it matches owes nothing to prediction.
    """

    Options = ShuffledOptions
    needs = frozenset({"staged"})
    offers = frozenset({"predictions", "reach"})
    derived = True

    def __init__(self, backbone: zoo.StagedBackbone, **options: Any) -> None:
        super().__init__(backbone, **options)
        if self.options.source is None:
            own = backbone.entry and backbone.entry.feedback
            source = own.name if own and own.name != self.name else "deconv"
            self.options = self.options.model_copy(update={"source": source})
        self.source = zoo.create("feedback", self.options.source, backbone=backbone)
        self.offers, self.thread_safe = self.source.offers, self.source.thread_safe
        if self.source.trained:
            self.permute()
            self.trained = True

    def predict(self, level: int, activity: Tensor) -> Tensor:
        return self.source.predict(level, activity)

    def error_gradient(self, level: int, activity: Tensor, error: Tensor) -> Tensor:
        return self.source.error_gradient(level, activity, error)

    def reach(self, level: int) -> int:
        return self.source.reach(level)

    def fit(self, backbone: Any, lessons: zoo.Lessons, training: zoo.Training) -> None:
        self.source.fit(backbone, lessons, training)
        self.permute()

    @torch.no_grad()
    def permute(self) -> None:
        seeded = torch.Generator().manual_seed(self.options.seed)
        for weight in self.source.parameters():
            if weight.ndim > 1:
                order = torch.randperm(weight.numel(), generator=seeded)
                weight.copy_(weight.flatten()[order].view(weight.shape))
