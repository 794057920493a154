"""Fits the coefficients by cross-entropy through the unrolled steps."""

import math
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

import zoo

from .objective import FIRST_TEMPERATURE, cosine_decay, scale_free_cross_entropy
from .options import PredifyOptions
from .update import Coefficients, unroll

MAX_GPU_ROWS_PER_PASS = 512
PEAK_TO_GRAPH_RATIO = 2  # allows for gradients, workspaces and fragmentation
CPU_ROWS_PER_PIECE = 16  # a CPU is quickest with what fits its cache
POWER_ITERATIONS = 20
BACKWARD_COST = 2  # of a step with its gradient, in plain steps


def constrain(free: Tensor, error_unit: Tensor, options: PredifyOptions) -> Coefficients:
    """Valid coefficients from any numbers ``[4, levels]``, keeping those that are held fixed.

    Feedforward, feedback and memory are non-negative and sum to 1. The top has no feedback.
    """
    held = torch.zeros_like(free[:3])
    fitted = torch.ones_like(held, dtype=torch.bool)
    for row, value in enumerate((options.feedforward, options.feedback)):
        if value is not None:
            held[row], fitted[row] = value, False
    held[1, -1], fitted[1, -1] = 0, False
    shares = held + (1 - held.sum(0)) * free[:3].masked_fill(~fitted, -math.inf).softmax(0)
    if options.error is None:
        return Coefficients(shares[0], shares[1], F.softplus(free[3]) * error_unit)
    return Coefficients(shares[0], shares[1], torch.full_like(error_unit, options.error))


@torch.no_grad()
def error_units(network: zoo.Network) -> Tensor:
    """For each level, the error coefficient that just cancels the error's stiffest direction.

    Twice this diverges. In these units one learning rate suits every level and any network.
    """
    backbone, decoders = network.backbone, network.feedback
    units = []
    for level, activity in enumerate(backbone.sweep(backbone.silence())[1:], 1):
        offset = decoders.predict(level, torch.zeros_like(activity))
        seeded = torch.Generator().manual_seed(0)
        direction = torch.randn(activity.shape, generator=seeded).to(activity)
        for _ in range(POWER_ITERATIONS):
            direction = F.normalize(direction.flatten(), dim=0).view(activity.shape)
            error = decoders.predict(level, direction) - offset
            direction = decoders.error_gradient(level, direction, error)
        units.append(math.sqrt(decoders.reach(level)) / direction.norm().clamp(min=1e-6))
    return torch.stack(units)


class Candidate(nn.Module):
    """The free numbers of one fit, from a random start."""

    def __init__(self, levels: int, start: int) -> None:
        super().__init__()
        rng = np.random.default_rng(start)
        shares = rng.dirichlet(np.ones(3), levels).T.clip(min=0.02)
        error = rng.uniform(0.02, 0.2, (1, levels))
        self.free = nn.Parameter(torch.tensor(np.log(np.vstack([shares, error]))).float())
        self.log_temperature = nn.Parameter(torch.tensor(math.log(FIRST_TEMPERATURE)))


def choose_fits_per_pass(
    network: zoo.Network, coefficients: Coefficients, options: PredifyOptions, device: torch.device
) -> int:
    """On a GPU, as many fits as its free memory holds, going by one fit's autograd graph."""
    if device.type == "cpu":
        return 1
    budget_bytes = zoo.get_gpu_memory_budget(device)
    initial_bytes = torch.cuda.memory_allocated(device)
    features = network.backbone.silence().repeat(options.batch_size, 1, 1)
    with zoo.computing_in(options.fit_precision, device):
        steps = list(unroll(network, features, coefficients, options.fit_steps))
    graph_bytes = max(1, torch.cuda.memory_allocated(device) - initial_bytes)
    del steps
    fit_count = budget_bytes // (PEAK_TO_GRAPH_RATIO * graph_bytes)
    return max(1, min(fit_count, MAX_GPU_ROWS_PER_PASS // options.batch_size))


def fit_coefficients(
    network: zoo.Network,
    lessons: Sequence[zoo.Lessons],
    training: zoo.Training,
    options: PredifyOptions,
) -> list[Coefficients]:
    """One fit for each set of lessons, all advancing together.

    On a GPU many share a pass, each in rows of its own. On a CPU the cores share them out.
    """
    device, size = lessons[0].device, options.batch_size
    error_unit = error_units(network)
    candidates = [
        Candidate(len(error_unit), options.start + one.start).to(device) for one in lessons
    ]
    together = nn.ModuleList(candidates)
    optimiser = torch.optim.Adam(together.parameters(), options.learning_rate, betas=(0.8, 0.95))
    initial = constrain(candidates[0].free, error_unit, options)
    per_pass = min(len(lessons), choose_fits_per_pass(network, initial, options, device))
    in_use = network.backbone.frontend, network.backbone, network.feedback
    sound_steps = len(lessons) * options.batches * size * options.fit_steps
    network = training.compiler.for_job(network, device, BACKWARD_COST * sound_steps)
    mixing = threading.Lock()  # corpora and noises need not be thread-safe

    def scores_of(fits: range, mixtures: list[zoo.Unmixed]) -> Tensor:
        """``[steps, rows, labels]``"""
        each = [constrain(candidates[fit].free, error_unit, options) for fit in fits]
        rows = each[0]
        if len(each) > 1:
            stacks = map(torch.stack, zip(*each, strict=True))
            rows = Coefficients(*(stack.repeat_interleave(size, 0) for stack in stacks))
        features = lessons[0].hear(mixtures).features
        with zoo.computing_in(options.fit_precision, device):
            _, *steps = unroll(network, features, rows, options.fit_steps)
        return torch.stack([step.scores for step in steps]).float()

    def backpropagate(fits: range, rng: np.random.Generator) -> None:
        mixtures, targets = [], []
        for fit in fits:
            # Each start has draws of its own, whichever other fits are made with it.
            own = zoo.branch(rng, options.start + lessons[fit].start)
            picked = lessons[fit].pick(size, own)
            with mixing:
                mixtures += [lessons[fit].noisy(index, own) for index in picked]
            targets.append(lessons[fit].targets(picked))

        # The loss needs a fit's whole batch, but the network can take it in pieces, side by side.
        most = CPU_ROWS_PER_PIECE if device.type == "cpu" else len(mixtures)
        pieces = [mixtures[first : first + most] for first in range(0, len(mixtures), most)]
        by_piece = list(each_piece(partial(scores_of, fits), pieces))
        scores: Any = torch.cat(by_piece, dim=1).detach().requires_grad_()
        losses = [
            scale_free_cross_entropy(step, wanted, candidates[fit].log_temperature)
            for fit, steps, wanted in zip(fits, scores.split(size, 1), targets, strict=True)
            for step in steps
        ]
        torch.stack(losses).sum().backward()
        free, slopes = [candidates[fit].free for fit in fits], scores.grad.split(most, 1)
        gradients = each_piece(
            lambda piece: torch.autograd.grad(by_piece[piece], free, slopes[piece]),
            range(len(pieces)),
        )
        for numbers, *parts in zip(free, *gradients, strict=True):
            numbers.grad = torch.stack(parts).sum(dim=0)

    batches = training.batches(options.batches, candidates=together, optimiser=optimiser)
    with (
        zoo.side_by_side(in_use, device) as each_pass,
        zoo.side_by_side(in_use, device) as each_piece,
    ):
        for batch, rng in batches:
            while True:
                optimiser.zero_grad()
                indices = range(len(lessons))
                passes = [indices[first : first + per_pass] for first in indices[::per_pass]]
                try:
                    list(each_pass(partial(backpropagate, rng=rng), passes))
                    break
                except torch.OutOfMemoryError:
                    if per_pass == 1:  # only a smaller batch_size can reduce the pass further
                        raise
                    per_pass //= 2
            remaining = cosine_decay(batch, options.batches)
            optimiser.param_groups[0]["lr"] = options.learning_rate * remaining
            optimiser.step()
    return [constrain(candidate.free.detach(), error_unit, options) for candidate in candidates]
