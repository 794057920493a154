"""Fits mixtures to a model: its sample rate, its length and one fixed level."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..base.audio import Waveform, resample, rms
from ..base.errors import InputError
from ..components.interfaces import Backbone, Sounds
from .batches import Batch, as_rows, norms
from .extents import Activity, center_and_measure, remove_offset
from .trials import Mixture, Unmixed

LEVEL_RMS = 0.1  # set after mixing, so that loudness does not give the SNR away


def heard_part(
    speech: Waveform, rate_hz: int, duration_s: float | None, source: object = "A clip"
) -> slice:
    """The part of a clip that a model with an input of ``duration_s`` receives."""
    if duration_s is None or len(speech) <= (length := round(duration_s * rate_hz)):
        return slice(0, len(speech))
    if window := Activity(speech, rate_hz).find_window(length):
        return window
    raise InputError(
        f"{source}: lasts {len(speech) / rate_hz:.2f} s, and its sound does not fit the "
        f"{duration_s:g} s input of the model. Cut it down to the word, or train a model "
        "with a longer input (zoo train --set backbone.duration_s=SECONDS)."
    )


def attended(backbone: Backbone, mixture: Mixture | Unmixed, source: object = "A clip") -> slice:
    """The part of a mixture that reaches the front end."""
    if backbone.duration_s:
        return heard_part(mixture.speech, mixture.rate_hz, backbone.duration_s, source)
    told = "boundaries" in backbone.needs
    return backbone.find_word(mixture.speech if told else mixture.sound, mixture.rate_hz)


def windows(sound: Waveform, rate_hz: int, duration_s: float | None) -> dict[int, Mixture]:
    """A long sound in stretches of a model's length, by their first sample.

    The last one ends with the sound, so that no input is shorter than the others. All share one
    gain, so they keep their relative levels.
    """
    sound, level = center_and_measure(sound, rate_hz)
    samples = round(duration_s * rate_hz) if duration_s else len(sound)
    starts = [*range(0, len(sound) - samples, samples), max(0, len(sound) - samples)]
    stretches = {start: sound[start : start + samples] for start in starts}
    return {
        start: Mixture(stretch, stretch, rate_hz, reference_rms=level if duration_s else None)
        for start, stretch in stretches.items()
    }


def hear(
    backbone: Backbone,
    mixtures: Sequence[Mixture | Unmixed],
    device: torch.device,
    *,
    clean: bool = False,
) -> Sounds:
    """The features of a batch. A clip shorter than the model's length is centred in silence."""
    rate_hz, width = backbone.frontend.rate_hz, samples_heard(backbone)
    waveforms, levels = [], []
    for one in mixtures:
        waveform = one.sound[attended(backbone, one)]
        if not (level := getattr(one, "reference_rms", None)):
            waveform = remove_offset(waveform)
        # Resampling can round up by a sample.
        waveforms.append(resample(waveform, one.rate_hz, rate_hz)[: width or None])
        levels.append(level or rms(waveforms[-1]))
    lengths = [*map(len, waveforms)]
    rows = as_rows(waveforms, width or max(lengths), device, start=None if width else 0)
    sounds = as_sounds(backbone, rows, lengths, levels)
    return replace(sounds, clean=hear(backbone, clean_twins(mixtures), device)) if clean else sounds


def hear_batch(backbone: Backbone, batch: Batch, *, clean: bool = False) -> Sounds:
    """It stays on its device, unless it must be cut or resampled."""
    width = batch.sound.shape[1]
    if batch.rate_hz == backbone.frontend.rate_hz and width == samples_heard(backbone):
        twins = as_sounds(backbone, batch.speech, batch.lengths) if clean else None
        return replace(as_sounds(backbone, batch.sound, batch.lengths), clean=twins)
    return hear(backbone, batch.mixtures(), batch.sound.device, clean=clean)


def samples_heard(backbone: Backbone) -> int:
    """0 for a backbone that hears any length."""
    return round((backbone.duration_s or 0) * backbone.frontend.rate_hz)


@torch.no_grad()
def as_sounds(
    backbone: Backbone, rows: Tensor, lengths: Sequence[int], levels: Sequence[float] = ()
) -> Sounds:
    """Each row is scaled from its RMS in ``levels``, by default its own, to ``LEVEL_RMS``."""
    frontend, samples = backbone.frontend, torch.tensor(lengths, device=rows.device)
    row_rms = rows.new_tensor(levels)[:, None] if levels else norms(rows) / samples[:, None].sqrt()
    rows = rows * (LEVEL_RMS / row_rms.where(row_rms > 0, 1)).to(rows.dtype)
    if backbone.duration_s:
        lengths = [rows.shape[1]] * len(rows)
    features = frontend(rows, None if backbone.duration_s else samples)
    return Sounds(features, samples.new_tensor([*map(frontend.frames, lengths)]))


def clean_twins(mixtures: Sequence[Mixture | Unmixed]) -> list[Mixture]:
    return [Mixture(one.speech, one.speech, one.rate_hz) for one in mixtures]
