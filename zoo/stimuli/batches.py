"""Waveforms as the rows of a tensor, so that a whole batch is mixed where it will be heard."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..base.audio import Waveform
from .trials import Mixture, noise_gain


def centre(samples: int, width: int) -> slice:
    start = (width - samples) // 2
    return slice(start, start + samples)


def as_rows(
    waveforms: Sequence[Waveform], width: int, device: torch.device, *, start: int | None = None
) -> Tensor:
    """``[batch, width]``, padded with silence. Each is centred, unless given a ``start``."""
    rows = np.zeros((len(waveforms), width), np.float32)
    for row, waveform in zip(rows, waveforms, strict=True):
        first = centre(len(waveform), width).start if start is None else start
        row[first : first + len(waveform)] = waveform
    return torch.from_numpy(rows).to(device)


def norms(rows: Tensor) -> Tensor:
    return torch.linalg.vector_norm(rows, dim=1, keepdim=True, dtype=torch.float64)


def add_noises(speech: Tensor, noise: Tensor, snrs_db: Sequence[float]) -> Tensor:
    """Each row's noise must have the extent of its speech."""
    wanted_db = torch.tensor(snrs_db, dtype=torch.float64, device=speech.device)[:, None]
    gains = noise_gain(norms(speech), norms(noise), wanted_db).nan_to_num(0, 0)  # for silence
    return speech.addcmul(noise, gains.to(noise.dtype))


@dataclass(frozen=True)
class Batch:
    """Mixtures, each centred in a row."""

    speech: Tensor
    sound: Tensor
    lengths: Sequence[int]
    rate_hz: int

    def mixtures(self) -> list[Mixture]:
        places = [centre(samples, self.sound.shape[1]) for samples in self.lengths]
        rows = zip(self.speech.cpu().numpy(), self.sound.cpu().numpy(), places, strict=True)
        return [Mixture(speech[at], sound[at], self.rate_hz) for speech, sound, at in rows]
