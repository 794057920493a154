"""Lays a timm model out as a chain of layers, and checks that the chain is the model."""

from collections import OrderedDict
from collections.abc import Collection, Iterator
from typing import Any

import torch
from torch import Tensor, nn

HEAD = "word_scores"


class NotAChainError(Exception):
    """Says why a model cannot be split into stages."""


class Head(nn.Module):
    """What follows a model's features."""

    def __init__(self, model: Any, before: nn.Module) -> None:
        super().__init__()
        used = set(before.modules())
        self.rest = nn.ModuleList(one for one in model.children() if used.isdisjoint(one.modules()))
        # As a submodule, the whole model would have every weight saved twice.
        self.__dict__["whole"] = model

    def forward(self, features: Tensor) -> Tensor:
        return self.whole.forward_head(features)  # type: ignore[operator, union-attr]


def in_order(
    module: nn.Module, ends: Collection[str], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """The layers as declared, opened up only where a stage ends inside one."""
    for name, layer in module.named_children():
        path = prefix + name
        if any(end.startswith(f"{path}.") for end in ends):
            yield from in_order(layer, ends, f"{path}.")
        else:
            yield path, layer


@torch.no_grad()
def as_chain(model: Any, image: Tensor) -> tuple[nn.Sequential, list[str]]:
    """The layers, and the names of those that end timm's feature stages.

    Declared order need not be the order of use, so the chain must give the model's own features.
    """
    channels = {one["module"]: one["num_chs"] for one in getattr(model, "feature_info", ())}
    if len(channels) < 2:
        raise NotAChainError("timm lists fewer than two stages for it")
    chain: OrderedDict[str, nn.Module] = OrderedDict()
    levels: list[str] = []
    try:
        wanted, activity = model.eval().forward_features(image), image
        for path, layer in in_order(model, channels):
            chain[name := path.replace(".", "_")] = layer
            activity = layer(activity)
            if path in channels:
                if activity.ndim != 4 or activity.shape[1] != channels[path]:
                    raise NotAChainError(f"{path} does not give a map of channels by bands by time")
                levels.append(name)
            done = len(levels) == len(channels) and activity.shape == wanted.shape
            if done and torch.equal(activity, wanted):
                break
        else:
            raise NotAChainError("its stages are not a plain chain")
    except (AssertionError, AttributeError, RuntimeError, TypeError, ValueError) as error:
        size = " x ".join(map(str, image.shape[2:]))
        raise NotAChainError(
            f"its layers do not run in turn on {size} features ({error})"
        ) from None
    layers = nn.Sequential(chain)
    layers.add_module(HEAD, Head(model, layers))
    if set(layers.parameters()) != set(model.parameters()):
        raise NotAChainError("some of its weights lie outside its layers")
    return layers, levels
