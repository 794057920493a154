import sys

import pytest
import timm
import torch
from torch import nn

import zoo
from helpers import relative_error
from zoo_timm.rescaling import shrink_before_norms

SHORT = {"batches": 2, "batch_size": 4}


def untrained(model, **options):
    return zoo.create("backbone", f"timm:{model}", labels=["no", "yes"], **options)


@pytest.mark.parametrize(
    "model",
    ["resnet10t", "convnext_atto", "mobilenetv3_small_050", "regnetx_002", "test_efficientnet"],
)
def test_the_stages_make_up_the_timm_model(model):
    torch.manual_seed(0)
    whole = timm.create_model(model, in_chans=1, num_classes=2).eval()
    torch.manual_seed(0)
    backbone, features = untrained(model), torch.rand(2, 75, 100)
    torch.testing.assert_close(backbone(features), whole(backbone.input_level(features)))
    channels = [shape[0] for shape in backbone.level_shapes()[1:]]
    assert channels == [stage["num_chs"] for stage in whole.feature_info]
    assert len(backbone.state_dict()) == len(whole.state_dict())


@pytest.mark.parametrize("model", ["test_vit", "swin_tiny_patch4_window7_224", "mixer_s32_224"])
def test_what_has_no_stages_is_refused_by_name_before_training(model, cli):
    refusal = cli("train", "--backbone", f"timm:{model}", "--name", "mine", status=2).stderr
    assert f"timm:{model} cannot be split into stages" in refusal
    assert "Fitting" not in refusal


def test_mistakes_with_timm_name_the_cure(cli, monkeypatch):
    assert "resnet18" in cli("train", "--backbone", "timm:resnet81", "--name", "x", status=2).stderr
    assert (
        "zoo train --backbone timm:resnet18"
        in cli("run", "--backbone", "timm:resnet18", status=2).stderr
    )
    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(zoo.InputError, match="pip install"):
        untrained("resnet18")


def test_pretrained_weights_are_fetched_only_for_training(monkeypatch):
    published = timm.create_model("test_resnet").state_dict()
    fetched = []

    def hub(name, **_):
        fetched.append(name)
        return dict(published)

    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", hub)
    backbone = {"name": "timm:test_resnet", "pretrained": True, "learning_rate": 1e-12, **SHORT}
    zoo.train("mine", backbone=backbone, dynamics="feedforward", noise="pink", limit=20)
    first, *_ = zoo.create("backbone", "mine").parameters()
    torch.testing.assert_close(first, published["conv1.0.weight"].sum(1, keepdim=True))
    assert len(fetched) == 1


def test_large_published_weights_are_shrunk_without_changing_the_network():
    torch.manual_seed(0)
    backbone, features = untrained("test_resnet"), torch.rand(8, 75, 100)
    for weight in backbone.parameters():
        weight.data.normal_()
    with torch.no_grad():
        for _ in range(50):  # gives the norms their statistics
            backbone.train()(features)
        before = backbone.eval()(features)
        shrink_before_norms(backbone)
        assert relative_error(backbone(features), before) < 1e-4
    assert max(w.std() for w in [*backbone.parameters()][1:] if w.ndim == 4) < 0.3


@pytest.mark.parametrize("model", ["densenet121", "test_efficientnet", "resnetv2_50"])
def test_rescaling_preserves_the_output_of_any_architecture(model):
    torch.manual_seed(0)
    backbone, features = untrained(model).double(), torch.rand(2, 75, 100).double()
    with torch.no_grad():
        for name, weight in backbone.named_parameters():
            weight.normal_(std=10 if weight.ndim == 4 else 1 if name.endswith("weight") else 0.1)
        for module in backbone.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 1
        backbone.train()(features)
        expected = backbone.eval()(features)
        shrink_before_norms(backbone)
        assert relative_error(backbone(features), expected) < 1e-8


@pytest.mark.parametrize(
    ("model", "feedback", "dynamics"),
    [("test_resnet", "deconv", "predify"), ("test_convnext", "denoise", "precision")],
)
def test_feedback_dynamics_and_analyses_work_unchanged(model, feedback, dynamics):
    zoo.train(
        "mine",
        backbone={"name": f"timm:{model}", **SHORT},
        feedback={"name": feedback, **(SHORT if feedback == "denoise" else {})},
        dynamics={"name": dynamics, "fit_precision": "bfloat16", **SHORT},
        noise="pink",
        snr=0,
        limit=20,
        end_to_end=1,
    )
    analyses = ["coefficients", "denoising", "dimensionality", "reconstruction"]
    result = zoo.run(backbone="mine", noise="pink", snr=0, limit=20, analysis=analyses)
    assert (result.trials["status"] == "ok").all()
    assert not any("was not stored" in note for note in result.notes)
    levels = list(zoo.create("backbone", "mine").levels)
    for name in analyses:
        assert result.findings[name].table["level"].unique().tolist()[-len(levels) :] == levels


def own_layers(words=2):
    torch.manual_seed(0)
    return nn.Sequential(
        *(nn.Conv2d(1, 4, 3, 2), nn.ReLU(inplace=True), nn.Conv2d(4, 8, 3, 2), nn.ReLU(True)),
        *(nn.AdaptiveAvgPool2d((3, 1)), nn.Flatten(), nn.Linear(24, words)),
    )


class Rectify(nn.Module):
    def forward(self, below):
        return below.relu_()


def own(layers, **options):
    frontend = zoo.create("frontend", "cochleagram", n=12, sample_factor=1, envelope_rate_hz=50)
    return zoo.Sequential(frontend, ["no", "yes"], layers, **options)


def test_a_sequential_keeps_its_levels_whole():
    layers, features = own_layers(), torch.rand(3, 14, 50)
    backbone = own(layers)
    assert backbone.levels == ["layer0", "layer2"]
    torch.testing.assert_close(backbone(features), layers(features[:, None]))
    torch.testing.assert_close(backbone.sweep(features)[1], layers[0](features[:, None]))
    assert own(layers, levels=[1, "3"]).levels == ["layer1", "layer3"]


@pytest.mark.parametrize(
    ("layers", "options", "cure"),
    [
        (own_layers(3), {}, "one score for each label"),
        (own_layers(), {"levels": [0, 5]}, "before any flattening"),
        (own_layers(), {"levels": ["conv"]}, "names or positions"),
        (own_layers()[2:], {}, "cannot take an input"),
        (own_layers().double(), {}, "float32"),
        (own_layers().insert(1, Rectify()), {}, "in place"),
        (nn.Linear(1, 2), {}, "torch.nn.Sequential"),
    ],
)
def test_layers_that_do_not_fit_are_refused(layers, options, cure):
    with pytest.raises(zoo.InputError, match=cure):
        own(layers, **options)


def test_a_sequential_trained_in_place_is_tested_on_unheard_speakers(tones):
    backbone = own(own_layers(), batches=80, batch_size=16, learning_rate=0.05)
    zoo.train_in_place(backbone, data=tones, noise="pink")
    result = zoo.run(backbone=backbone, dynamics=SHORT, data=tones, noise="pink", snr=10)
    assert result.accuracy["accuracy"].iloc[0] == 1
    assert backbone.history.exposure.speakers["train"].isdisjoint(result.trials["speaker"])
    assert len(backbone.history.exposure.speakers["train"]) > 1
