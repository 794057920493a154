"""The training words, at a byte for each value, and the distance to them under time warping."""

import numba
import numpy as np
import torch
from torch import Tensor, nn

import zoo_dem

from .buffers import add_open_buffers, as_array
from .module import Array
from .words import stretch

LEVELS = 255
BLOCK = 128  # words compared at once, which then stay in the cache


@numba.njit(cache=True, nogil=True, fastmath={"contract", "nnan"})
def warped_distances(words: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The least sum of squared differences along any path from start to end, ``[words, others]``.

    ``words`` is ``[words, time, bands]``. ``others`` is ``[time, bands, others]``, so that the
    innermost loops run over them.
    """
    steps, bands, count = others.shape
    distances, far = np.empty((len(words), count)), np.float32(1e30)
    for first in range(0, count, BLOCK):
        block = others[:, :, first : first + BLOCK].astype(np.float32)
        size = block.shape[2]
        above = np.empty((steps + 1, size), np.float32)
        row = np.empty_like(above)
        best = np.empty(size, np.float32)
        for w in range(len(words)):
            above[:] = far
            above[0] = 0
            for frame in words[w]:
                row[0] = far
                for j in range(steps):
                    for n in range(size):
                        best[n] = min(above[j, n], above[j + 1, n], row[j, n])
                    for band in range(bands):
                        value = np.float32(frame[band])
                        for n in range(size):
                            best[n] += (block[j, band, n] - value) ** 2
                    for n in range(size):
                        row[j + 1, n] = best[n]
                above, row = row, above
            distances[w, first : first + size] = above[steps]
    return distances


class Exemplars(nn.Module):
    codes: Tensor
    """``[time, bands, words]``"""
    limits: Tensor
    targets: Tensor

    def __init__(self) -> None:
        super().__init__()
        add_open_buffers(self, "codes", "limits", "targets")

    def keep(self, words: Array, targets: np.ndarray) -> None:
        self.limits = torch.tensor([words.min(), words.max() + 1e-9])
        self.codes = torch.from_numpy(self.encode(words).round().astype(np.uint8))
        self.codes, self.targets = self.codes.permute(1, 2, 0).contiguous(), torch.tensor(targets)

    def encode(self, words: Array) -> Array:
        low, high = self.limits.tolist()
        return (words - low) * LEVELS / (high - low)

    def scores(self, words: Array, labels: int) -> Tensor:
        """Minus the distance to each label's nearest word, ``[batch, labels]``."""
        coded = np.ascontiguousarray(self.encode(stretch(words, len(self.codes))))
        codes = as_array(self.codes)
        shares = np.array_split(coded, min(len(coded), torch.get_num_threads()))
        distances = zoo_dem.in_parallel(
            lambda some: warped_distances(some, codes), shares, len(shares)
        )
        nearness = -torch.from_numpy(np.concatenate(distances))
        scores = nearness.new_full((len(words), labels), -torch.inf)
        return scores.scatter_reduce(1, self.targets.cpu().expand_as(nearness), nearness, "amax")
