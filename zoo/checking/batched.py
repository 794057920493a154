"""What the parts of a model have in common under test: a row of output for each sound."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import torch
from torch import Tensor

from . import bench
from .one_device import OneDevice
from .subject import BreachError, Outputs, Subject

ALL = range(bench.SOUNDS)


class Batched(Subject):
    """One whose outputs have a row for each sound."""

    @abstractmethod
    def respond(self, rows: Sequence[int], device: torch.device) -> Outputs: ...

    @abstractmethod
    def moved(self, device: torch.device) -> Self: ...

    @torch.no_grad()
    def outputs(self) -> Outputs:
        return self.respond(ALL, bench.CPU)

    @torch.no_grad()
    def outputs_on(self, device: torch.device) -> Outputs:
        moved = self.moved(device)
        with OneDevice():
            return moved.respond(ALL, device)

    @torch.no_grad()
    def in_other_company(self, outputs: Outputs) -> Iterator[tuple[Outputs, Outputs]]:
        for row in ALL:
            alone = self.respond([row], bench.CPU)
            # In a batch, a short sound is padded.
            parts = {
                name: (slice(row, row + 1), *map(slice, x.shape[1:])) for name, x in alone.items()
            }
            yield {name: x[parts.get(name, ())] for name, x in outputs.items()}, alone


def has_shape(name: str, tensor: Tensor, **axes: int) -> Iterator[str]:
    if tensor.shape != tuple(axes.values()):
        yield f"{name} is {[*tensor.shape]}, not [{', '.join(axes)}] = {[*axes.values()]}"


def copies(outputs: Mapping[str, Any]) -> Outputs:
    for name, value in outputs.items():
        if not isinstance(value, Tensor):
            raise BreachError(f"{name} is a {type(value).__name__}, not a torch tensor")
    return {name: tensor.detach().clone() for name, tensor in outputs.items()}
