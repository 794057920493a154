"""SPM's guarded linear algebra, on which its published numbers depend."""

import numpy as np
from scipy.special import exprel

from .generalised import Array
from .lanes import compiled

SMALLEST_RIDGE = np.exp(-32)
LOG_DETERMINANT_RANGE = (1e-16, 1e16)


@compiled
def ridge(size: int, norm: float) -> float:
    """What is added to the diagonal of a matrix with that infinity norm before it is inverted."""
    return max(size * np.spacing(norm), SMALLEST_RIDGE)


def inverse(matrix: Array) -> Array:
    norm = np.abs(matrix).sum(axis=1).max(initial=0)
    return np.linalg.inv(matrix + ridge(len(matrix), norm) * np.eye(len(matrix)))


def log_determinant(matrix: Array) -> float:
    """Of the part that is in range. A diagonal matrix's negative entries add nothing."""
    kept = np.diag(matrix) != 0
    matrix = matrix[kept][:, kept]
    is_diagonal = np.count_nonzero(matrix) == len(matrix)
    values = np.diag(matrix) if is_diagonal else np.linalg.svdvals(matrix)
    low, high = LOG_DETERMINANT_RANGE
    return float(np.log(values[(low < values) & (values < high)]).sum())


def ascent(curvature: Array, gradient: Array, log_time: float) -> Array:
    """Follow a quadratic's gradient for a time that is relative to its mean curvature.

    A long time gives Newton's step, and a short one a small step up the gradient.
    """
    time = np.exp(log_time - log_determinant(curvature) / max(1, len(gradient)))
    rates, axes = np.linalg.eigh(curvature)
    return axes @ (time * exprel(time * rates) * (gradient @ axes))
