"""Device selection, GPU memory, TF32 and worker environments. CUDA and Slurm are mocked."""

import os
import shutil
import sys
from contextlib import nullcontext, suppress
from dataclasses import replace
from operator import attrgetter
from types import SimpleNamespace

import pytest
import torch

import zoo
from zoo.checking import bench
from zoo.compute import devices
from zoo.compute.memory import batch_size_for
from zoo.sweeping import slurm
from zoo.sweeping.local import places
from zoo.sweeping.spec import Slurm
from zoo.sweeping.worker import Orders
from zoo_dem.engine.threads import workers
from zoo_predify import fitting
from zoo_predify.options import PredifyOptions

CUDA = torch.device("cuda")


@pytest.fixture
def mock_gpus(monkeypatch):
    def install(*capabilities, available=True, free_bytes=0):
        monkeypatch.setattr(torch.version, "hip", None)
        for name, function in {
            "is_available": lambda: available,
            "device_count": lambda: len(capabilities),
            "get_device_capability": lambda index=None: capabilities[index or 0],
            "get_arch_list": lambda: ["sm_75", "sm_80", "sm_90"],
            "mem_get_info": lambda device: (free_bytes, 10**12),
            "memory_reserved": lambda device: 0,
            "memory_allocated": lambda device: 0,
        }.items():
            monkeypatch.setattr(torch.cuda, name, function)

    return install


@pytest.mark.parametrize(
    ("capability", "architecture", "expected"),
    [
        ((8, 9), "sm_86", True),
        ((8, 0), "sm_86", False),
        ((12, 0), "sm_90", False),
        ((12, 0), "compute_90", True),
        ((6, 1), "compute_90", False),
        ((9, 0), "sm_90a", True),
        ((10, 3), "sm_100a", False),
        ((10, 3), "sm_100f", True),
    ],
)
def test_architecture_compatibility(capability, architecture, expected):
    assert devices.can_run_architecture(capability, architecture) == expected


def test_an_unsupported_gpu_is_skipped_by_auto_and_refused_by_name(mock_gpus):
    mock_gpus((6, 1))
    with devices.computing_on("auto") as device:
        assert device.type == "cpu"
    with pytest.raises(zoo.InputError, match=r"sm_61.*--device cpu"), devices.computing_on("cuda"):
        pass


def list_worker_gpus(jobs, on_cpu=False, **options):
    return [
        (variables.get("CUDA_VISIBLE_DEVICES"), variables.get("ZOO_WORKERS_PER_GPU"))
        for variables in places(jobs, 1, on_cpu=on_cpu, **options)
    ]


def test_sweep_workers_share_only_the_usable_gpus(mock_gpus, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")
    mock_gpus((8, 6), (6, 1), (9, 0))
    assert list_worker_gpus(None) == [("4", "1"), ("7", "1")]
    assert list_worker_gpus(3) == [("4", "2"), ("7", "1"), ("4", "2")]
    assert list_worker_gpus(8, max_workers=1) == [("4", "1")]
    assert list_worker_gpus(2, on_cpu=True) == [(None, None)] * 2
    mock_gpus((9, 0), available=False)
    assert list_worker_gpus(2) == [(None, None)] * 2


def test_the_evaluation_batch_follows_the_workers_share_of_free_memory(mock_gpus, monkeypatch):
    backbone = zoo.create("backbone", "kell")
    mock_gpus((9, 0), free_bytes=6 * 10**9)
    assert batch_size_for(backbone, 16000, CUDA, None) == 40
    monkeypatch.setenv("ZOO_WORKERS_PER_GPU", "4")
    assert batch_size_for(backbone, 16000, CUDA, None) == 10
    assert batch_size_for(backbone, 16000, CUDA, 64) == 64


@pytest.fixture(scope="module")
def network():
    backbone = zoo.create("backbone", "kell").requires_grad_(False)
    return zoo.Network(backbone, zoo.create("feedback", "deconv", backbone=backbone))


@pytest.mark.parametrize(("budget_gb", "expected"), [(0, 1), (8, 4), (1000, 512 // 8)])
def test_a_fits_pass_follows_the_memory_budget(network, monkeypatch, budget_gb, expected):
    allocated_bytes = iter([10**9, 2 * 10**9])  # one fit's graph takes 1 GB
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: next(allocated_bytes))
    monkeypatch.setattr(zoo, "get_gpu_memory_budget", lambda device: budget_gb * 10**9)
    monkeypatch.setattr(zoo, "computing_in", lambda precision, device: nullcontext())
    options = PredifyOptions(batch_size=8)
    coefficients = fitting.constrain(fitting.Candidate(5, 0).free, torch.ones(5), options)
    assert fitting.choose_fits_per_pass(network, coefficients, options, CUDA) == expected


def test_a_pass_that_runs_out_of_memory_is_split_without_changing_the_fit(network, monkeypatch):
    data = bench.lessons(network.backbone, "fit")
    options, unroll = PredifyOptions(batch_size=2, batches=2, fit_steps=1), fitting.unroll

    def fit_with_limit(max_rows):
        def unroll_with_limit(network, features, *arguments):
            if len(features) > max_rows:
                raise torch.OutOfMemoryError
            return unroll(network, features, *arguments)

        monkeypatch.setattr(fitting, "unroll", unroll_with_limit)
        starts = [replace(data, start=start) for start in range(4)]
        return fitting.fit_coefficients(network, starts, zoo.Training("fit"), options)

    monkeypatch.setattr(fitting, "choose_fits_per_pass", lambda *arguments: 4)
    torch.testing.assert_close(fit_with_limit(2), fit_with_limit(8), atol=1e-3, rtol=1e-3)
    with pytest.raises(zoo.ZooError, match=r"dynamics\.batch_size"), devices.computing_on("cpu"):
        fit_with_limit(1)


def get_precision_settings():
    backends = torch.backends
    owners = backends, backends.cudnn, backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn
    settings = [owner.fp32_precision for owner in (*owners, backends.mkldnn.matmul)]
    for getter in (torch.get_float32_matmul_precision, lambda: backends.cudnn.allow_tf32):
        with suppress(RuntimeError):
            settings.append(getter())
    return settings


@pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="needs torch 2.9")
@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize("precision", ["ieee", "tf32"])
@pytest.mark.parametrize("owner", ["", ".cudnn", ".cuda.matmul", ".cudnn.conv", ".cudnn.rnn"])
def test_tensor_float_overrides_and_restores_fp32_precision(owner, precision, allowed):
    with devices.suspend_fp32_precision():
        attrgetter(f"backends{owner}")(torch).fp32_precision = precision
        expected = get_precision_settings()
        with devices.tensor_float(allowed):
            assert torch.backends.cuda.matmul.allow_tf32 == allowed
            assert torch.backends.cudnn.allow_tf32 == allowed
            assert (torch.backends.cudnn.conv.fp32_precision == "tf32") == allowed
        assert get_precision_settings() == expected
        if not owner:  # inherited values remain inherited
            torch.backends.fp32_precision = "none"
            assert torch.backends.cuda.matmul.fp32_precision == "none"


def test_slurm_jobs_inherit_client_variables_but_no_allocation(monkeypatch):
    submitit = pytest.importorskip("submitit")
    client = {"SLURM_CONF": "slurm.conf", "SLURM_CONF_SERVER": "host", "SBATCH_ACCOUNT": "lab"}
    allocation = {"SLURM_JOB_ID": "1", "SLURM_MEM_PER_CPU": "9", "CUDA_VISIBLE_DEVICES": "3"}
    for name, value in (client | allocation).items():
        monkeypatch.setenv(name, value)
    exported = {}

    def submit_array(executor, functions):
        exported.update(os.environ)
        return [SimpleNamespace(job_id="2_0")]

    monkeypatch.setattr(shutil, "which", lambda command: command)
    monkeypatch.setattr(submitit.SlurmExecutor, "submit_array", submit_array)
    slurm.submit([[SimpleNamespace(job="run")]], Orders("sweep", 1, False, [], {}), Slurm())
    assert client.items() <= exported.items()
    assert not allocation.keys() & exported.keys()
    assert (client | allocation).items() <= os.environ.items()


@pytest.mark.skipif(sys.platform != "linux", reason="needs sched_getaffinity")
def test_dem_threads_follow_the_cpu_affinity(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 5, 6})
    assert (workers(None, 16), workers(8, 16)) == (3, 8)
