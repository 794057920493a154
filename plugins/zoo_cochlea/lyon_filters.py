"""The filter cascade of Lyon's cochlear model (Slaney, Apple Technical Report 13, 1988)."""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

Array = NDArray[np.float64]

BREAK_HZ = 1000.0  # bandwidth is constant below this, and proportional above it
ZERO_OFFSET = 1.5  # steps by which each stage's notch lies above its resonance
ZERO_SHARPNESS = 5.0
PREEMPHASIS_HZ = 300.0
OUTER_STAGES = 2


def bandwidth_hz(hz: Array | float, ear_q: float) -> Array:
    return np.hypot(hz, BREAK_HZ) / ear_q


def top_hz(rate_hz: int, ear_q: float, step: float) -> float:
    """Leaves room below the Nyquist frequency for the first stage's notch."""
    return float(rate_hz / 2 - (ZERO_OFFSET - 1) * step * bandwidth_hz(rate_hz / 2, ear_q))


def stage_centres_hz(rate_hz: int, ear_q: float, step: float) -> Array:
    """High to low, ``step`` bandwidths apart, down to where a stage would no longer resonate."""
    top = math.asinh(top_hz(rate_hz, ear_q, step) / BREAK_HZ)
    bottom = math.asinh(1 / math.sqrt(4 * ear_q**2 - 1))
    stages = np.arange(1, math.floor((top - bottom) * ear_q / step) + 1)
    return BREAK_HZ * np.sinh(top - stages * step / ear_q)


def resonance(hz: Array | float, quality: Array | float, rate_hz: int) -> Array:
    """A quadratic in the unit delay, lowest power first."""
    radius = np.exp(-np.pi * hz / rate_hz / quality)
    angle = 2 * np.pi * hz / rate_hz * np.sqrt(1 - 1 / (4 * quality**2))
    return np.array([np.ones_like(radius), -2 * radius * np.cos(angle), radius**2])


def cascade(rate_hz: int, ear_q: float, step: float) -> tuple[Array, Array]:
    """Numerators and denominators, ``[3, stages]``. The first two are the outer and middle ear."""
    centres = stage_centres_hz(rate_hz, ear_q, step)
    widths = bandwidth_hz(centres, ear_q)
    notches = centres + ZERO_OFFSET * step * widths
    zeros = resonance(notches, ZERO_SHARPNESS * notches / widths, rate_hz)
    poles = resonance(centres, centres / widths, rate_hz)
    # Each stage raises low frequencies by the ratio of its centre to its neighbour's.
    ratios = centres[:-1] / centres[1:]
    zeros *= np.r_[ratios[0], ratios] * poles.sum(axis=0) / zeros.sum(axis=0)

    outer_zeros = np.array([[0, 1, -math.exp(-2 * np.pi * PREEMPHASIS_HZ / rate_hz)], [1, 0, -1]]).T
    top = resonance(top_hz(rate_hz, ear_q, step), centres[0] / widths[0], rate_hz)
    outer_poles = np.array([[1, 0, 0], top]).T
    outer_zeros *= abs(polyval(1j, outer_poles) / polyval(1j, outer_zeros))  # 1 at a quarter rate
    return np.hstack([outer_zeros, zeros]), np.hstack([outer_poles, poles])
