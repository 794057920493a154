"""A small sweep with training, and a way to watch one from outside, for local and Slurm tests."""

import os
import subprocess
import sys
import time
from pathlib import Path

import yaml

from conftest import TINY

# Two backbones, each shared by two models, each tested at two SNRs.
WITH_TRAINING = {
    **{part: TINY[part] for part in ("backbone", "frontend", "feedback", "dynamics", "noise")},
    "limit": 20,
    "steps": 2,
    "device": "cpu",
    "reports": False,
    "analysis": "coefficients",
    "train": {"noise": "pink", "snr": 0, "limit": 40},
    "grid": {"train.seed": [0, 1], "dynamics.error": [0, 0.1], "snr": [0, 6]},
}
UNRELIABLE = """
import os
import zoo

class UnreliableOptions(zoo.Options):
    fault: str = "none"

class Unreliable(zoo.Dynamics):
    Options = UnreliableOptions

    def unroll(self, network, sounds, parameters, steps):
        print("A plugin may print")
        if self.options.fault == "raise" and os.path.exists("armed"):
            raise RuntimeError("no convergence")
        if self.options.fault == "kill" and os.path.exists("armed"):
            os.kill(os.getpid(), 9)
        yield zoo.Step(network.backbone(sounds.features))
"""


def write_sweep(settings, name="sweep.yaml"):
    Path(name).write_text(yaml.safe_dump(settings, sort_keys=False))
    return name


def start_sweep(*arguments, home=None):
    command = [sys.executable, "-m", "zoo", "sweep", *map(str, arguments)]
    environment = os.environ | ({"ZOO_HOME": str(Path(home).absolute())} if home else {})
    return subprocess.Popen(command, env=environment)


def wait_until(condition, timeout_s=300):
    deadline_s = time.monotonic() + timeout_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.02)
    return outcome


def finished(out):
    """When each finished cell was written."""
    records = Path(out).glob("cells/[!.]*/run.json")
    return {path.parent.name: path.stat().st_mtime_ns for path in records}


def tables(out):
    """Everything that should not depend on where a sweep ran."""
    patterns = "tables/*", "cells.csv", "cells/[!.]*/*.csv", "models/[!.]*/weights.safetensors"
    paths = [path for pattern in patterns for path in Path(out).glob(pattern)]
    assert paths
    return {path.relative_to(out): path.read_bytes() for path in paths}


def logs(out):
    return "".join(path.read_text() for path in Path(out).glob("logs/*.log"))
