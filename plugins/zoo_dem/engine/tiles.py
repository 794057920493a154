"""Products and linear solves on square tiles. Every size is a multiple of the lanes' width."""

from typing import NamedTuple

import numpy as np

from .generalised import Array
from .lanes import (
    WIDTH,
    Pointer,
    add_product,
    aligned_zeros,
    at,
    compiled,
    inlined,
    lane,
    load,
    product,
    spread,
    store,
)

IDENTITY = np.eye(WIDTH)
ABOVE, BELOW = np.triu(np.ones((WIDTH, WIDTH)), 1), np.tril(np.ones((WIDTH, WIDTH)), -1)


@inlined
def add_tile_product(
    out: Pointer, sign: float, left: Pointer, right: Pointer, tiles: int, steps: tuple[int, ...]
) -> None:
    """Add ``sign`` times a row of tiles by a column of them to a tile, held in registers.

    The steps are those to the next row of ``out`` and ``right``, to the next row of ``left``, and
    to its next tile.
    """
    down, left_down, left_along = steps
    a, b, c, d = load(out, 0), load(out, down), load(out, 2 * down), load(out, 3 * down)
    e, f, g, h = load(out, 4 * down), load(out, 5 * down), load(out, 6 * down), load(out, 7 * down)
    for tile in range(tiles):
        for k in range(WIDTH):
            lanes, top = load(right, (tile * WIDTH + k) * down), tile * left_along + k
            a = add_product(a, spread(sign * left[top]), lanes)
            b = add_product(b, spread(sign * left[top + left_down]), lanes)
            c = add_product(c, spread(sign * left[top + 2 * left_down]), lanes)
            d = add_product(d, spread(sign * left[top + 3 * left_down]), lanes)
            e = add_product(e, spread(sign * left[top + 4 * left_down]), lanes)
            f = add_product(f, spread(sign * left[top + 5 * left_down]), lanes)
            g = add_product(g, spread(sign * left[top + 6 * left_down]), lanes)
            h = add_product(h, spread(sign * left[top + 7 * left_down]), lanes)
    for row, total in enumerate((a, b, c, d, e, f, g, h)):
        store(out, row * down, total)


@compiled
def add_matrix_product(out: Array, left: Array, right: Array) -> None:
    """Tiles of zeros at either end of the left's rows are passed over."""
    steps = out.shape[1], left.shape[1], WIDTH
    for row in range(0, out.shape[0], WIDTH):
        start, stop = 0, len(right)
        while start < stop and is_zero(at(left, row, start), steps[1]):
            start += WIDTH
        while start < stop and is_zero(at(left, row, stop - WIDTH), steps[1]):
            stop -= WIDTH
        for column in range(0, out.shape[1] if start < stop else 0, WIDTH):
            across, down = at(left, row, start), at(right, start, column)
            tile = at(out, row, column)
            add_tile_product(tile, 1.0, across, down, (stop - start) // WIDTH, steps)


@inlined
def is_zero(tile: Pointer, down: int) -> bool:
    squares = spread(0)
    for row in range(WIDTH):
        squares = add_product(squares, load(tile, row * down), load(tile, row * down))
    found = False
    for k in range(WIDTH):
        found |= lane(squares, k) != 0
    return not found


class Banded(NamedTuple):
    """A square matrix whose zeros lie outside a symmetric envelope, and room for its factors."""

    panels: Array
    """``[columns / WIDTH, rows, WIDTH]``: a tile is then one run of memory, with fixed offsets."""
    first: np.ndarray
    """For each row or column of tiles, the first that may not be zero."""
    upper: Array
    """The inverses of the diagonal tiles' factors, ``[size, WIDTH]``."""
    lower: Array
    pivots: Array
    """Their reciprocals, ``[1, size]``."""

    @classmethod
    def zeros(cls, size: int) -> "Banded":
        panels, first = aligned_zeros(size // WIDTH, size, WIDTH), np.zeros(size // WIDTH, np.intp)
        upper, lower = aligned_zeros(2, size, WIDTH)
        return cls(panels, first, upper, lower, aligned_zeros(1, size))


@inlined
def add_to_entry(panels: Array, row: int, column: int, value: float) -> None:
    at(panels, column // WIDTH, row)[column % WIDTH] += value


@compiled
def factorise(banded: Banded) -> None:
    """Crout's LU in place. There is no pivoting, so the symmetric part must be positive."""
    panels, first = banded.panels, banded.first
    for pivot in range(len(panels)):
        top = pivot * WIDTH
        upper, lower = at(banded.upper, top, 0), at(banded.lower, top, 0)
        pivots = at(banded.pivots, 0, top)
        eliminate(panels, pivot, pivot, first[pivot], pivot)
        factorise_tile(at(panels, pivot, top), upper, lower, pivots)
        for other in range(pivot + 1, len(panels)):
            if first[other] <= pivot:
                start = max(first[pivot], first[other])
                eliminate(panels, other, pivot, start, pivot)
                eliminate(panels, pivot, other, start, pivot)
                below = at(panels, pivot, other * WIDTH)
                for row in range(0, WIDTH * WIDTH, WIDTH):
                    store(below, row, divide_by_upper(load(below, row), upper))
                divide_by_lower(at(panels, other, top), lower, pivots)
        invert_factors(upper, lower, pivots)


@inlined
def eliminate(panels: Array, row: int, column: int, start: int, stop: int) -> None:
    """Take from one tile what those pivots contribute to it."""
    tile, steps = at(panels, column, row * WIDTH), (WIDTH, WIDTH, panels.shape[1] * WIDTH)
    across, down = at(panels, start, row * WIDTH), at(panels, column, start * WIDTH)
    add_tile_product(tile, -1.0, across, down, stop - start, steps)


@inlined
def factorise_tile(tile: Pointer, upper: Pointer, lower: Pointer, pivots: Pointer) -> None:
    """Both factors are scaled by their pivots, and written without their diagonal of ones."""
    for k in range(WIDTH):
        row = k * WIDTH
        pivots[k] = reciprocal = 1 / tile[row + k]
        scaled = product(spread(reciprocal), load(tile, row))
        after = product(scaled, load(at(ABOVE, k, 0), 0))
        store(upper, row, after)
        store(lower, row, product(scaled, load(at(BELOW, k, 0), 0)))
        for below in range(0, WIDTH * WIDTH, WIDTH):
            if below > row:  # with constant bounds, both loops are unrolled
                store(tile, below, add_product(load(tile, below), spread(-tile[below + k]), after))


@inlined
def divide_by_lower(tile: Pointer, lower: Pointer, pivots: Pointer) -> None:
    """From the left."""
    for k in range(WIDTH):
        lanes = product(spread(pivots[k]), load(tile, k * WIDTH))
        for j in range(WIDTH):
            if j < k:
                lanes = add_product(lanes, spread(-lower[k * WIDTH + j]), load(tile, j * WIDTH))
        store(tile, k * WIDTH, lanes)


@inlined
def divide_by_upper(lanes: Array, upper: Pointer) -> Array:
    for k in range(WIDTH - 1):
        lanes = add_product(lanes, spread(-lane(lanes, k)), load(upper, k * WIDTH))
    return lanes


@inlined
def invert_factors(upper: Pointer, lower: Pointer, pivots: Pointer) -> None:
    """A solve then takes products, whose terms need not wait for each other as substitutions do."""
    for k in range(WIDTH):
        back = WIDTH - 1 - k
        of_lower, of_upper = load(at(IDENTITY, k, 0), 0), load(at(IDENTITY, back, 0), 0)
        of_lower = product(of_lower, spread(pivots[k]))
        for j in range(WIDTH):
            if j < k:
                factor, row = lower[k * WIDTH + j], load(lower, j * WIDTH)
                of_lower = add_product(of_lower, spread(-factor), row)
            if j > back:
                factor, row = upper[back * WIDTH + j], load(upper, j * WIDTH)
                of_upper = add_product(of_upper, spread(-factor), row)
        store(lower, k * WIDTH, of_lower)
        store(upper, back * WIDTH, of_upper)


@inlined
def add_row_product(total: Array, sign: float, lanes: Array, tile: Pointer) -> Array:
    """``total + sign * lanes @ tile``, as two sums that do not wait for each other."""
    odd = spread(0)
    for k in range(0, WIDTH, 2):
        total = add_product(total, spread(sign * lane(lanes, k)), load(tile, k * WIDTH))
        odd = add_product(odd, spread(sign * lane(lanes, k + 1)), load(tile, (k + 1) * WIDTH))
    return add_product(total, spread(1), odd)


@compiled
def solve(banded: Banded, vector: Array) -> None:
    """Replace a row vector ``[1, size]`` by ``vector @ inverse(matrix)``, once it is factorised."""
    panels, first, solved = banded.panels, banded.first, at(vector, 0, 0)
    for pivot in range(len(panels)):
        top = pivot * WIDTH
        lanes = add_row_product(spread(0), 1.0, load(solved, top), at(banded.upper, top, 0))
        store(solved, top, lanes)
        for other in range(pivot + 1, len(panels)):
            if first[other] <= pivot:
                rest, tile = load(solved, other * WIDTH), at(panels, other, top)
                store(solved, other * WIDTH, add_row_product(rest, -1.0, lanes, tile))
    for pivot in range(len(panels) - 1, -1, -1):
        top = pivot * WIDTH
        lanes = add_row_product(spread(0), 1.0, load(solved, top), at(banded.lower, top, 0))
        store(solved, top, lanes)
        for other in range(pivot - 1, first[pivot] - 1, -1):
            rest, tile = load(solved, other * WIDTH), at(panels, other, top)
            store(solved, other * WIDTH, add_row_product(rest, -1.0, lanes, tile))
