"""A timm model as a staged backbone."""

import difflib
from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

import zoo

from .rescaling import shrink_before_norms
from .stages import HEAD, NotAChainError, as_chain

FLOOR = 1e-6


class TimmOptions(zoo.ChainOptions):
    model: str = ""
    """The name in timm. --backbone timm:NAME sets it."""
    pretrained: bool = False
    """Start training from timm's published weights, which are downloaded."""
    batches: int = Field(1000, ge=1)
    """Batches of freshly mixed words."""
    batch_size: int = Field(64, ge=2, le=4096)
    """Words in each batch."""
    learning_rate: float = Field(2e-3, gt=0)
    """The peak step size. It rises over the first 5% of batches, then falls to 0."""


def create(name: str, words: int, *, pretrained: bool = False) -> Any:
    """For one channel, timm sums a pretrained first layer over the colours."""
    try:
        import timm
    except (ImportError, RuntimeError) as error:  # the latter from a torchvision for another torch
        raise zoo.InputError(
            f"timm backbones need timm, with a torchvision that suits your torch ({error}). "
            'In the clone of auditory-zoo, run: pip install ".[timm]"'
        ) from None
    if not name:
        raise zoo.InputError("Say which timm model, as in --backbone timm:resnet18.")
    if not timm.is_model(name):
        close = ", ".join(difflib.get_close_matches(name.lower(), timm.list_models()))
        hint = f"Did you mean {close}?" if close else "timm.list_models() gives the names."
        raise zoo.InputError(f"timm has no model {name!r}. {hint}")
    try:
        return timm.create_model(name, pretrained, in_chans=1, num_classes=words)
    except Exception as error:  # the hub's client raises many kinds
        cure = "Check the network, or leave out backbone.pretrained" if pretrained else "Check it"
        raise zoo.InputError(f"timm could not make {name}: {error} {cure}.") from None


class Timm(zoo.Sequential):
    """A convolutional image model from timm. Its feature stages are the levels.

    It sees each sound's features as a grey picture, scaled to a mean of 0 and a spread of 1.
    """

    Options = TimmOptions
    thread_safe = True

    def __init__(self, frontend: zoo.Frontend, labels: Sequence[str], **options: Any) -> None:
        settings = self.check_options(options)
        network = create(settings.model, len(labels))
        frames = frontend.frames(round(settings.duration_s * frontend.rate_hz))
        seeded = torch.Generator().manual_seed(0)
        image = torch.randn(1, 1, len(frontend.centres_hz), frames, generator=seeded)
        try:
            layers, levels = as_chain(network, image)
        except NotAChainError as reason:
            raise zoo.InputError(
                f"timm:{settings.model} cannot be split into stages: {reason}. "
                "Choose a convolutional model, such as timm:resnet18 or timm:convnext_atto."
            ) from None
        super().__init__(frontend, labels, layers, levels=levels, **options)
        self.to(memory_format=torch.channels_last)

    @classmethod
    def default_frontend(cls, options: Any) -> zoo.Choice:
        return zoo.Choice(
            name="cochleagram", n=35, low_hz=50, sample_factor=2, envelope_rate_hz=100
        )

    def initialise(self) -> None:
        if self.options.pretrained:
            published = create(self.options.model, len(self.labels), pretrained=True)
            head: Any = self.chain[-1].get_submodule(HEAD)
            head.whole.load_state_dict(published.state_dict())
            shrink_before_norms(self)

    def input_level(self, features: Tensor) -> Tensor:
        spread, mean = torch.std_mean(features, dim=(1, 2), keepdim=True)
        return ((features - mean) / (spread + FLOOR)).unsqueeze(1)
