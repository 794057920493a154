"""What this package announces to the zoo."""

from zoo import Plugin, hookimpl


@hookimpl
def zoo_components() -> list[Plugin]:
    return [
        Plugin(
            "dynamics",
            "dem",
            "zoo_dem.agent:Dem",
            "Each module filters the word by DEM, and the least prediction error wins",
        ),
        Plugin(
            "analysis",
            "states",
            "zoo_dem.states:States",
            "The winning module's states and prediction errors over the course of the word",
        ),
    ]
