"""What the dem dynamics asks of a backbone and of its feedback."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

import zoo

from .engine.generalised import Array
from .engine.hierarchy import Hierarchy, Scheme


class GenerativeBackbone(zoo.Backbone):
    """A hierarchical dynamic model of one word. Which word depends on its parameters."""

    offers = frozenset({"generative"})
    default_dynamics = "dem"

    @abstractmethod
    def data(self, sounds: zoo.Sounds) -> Array:
        """What the lowest level has to explain, ``[batch, time, channels]``."""

    @abstractmethod
    def hierarchy(
        self, causal: Sequence[float], hidden: Sequence[float], scheme: Scheme
    ) -> Hierarchy:
        """The model, with those log-precisions for each of its `levels`."""


class Modules(zoo.Feedback):
    """Several sets of a generative backbone's parameters, each of which stands for a word."""

    needs = frozenset({"generative"})
    offers = frozenset({"modules"})

    @abstractmethod
    def candidates(self, data: Array, most: int | None) -> tuple[Array, np.ndarray]:
        """The modules worth running on each sound, or all of them for ``None``.

        Returns their parameters ``[batch, modules, parameters]``, and their words' positions among
        the backbone's labels ``[batch, modules]``.
        """
