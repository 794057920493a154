"""Keeps the sounds that are held at once within memory. A CPU that runs out may just be killed."""

import torch

from ..base.errors import InputError
from ..components.component import Component
from ..components.interfaces import Backbone
from .devices import get_workers_per_gpu

MAX_BYTES_AT_ONCE = 4_000_000_000  # of waveforms and activity. The peak is a few times that
WAVEFORMS_PER_SOUND = 3  # speech, noise and their mixture

CPU_BATCH_SIZE, CPU_BATCH_BYTES = 32, 256_000_000
GPU_BYTES_PER_SOUND = 150_000_000  # several times what the published geometries need
MAX_GPU_BATCH_SIZE = 512


def get_gpu_memory_budget(device: torch.device) -> int:
    """The bytes that this process may allocate: its share of free and torch-cached memory."""
    free_bytes, _ = torch.cuda.mem_get_info(device)
    cached_bytes = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return (free_bytes + cached_bytes) // get_workers_per_gpu()


def units(backbone: Backbone, samples: int = 0) -> int:
    """In one step, for one sound. Where the levels' sizes are not known, those of the input."""
    if backbone.duration_s and "staged" in backbone.offers:
        return sum(shape.numel() for shape in backbone.level_shapes())  # type: ignore[operator]
    return len(backbone.frontend.centres_hz) * backbone.frontend.frames(samples)


def bytes_per_sound(backbone: Backbone, samples: int, steps: int = 0) -> int:
    """For a clip of that length, if that many steps are kept besides the first."""
    return 4 * max(1, WAVEFORMS_PER_SOUND * samples + (steps + 1) * units(backbone, samples))


def require_room(sounds: int, bytes_each: int, what: str, cure: str) -> None:
    if sounds * bytes_each > MAX_BYTES_AT_ONCE:
        raise InputError(
            f"{what} would hold {sounds * bytes_each / 1e9:.1f} GB at once, and the limit is "
            f"{MAX_BYTES_AT_ONCE / 1e9:g} GB. {cure}"
        )


def batch_size_for(
    backbone: Backbone, samples: int, device: torch.device, asked: int | None
) -> int:
    """A CPU is quickest with what fits its cache, and a GPU with as much as it can take."""
    each = bytes_per_sound(backbone, samples)
    if device.type == "cuda":
        room = get_gpu_memory_budget(device) // GPU_BYTES_PER_SOUND
        return asked or max(1, min(MAX_GPU_BATCH_SIZE, room, MAX_BYTES_AT_ONCE // each))
    size = asked or max(1, min(CPU_BATCH_SIZE, CPU_BATCH_BYTES // each))
    most = MAX_BYTES_AT_ONCE // each
    cure = f"Lower --batch-size to {most} or less." if most else "Cut the longest clips."
    require_room(size, each, f"A batch of {size}", cure)
    return size


def require_room_to_learn(
    part: Component, backbone: Backbone, samples: int, device: torch.device
) -> None:
    """By the options that fits share. Their batch size changes the outcome, so is never lowered."""
    size, steps = (getattr(part.options, name, 0) for name in ("batch_size", "fit_steps"))
    if size and device.type == "cpu":
        options = f"{part.scope()}batch_size" + f" or {part.scope()}fit_steps" * bool(steps)
        each, cure = bytes_per_sound(backbone, samples, steps), f"Lower {options} with --set."
        require_room(size, each, f"Fitting the {part.kind} {part.name}", cure)
