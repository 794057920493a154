"""Time and peak memory at ten times the trials."""

import re
import subprocess
import sys
import time

import numpy as np
import pytest

import zoo
from workloads import corpus

pytestmark = [
    *(pytest.mark.only_on("cpu"), pytest.mark.usefixtures("elsewhere")),
    pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory as Linux reports it"),
]

ANALYSES = "coefficients,denoising,dimensionality,stationarity,reconstruction,confusion,human,brain"


def main_job(scale, folder):
    return ["--draws", scale]


def own_clips(scale, folder):
    return ["--data", corpus(folder, 1000 * scale), "--dynamics", "feedforward", "--snr", 0]


def every_analysis(scale, folder):
    words = zoo.data_folder("demo") / "words" / "yes"
    voxels = np.random.default_rng(0).normal(size=(2, len(zoo.find_sounds(words)), 500))
    np.save("voxels.npy", voxels)
    brain = [f"analysis.brain.sounds={words}", "--set", "analysis.brain.responses=voxels.npy"]
    return ["--limit", 28 * scale, "--analysis", ANALYSES, "--set", *brain]


def cost(flags):
    """The child reads its own peak. The one that wait4 gives starts from its parent's."""
    code = "import zoo.cli; zoo.cli.main(standalone_mode=False)"
    code += "; print(open('/proc/self/status').read())"
    command, started_s = [sys.executable, "-c", code, "run", *map(str, flags)], time.monotonic()
    peak_kb = re.search(r"VmHWM:\s*(\d+)", subprocess.check_output(command, text=True))[1]
    return time.monotonic() - started_s, int(peak_kb) / 1e6


@pytest.mark.parametrize("job", [main_job, own_clips, every_analysis])
def test_ten_times_the_trials(note, tmp_path, job):
    (short_s, small_gb), (long_s, large_gb) = (cost(job(scale, tmp_path)) for scale in (1, 10))
    note(
        f"{job.__name__}: {short_s:.1f} s to {long_s:.1f} s ({long_s / short_s:.1f}x), "
        f"{small_gb:.2f} GB to {large_gb:.2f} GB ({large_gb / small_gb:.2f}x)"
    )
    assert large_gb <= 1.5 * small_gb
