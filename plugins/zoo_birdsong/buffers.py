"""Weights whose size is known only once they are learned."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn


def add_open_buffers(module: nn.Module, *names: str) -> None:
    """Register buffers that take on the size and type of whatever is loaded into them."""

    def resize(module: nn.Module, state: Mapping[str, Tensor], prefix: str, *_: object) -> None:
        for name in names:
            if prefix + name in state:
                setattr(module, name, torch.empty_like(state[prefix + name]))

    for name in names:
        module.register_buffer(name, torch.empty(0))
    module.register_load_state_dict_pre_hook(resize)


def as_array(buffer: Tensor) -> np.ndarray:
    return buffer.cpu().numpy()
