"""Chooses where to compute, and keeps results there repeatable."""

import os
import platform
import string
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

from ..base.errors import InputError, ZooError
from ..base.progress import say

SMALLER_BATCHES = (
    "Lower --batch-size (in a fit, --set backbone.batch_size=N, feedback.batch_size=N or "
    "dynamics.batch_size=N)"
)
WORKERS_PER_GPU_VARIABLE = "ZOO_WORKERS_PER_GPU"
FP32_PRECISION_KEYS = (  # (backend, operation), each after those that it inherits from
    *(("generic", "all"), ("cuda", "all"), ("mkldnn", "all")),
    *(("cuda", "matmul"), ("cuda", "conv"), ("cuda", "rnn"), ("mkldnn", "matmul")),
)


def get_workers_per_gpu() -> int:
    """The number of a sweep's processes that share this process's GPU."""
    value = os.environ.get(WORKERS_PER_GPU_VARIABLE, "1")
    if not value.isdecimal() or not int(value):
        raise InputError(f"{WORKERS_PER_GPU_VARIABLE}={value!r}: set a positive integer.")
    return int(value)


def hardware(device: torch.device) -> str:
    """What the calling thread computes on."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"{threads} {platform.machine()} CPU thread{'s' * (threads > 1)}"


def can_run_architecture(capability: tuple[int, int], architecture: str) -> bool:
    """Whether a GPU runs code that was compiled for ``architecture``, such as ``sm_80``."""
    kind, _, version = architecture.partition("_")
    compiled = divmod(int(version.rstrip(string.ascii_lowercase)), 10)
    if version.endswith("a"):  # architecture-specific instructions
        return capability == compiled
    is_portable = kind == "compute" and version.isdigit()  # PTX, which the driver compiles
    return capability >= compiled and (is_portable or capability[0] == compiled[0])


def diagnose_gpu(index: int | None = None) -> str | None:
    """Why torch cannot use that GPU (by default the current one), or ``None`` if it can.

    It launches no kernel, so a sweep's parent process allocates no GPU memory.
    """
    if not torch.cuda.is_available():
        return "torch sees no CUDA GPU here"
    try:
        with warnings.catch_warnings(action="ignore"):  # torch warns of every unsupported GPU
            capability = torch.cuda.get_device_capability(index)
    except RuntimeError as error:
        return f"CUDA failed to initialize ({str(error).strip().splitlines()[0]})"
    architectures = [] if torch.version.hip else torch.cuda.get_arch_list()
    if not architectures or any(can_run_architecture(capability, one) for one in architectures):
        return None
    return (
        f"the GPU is sm_{capability[0]}{capability[1]}, but torch {torch.__version__} was built "
        f"for {', '.join(architectures)}. A matching build is at pytorch.org/get-started"
    )


def list_usable_gpus() -> list[int]:
    """``device_count`` alone asks the driver's NVML, which also lists GPUs that CUDA cannot use."""
    return [index for index in range(torch.cuda.device_count()) if not diagnose_gpu(index)]


def should_use_gpu(name: str) -> bool:
    if name == "cpu":
        return False
    reason = diagnose_gpu()
    if reason and name == "cuda":
        raise InputError(f"--device cuda: {reason}. Use --device cpu.")
    if reason and torch.cuda.is_available():
        say(f"Using the CPU: {reason}.")
    return not reason


@contextmanager
def suspend_fp32_precision() -> Iterator[None]:
    """Clear torch's ``fp32_precision`` settings (torch 2.9 and later), and restore them on exit."""
    saved = {}
    if hasattr(torch.backends, "fp32_precision"):
        effective = {key: torch._C._get_fp32_precision_getter(*key) for key in FP32_PRECISION_KEYS}
        for key in FP32_PRECISION_KEYS:
            # A value that changes once its parents are cleared was inherited, and must remain so.
            is_explicit = torch._C._get_fp32_precision_getter(*key) == effective[key]
            saved[key] = effective[key] if is_explicit else "none"
            torch._C._set_fp32_precision_setter(*key, "none")
    try:
        yield
    finally:
        for key, precision in saved.items():
            torch._C._set_fp32_precision_setter(*key, precision)


@contextmanager
def tensor_float(allowed: bool) -> Iterator[None]:
    """Whether a GPU's products and convolutions may round their inputs to 10 bits.

    It uses the ``allow_tf32`` flags, which every supported torch has. Their setters also update
    ``fp32_precision``, and their getters raise an error while the two disagree.
    """
    with suspend_fp32_precision():
        matmul_precision = torch.get_float32_matmul_precision()
        try:
            cudnn_allowed = torch.backends.cudnn.allow_tf32
        except RuntimeError:  # only True disagrees with a cleared fp32_precision
            cudnn_allowed = True
        torch.set_float32_matmul_precision("high" if allowed else "highest")
        torch.backends.cudnn.allow_tf32 = allowed
        try:
            with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=allowed):
                yield
        finally:
            torch.set_float32_matmul_precision(matmul_precision)
            torch.backends.cudnn.allow_tf32 = cudnn_allowed


@contextmanager
def computing_on(name: str) -> Iterator[torch.device]:
    """Yields the device, and leaves the caller's random state and torch settings as they were."""
    use_gpu = should_use_gpu(name)
    # TF32 rounds coarsely enough for the batch size to change a close decision.
    exact = tensor_float(False) if use_gpu else nullcontext()
    try:
        with torch.random.fork_rng([torch.cuda.current_device()] if use_gpu else []), exact:
            yield torch.device("cuda" if use_gpu else "cpu")
    except torch.OutOfMemoryError:
        jobs = ", lower --jobs" if get_workers_per_gpu() > 1 else ""
        raise ZooError(
            f"The GPU ran out of memory. {SMALLER_BATCHES}{jobs}, or use --device cpu."
        ) from None
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "DefaultCPUAllocator" not in str(error):
            raise
        raise ZooError(f"Memory ran out. {SMALLER_BATCHES}, or use a smaller model.") from None
