"""Predictive dynamics over any staged backbone, and the decoders that they use."""

from zoo import Plugin, hookimpl


@hookimpl
def zoo_components() -> list[Plugin]:
    return [
        Plugin(
            "feedback",
            "deconv",
            "zoo_predify.deconv:Deconv",
            "Linear decoders that reconstruct the level below, fitted on clean words",
        ),
        Plugin(
            "feedback",
            "denoise",
            "zoo_predify.denoise:Denoise",
            "Small networks that predict the clean level below from the noisy one, without labels",
        ),
        Plugin(
            "feedback",
            "adapter",
            "zoo_predify.adapter:Adapter",
            "A control: the networks of denoise, each mending its own level. Use with adapted",
        ),
        Plugin(
            "feedback",
            "shuffled",
            "zoo_predify.shuffled:Shuffled",
            "A control: the model's decoders with their weights permuted",
        ),
        Plugin("dynamics", "feedforward", "zoo_predify.feedforward:Feedforward", "One upward pass"),
        Plugin(
            "dynamics",
            "predify",
            "zoo_predify.predify:Predify",
            "Each level blends drive, feedback and memory, and corrects its prediction error",
        ),
        Plugin(
            "dynamics",
            "precision",
            "zoo_predify.precision:Precision",
            "Each unit weighs drive against prediction by their reliability, in any noise",
        ),
        Plugin(
            "dynamics",
            "adapted",
            "zoo_predify.adapter:Adapted",
            "A control: one upward pass through gated adapters, with no feedback",
        ),
    ]
