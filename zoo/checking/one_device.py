"""Makes torch's meta device as strict as a GPU. Left alone, it takes CPU weights in a product."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode

MAY_MIX = frozenset(
    ("to", "copy_", "type_as", "new_tensor", "__getitem__", "__setitem__", "index_put_")
) | {"view_as", "expand_as", "reshape_as"}


class OneDevice(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        given = [*args, *(kwargs or {}).values()]
        flat = [
            one for some in given for one in (some if isinstance(some, list | tuple) else [some])
        ]
        tensors = [one for one in flat if isinstance(one, Tensor)]
        mixes = any(x.is_meta for x in tensors) and any(x.is_cpu and x.ndim for x in tensors)
        if mixes and func.__name__ not in MAY_MIX:
            raise RuntimeError(f"{func.__name__} is given a tensor that stays on the CPU")
        return func(*args, **(kwargs or {}))
