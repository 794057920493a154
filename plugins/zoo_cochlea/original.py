"""The authors' own cochleagram, for those who have installed it."""

import os
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import numpy as np
from scipy.signal import resample_poly
from torch import Tensor

import zoo

from .cochleagram import ErbBands, ErbOptions


class Pycochleagram(ErbBands):
    """The pycochleagram package itself, which you must install from its repository on GitHub.

    It runs on a CPU, one sound at a time. cochleagram gives the same far more quickly.
    """

    Options = ErbOptions

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Without a DISPLAY variable, its import starts a subprocess and may call matplotlib.use.
        had_display = "DISPLAY" in os.environ
        os.environ.setdefault("DISPLAY", "")
        try:
            from pycochleagram.cochleagram import human_cochleagram
        except ImportError as error:
            raise zoo.InputError(
                f"The front end pycochleagram cannot be imported ({error}). Use --frontend "
                "cochleagram, or run: pip install git+https://github.com/mcdermottLab/pycochleagram"
            ) from None
        finally:
            if not had_display:
                os.environ.pop("DISPLAY", None)
        self.original = human_cochleagram

    def transform(self, waveforms: Tensor) -> Tensor:
        options = self.options
        settings = {
            "n": options.n,
            "low_lim": options.low_hz,
            "hi_lim": options.high_hz or self.rate_hz / 2,
            "sample_factor": options.sample_factor,
            # Given a rate, it calls the same, but refuses a sound that ends within a frame.
            "downsample": partial(resample_poly, up=self.frame_rate_hz, down=self.rate_hz, axis=1),
            "nonlinearity": "power",
            "strict": False,
        }
        rows = waveforms.detach().cpu().double().numpy()
        with redirect_stdout(None):  # it prints as it works
            heard = np.array([self.original(row, self.rate_hz, **settings) for row in rows])
        return waveforms.new_tensor(heard)
