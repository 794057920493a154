"""Compares a model's responses to sounds with measured ones: by ridge regression, and by RSA."""

import numpy as np
from scipy.stats import rankdata

import zoo

FOLDS = 5
PERMUTATIONS = 10
MIN_VOXELS_FOR_RSA = 3
PENALTIES = np.logspace(-5, 3, 9)  # in units of the kernel's mean eigenvalue


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Centred columns of length 1, or of zeros where they do not vary."""
    centred = values - values.mean(axis=-2, keepdims=True)
    length = np.linalg.norm(centred, axis=-2, keepdims=True)
    varies = length > 1e-10 * np.abs(values).max(axis=-2, keepdims=True)
    return np.divide(centred, length, out=np.zeros_like(centred), where=varies)


def column_r(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (unit_columns(first) * unit_columns(second)).sum(axis=-2)


def kernel_of(units: np.ndarray) -> np.ndarray:
    centred = units - units.mean(axis=0)
    return centred @ centred.T


def ridge_predictions(kernel: np.ndarray, voxels: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """For the held-out sounds. Each voxel's penalty is chosen by leave-one-out among the rest."""
    rest = kernel[:, ~held_out]
    rest = rest - rest[~held_out].mean(axis=0)
    rest = rest - rest.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(rest[~held_out])
    variances = variances.clip(min=0)
    targets = voxels[~held_out] - voxels[~held_out].mean(axis=0)
    loadings, penalties = axes.T @ targets, PENALTIES * (variances.mean() or 1)
    best = penalties[best_by_leaving_one_out(variances, axes, penalties, targets)]
    return rest[held_out] @ axes @ (loadings / (variances[:, None] + best))


def best_by_leaving_one_out(
    variances: np.ndarray, axes: np.ndarray, penalties: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """For each voxel, which penalty. This is most of the work, and float32 is enough to choose."""
    scale = np.sqrt(np.einsum("sv,sv->v", targets, targets))
    narrow, errors = (targets / np.where(scale > 0, scale, 1)).astype(np.float32), []
    for penalty in penalties:
        to_residuals = axes * (penalty / (variances + penalty)) @ axes.T - 1 / len(axes)
        left_out = (to_residuals / to_residuals.diagonal()[:, None]).astype(np.float32) @ narrow
        errors.append(np.einsum("sv,sv->v", left_out, left_out))
    return np.argmin(errors, axis=0)


def ridge_r(kernel: np.ndarray, voxels: np.ndarray, fold_of_sound: np.ndarray) -> np.ndarray:
    """The mean voxel's r in each fold. Pooling the folds first would bias chance below zero."""
    folds = [fold_of_sound == fold for fold in range(FOLDS)]
    return np.array(
        [column_r(ridge_predictions(kernel, voxels, f), voxels[f]).mean() for f in folds]
    )


def ridge_ceiling(repeats: np.ndarray) -> float:
    """The r that the true responses would reach with the mean of ``[repeats, sounds, voxels]``."""
    count = len(repeats)
    total = np.square(unit_columns(repeats).sum(axis=0)).sum(axis=0)
    between = ((total - count) / (count * (count - 1))).clip(min=0)
    return float(np.sqrt(count * between / (1 + (count - 1) * between)).mean())  # Spearman-Brown


def dissimilarities(responses: np.ndarray) -> np.ndarray:
    """1 - r between sounds, for ``[sounds, units]`` without each unit's mean."""
    patterns = unit_columns((responses - responses.mean(axis=0)).T)
    return 1 - patterns.T @ patterns


def ranks(matrix: np.ndarray) -> np.ndarray:
    """Of each pair of sounds, scaled so that an inner product is Spearman's correlation."""
    return unit_columns(rankdata(matrix[np.triu_indices(len(matrix), 1)])[:, None])[:, 0]


def rsa_ceiling(repeat_ranks: np.ndarray) -> tuple[float, float]:
    """How well each repeat agrees with the mean of the others, and with the mean of all."""
    total = repeat_ranks.sum(axis=0)[:, None]
    each = repeat_ranks.T
    return float(column_r(each, total - each).mean()), float(column_r(each, total).mean())


class Scorer:
    """Scores any ``[sounds, units]`` against one scan, and against the same scan shuffled."""

    def __init__(self, repeats: np.ndarray, groups: np.ndarray) -> None:
        """Sounds with the same value in ``groups`` share a fold."""
        self.voxels = repeats.mean(axis=0)
        distinct, group = np.unique(groups, return_inverse=True)
        self.fold_of_sound = zoo.generator("folds").permutation(len(distinct))[group] % FOLDS
        self.ranks = np.array([ranks(dissimilarities(repeat)) for repeat in repeats])
        if repeats.shape[2] < MIN_VOXELS_FOR_RSA:
            self.ranks[:] = np.nan
        ceilings = (
            (ridge_ceiling(repeats), *rsa_ceiling(self.ranks)) if len(repeats) > 1 else [np.nan] * 3
        )
        names = "ridge_ceiling", "rsa_ceiling_low", "rsa_ceiling_high"
        self.ceilings = dict(zip(names, ceilings, strict=True))

    def score(self, units: np.ndarray) -> dict[str, float]:
        if np.isnan(units).any():  # the dynamics diverged
            return dict.fromkeys(("ridge_r", "ridge_low", "ridge_high", "rsa"), np.nan)
        by_fold = ridge_r(kernel_of(units), self.voxels, self.fold_of_sound)
        folds = [str(fold) for fold in range(FOLDS)]
        ridge = zoo.Resampled.over(lambda keep: by_fold[keep].mean(), "folds", folds).estimate()
        rsa = self.rsa(dissimilarities(units))
        return {"ridge_r": ridge.mean, "ridge_low": ridge.low, "ridge_high": ridge.high, "rsa": rsa}

    def chance(self, units: np.ndarray) -> dict[str, float]:
        kernel, apart = kernel_of(units), dissimilarities(units)
        orders = [zoo.generator("shuffle", n).permutation(len(units)) for n in range(PERMUTATIONS)]
        ridge = [ridge_r(kernel[o][:, o], self.voxels, self.fold_of_sound).mean() for o in orders]
        rsa = [self.rsa(apart[order][:, order]) for order in orders]
        return {
            f"{name}_shuffled{suffix}": float(value)
            for name, scores in (("ridge", ridge), ("rsa", rsa))
            for suffix, value in (("", np.mean(scores)), ("_sd", np.std(scores, ddof=1)))
        }

    def rsa(self, apart: np.ndarray) -> float:
        return float((self.ranks @ ranks(apart)).mean())
