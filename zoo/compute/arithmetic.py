"""Reduced precision, which applies to the dynamics' steps and to nothing around them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial

import torch
from torch import Tensor

from ..components.interfaces import Step
from ..settings.experiment import Precision
from .devices import tensor_float


def computing_in(precision: Precision, device: torch.device) -> AbstractContextManager[object]:
    if precision == "tf32":
        return tensor_float(True)
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")


class Widened(Mapping[str, Tensor]):
    """Levels in float32. Each is converted only if an analysis reads it."""

    def __init__(self, levels: Mapping[str, Tensor]) -> None:
        self.levels = levels

    def __getitem__(self, name: str) -> Tensor:
        return widen(self.levels[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.levels)

    def __len__(self) -> int:
        return len(self.levels)


def widen(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype == torch.bfloat16 else tensor


def steps_in(precision: Precision, device: torch.device, steps: Iterator[Step]) -> Iterator[Step]:
    """Computes each step in that precision, and yields it in float32."""

    def errors_of(errors: Callable[[], Mapping[str, Tensor]]) -> Widened:
        with computing_in(precision, device):
            return Widened(errors())

    while True:
        with computing_in(precision, device):
            step = next(steps, None)
        if step is None:
            return
        yield Step(widen(step.scores), Widened(step.activity), partial(errors_of, step.errors))
