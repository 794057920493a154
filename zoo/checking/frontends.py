"""A front end under test."""

from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from typing import Self

import torch
from torch import Tensor, nn

from . import bench
from .batched import ALL, Batched, copies, has_shape
from .subject import Outputs, Specimen, remade


class FrontendSubject(Batched):
    """The last sound is silence, which pads every short word."""

    def prepare(self, specimen: Specimen) -> None:
        self.frontend = specimen.make().eval()
        sounds = [torch.from_numpy(mixture.sound) for mixture in bench.mixtures()]
        self.waveforms = [sound[: len(sounds[-1])] for sound in sounds]
        self.waveforms[0], self.waveforms[-1] = sounds[0][:5003], torch.zeros_like(sounds[-1])

    def respond(self, rows: Sequence[int], device: torch.device) -> Outputs:
        chosen = [self.waveforms[row] for row in rows]
        batch = nn.utils.rnn.pad_sequence(chosen, batch_first=True).to(device)
        outputs = copies({"transform's result": self.frontend.transform(batch.clone())})
        if not any([*self.misshapen(outputs, batch), *self.mistyped(outputs)]):
            outputs["features"] = self.frontend(batch, torch.tensor([*map(len, chosen)]))
        return copies(outputs)

    def in_other_company(self, outputs: Outputs) -> Iterator[tuple[Outputs, Outputs]]:
        return super().in_other_company({"features": outputs["features"]})

    def misshapen(self, outputs: Outputs, batch: Tensor | None = None) -> Iterator[str]:
        rows, samples = (len(ALL), len(self.waveforms[-1])) if batch is None else batch.shape
        centres_hz, frames = list(self.frontend.centres_hz), self.frontend.frames(samples)
        for name, tensor in outputs.items():
            yield from has_shape(
                name, tensor, batch=rows, centres_hz=len(centres_hz), frames=frames
            )
        if centres_hz != sorted(centres_hz):
            yield "centres_hz does not run from low to high"

    def moved(self, device: torch.device) -> Self:
        other = copy(self)
        other.frontend = deepcopy(self.frontend).to(device)
        return other

    def reloaded(self) -> Self:
        other = copy(self)
        other.frontend = bench.given_the_weights(remade(self.frontend), self.frontend)
        return other
