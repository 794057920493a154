"""How networks learn here: Muon for weight matrices, AdamW for the rest, and one schedule."""

from collections.abc import Collection, Iterable
from typing import Any

import torch
from torch import Tensor

from .muon import Muon

WARMUP_SHARE = 0.05


class Descent:
    """The step size rises to its peak over the first 5% of batches, then falls to 0.

    ``outer`` names matrices that AdamW suits better: those that meet the input or the labels.
    """

    def __init__(
        self,
        weights: Iterable[Tensor],
        peak_rate: float,
        weight_decay: float,
        outer: Collection[Tensor] = (),
    ) -> None:
        self.weights, self.peak_rate = list(weights), peak_rate
        inner = [w for w in self.weights if w.ndim > 1 and not any(w is one for one in outer)]
        vectors = [weight for weight in self.weights if weight.ndim <= 1]
        groups: Any = [{"params": list(outer)}, {"params": vectors, "weight_decay": 0}]
        self.adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=weight_decay)
        self.muon = Muon(inner, weight_decay)

    def step(self, loss: Tensor, batch: int, batches: int) -> None:
        done = (batch + 0.5) / batches
        rate = self.peak_rate * min(done / WARMUP_SHARE, (1 - done) / (1 - WARMUP_SHARE))
        for group in self.adam.param_groups:
            group["lr"] = rate / 2
        loss.backward(inputs=self.weights)
        self.adam.step()
        self.muon.step(rate)
        for weight in self.weights:
            weight.grad = None

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self.adam.state_dict(), "muon": self.muon.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state["adam"])
        self.muon.load_state_dict(state["muon"])
