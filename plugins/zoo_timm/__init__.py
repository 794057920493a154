"""Image models from the timm library, as backbones."""

from zoo import Plugin, hookimpl


@hookimpl
def zoo_components() -> list[Plugin]:
    return [
        Plugin(
            "backbone",
            "timm",
            "zoo_timm.backbone:Timm",
            "timm:MODEL is a convolutional image model, such as timm:resnet18, to train on words",
            argument="model",
        )
    ]
