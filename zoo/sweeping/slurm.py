"""Runs a sweep's tasks as Slurm job arrays. It asks squeue, as many clusters have no sacct."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..base.errors import InputError, ZooError
from ..base.files import digest
from ..base.progress import meter, say
from .folder import SweepFolder, Task
from .pool import Pool
from .spec import Slurm
from .worker import Orders

WARNING_S = 30  # before its time limit, a job is signalled to requeue itself
MAX_POLL_S = 30
# Slurm signals every process of a job. It is submitit that acts on them.
SLURM_SIGNALS = ("SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2")
# They configure the client or hold the user's defaults, and describe no allocation.
CLIENT_VARIABLE_PREFIXES = ("SBATCH_", "SLURM_CLUSTERS", "SLURM_CONF", "SLURM_JWT")


@dataclass(frozen=True)
class Share:
    """The tasks of one job in an array."""

    orders: Orders
    tasks: Sequence[Task]

    def __call__(self) -> None:
        with Pool(replace(self.orders, ignored_signals=SLURM_SIGNALS), [{}]) as pool:
            list(pool.work_through(self.tasks))

    def checkpoint(self) -> Any:
        """What submitit requeues: the same job, as finished tasks are skipped and fits resume."""
        return require_submitit().helpers.DelayedSubmission(self)


def require_submitit() -> Any:
    try:
        import submitit
    except ImportError:
        raise InputError(
            '--slurm needs submitit. In the clone of auditory-zoo, run: pip install ".[slurm]"'
        ) from None
    if not all(map(shutil.which, ("sbatch", "squeue", "srun"))):
        raise InputError("--slurm: sbatch, squeue and srun are not here. Run it on a login node.")
    return submitit


def job_name(folder: SweepFolder) -> str:
    """The same for every call on a folder, so that a later one finds the jobs of an earlier."""
    return f"zoo-{digest(str(folder.path.resolve()))[:8]}"


def parameters(settings: Slurm, threads: int) -> dict[str, Any]:
    return {
        **settings.model_dump(include={"partition", "gres", "account", "qos", "constraint"}),
        "time": settings.time_min,
        "mem": f"{round(1024 * settings.memory_gb)}M",
        "gpus_per_node": settings.gpus or None,
        "cpus_per_task": threads,
        "signal_delay_s": WARNING_S,
        "array_parallelism": settings.max_jobs,
        "stderr_to_stdout": True,
        "wckey": None,
        # Slurm 22.05 does not pass cpus_per_task on to srun.
        "srun_args": [f"--cpus-per-task={threads}"],
        "additional_parameters": {"requeue": True},
    }


@contextmanager
def hide_allocation_variables() -> Iterator[None]:
    """sbatch exports the environment, and a job's srun would read these variables as options."""
    client_variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(CLIENT_VARIABLE_PREFIXES)
    }
    gpu_variables = ["CUDA_VISIBLE_DEVICES"] if "SLURM_JOB_ID" in os.environ else []
    with require_submitit().helpers.clean_env(gpu_variables):
        os.environ.update(client_variables)
        yield


@hide_allocation_variables()
def submit(waves: Sequence[Sequence[Task]], orders: Orders, settings: Slurm) -> None:
    """All waves at once, each waiting for the last, so that nothing need stay on the login node."""
    submitit, folder = require_submitit(), SweepFolder(Path(orders.folder))
    executor = submitit.SlurmExecutor(folder.path / "slurm", settings.max_requeues)
    executor.update_parameters(job_name=job_name(folder), **parameters(settings, orders.threads))
    for tasks in waves:
        count = min(len(tasks), settings.max_jobs)
        try:
            jobs = executor.submit_array([Share(orders, tasks[n::count]) for n in range(count)])
        except submitit.core.utils.FailedJobError as error:
            raise InputError(f"Slurm refused the jobs. Mend the slurm settings.\n{error}") from None
        array = jobs[0].job_id.partition("_")[0]
        executor.update_parameters(dependency=f"afterany:{array}")
        say(f"Submitted Slurm job {array}: {len(tasks)} to {tasks[0].job}, in {count} jobs.")


def is_queued(folder: SweepFolder) -> bool:
    command = ["squeue", "--me", "--all", "--noheader", "--format=%i", f"--name={job_name(folder)}"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise ZooError(
            f"squeue failed: {answer.stderr.strip()}\nAny jobs go on. The same command finds them."
        )
    return bool(answer.stdout.strip())


def wait(folder: SweepFolder, waves: Sequence[Sequence[Task]]) -> None:
    if not is_queued(folder):
        return
    say(
        "Waiting for Slurm. The jobs go on if you leave, and the same command finds them. "
        f"To stop them: scancel --name {job_name(folder)}"
    )
    keys, pause_s = {task.key for wave in waves for task in wave}, 1.0
    with meter("Sweeping") as report:
        while is_queued(folder):
            report(len(keys & (folder.finished("run") | folder.finished("train"))) / len(keys))
            time.sleep(pause_s)
            pause_s = min(MAX_POLL_S, 1.1 * pause_s)
