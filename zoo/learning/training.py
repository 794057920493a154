"""The resumable loop that every stage of training runs in."""

import io
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from ..base.errors import InputError
from ..base.files import write_atomically
from ..base.progress import say, track
from ..compute.compiling import Compiler
from ..stimuli.trials import generator

CHECKPOINT_INTERVAL_S = 20.0


class Stateful(Protocol):
    def state_dict(self) -> Any: ...

    def load_state_dict(self, state: Any, /) -> Any: ...


def read_checkpoint(path: Path) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # a damaged archive or pickle can raise almost anything
        raise InputError(f"{path} is damaged. Delete it, and this fit starts again.") from None


@dataclass(frozen=True)
class Training:
    title: str
    seed: int = 0
    checkpoint: Path | None = None
    most_batches: int | None = None
    """Cuts a fit short, to see whether it works at all."""
    compiler: Compiler = field(default_factory=Compiler)

    def batches(self, total: int, **state: Stateful) -> Iterator[tuple[int, np.random.Generator]]:
        """Yield each batch's number and random generator, saving ``state`` now and then.

        Use it once in a ``fit``. It seeds torch afresh for each batch too, so a run that was
        interrupted ends with the same weights as one that was not.
        """
        done = 0
        if self.checkpoint and self.checkpoint.exists():
            saved = read_checkpoint(self.checkpoint)
            done = saved["done"]
            for name, holder in state.items():
                holder.load_state_dict(saved["state"][name])
            say(f"{self.title}: resuming after batch {done} of {total}")

        saved_s = time.monotonic()
        for batch in track(range(done, total)[: self.most_batches], self.title):
            rng = generator(self.seed, batch)
            torch.manual_seed(int(rng.integers(2**63)))
            yield batch, rng
            if self.checkpoint and time.monotonic() - saved_s >= CHECKPOINT_INTERVAL_S:
                buffer = io.BytesIO()
                states = {name: holder.state_dict() for name, holder in state.items()}
                torch.save({"done": batch + 1, "state": states}, buffer)
                write_atomically(self.checkpoint, buffer.getvalue())
                saved_s = time.monotonic()
