"""Puts noise behind one of the user's own recordings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..base.audio import read_audio, to_wav
from ..base.errors import InputError
from ..base.files import as_path, require_unused, write_atomically
from ..base.progress import say
from ..settings.experiment import Experiment
from ..stimuli.extents import find_signal_extent, remove_offset
from ..stimuli.trials import Mixture, grid, mix_trial


def mix(file: str | Path, *, out: str | Path | None = None, **settings: Any) -> Mixture:
    """Mix at the file's own rate and level. The settings are the flags of ``zoo mix``."""
    experiment = Experiment.gather("mix", settings)
    return mix_file(as_path(file), experiment, None if out is None else as_path(out))


def mix_file(file: Path, experiment: Experiment, out: Path | None) -> Mixture:
    conditions = grid([choice.build("noise") for choice in experiment.noise], experiment.snr)
    if len(conditions) != 1:
        raise InputError("One mixture needs one --noise and one --snr.")
    if out is not None:
        if out.suffix.lower() != ".wav":
            raise InputError(f"--out {out}: the mixture is a float WAV file. End the name in .wav.")
        require_unused(out, folder=False)
    waveform, rate_hz = read_audio(file)
    extent = find_signal_extent(waveform, rate_hz)
    speech = remove_offset(waveform[extent])
    corpus = experiment.data.build("corpus")
    backgrounds = conditions[0].noise.backgrounds(corpus, None, rate_hz)
    if backgrounds.synthetic:
        say("This background is synthetic. For real ones, add --data speech-commands-mini")
    mixture = mix_trial(speech, rate_hz, conditions[0], backgrounds, experiment.seed, file.stem)
    # The padding is restored without noise, so the SNR is the same over the word and the file.
    padding = extent.start, len(waveform) - extent.stop
    mixture = replace(mixture, speech=np.pad(speech, padding), sound=np.pad(mixture.sound, padding))
    if out is not None:
        write_atomically(out, to_wav(mixture.sound, rate_hz))
    return mixture
