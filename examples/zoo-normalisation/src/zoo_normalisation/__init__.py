"""Recurrent divisive normalisation. Nothing slow is imported here, as `zoo list` runs it."""

import zoo


@zoo.hookimpl
def zoo_components() -> list[zoo.Plugin]:
    return [
        zoo.Plugin(
            kind="dynamics",
            name="normalisation",
            target="zoo_normalisation.dynamics:Normalisation",
            summary="Each unit is divided by the activity in its band; fitted once for all noises",
        )
    ]
