"""A weighted sum of large arrays, whose weights can be fitted cheaply."""

from typing import Any

import torch
from torch import Tensor


def blend(weights: Tensor, *terms: Tensor) -> Tensor:
    """``weights`` is ``[terms, batch]``, or ``[terms, 1]`` for weights that every row shares."""
    return (Blend.forward if torch.compiler.is_compiling() else Blend.apply)(weights, *terms)


class Blend(torch.autograd.Function):
    """Unless compiled, autograd would make several copies of each term. One product is enough."""

    @staticmethod
    def forward(weights: Tensor, *terms: Tensor) -> Tensor:
        first, *rest = weights.view(*weights.shape, *[1] * (terms[0].ndim - 1))
        total = terms[0] * first
        for term, weight in zip(terms[1:], rest, strict=True):
            total.addcmul_(term, weight)
        return total

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        context.save_for_backward(*inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weights, *terms = context.saved_tensors
        shaped = weights.view(*weights.shape, *[1] * (gradient.ndim - 1))
        products = [(gradient * term).sum_to_size(shaped.shape[1:]) for term in terms]
        wanted = zip(shaped, context.needs_input_grad[1:], strict=True)
        by_terms = [gradient * weight if needed else None for weight, needed in wanted]
        return torch.stack(products).view_as(weights), *by_terms
