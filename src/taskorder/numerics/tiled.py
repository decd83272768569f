"""Matrices that are cut into strips of LANES columns, and their product.

An array (strips, rows, LANES) holds column j at [j // LANES, :, j % LANES]. A strip lies in one piece, so a kernel
reads it at the speed of the cache. At the sizes met here, a call of BLAS would cost more than its work.
"""

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.numerics.compiled import inner, part
from taskorder.numerics.simd import LANES, WIDE_REGISTERS, Lanes, anywhere, gather, item, load, spread, store


@inner
def strips_for(columns: int) -> int:
    return (columns + LANES - 1) // LANES


@part
def aligned(rows: int, columns: int) -> Floats:
    """An array that is not filled, and starts at a line of the cache."""
    memory = np.empty(rows * columns + LANES)
    start = -np.int64(memory.ctypes.data) // 8 % LANES
    return memory[start : start + rows * columns].reshape((rows, columns))


@part
def new_strips(strips: int, rows: int) -> Floats:
    return aligned(strips * rows, LANES).reshape((strips, rows, LANES))


@inner
def eight(rows: Ints, start: int) -> tuple[int, ...]:
    """LANES of them, for `gather`. The last is repeated as padding."""
    last = len(rows) - 1
    a, b, c, d = min(start, last), min(start + 1, last), min(start + 2, last), min(start + 3, last)
    e, f, g, h = min(start + 4, last), min(start + 5, last), min(start + 6, last), min(start + 7, last)
    return rows[a], rows[b], rows[c], rows[d], rows[e], rows[f], rows[g], rows[h]


@part
def as_columns(matrix: Floats, rows: Ints) -> Floats:
    """The transpose of matrix[rows], in strips."""
    found = new_strips(strips_for(len(rows)), matrix.shape[1])
    for s in range(len(found)):
        strip, some = found[s], eight(rows, s * LANES)
        for at in range(len(strip)):
            store(strip, at, 0, gather(matrix, some, at))
    return found


@part
def without_zeros(matrix: Floats) -> tuple[Ints, Ints]:
    """Move to the top of each strip its rows that are not all zero. Gives where they stood, and their counts."""
    places, counts = np.empty(matrix.shape[:2], np.int64), np.zeros(len(matrix), np.int64)
    for s in range(len(matrix)):
        strip, count = matrix[s], np.uint64(0)
        for at in range(len(strip)):
            row, places[s, count] = load(strip, at, 0), at
            store(strip, count, 0, row)
            count += np.uint64(anywhere(row != 0.0))
        counts[s] = count
    return places, counts


@inner
def product(A: Floats, B: Floats, start: int, stop: int, places: Ints | None) -> tuple[Lanes, ...]:
    """The rows of A[start:stop].T @ B[start:stop], for two strips. With `places`, A is A[places]."""
    if not WIDE_REGISTERS:
        return _half(A, B, start, stop, places, 0) + _half(A, B, start, stop, places, 4)
    c0 = c1 = c2 = c3 = c4 = c5 = c6 = c7 = spread(0.0)
    for row in range(start, stop):
        b, e = load(B, row, 0), row if places is None else places[np.uint64(row)]
        c0, c1, c2, c3 = c0 + item(A, e, 0) * b, c1 + item(A, e, 1) * b, c2 + item(A, e, 2) * b, c3 + item(A, e, 3) * b
        c4, c5, c6, c7 = c4 + item(A, e, 4) * b, c5 + item(A, e, 5) * b, c6 + item(A, e, 6) * b, c7 + item(A, e, 7) * b
    return c0, c1, c2, c3, c4, c5, c6, c7


@inner
def _half(A: Floats, B: Floats, start: int, stop: int, places: Ints | None, top: int) -> tuple[Lanes, ...]:
    """Four rows of the product, with the same bits."""
    c0 = c1 = c2 = c3 = spread(0.0)
    for row in range(start, stop):
        b, e = load(B, row, 0), row if places is None else places[np.uint64(row)]
        c0, c1 = c0 + item(A, e, top) * b, c1 + item(A, e, top + 1) * b
        c2, c3 = c2 + item(A, e, top + 2) * b, c3 + item(A, e, top + 3) * b
    return c0, c1, c2, c3


@inner
def put(matrix: Floats, top: int, left: int, rows: tuple[Lanes, ...]) -> None:
    for i, row in enumerate(rows):
        store(matrix, top + i, left, row)
