"""Generalised coordinates: a signal's value together with its derivatives in time."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import factorial

Array = NDArray[np.float64]


def embed(signal: ArrayLike, orders: int) -> Array:
    """``[..., time, channels]`` to ``[..., time, orders, channels]``, by local Taylor series."""
    signal = np.asarray(signal, np.float64)
    neighbours, weights = stencils(signal.shape[-2], orders)
    return weights @ signal[..., neighbours, :]


@lru_cache(maxsize=16)
def stencils(samples: int, orders: int) -> tuple[NDArray[np.intp], Array]:
    """Each sample's neighbours, and the weights that turn them into derivatives."""
    times, powers = np.arange(1, samples + 1)[:, None], np.arange(orders)
    positions = np.trunc(times - (orders + 1) / 2) + powers + 1
    taylor = (positions - times)[..., None] ** powers / factorial(powers)
    return positions.clip(1, samples).astype(np.intp) - 1, np.linalg.inv(taylor)


def temporal_precision(orders: int, smoothness: float) -> Array:
    """The precision among the derivatives of noise with a Gaussian autocorrelation."""
    autocorrelation = np.zeros(2 * orders - 1)  # its derivatives at lag 0
    factors = (1 - 2 * np.arange(orders)) / (2 * smoothness**2)
    autocorrelation[::2] = np.cumprod([1, *factors[1:]])
    row, column = np.indices((orders, orders))
    return np.linalg.inv((-1.0) ** row * autocorrelation[row + column])
