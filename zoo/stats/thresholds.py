"""Speech reception thresholds."""

import numpy as np


def threshold_db(snrs_db: np.ndarray, correct: np.ndarray, share: float = 0.5) -> float:
    """Where the curve last rises through that share. Infinite if that is beyond the SNRs tested."""
    below = np.flatnonzero(correct < share)
    if not len(below) or below[-1] == len(correct) - 1:
        return np.inf if len(below) else -np.inf
    around = slice(below[-1], below[-1] + 2)
    return float(np.interp(share, correct[around], snrs_db[around]))
