"""The baseline as a dynamics of its own."""

from collections.abc import Iterator

import zoo
import zoo_dem


class Dtw(zoo_dem.Subtracting):
    """Names the nearest training word under dynamic time warping, on the data that dem is given.

    It subtracts the noise only if its own subtract_noise is set, whatever the model's dem does.
    """

    needs = frozenset({"generative", "exemplars"})
    max_steps = 0
    uses_precision = False

    def unroll(
        self, network: zoo.Network, sounds: zoo.Sounds, parameters: zoo.Parameters, steps: int
    ) -> Iterator[zoo.Step]:
        backbone, words = network.backbone, zoo_dem.data_heard(network, sounds, parameters)
        yield zoo.Step(backbone.exemplars.scores(words, len(backbone.labels)))
