"""The network's sizes. A geometry supplies defaults, and each can be overridden."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

import zoo

Size = Annotated[int, Field(ge=1, le=16384)]
Span = Annotated[int, Field(ge=1, le=64)]
Pair = Annotated[tuple[Size, Size], BeforeValidator(zoo.as_list)]
Spans = Annotated[tuple[Span, Span], BeforeValidator(zoo.as_list)]

PUBLISHED_CHANNELS = (96, 256, 512, 1024, 512)
GEOMETRIES: dict[str, dict[str, Any]] = {
    "small": {
        "duration_s": 1.0,
        "input_size": None,
        "channels": (32, 64, 96, 128, 96),
        "first_kernel": (5, 7),
        "first_stride": (2, 2),
        "hidden": 256,
    },
    "kell2018": {
        "duration_s": 2.0,
        "input_size": (256, 256),
        "channels": PUBLISHED_CHANNELS,
        "first_kernel": (9, 9),
        "first_stride": (3, 3),
        "hidden": 1024,
    },
    "predictive": {
        "duration_s": 2.0,
        "input_size": (164, 400),
        "channels": PUBLISHED_CHANNELS,
        "first_kernel": (6, 14),
        "first_stride": (3, 3),
        "hidden": 4096,
    },
}
COCHLEAGRAMS: dict[str, dict[str, Any]] = {
    "small": {"n": 35, "low_hz": 50, "sample_factor": 2, "envelope_rate_hz": 100},
    "kell2018": {"n": 50, "low_hz": 20, "sample_factor": 4, "envelope_rate_hz": 200},
    "predictive": {"n": 40, "low_hz": 50, "sample_factor": 4, "envelope_rate_hz": 200},
}


class KellOptions(zoo.Recipe):
    geometry: Literal["small", "kell2018", "predictive"] = "small"
    """small, kell2018 or predictive (the predictive-dynamics paper). It sets the sizes below."""
    duration_s: float = Field(ge=0.05, le=60)
    """The length of sound that the network hears."""
    input_size: Pair | None
    """Resize the features to this many channels and frames."""
    channels: zoo.Listed[Size] = Field(min_length=5, max_length=5)
    """Of the five convolutions."""
    first_kernel: Spans
    """Of conv1, in channels and frames."""
    first_stride: Spans
    """Of conv1, in channels and frames."""
    hidden: Size
    """Units in the first dense layer."""
    dropout: float = Field(0.1, ge=0, lt=1)
    """Before each dense layer, in training."""
    as_image: bool = False
    """Scale each sound's features to span 0 to 255, and resize by Lanczos, as Kell et al. did."""

    @model_validator(mode="before")
    @classmethod
    def _start_from_the_geometry(cls, values: dict[str, Any]) -> dict[str, Any]:
        return GEOMETRIES.get(str(values.get("geometry")), GEOMETRIES["small"]) | values
