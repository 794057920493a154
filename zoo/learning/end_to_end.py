"""Trains a backbone and its feedback together, through the unrolled steps of a dynamics."""

import torch
from torch import nn

from ..components.interfaces import Dynamics, Network, Parameters, Sounds
from .augment import Augmentation, varied_features
from .descent import Descent
from .lessons import Lessons
from .supervised import WEIGHT_DECAY, outer_matrices, word_loss
from .training import Training

BATCH_SIZE = 32


class EndToEnd(Augmentation):
    batches: int
    learning_rate: float
    steps: int


def learn_end_to_end(
    network: Network,
    dynamics: Dynamics,
    parameters: Parameters,
    lessons: Lessons,
    training: Training,
    recipe: EndToEnd,
) -> None:
    """Cross-entropy at the first and last steps, so that a gain cannot come of a weaker step 0.

    The dynamics' parameters are held, since only it knows their constraints. So are any batch
    statistics, which differ from step to step. A feedforward network gets the very same sounds.
    """
    learned = nn.ModuleList(network.modules)
    learned.eval().requires_grad_()
    lessons, outer = lessons.without(recipe.withheld_noise), outer_matrices(network.backbone)
    descent = Descent(learned.parameters(), recipe.learning_rate, WEIGHT_DECAY, outer)
    for batch, rng in training.batches(recipe.batches, network=learned, descent=descent):
        picked = lessons.pick(BATCH_SIZE, rng)
        features = varied_features(lessons, picked, recipe, rng)
        frames = torch.full([len(features)], features.shape[2], device=features.device)
        steps = [*dynamics.unroll(network, Sounds(features, frames), parameters, recipe.steps)]
        losses = [word_loss(step.scores, lessons.targets(picked)) for step in (steps[0], steps[-1])]
        descent.step(torch.stack(losses).mean(), batch, recipe.batches)
