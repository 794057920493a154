"""Autograd's derivative by the waveform equals finite differences, for every staged dynamics."""

import runpy
from pathlib import Path

import pytest
import torch

import zoo
from zoo_predify.gate import Gate

EXAMPLE = Path(__file__).parents[1] / "examples/zoo-normalisation/src/zoo_normalisation/dynamics.py"
PREDIFY = {"feedforward": 0.4, "feedback": 0.3, "error": 3}


def create_network(feedback_name, **feedback_options):
    torch.manual_seed(0)
    backbone = zoo.create(
        "backbone",
        "kell",
        labels=["no", "yes"],
        channels=[4, 16, 4, 4, 4],
        hidden=16,
        duration_s=0.25,
        frontend={"n": 12},
    )
    feedback = zoo.create("feedback", feedback_name, backbone=backbone, **feedback_options)
    for weight in feedback.parameters():
        weight.data.normal_(std=0.1)
    return zoo.Network(backbone.double().eval(), feedback.double().eval())


def create_gates(network, levels):
    parameters = {}
    for level, shape in [*enumerate(network.backbone.level_shapes())][levels]:
        std, *weights = Gate.neutral(torch.ones(shape[0], 1, 1, dtype=torch.float64))
        parameters |= Gate(std, *map(torch.randn_like, weights)).pack(level)
    return parameters


def compute_last_step(network, dynamics, parameters, waveforms):
    features = network.backbone.frontend(waveforms)
    sounds = zoo.Sounds(features, torch.full([len(features)], features.shape[2]))
    return [*dynamics.unroll(network, sounds, parameters, 3)][-1]


def assert_gradient_is_exact(network, dynamics, parameters):
    def compute_outputs(waveforms):
        step = compute_last_step(network, dynamics, parameters, waveforms)
        tensors = step.scores, *step.activity.values(), *step.errors().values()
        return torch.stack([tensor.square().sum() for tensor in tensors])

    waveforms, direction = torch.randn(2, 2, 4000, dtype=torch.float64)
    jacobian = torch.autograd.functional.jacobian(compute_outputs, waveforms)
    with torch.no_grad():
        after, before = (compute_outputs(waveforms + h * direction) for h in (1e-7, -1e-7))
    actual = (jacobian * direction).sum(dim=(1, 2))
    torch.testing.assert_close(actual, (after - before) / 2e-7, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize(
    ("feedback", "options"),
    [("deconv", {}), ("denoise", {"hidden": 4}), ("shuffled", {"source": "denoise"})],
)
def test_predify_gradient_is_exact(feedback, options):
    dynamics = zoo.create("dynamics", "predify", **PREDIFY)
    assert_gradient_is_exact(create_network(feedback, **options), dynamics, {})


@pytest.mark.parametrize(
    ("name", "feedback"),
    [("precision", "deconv"), ("precision", "denoise"), ("adapted", "adapter")],
)
def test_gated_gradient_is_exact(name, feedback):
    network, dynamics = create_network(feedback), zoo.create("dynamics", name)
    assert_gradient_is_exact(network, dynamics, create_gates(network, dynamics.gated_levels))


def test_feedforward_and_example_plugin_gradients_are_exact():
    network, example = create_network("deconv"), runpy.run_path(str(EXAMPLE))
    assert_gradient_is_exact(network, zoo.create("dynamics", "feedforward"), {})
    parameters = dict(example["first_guess"](network.backbone).double())
    assert_gradient_is_exact(network, example["Normalisation"](), parameters)


def test_scores_do_not_depend_on_the_autograd_mode():
    network, dynamics = create_network("denoise"), zoo.create("dynamics", "predify", **PREDIFY)
    waveforms = torch.randn(2, 4000, dtype=torch.float64, requires_grad=True)
    expected = compute_last_step(network, dynamics, {}, waveforms).scores
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            actual = compute_last_step(network, dynamics, {}, waveforms.detach()).scores
        torch.testing.assert_close(actual, expected)
