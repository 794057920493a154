"""Sweeps on the real Slurm that tests/slurm/run starts."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from conftest import TINY
from sweeps import (
    UNRELIABLE,
    WITH_TRAINING,
    finished,
    logs,
    start_sweep,
    tables,
    wait_until,
    write_sweep,
)

SLURM = {"partition": "spare", "time_min": 30, "memory_gb": 3, "max_jobs": 3}
# Long enough to be interrupted after a checkpoint, on any machine.
SLOW = """
import time
import zoo_kell.network

class Slow(zoo_kell.network.Kell):
    def readout(self, top):
        time.sleep(0.5 * self.training)
        return super().readout(top)
"""


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(autouse=True)
def empty_queue():
    yield
    slurm("scancel", "--me")
    wait_until(lambda: not slurm("squeue", "--noheader"))


def test_slurm_gives_the_tables_of_local_processes():
    file = write_sweep(WITH_TRAINING | {"slurm": SLURM | {"gpus": 1}})
    for jobs in (1, 2):
        assert start_sweep(file, "--jobs", jobs, "--out", jobs, home=f"home{jobs}").wait() == 0

    # The first call is lost while it waits. The second finds its jobs, which are then cancelled.
    first = start_sweep(file, "--slurm", "--out", "cluster")
    wait_until(lambda: len(set(slurm("squeue", "--noheader", "--format=%F").split())) == 3)
    job = slurm("scontrol", "--oneliner", "show", "job").splitlines()[-1]
    for asked in ("Partition=spare", "TimeLimit=00:30:00", "MinMemoryNode=3G", "gres:gpu:1"):
        assert asked in job
    first.kill()
    first.wait()
    wait_until(lambda: finished("cluster"))
    slurm("scancel", "--me", "--signal=KILL", "--full")
    slurm("scancel", "--me")
    kept = finished("cluster")
    assert len(kept) < 8
    assert start_sweep(file, "--slurm", "--out", "cluster").wait() == 0

    assert finished("cluster").items() > kept.items()
    assert tables("cluster") == tables("1") == tables("2")
    assert logs("cluster").count("Fitting the kell backbone") == 2


def test_a_second_call_waits_for_the_jobs_of_the_first():
    file = write_sweep({"limit": 10, "snr": 0, "grid": {"steps": [1, 2]}, "slurm": SLURM})
    first = start_sweep(file, "--slurm")
    wait_until(lambda: slurm("squeue", "--noheader"))
    first.kill()
    first.wait()
    assert start_sweep(file, "--slurm").wait() == 0
    assert len(finished("runs/sweep")) == 2
    assert len([*Path("runs/sweep/slurm").glob("*_submission.sh")]) == 1


@pytest.mark.parametrize(("cause", "batches"), [("pre-emption", 70), ("time limit", 200)])
def test_interrupted_training_resumes(cause, batches):
    Path("slow.py").write_text(SLOW)
    backbone = TINY["backbone"] | {"name": "slow", "batches": batches}
    settings = {"backbone": backbone, "frontend": TINY["frontend"], "dynamics": "feedforward"}
    settings |= {"noise": "pink", "limit": 20, "train": {"noise": "pink", "limit": 40}}
    limit = {"time_min": 2} if cause == "time limit" else {}
    file = write_sweep(settings | {"slurm": SLURM | limit}), "--plugin", "slow.py"
    undisturbed = start_sweep(*file, "--out", "local", home="other-home")
    sweep = start_sweep(*file, "--slurm", "--out", "cluster")
    if cause == "pre-emption":
        wait_until(lambda: [*Path("home/cache").glob("*.checkpoint")])
        slurm("sbatch", "--partition=urgent", "--cpus-per-task=2", "--mem=1G", "--wrap=sleep 3")
    assert (sweep.wait(), undisturbed.wait()) == (0, 0)
    assert re.search(f"resuming after batch [1-9][0-9]+ of {batches}", logs("cluster"))
    assert tables("cluster") == tables("local")


def test_a_cell_that_dies_does_not_take_its_job_with_it():
    Path("unreliable.py").write_text(UNRELIABLE)
    Path("armed").touch()
    settings = {"limit": 10, "snr": 0, "dynamics": "unreliable", "slurm": SLURM | {"max_jobs": 1}}
    file = write_sweep(settings | {"grid": {"dynamics.fault": ["kill", "raise", "none"]}})
    assert start_sweep(file, "--slurm", "--plugin", "unreliable.py").wait() == 1
    assert pd.read_csv("runs/sweep/cells.csv")["status"].tolist() == ["failed", "failed", "done"]


def test_settings_that_slurm_refuses_are_bad_input(cli):
    file = write_sweep({"limit": 10, "slurm": {"partition": "nowhere"}})
    assert "invalid partition" in cli("sweep", file, "--slurm", status=2).stderr
