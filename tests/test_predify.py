from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

import zoo
from helpers import ORACLES, relative_error
from zoo_predify.decoder import Decoder
from zoo_predify.deconv import Moments
from zoo_predify.fitting import constrain
from zoo_predify.objective import scale_free_cross_entropy
from zoo_predify.options import PredifyOptions

NAMES = ("feedforward", "feedback", "error")


class OracleNetwork(zoo.StagedBackbone):
    levels = ("1", "2", "3")
    duration_s = 0.3

    def __init__(self, oracle):
        frontend = zoo.create(
            "frontend", "cochleagram", n=20, sample_factor=1, envelope_rate_hz=100
        )
        super().__init__(frontend, "abc")
        self.convs = nn.ModuleList(
            [nn.Conv2d(1, 4, 5, 2, 2), nn.Conv2d(4, 6, 3, 1, 1), nn.Conv2d(6, 5, 3, 1, 1)]
        )
        self.linear = nn.Linear(5, 3)
        for layer, name in zip(
            [*self.convs, self.linear], ["conv1", "conv2", "conv3", "readout"], strict=True
        ):
            layer.weight.data, layer.bias.data = oracle[f"{name}_weight"], oracle[f"{name}_bias"]

    def stage(self, level, below):
        below = below.relu() if level > 1 else below
        return self.convs[level - 1](F.max_pool2d(below, 2) if level == 2 else below)

    def readout(self, top):
        return self.linear(top.relu().mean((2, 3)))

    def fit(self, lessons, training):
        raise NotImplementedError


@pytest.fixture(scope="module")
def oracle():
    with np.load(ORACLES / "predify.npz") as file:
        return {name: torch.from_numpy(file[name]) for name in file}


@pytest.fixture
def network(oracle):
    backbone = OracleNetwork(oracle)
    feedback = zoo.create("feedback", "deconv", backbone=backbone)
    for level, decoder in enumerate(feedback.decoders, 1):
        decoder.weight.data = oracle[f"decoder{level}_weight"]
        decoder.bias.data = oracle[f"decoder{level}_bias"]
    return zoo.Network(backbone, feedback)


def unroll(network, images, parameters, **options):
    sounds = zoo.Sounds(images[:, 0], torch.full([len(images)], 30))
    return list(zoo.create("dynamics", "predify", **options).unroll(network, sounds, parameters, 4))


def test_matches_predify(network, oracle):
    parameters = {name: oracle[name].clone().requires_grad_() for name in NAMES}
    steps = unroll(network, oracle["input"], parameters)
    loss = sum(F.cross_entropy(step.scores, oracle["labels"]) for step in steps)
    loss.backward()
    actual = {"loss": loss, "logits": torch.stack([step.scores for step in steps])}
    actual |= {f"activity{i}": torch.stack([step.activity[i] for step in steps]) for i in "123"}
    actual |= {f"grad_{name}": parameters[name].grad for name in NAMES}
    actual["grad_feedback"][-1] = 0  # the top level has no such coefficient
    for name, value in actual.items():
        assert relative_error(value.detach(), oracle[name]) < 1e-10, name
    assert [network.feedback.reach(level) for level in (1, 2, 3)] == oracle["reach"].tolist()


def test_each_row_can_have_its_own_coefficients(network, oracle):
    rows = {name: torch.stack([oracle[name], oracle[name] / 2]) for name in NAMES}
    together = unroll(network, oracle["input"], rows)[-1].scores
    for row in range(2):
        alone = unroll(network, oracle["input"][[row]], {name: rows[name][row] for name in NAMES})
        torch.testing.assert_close(alone[-1].scores[0], together[row])


def test_pure_drive_stays_at_the_feedforward_pass(network, oracle):
    steps = unroll(network, oracle["input"], {}, feedforward=1, feedback=0, error=0)
    torch.testing.assert_close(steps[-1].scores, oracle["logits"][0])


def test_error_correction_lowers_the_prediction_error(network, oracle):
    steps = unroll(network, oracle["input"], {}, feedforward=0, feedback=0, error=0.01)
    errors = [step.errors()["1"].norm().item() for step in steps]
    assert errors == sorted(set(errors), reverse=True)


sizes = st.integers(1, 9)


@given(sizes, sizes, sizes, sizes)
def test_the_fast_decoder_and_its_adjoint_are_exact(height, width, taller, wider):
    torch.manual_seed(0)
    below = (3, height + taller - 1, width + wider - 1)
    decoder = Decoder((2, height, width), below).double()
    decoder.weight.normal_(), decoder.bias.normal_()
    activity = torch.randn(2, 2, height, width, dtype=torch.float64, requires_grad=True)
    upsampled = F.interpolate(activity, below[1:], mode="bilinear")
    expected = F.conv_transpose2d(upsampled, decoder.weight, decoder.bias, padding=1)
    torch.testing.assert_close(decoder(activity), expected)
    error = torch.randn_like(expected)
    torch.testing.assert_close(
        decoder.adjoint(error), *torch.autograd.grad(expected, activity, error)
    )


def test_least_squares_recovers_a_known_decoder():
    torch.manual_seed(0)
    true, fitted = (Decoder((3, 5, 6), (2, 9, 13)).double() for _ in range(2))
    true.weight.normal_(), true.bias.normal_()
    activity, cells = torch.randn(20, 3, 5, 6).double(), torch.randperm(9 * 13)
    moments = Moments(fitted)
    moments.add(
        fitted.regressors(activity, cells), true(activity).flatten(2).mT[:, cells].flatten(0, 1)
    )
    fitted.set_weights(*moments.solve(ridge=1e-12))
    torch.testing.assert_close(fitted.state_dict(), true.state_dict(), atol=1e-6, rtol=0)


held = st.none() | st.floats(0, 0.5)


@given(st.integers(0, 1000), held, held, held)
def test_coefficients_keep_their_constraints(seed, feedforward, feedback, error):
    free = 20 * torch.randn(4, 5, generator=torch.Generator().manual_seed(seed))
    options = PredifyOptions(feedforward=feedforward, feedback=feedback, error=error)
    coefficients = constrain(free, torch.ones(5), options)
    assert min(values.min() for values in coefficients) >= 0
    assert coefficients.memory.min() > -1e-6
    assert coefficients.feedback[-1] == 0
    for values, fixed in zip(coefficients, (feedforward, feedback, error), strict=True):
        assert fixed is None or values[:-1].tolist() == pytest.approx([fixed] * 4)


def test_the_fit_cannot_gain_by_changing_confidence():
    scores, targets = torch.randn(8, 10), torch.arange(8)
    loss = partial(scale_free_cross_entropy, log_temperature=torch.tensor(0.7))
    torch.testing.assert_close(
        loss(0.01 * scores + 3, targets), loss(scores, targets), atol=1e-3, rtol=0
    )
