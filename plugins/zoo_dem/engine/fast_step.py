"""The step of a stiff linear flow, ``J⁻¹(exp J - I)a``, from one factorisation of ``I - αJ``.

With ``S = (I - αJ)⁻¹`` the step is ``p(S) S a`` for a polynomial p. In DEM, J is a shift of norm 1
less a positive matrix, so its numerical range lies in a half-strip that no model leaves, and one p
serves them all. It is held as a Chebyshev series in ``2S - I``, whose coefficients stay small.
"""

from functools import lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from .generalised import Array


def pole(terms: int) -> float:
    """α. It is 0.1 for 8 terms and 0.06 for 16."""
    return 1.2 / (terms + 4)


@lru_cache
def series(terms: int) -> Array:
    """Fitted on the half-strip's edge and axis. ``p(0) = α``, so the stiffest modes are exact."""
    alpha, leftward = pole(terms), -np.geomspace(1e-3, 1e7, 600)
    points = np.concatenate([leftward, leftward + 1j, np.exp(1j * np.linspace(0, np.pi, 200))])
    wanted = (1 - alpha * points) * np.expm1(points) / points - alpha
    at_zero = (-1.0) ** np.arange(1, terms)
    basis = chebvander(2 / (1 - alpha * points) - 1, terms - 1)[:, 1:] - at_zero
    rest = np.linalg.lstsq(np.vstack([basis.real, basis.imag]), np.r_[wanted.real, wanted.imag])[0]
    return np.r_[alpha - rest @ at_zero, rest]


@lru_cache
def data_motion(terms: int, orders: int) -> Array:
    """For each of the series' solves, the matrix that turns the data into their own part of it.

    The data only drift by their derivatives, so that part is known before any sound is heard.
    """
    shift = np.eye(orders, k=1)
    resolvent = np.linalg.inv(np.eye(orders) - pole(terms) * shift)
    argument = 2 * resolvent - np.eye(orders)
    chebyshev = [resolvent @ shift, argument @ resolvent @ shift]
    while len(chebyshev) < terms - 1:
        chebyshev.append(2 * argument @ chebyshev[-1] - chebyshev[-2])
    return resolvent @ np.array([shift, *chebyshev])
