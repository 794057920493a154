"""The lyon front end."""

from collections.abc import Sequence
from typing import Any, Self

import numba
import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor

import zoo

from .lyon_filters import OUTER_STAGES, Array, cascade, stage_centres_hz

GAIN_TIMES_S = np.array([0.64, 0.16, 0.04, 0.01])
GAIN_TARGETS = np.array([0.0032, 0.0016, 0.0008, 0.0004])
MAX_ATTENUATION = 0.9
TINY = 1e-100  # keeps the filters' states from decaying into slow subnormal numbers in silence
MAX_CHANNELS = 1000


class LyonOptions(zoo.Options):
    rate_hz: int = Field(16000, ge=1000, le=384_000)
    """The sample rate of the waveforms. 16 kHz gives 86 channels, and 8 kHz 64."""
    frame_rate_hz: int = Field(100, ge=1)
    """Frames per second. It must divide the sample rate."""
    ear_q: float = Field(8, ge=1, le=64)
    """The sharpness of the filters."""
    step_factor: float = Field(0.25, ge=0.01, le=1)
    """The spacing of the channels, in bandwidths."""
    tau_factor: float = Field(3, gt=0, le=100)
    """The time constant of the smoothing, in frames."""
    level_rms: float | None = Field(0.01, gt=0)
    """Each sound is centred and brought to this level first. With null, it is taken as it is."""
    output_gain: float = Field(1e4, gt=0)
    """It brings the firing rates, which gain control holds near 1e-4, to about 1."""

    @model_validator(mode="after")
    def _fits_the_rate(self) -> Self:
        if self.rate_hz % self.frame_rate_hz:
            raise ValueError(f"frame_rate_hz must divide rate_hz, which is {self.rate_hz}")
        channels = len(stage_centres_hz(self.rate_hz, self.ear_q, self.step_factor))
        if not 2 <= channels <= MAX_CHANNELS:
            raise ValueError(f"this gives {channels} channels, not 2 to 1000: change step_factor")
        return self


@numba.njit(cache=True, nogil=True, fastmath={"contract", "nnan", "nsz"})
def passive_ear(
    sound: Array, zeros: Array, poles: Array, adaptation: Array, smoothing: float, hop: int
) -> Array:
    """Firing rates as ``[frames, stages]``. Each sample's gain depends on the sample before."""
    stages, controls = zeros.shape[1], len(adaptation)
    rates = np.empty((len(sound) // hop, stages))
    near, far, motion = np.zeros(stages), np.zeros(stages), np.zeros(stages + 1)
    firing, once, twice = np.zeros(stages), np.zeros(stages), np.zeros(stages)
    # Each row has its ends repeated, so that every stage has two neighbours.
    attenuation, updated = np.zeros((controls, stages + 2)), np.zeros((controls, stages + 2))
    for sample in range(len(rates) * hop):
        motion[0] = wave = sound[sample]
        for i in range(stages):
            motion[i + 1] = wave = zeros[0, i] * wave + near[i]
        for i in range(stages):
            near[i] = zeros[1, i] * motion[i] - poles[1, i] * motion[i + 1] + far[i]
            far[i] = zeros[2, i] * motion[i] - poles[2, i] * motion[i + 1] + TINY
            firing[i] = max(motion[i + 1], 0.0)
        if sample % hop == 0:  # a quirk of the reference program, which reaches the gain control
            firing[0] = firing[1] = 0

        for k in range(controls):
            attack, memory = adaptation[k] / GAIN_TARGETS[k], (1 - adaptation[k]) / 3
            for i in range(stages):
                firing[i] *= 1 - attenuation[k, i + 1]
                around = attenuation[k, i] + attenuation[k, i + 1] + attenuation[k, i + 2]
                updated[k, i + 1] = min(
                    attack * firing[i] + memory * around + TINY, MAX_ATTENUATION
                )
            updated[k, 0], updated[k, stages + 1] = updated[k, 1], updated[k, stages]
        attenuation, updated = updated, attenuation

        if sample % hop == hop - 1:  # before the update, as the smoother answers two samples late
            for i in range(stages):
                rates[sample // hop, i] = twice[i]
        for i in range(stages - 1):
            twice[i + 1] += smoothing * (once[i + 1] - twice[i + 1])
            once[i + 1] += smoothing * (max(firing[i] - firing[i + 1], TINY) - once[i + 1])
    return rates


class Lyon(zoo.Frontend):
    """Lyon's passive ear: a filter cascade, rectification, four coupled stages of gain control, and
    differences between neighbouring channels.

    It runs on the CPU, and is not differentiable.
    """

    Options = LyonOptions
    thread_safe = True

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.rate_hz, self.frame_rate_hz = self.options.rate_hz, self.options.frame_rate_hz
        ear = self.rate_hz, self.options.ear_q, self.options.step_factor
        self.centres_hz = stage_centres_hz(*ear)[::-1].tolist()
        self.hop = self.rate_hz // self.options.frame_rate_hz
        self.constants: Any = (
            *map(np.ascontiguousarray, cascade(*ear)),
            -np.expm1(-1 / (GAIN_TIMES_S * self.rate_hz)),
            -np.expm1(-1 / (self.options.tau_factor * self.hop)),
            self.hop,
        )

    def frames(self, samples: int) -> int:
        return max(1, samples // self.hop)

    def transform(self, waveforms: Tensor) -> Tensor:
        return self.transform_each(waveforms, [waveforms.shape[1]] * len(waveforms))

    def transform_each(self, waveforms: Tensor, lengths: Sequence[int]) -> Tensor:
        rows = waveforms.detach().cpu().double().numpy()
        sounds = [row[:samples] for row, samples in zip(rows, lengths, strict=True)]
        rates = np.zeros((len(rows), len(self.centres_hz), self.frames(rows.shape[1])))
        with zoo.side_by_side([self], torch.device("cpu"), len(sounds)) as each:
            for row, response in zip(rates, each(self.respond, sounds), strict=True):
                row[:, : response.shape[1]] = response
        dtype = torch.promote_types(waveforms.dtype, torch.float32)
        return torch.from_numpy(rates).to(waveforms.device, dtype)

    def respond(self, sound: Array) -> Array:
        if self.options.level_rms:
            sound = sound - sound.mean()
            sound *= self.options.level_rms / (sound.std() or 1)
        rates = passive_ear(np.pad(sound, (0, max(0, self.hop - len(sound)))), *self.constants)
        return self.options.output_gain * rates[:, OUTER_STAGES:].T[::-1]
