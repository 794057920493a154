"""Weights files: safetensors that hold several parts, each described by what it was fitted for."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from .errors import InputError, too_new
from .files import write_atomically

FORMAT = 1
METADATA_KEY = "auditory_zoo"


@dataclass(frozen=True)
class Part:
    """The outcome of one stage of training."""

    about: Mapping[str, Any]
    tensors: dict[str, Tensor]


def plain(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Contiguous copies on the CPU: safetensors refuses tied and strided tensors."""
    return {
        name: tensor.detach().cpu().clone(memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }


def tensors_sha256(tensors: Mapping[str, Tensor]) -> str:
    content = hashlib.sha256()
    for name, tensor in sorted(plain(tensors).items()):
        content.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        content.update(tensor.flatten().view(torch.uint8).numpy().data)
    return content.hexdigest()


def save_parts(path: Path, parts: Sequence[Part]) -> None:
    tensors = {
        f"{index}/{name}": tensor
        for index, part in enumerate(parts)
        for name, tensor in plain(part.tensors).items()
    }
    header = json.dumps({"format": FORMAT, "parts": [part.about for part in parts]})
    write_atomically(path, safetensors.torch.save(tensors, {METADATA_KEY: header}))


def load_parts(path: Path) -> list[Part]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[METADATA_KEY])
            if header["format"] > FORMAT:
                raise too_new(path)
            parts = [Part(about, {}) for about in header["parts"]]
            for key in file.keys():  # noqa: SIM118
                index, name = key.split("/", 1)
                parts[int(index)].tensors[name] = file.get_tensor(key).clone()
    except (safetensors.SafetensorError, json.JSONDecodeError, LookupError, TypeError) as error:
        raise InputError(
            f"{path} is not a whole auditory-zoo weights file ({error}). Restore or delete it."
        ) from None
    return parts


def restore(module: nn.Module, part: Part) -> None:
    """Load every weight or fail: no layer is left random."""
    try:
        module.load_state_dict(part.tensors)
    except RuntimeError as error:
        raise InputError(f"The stored weights do not fit this model. {error}") from None
    module.eval()
