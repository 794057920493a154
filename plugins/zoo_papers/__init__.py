"""Reproductions of papers."""

from zoo import Plugin, hookimpl


@hookimpl
def zoo_components() -> list[Plugin]:
    return [
        Plugin(
            "reproduction",
            "predictive",
            "zoo_papers.predictive.protocol:Predictive",
            "Predictive dynamics improve noise robustness in a deep network model of hearing",
        ),
        Plugin(
            "reproduction",
            "birdsong",
            "zoo_papers.birdsong.protocol:BirdsongPaper",
            "From birdsong to human speech recognition: Bayesian inference on a hierarchy",
        ),
    ]
