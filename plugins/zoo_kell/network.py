"""The Kell network."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

import zoo

from .geometry import COCHLEAGRAMS, KellOptions
from .layers import SameConv, as_image, average_pool, max_pool, normalise_and_pool

POOLED_LEVELS = (1, 2)


class Kell(zoo.StagedBackbone):
    """The word-recognition CNN of Kell et al. (2018).

    Each level is a convolution's output before its ReLU. Normalisation and max-pooling follow the
    first two; average pooling and two dense layers follow the fifth.
    """

    Options = KellOptions
    default_dynamics = "predify"
    thread_safe = True
    levels = ("conv1", "conv2", "conv3", "conv4", "conv5")

    def __init__(self, frontend: zoo.Frontend, labels: Sequence[str], **options: Any) -> None:
        super().__init__(frontend, labels, **options)
        self.duration_s = self.options.duration_s
        channels = (1, *self.options.channels)
        kernels = (self.options.first_kernel, 5, 3, 3, 3)
        strides = (self.options.first_stride, 2, 1, 1, 1)
        convs: Any = nn.ModuleList(map(SameConv, channels, channels[1:], kernels, strides))
        self.convs = convs.to(memory_format=torch.channels_last)
        pooled = average_pool(torch.empty(1, *self.level_shapes()[-1]))
        self.hidden = nn.Linear(pooled.numel(), self.options.hidden)
        self.words = nn.Linear(self.options.hidden, len(labels))

    @classmethod
    def default_frontend(cls, options: KellOptions) -> zoo.Choice:
        return zoo.Choice(name="cochleagram", **COCHLEAGRAMS[options.geometry])

    def input_level(self, features: Tensor) -> Tensor:
        image, size = features.unsqueeze(1), self.options.input_size
        if self.options.as_image:
            return as_image(image, size or image.shape[2:])
        if size in (None, image.shape[2:]):
            return image
        return F.interpolate(image, size, mode="bilinear", antialias=True)

    def stage(self, level: int, below: Tensor) -> Tensor:
        if level - 1 in POOLED_LEVELS:
            # Under batch normalisation the channel norm is close to the identity, and leaving it
            # out halves the time of training.
            batch_normalised = isinstance(self.convs[0], nn.Sequential)
            below = max_pool(below).relu() if batch_normalised else normalise_and_pool(below)
        elif level > 1:
            below = below.relu()
        return self.convs[level - 1](below).contiguous(memory_format=torch.channels_last)

    def readout(self, top: Tensor) -> Tensor:
        flat = average_pool(top.relu()).permute(0, 2, 3, 1).flatten(1)
        if flat.shape[1] != self.hidden.in_features:
            raise zoo.InputError(f"This network hears {self.duration_s:g} s. Pad or cut the sound.")
        hidden = self.hidden(F.dropout(flat, self.options.dropout, self.training)).relu()
        return self.words(F.dropout(hidden, self.options.dropout, self.training))

    def fit(self, lessons: zoo.Lessons, training: zoo.Training) -> None:
        """Batch normalisation speeds learning, and is then folded into the convolutions."""
        self.convs = nn.ModuleList(
            nn.Sequential(conv, nn.BatchNorm2d(conv.out_channels)) for conv in self.convs
        ).to(lessons.device)
        zoo.learn_words(self, lessons, training, self.options)
        self.convs = nn.ModuleList(fuse_conv_bn_eval(*pair) for pair in self.convs.eval())
