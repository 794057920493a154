"""Trains any staged backbone to name words in noise."""

from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from ..components.interfaces import StagedBackbone
from .augment import Augmentation, varied_features
from .descent import Descent
from .lessons import Lessons
from .training import Training

WEIGHT_DECAY = 0.1
LABEL_SMOOTHING = 0.1


class Recipe(Augmentation):
    """The training options of a backbone that learns with `learn_words`."""

    batches: int = Field(3000, ge=1)
    """Batches of freshly mixed words."""
    batch_size: int = Field(128, ge=2, le=4096)
    """Words in each batch."""
    learning_rate: float = Field(4e-3, gt=0)
    """The peak step size. It rises over the first 5% of batches, then falls to 0."""


def outer_matrices(backbone: nn.Module) -> list[Tensor]:
    matrices = [weight for weight in backbone.parameters() if weight.ndim > 1]
    return [w for w in matrices[:1] + matrices[1:][-1:] if w.requires_grad]


def word_loss(scores: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(scores, targets, label_smoothing=LABEL_SMOOTHING)


def learn_words(
    backbone: StagedBackbone, lessons: Lessons, training: Training, recipe: Recipe
) -> None:
    """Cross-entropy on varied words in varied noise."""
    lessons = lessons.without(recipe.withheld_noise)
    weights = [weight for weight in backbone.parameters() if weight.requires_grad]
    descent = Descent(weights, recipe.learning_rate, WEIGHT_DECAY, outer_matrices(backbone))
    backbone.train()
    for batch, rng in training.batches(recipe.batches, backbone=backbone, descent=descent):
        picked = lessons.pick(recipe.batch_size, rng)
        scores = backbone(varied_features(lessons, picked, recipe, rng))
        descent.step(word_loss(scores, lessons.targets(picked)), batch, recipe.batches)
    backbone.eval()
