"""The settings of the Predify dynamics, and those that other fits share with it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

import zoo

Share = Annotated[float, Field(ge=0, le=1)]


class Unrolling(zoo.Options):
    start: int = Field(0, ge=0)
    """The number of the first random start, so that one of several can be run alone."""
    fit_steps: int = Field(4, ge=1, le=100)
    """Steps that are unrolled in fitting."""
    fit_precision: Literal["float32", "bfloat16"] = "float32"
    """bfloat16 is quicker where the hardware has it, and slower elsewhere."""


class PredifyOptions(Unrolling):
    feedforward: Share | None = None
    """Hold the weight of the drive from below at this value. By default it is fitted."""
    feedback: Share | None = None
    """Hold the weight of the prediction from above. Memory takes what is left of 1."""
    error: float | None = Field(None, ge=0)
    """Hold the weight of error correction. 0 ablates it, in fitting and in testing."""
    pooled: bool = False
    """Use one fit for every noise and SNR, so that the model is not told the condition."""
    batches: int = Field(150, ge=1)
    """Batches of freshly mixed words in each fit."""
    batch_size: int = Field(32, ge=2, le=4096)
    """Words in each batch."""
    learning_rate: float = Field(0.2, gt=0)
    """Adam's first step size, which falls to 0 along a cosine."""

    @model_validator(mode="after")
    def _leaves_room_for_memory(self) -> Self:
        if (self.feedforward or 0) + (self.feedback or 0) > 1:
            raise ValueError("feedforward and feedback must sum to 1 or less")
        return self
