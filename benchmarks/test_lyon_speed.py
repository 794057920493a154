"""One 1 s clip at 16 kHz to 86 channels by 200 frames."""

import numpy as np
import pytest
import torch

import zoo
from helpers import relative_error
from rivals import peer, stand_in
from zoo_cochlea.lyon import OUTER_STAGES, passive_ear

pytestmark = [pytest.mark.only_on("cpu"), pytest.mark.filterwarnings("ignore")]

WAVEFORM = 0.01 * np.random.default_rng(0).standard_normal(16000)


def test_one_second(race, one_core):
    ear = zoo.create("frontend", "lyon", frame_rate_hz=200, level_rms=None, output_gain=1)
    contestants = {"ours": lambda: ear(torch.from_numpy(WAVEFORM)[None])[0]}
    if module := peer("lyon.calc"):
        contestants["lyon"] = lambda: module.LyonCalc().lyon_passive_ear(WAVEFORM, 16000, ear.hop)
    else:
        plain = passive_ear.py_func
        contestants[stand_in("Python", "lyon")] = lambda: plain(WAVEFORM, *ear.constants)[
            :, OUTER_STAGES:
        ]
    ours, theirs = race("Lyon's ear on 1 s", contestants, rounds=3)
    assert relative_error(theirs.T[::-1], ours) < 1e-9  # they have the highest channel first
