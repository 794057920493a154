"""The M-step, which learns log-precisions, and the part of the free energy that they weigh."""

import numpy as np

from .evidence import Evidence
from .generalised import Array
from .hierarchy import Gaussian, Hierarchy, as_vector
from .plan import temporal_by_channel
from .primitives import ascent, inverse, log_determinant, ridge
from .uncertainty import soft_errors

NEGLIGIBLE = np.exp(-4)
MAX_CHANGE = 2


class Precisions:
    """A hierarchy's noise, given values for those of its log-precisions that are learned."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        learned = hierarchy.learned_noises
        self.prior_mean = np.array([as_vector(belief).item() for _, belief in learned])
        variances = [as_vector(belief.covariance).item() for _, belief in learned]
        self.prior_precision = np.diag(1 / np.array(variances))
        self.members = np.zeros((len(learned), len(hierarchy.precision)))
        for row, (channels, _) in zip(self.members, learned, strict=True):
            row[channels] = 1
        self.at_prior, self.soft = hierarchy.precision, soft_errors(hierarchy)
        self.temporal = temporal_by_channel(hierarchy)
        self.data_size = hierarchy.data_size

    def by_channel(self, logs: Array) -> Array:
        return self.at_prior * np.exp((logs - self.prior_mean) @ self.members)

    def update(
        self, logs: Array, evidence: Evidence, log_time: float, repeats: int
    ) -> tuple[Gaussian, Array]:
        """The new belief, and the values before the last change, at which F is taken."""
        samples, spectra = len(evidence.variances), np.linalg.eigvalsh(self.temporal)
        squares = (self.temporal * evidence.scatter).sum(axis=(1, 2)) + evidence.doubt
        for _ in range(repeats):
            before, precision = logs, self.by_channel(logs)[:, None]
            norm = (precision * np.abs(self.temporal).sum(axis=2)).max()
            shares = precision * spectra / (precision * spectra + ridge(spectra.size, norm))
            surprise = precision[:, 0] * squares - samples * shares.sum(axis=1)
            gradient = -self.members @ surprise / 2 - self.prior_precision @ (
                logs - self.prior_mean
            )
            information = samples / 2 * self.members @ np.square(shares).sum(axis=1)
            curvature = -np.diag(information) - self.prior_precision
            change = ascent(curvature, gradient, log_time).clip(-MAX_CHANGE, MAX_CHANGE)
            logs = logs + change
            if min(gradient @ change, np.abs(change).sum()) < NEGLIGIBLE:
                break
        return Gaussian(logs, -inverse(curvature)), before

    def accuracy(self, logs: Array, evidence: Evidence) -> float:
        """The log-likelihood of the soft errors."""
        blocks = self.by_channel(logs)[:, None, None] * self.temporal
        blocks *= self.soft[:, :, None] & self.soft[:, None]
        constant = self.data_size * self.soft.shape[1] * np.log(2 * np.pi)
        per_sample = sum(map(log_determinant, blocks)) - constant
        return float(len(evidence.variances) * per_sample - (blocks * evidence.scatter).sum()) / 2
