"""The studies that make up the paper."""

from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType

import zoo

from . import accent, cocktail, digits, regeneration, second_language, speech_rate
from .material import FAITHFUL, LIGHT, BirdsongOptions, Material, about

STUDIES = (regeneration, digits, speech_rate, cocktail, accent, second_language)


class BirdsongPaper(zoo.Reproduction):
    """From Birdsong to Human Speech Recognition: Bayesian Inference on a Hierarchy of Nonlinear
    Dynamical Systems (Yildiz, von Kriegstein and Kiebel, PLoS Computational Biology 9, 2013).
    """

    Options = BirdsongOptions
    quick = MappingProxyType(
        {"data": "demo", "speakers": ("piper-bryce", "piper-cori", "piper-john")}
        | {"takes": 2, "folds": 2, "confirm": False, "words": 4, "sentences": 2, "draws": 1}
    )

    @cached_property
    def material(self) -> Material:
        return Material(self.options)

    @property
    def content_sha256(self) -> str:
        return self.material.sha256()

    def studies(self) -> Mapping[str, zoo.Study]:
        material = self.material
        return {
            "regeneration": partial(regeneration.study, material),
            **{
                digits.folder_name(model, takes): partial(digits.study, material, model, takes)
                for takes in material.sets
                for model in (FAITHFUL, LIGHT)
            },
            "speech-rate": partial(speech_rate.study, material),
            "cocktail": partial(cocktail.study, material),
            "accent": partial(accent.study, material),
            "second-language": partial(second_language.study, material),
        }

    def conclude(self, folder: Path) -> zoo.Conclusion:
        options, material = self.options, self.material
        sections = [study.conclude(folder) for study in STUDIES]
        light = material.agent(LIGHT)
        notes = [
            f"{len(material.sets['main'])} clips of {len(material.speakers)} speakers, in "
            f"{options.folds} folds. Every speaker is heard in training, as we assume they were in "
            "the paper. Every model is learned afresh here, from clean speech.",
            f"{FAITHFUL} is the faithful model: one module for each word, learned by DEM, and "
            f"given the word's boundaries. {LIGHT} is our light one. It finds the word itself, and "
            f"has {light.backbone.options.bands} bands and up to "
            f"{light.feedback.options.modules_per_word} modules for each word, learned by "
            "regression, which brings it close to a nearest-neighbour rule.",
            "The paper's main text was not available. Each claim names its source: the supplement, "
            "a figure's caption, our unverified recollection, or ourselves.",
            *(material.corpus.notes() if material.corpus.synthetic else ()),
        ]
        if zoo.held_fixed(about(material.sets["main"], noise="clean", background="")):
            notes.append(
                "With so few speakers, the intervals on per cent of words hold them fixed."
            )
        return zoo.Conclusion(
            f"The birdsong model on {Path(options.data).name}",
            [claim for claims, _ in sections for claim in claims],
            [exhibit for _, exhibits in sections for exhibit in exhibits],
            notes,
        )
