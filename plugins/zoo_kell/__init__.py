"""The word-recognition network of Kell et al. (2018)."""

from zoo import Plugin, hookimpl


@hookimpl
def zoo_components() -> list[Plugin]:
    return [
        Plugin(
            "backbone",
            "kell",
            "zoo_kell.network:Kell",
            "Five convolutions and two dense layers, in either published geometry or a small one",
        ),
        Plugin(
            "importer",
            "kell2018",
            "zoo_kell.published:Kell2018",
            "The word and genre networks that Kell et al. published",
        ),
    ]
