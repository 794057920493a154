"""What this package announces to the zoo."""

from zoo import Plugin, hookimpl


@hookimpl
def zoo_components() -> list[Plugin]:
    return [
        Plugin(
            "backbone",
            "birdsong",
            "zoo_birdsong.backbone:Birdsong",
            "A heteroclinic channel above a Hopfield network, which generates a word",
        ),
        Plugin(
            "feedback",
            "i-vectors",
            "zoo_birdsong.i_vectors:IVectors",
            "The birdsong model's I: how each population drives the bands, for each module",
        ),
        Plugin(
            "dynamics",
            "dtw",
            "zoo_birdsong.dtw:Dtw",
            "A baseline: the nearest training word under dynamic time warping",
        ),
        Plugin(
            "analysis",
            "baseline",
            "zoo_birdsong.baseline:Baseline",
            "Word error rate beside that of dynamic time warping, on the same trials",
        ),
    ]
