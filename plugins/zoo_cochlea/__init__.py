"""Front ends that model the ear."""

from zoo import Plugin, hookimpl


@hookimpl
def zoo_components() -> list[Plugin]:
    return [
        Plugin(
            "frontend",
            "cochleagram",
            "zoo_cochlea.cochleagram:Cochleagram",
            "Compressed envelopes of ERB-spaced bands; batched and differentiable",
        ),
        Plugin(
            "frontend",
            "pycochleagram",
            "zoo_cochlea.original:Pycochleagram",
            "The same from the pycochleagram package, if you have installed it",
        ),
        Plugin(
            "frontend",
            "lyon",
            "zoo_cochlea.lyon:Lyon",
            "Lyon's passive ear: a filter cascade with coupled gain control",
        ),
    ]
