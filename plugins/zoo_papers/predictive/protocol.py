"""The runs that make up the paper, and the controls that it lacks."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, Self

from pydantic import Field, model_validator

import zoo

from .claims import claims
from .exhibits import exhibits
from .results import Results

NOISES = ("pink", "scene", "babble")
LISTENERS_NOISES = ("scene", "babble", "speech-shaped")


class PredictiveOptions(zoo.Options):
    backbone: str = "kell.narrow"
    """The model. The default, like the paper's, has never heard pink noise."""
    data: str | Path = "speech-commands-mini"
    """The words: a corpus, or a manifest with fit and test splits."""
    snr: zoo.Listed[zoo.Decibels] = (-9, -6, -3, 0, 3)
    """At least two."""
    threshold_snr: zoo.Listed[zoo.Decibels] = (-15, -12)
    """Further SNRs for the comparison with listeners, so that each curve crosses 50%."""
    steps: int = Field(4, ge=1, le=100)
    """Steps after the feedforward pass, in fitting and in testing."""
    starts: int = Field(10, ge=2, le=100)
    """Random starts of each fit, with and without the error term."""
    control_starts: int = Field(2, ge=2, le=100)
    """Random starts for the controls and for the comparison with listeners."""
    draws: int = Field(3, ge=1, le=1000)
    """Draws of the noise for each clip."""
    limit: int | None = Field(None, ge=4)
    """Test on only this many clips."""
    analysis_limit: int = Field(200, ge=4)
    """The most clips on which the levels' activity is analysed."""
    fit_batches: int = Field(60, ge=1)
    """Batches of freshly mixed words in each fit."""
    fit_batch_size: int = Field(32, ge=2, le=4096)
    """Words in each batch."""
    fit_precision: Literal["float32", "bfloat16"] = "float32"
    """bfloat16 fits are quicker where the hardware has it."""
    natural_sounds: zoo.Folder | None = None
    """Your own sounds for the stationarity analysis."""
    brain_sounds: zoo.Folder | None = None
    """With brain_responses, adds the brain analysis."""
    brain_responses: zoo.Listed[zoo.File] = ()
    """A sounds x voxels table, or one for each repeat."""
    seed: int = Field(0, ge=0)
    """Seeds the noise of the trials."""
    batch_size: int | None = Field(None, ge=1, le=4096)
    """Clips heard at once in testing. By default 32, or more on a GPU."""
    precision: zoo.Precision = "float32"
    """Of the steps in testing."""
    compile: zoo.Compile = "auto"
    """Whether to compile the steps. By default, for long runs on a GPU."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where to compute."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if len(set(self.snr)) < 2:
            raise ValueError("snr: give at least two, since several claims compare SNRs")
        if bool(self.brain_sounds) != bool(self.brain_responses):
            raise ValueError("give both brain_sounds and brain_responses, or neither")
        return self


class Predictive(zoo.Reproduction):
    """Predictive Dynamics Improve Noise Robustness in a Deep Network Model of the Human Auditory
    System (submitted to the SVRHM workshop at NeurIPS 2022), with controls and listeners.
    """

    Options = PredictiveOptions
    quick = MappingProxyType(
        {"data": "demo", "starts": 2, "draws": 2, "limit": 80, "analysis_limit": 40}
        | {"fit_batches": 12, "fit_batch_size": 16}
    )

    def runs(self) -> Mapping[str, Mapping[str, Any]]:
        options = self.options
        shared = options.model_dump(
            include={"backbone", "data", "snr", "steps", "draws", "limit", "seed"}
            | {"batch_size", "precision", "compile", "device"}
        )

        fit = {
            "name": "predify",
            "fit_steps": options.steps,
            "fit_precision": options.fit_precision,
        }
        # Spelt out, or a model that was trained with one of these held would pass that on.
        fit |= {"feedforward": None, "feedback": None, "error": None, "pooled": False, "start": 0}
        fit |= {"batches": options.fit_batches, "batch_size": options.fit_batch_size}

        def run(starts: int, held: dict[str, Any] | None = None, **settings: Any) -> dict[str, Any]:
            dynamics = fit | (held or {})
            return (
                shared
                | {"noise": NOISES, "feedback": "deconv", "starts": starts, "dynamics": dynamics}
                | settings
            )

        starts, few = options.starts, options.control_starts
        sample = {
            "draws": 1,
            "limit": min(options.analysis_limit, options.limit or options.analysis_limit),
        }
        compared: list[Any] = [
            "denoising",
            "dimensionality",
            {"name": "stationarity", "path": options.natural_sounds},
        ]
        further: list[Any] = ["reconstruction"]
        if options.brain_sounds:
            further.append(
                {
                    "name": "brain",
                    "sounds": options.brain_sounds,
                    "responses": options.brain_responses,
                }
            )
        return {
            # First, as it checks the user's own sounds and tables before any fitting.
            "activity": run(starts, **sample, analysis=compared + further),
            "paper": run(starts, analysis=["coefficients", "confusion"]),
            "no-error": run(starts, {"error": 0}, analysis="coefficients"),
            "shuffled": run(few, feedback="shuffled", analysis="coefficients"),
            "shuffled-activity": run(few, feedback="shuffled", **sample, analysis=compared),
            "no-feedback": run(few, {"feedback": 0}, analysis="coefficients"),
            "pooled": run(few, {"pooled": True}, analysis="coefficients"),
            "listeners": run(
                few,
                noise=LISTENERS_NOISES,
                snr=(*options.threshold_snr, *options.snr),
                draws=1,
                analysis="human",
            ),
        }

    def conclude(self, folder: Path) -> zoo.Conclusion:
        options, results = self.options, Results(folder)
        clips, speakers = (results.trials[name].nunique() for name in ("item", "speaker"))
        title = f"Predictive dynamics: {options.backbone} on {Path(options.data).name}"
        notes = [
            f"{clips} clips of {speakers} speakers, in {options.draws} draw(s) of the noise. "
            f"{options.starts} random starts, and {options.control_starts} for the controls, "
            f"each fitted on {options.fit_batches} batches of {options.fit_batch_size}.",
            "A claim's control is the same effect with shuffled decoders, in one permutation.",
        ]
        if fixed := zoo.held_fixed(results.trials):
            notes.append(f"The intervals hold {' and '.join(fixed)} fixed.")
        if not options.brain_sounds:
            notes.append("No brain data were given (brain_sounds), so no voxels are predicted.")
        return zoo.Conclusion(title, list(claims(results)), list(exhibits(results)), notes)
