"""Eight floats as one value in compiled code.

A filter's matrices are too small for BLAS or for automatic vectorisation to pay, so its inner loops
name their vector operations. LLVM maps them to whatever the processor has.
"""

import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

from .generalised import Array

Pointer = Any

WIDTH = 8
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)

SOURCE = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))

intrinsic: Callable[[Any], Any] = extending.intrinsic
inlined: Callable[[Any], Any] = numba.njit(forceinline=True, error_model="numpy")


def compiled(function: Any) -> Any:
    # numba's cache watches only a function's own file, so name it after those it may call into.
    function.__qualname__ += f"_{SOURCE:08x}"
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def padded(size: int) -> int:
    return -(-size // WIDTH) * WIDTH


def aligned_zeros(*shape: int) -> Array:
    """Its rows start on cache lines, if their length is a multiple of the width."""
    size = math.prod(shape)
    memory = np.zeros(size + WIDTH)
    start = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[start : start + size].reshape(shape)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


@intrinsic
def at(_: Any, array: Any, first: Any, second: Any) -> Any:
    """A pointer to ``array[first, second]``, which can be indexed without any checks."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        index = [*arguments[1:], cgutils.intp_t(0)][: array.ndim]
        return cgutils.get_item_pointer(context, builder, array, view, index)

    return types.CPointer(types.float64)(array, types.intp, types.intp), generate


def address(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), VECTOR.as_pointer())


@intrinsic
def load(_: Any, pointer: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address(builder, *arguments), align=8)

    return Lanes()(pointer, types.intp), generate


@intrinsic
def store(_: Any, pointer: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], address(builder, *arguments[:2]), align=8)

    return types.void(pointer, types.intp, lanes), generate


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.Constant(VECTOR, None)
        for position in range(WIDTH):
            vector = builder.insert_element(vector, arguments[0], cgutils.int32_t(position))
        return vector

    return Lanes()(types.float64), generate


@intrinsic
def lane(_: Any, lanes: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return types.float64(lanes, types.intp), generate


@intrinsic
def add_product(_: Any, total: Any, left: Any, right: Any) -> Any:
    """``total + left * right``, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[1:], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return total(total, left, right), generate


@intrinsic
def product(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(*arguments)

    return left(left, right), generate
