"""Steps 0 to 4 at the predictive-dynamics paper's geometry, and one step of fitting."""

import math
from functools import partial

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode

import zoo
from helpers import relative_error
from rivals import peer, stand_in
from zoo.compute.compiling import Compiler
from zoo_kell.layers import same_padding
from zoo_predify.update import Coefficients, unroll

pytestmark = [pytest.mark.usefixtures("one_core"), pytest.mark.filterwarnings("ignore")]

STEPS, LEVELS, WORDS = 4, 5, 531
COEFFICIENTS = 0.5, 0.2, 0.01  # feedforward, feedback and error
TOLERANCES = {"float32": 1e-5, "tf32": 5e-3, "bfloat16": 3e-2}
PREDIFY = peer("predify.modules")
RIVAL = "Predify" if PREDIFY else stand_in("torch", "Predify")

on_a_gpu = pytest.mark.only_on("cuda")


@pytest.fixture
def network(device):
    torch.manual_seed(0)
    labels = [str(word) for word in range(WORDS)]
    backbone = zoo.create("backbone", "kell", geometry="predictive", labels=labels)
    feedback = zoo.create("feedback", "deconv", backbone=backbone)
    for decoder in feedback.decoders:
        decoder.weight.normal_(std=0.5 / math.sqrt(9 * len(decoder.weight)))
    return zoo.Network(backbone.requires_grad_(False).to(device), feedback.to(device))


def images(batch, device):
    return torch.rand(batch, 164, 400, generator=torch.Generator().manual_seed(0)).to(device)


def coefficients(device):
    values = torch.tensor(COEFFICIENTS, device=device)[:, None].repeat(1, LEVELS)
    values[1, -1] = 0
    return values


def ours(network, features, values):
    return torch.stack([s.scores for s in unroll(network, features, Coefficients(*values), STEPS)])


class PlainCoder(nn.Module):
    """One level of the update rule, with the error's gradient from autograd."""

    def __init__(self, predictor, **_):
        super().__init__()
        self.predictor = predictor

    def reset(self):
        self.activity = self.prd = self.gradient = None

    def forward(self, ff, fb, target, ffm, fbm, erm, build_graph):
        if self.activity is not None:
            ff = ffm * ff + (1 - ffm - fbm) * self.activity - erm * self.gradient / self.C_sqrt
            ff = ff if fb is None else ff + fbm * fb
        with torch.enable_grad():
            self.activity = ff if ff.requires_grad else ff.detach().requires_grad_()
            self.prd = self.predictor(self.activity)
            error = (self.prd - target).square().sum()
            (self.gradient,) = torch.autograd.grad(error, self.activity, retain_graph=True)
        return self.activity, self.prd


class Rival:
    """The same network from torch's own layers, as one would write it to hand to Predify."""

    def __init__(self, network):
        self.backbone, self.coders = network.backbone, []
        self.weights = [conv.weight.contiguous() for conv in self.backbone.convs]
        for level, decoder in enumerate(network.feedback.decoders, 1):
            transposed = nn.ConvTranspose2d(decoder.above[0], decoder.below[0], 3, padding=1)
            transposed.load_state_dict(decoder.state_dict())
            upsample = [nn.Upsample(decoder.below[1:], mode="bilinear")] * decoder.upsamples
            predictor = nn.Sequential(*upsample, transposed).requires_grad_(False)
            kind = PREDIFY.PCoderN if PREDIFY else PlainCoder
            coder = kind(predictor, has_feedback=level < LEVELS, random_init=False)
            coder.C_sqrt = torch.tensor(math.sqrt(decoder.reach))  # Predify would probe at random
            self.coders.append(coder.to(decoder.weight.device))

    def stage(self, level, below):
        def pad(activity, kernel, stride):
            rows, columns = map(same_padding, activity.shape[2:], kernel, stride)
            return F.pad(activity, (*columns, *rows))

        below = below.relu() if level > 0 else below
        if level in (1, 2):
            below = F.local_response_norm(below, 5, alpha=5e-3, beta=0.75)
            below = F.max_pool2d(pad(below, (3, 3), (2, 2)), 3, 2)
        conv = self.backbone.convs[level]
        padded = pad(below, conv.kernel_size, conv.stride)
        return F.conv2d(padded, self.weights[level], conv.bias, conv.stride)

    def __call__(self, features, values):
        scores = []
        for _ in range(STEPS + 1):
            below = features[:, None]
            for level, coder in enumerate(self.coders):
                if not scores:
                    coder.reset()
                above = self.coders[level + 1].prd if level + 1 < LEVELS and scores else None
                weights = dict(zip(("ffm", "fbm", "erm"), values[:, level], strict=True))
                weights["build_graph"] = torch.is_grad_enabled()
                below, _ = coder(ff=self.stage(level, below), fb=above, target=below, **weights)
            scores.append(self.backbone.readout(below))
        for coder in self.coders:
            coder.reset()  # or it would hold its memory during our turn
        return torch.stack(scores)


def in_precision(precision, work, features, values):
    with zoo.computing_in(precision, features.device):
        return work(features, values).float()


@pytest.mark.parametrize(
    ("precision", "compiling", "theirs"),
    [
        ("float32", "never", ["float32"]),
        pytest.param("tf32", "never", ["tf32"], marks=on_a_gpu),
        pytest.param("bfloat16", "always", ["tf32", "bfloat16"], marks=on_a_gpu),
        pytest.param("bfloat16", "always", ["bfloat16"], marks=pytest.mark.only_on("cpu")),
    ],
)
@torch.no_grad()
def test_steps(race, device, network, precision, compiling, theirs):
    batch = 64 if device.type == "cuda" else 16
    given, compiler = (images(batch, device), coefficients(device)), Compiler(compiling)
    quick = partial(ours, compiler.for_job(network, device, 0))
    contestants = {f"ours, {precision}": partial(in_precision, precision, quick, *given)}
    for one in theirs:
        contestants[f"{RIVAL}, {one}"] = partial(in_precision, one, Rival(network), *given)
    title = f"Steps 0 to 4, batch of {batch}, {'compiled' if compiling == 'always' else 'eager'}"
    scores, *others = race(title, contestants, rounds=3, clips=batch)
    assert compiler.used == (compiling == "always"), compiler.failure
    for other in others:
        assert relative_error(scores.cpu(), other.cpu()) < TOLERANCES[precision]


def fitting_step(precision, work, features):
    values = coefficients(features.device).requires_grad_()
    scores = in_precision(precision, work, features, values)
    targets = torch.arange(len(features), device=features.device)
    sum(F.cross_entropy(step, targets) for step in scores[1:]).backward()
    values.grad[1, -1] = 0  # the top has no feedback
    return values.grad


def memory_mb(step, device):
    """On a GPU, the peak beyond the weights. On a CPU, the activity that the gradient keeps."""
    kept = {}

    def keep(tensor):
        if not isinstance(tensor, nn.Parameter):
            kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor

    if device.type == "cpu":
        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            step()
        return sum(storage.nbytes() for storage in kept.values()) / 1e6
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    step()
    return (torch.cuda.max_memory_allocated() - before) / 1e6


def test_a_step_of_fitting(race, note, device, network):
    """On a GPU, as a long fit runs there in bfloat16, beside the peer's usual TF32."""
    gpu = device.type == "cuda"
    batch, mine, theirs = (64, "bfloat16", "tf32") if gpu else (4, "float32", "float32")
    features, compiler = images(batch, device), Compiler("always" if gpu else "never")
    quick = partial(ours, compiler.for_job(network, device, 0))
    contestants = {
        f"ours, {mine}": partial(fitting_step, mine, quick, features),
        f"{RIVAL}, {theirs}": partial(fitting_step, theirs, Rival(network), features),
    }
    gradients = race(f"One step of fitting, batch of {batch}", contestants, rounds=3, clips=batch)
    for name, step in contestants.items():
        note(f"    {name}: {memory_mb(step, device) / batch:.0f} MB for each clip")
    assert compiler.used == gpu, compiler.failure
    assert relative_error(*(one.cpu() for one in gradients)) < (0.1 if gpu else 1e-3)


@pytest.mark.parametrize("geometry", ["predictive", "small"])
@torch.no_grad()
def test_distance_from_the_floor(race, device, geometry):
    """The floor is our own multiplications, at the rate of the machine's best convolution."""
    backbone = zoo.create("backbone", "kell", geometry=geometry, labels=[*"abcdefghij"])
    feedback = zoo.create("feedback", "deconv", backbone=backbone).to(device)
    batch = 64 if device.type == "cuda" else 16
    features = backbone.to(device).silence().repeat(batch, 1, 1).uniform_()
    steps = partial(ours, zoo.Network(backbone, feedback), features, coefficients(device))
    wide = torch.rand(batch, 256, 16, 16, device=device).to(memory_format=torch.channels_last)
    kernel = torch.rand(256, 256, 3, 3, device=device).to(memory_format=torch.channels_last)
    best, flops = partial(F.conv2d, wide, kernel, padding=1), []
    for work in (steps, best):
        work()
        with FlopCounterMode(display=False) as counter:
            work()
        flops.append(counter.get_total_flops())
    repeats = round(flops[0] / flops[1])
    contestants = {"one convolution, repeated": lambda: [best() for _ in range(repeats)][-1]}
    title = f"The floor of the {geometry} geometry, {flops[0] / batch / 1e9:.2f} GFLOP a clip"
    race(title, contestants | {"steps 0 to 4": steps}, rounds=3, clips=batch)
    assert repeats * flops[1] == pytest.approx(flops[0], rel=0.3)
