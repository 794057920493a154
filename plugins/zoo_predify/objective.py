"""What the fits in this package share."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

import zoo

FIRST_TEMPERATURE = 2.0
SAMPLE_CLIPS = 128
LEAST_SPREAD = 0.05  # of a level's mean, so that a channel that is silent in quiet stays tame


def scale_free_cross_entropy(scores: Tensor, targets: Tensor, log_temperature: Tensor) -> Tensor:
    """Cross-entropy of one step's scores, whose overall scale is taken away first.

    Otherwise a fit would tune the network's confidence, at the cost of its accuracy.
    """
    centred = scores - scores.mean(dim=1, keepdim=True)
    scale = (centred.square().mean() + 1e-12).sqrt()
    return F.cross_entropy(centred / scale * log_temperature.exp(), targets)


def cosine_decay(batch: int, batches: int) -> float:
    return (1 + math.cos(math.pi * batch / batches)) / 2


@torch.no_grad()
def clean_moments(
    backbone: zoo.StagedBackbone, lessons: zoo.Lessons
) -> list[tuple[Tensor, Tensor]]:
    """Each level's mean and spread for clean words, as ``[channels, 1, 1]``, the input first.

    They are stored with a fit. Taken from the batch, a sound would depend on its neighbours.
    """
    sounds = lessons.hear([lessons.clean(index) for index in lessons.spaced(SAMPLE_CLIPS)])
    moments = []
    for activity in backbone.sweep(sounds.features):
        spread, mean = torch.std_mean(activity, dim=(0, 2, 3))
        spread = spread.clamp(min=LEAST_SPREAD * spread.mean() + 1e-9)
        moments.append((mean[:, None, None], spread[:, None, None]))
    return moments
