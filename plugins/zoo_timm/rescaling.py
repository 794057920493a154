"""Rescales pretrained weights for training, without changing the network's function."""

from collections import Counter
from copy import deepcopy
from typing import Any

import torch
from torch import nn

import zoo


def count_consumers(root: Any) -> Counter[Any]:
    """For each node of an autograd graph, the number of operations that read its output."""
    counts, pending = Counter[Any](), [root]
    while pending:
        for node, _ in pending.pop().next_functions:
            if node is not None:
                counts[node] += 1
                if counts[node] == 1:
                    pending.append(node)
    return counts


@torch.enable_grad()
def find_normalized_weights(backbone: zoo.StagedBackbone) -> dict[str, str]:
    """By name, each batch norm and the weight of a bias-free convolution that feeds only it.

    Declaration order does not tell: in a DenseNet, a convolution's output also bypasses the norm.
    """
    probe = deepcopy(backbone).eval().requires_grad_()
    weight_names = {weight: name for name, weight in probe.named_parameters()}
    norms = {
        module: name
        for name, module in probe.named_modules()
        if isinstance(module, nn.BatchNorm2d) and module.affine and module.track_running_stats
    }
    calls = []
    for norm in norms:
        norm.register_forward_pre_hook(lambda *call: calls.append(call))
    consumers = count_consumers(probe(probe.silence()).grad_fn)
    call_counts, pairs = Counter(norm for norm, _ in calls), {}
    for norm, (activity,) in calls:
        node = activity.grad_fn
        if node is None or not node.name().startswith("ConvolutionBackward"):
            continue
        _, (weight, _), (bias, _) = node.next_functions
        is_exclusive = consumers[node] == consumers[weight] == call_counts[norm] == 1
        if is_exclusive and bias is None and hasattr(weight, "variable"):
            pairs[norms[norm]] = weight_names[weight.variable]
    return pairs


@torch.no_grad()
def shrink_before_norms(backbone: zoo.StagedBackbone) -> None:
    """Bring inner weights down to the size of new ones, where a batch norm undoes the change.

    Some published ones are over ten times as large, and would barely move in training.
    """
    for norm_name, weight_name in find_normalized_weights(backbone).items():
        norm: Any = backbone.get_submodule(norm_name)
        weight = backbone.get_parameter(weight_name)
        if weight is next(backbone.parameters()):
            continue
        scale = weight.flatten(1).square().sum(dim=1).mean().rsqrt().clamp(max=1)
        scaled_std = scale * (norm.running_var + norm.eps).sqrt()
        weight.mul_(scale)
        norm.running_mean.mul_(scale)
        norm.running_var.mul_(scale**2)
        norm.weight.mul_((norm.running_var + norm.eps).sqrt() / scaled_std)  # eps is not scaled
