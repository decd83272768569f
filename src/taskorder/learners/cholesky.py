"""Many small positive definite systems at once.

A matrix is packed: its lower triangle, by rows. The systems lie along the last axis, in lanes that are
padded to a multiple of LANES, so that one vector instruction serves several.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from taskorder.arrays import Floats, Ints
from taskorder.compiled import kernel

LANES = 8


@kernel
def padded(systems: int) -> int:
    return (systems + LANES - 1) // LANES * LANES


@kernel
def in_lanes(matrix: Floats, rows: Ints) -> Floats:
    """These rows as lanes. The last is repeated as padding."""
    found, last = np.empty((matrix.shape[1], padded(len(rows)))), len(rows) - 1
    for t in range(0, found.shape[1], 4):  # four at a time, so that stores fall side by side
        a, b, c, e = rows[min(t, last)], rows[min(t + 1, last)], rows[min(t + 2, last)], rows[min(t + 3, last)]
        for at in range(len(found)):
            found[at, t], found[at, t + 1] = matrix[a, at], matrix[b, at]
            found[at, t + 2], found[at, t + 3] = matrix[c, at], matrix[e, at]
    return found


@kernel
def solve_all(S: Floats, z: Floats) -> tuple[Floats, Floats]:
    """log det S and r' S^-1 r. `z` goes from r to S^-1 r, and S to its Cholesky factor with the diagonal inverted."""
    d, n = z.shape
    log_det, surprise, product, ones = np.zeros(n), np.zeros(n), np.ones(n), np.ones((1, n))
    for i in range(d):
        row = i * (i + 1) // 2
        for j in range(i):
            other = j * (j + 1) // 2
            _eliminate(S, row + j, S, row, S, other, j, S, other + j)
        _eliminate(S, row + i, S, row, S, row, i, ones, 0)
        for t in range(n):
            product[t] *= S[row + i, t]
            S[row + i, t] = 1 / np.sqrt(S[row + i, t])
        if i % 4 == 3 or i == d - 1:  # a logarithm for every four pivots, whose product cannot overflow
            for t in range(n):
                log_det[t] += np.log(product[t])
                product[t] = 1.0
        _eliminate(z, i, S, row, z, 0, i, S, row + i)
        for t in range(n):
            surprise[t] += z[i, t] ** 2
    for i in range(d - 1, -1, -1):
        row = i * (i + 1) // 2
        _eliminate(z, i, z, 0, z, 0, 0, S, row + i)
        for e in range(i):
            _eliminate(z, e, S, row + e, z, i, 1, ones, 0)
    return log_det, surprise


@kernel
def invert_all(S: Floats, d: int) -> Floats:
    """The inverses of the matrices that `solve_all` was given, from the factors that it left."""
    columns = np.zeros_like(S)  # of the factor's inverse, each from its diagonal down
    starts = np.arange(d) * (2 * d + 1 - np.arange(d)) // 2
    for j in range(d):
        columns[starts[j]] = 1.0
        for i in range(j, d):
            row = i * (i + 1) // 2
            _eliminate(columns, starts[j] + i - j, S, row + j, columns, starts[j], i - j, S, row + i)
    inverses, minus = np.zeros_like(S), np.full((1, S.shape[1]), -1.0)
    for i in range(d):
        for j in range(i + 1):
            at = i * (i + 1) // 2 + j
            _eliminate(inverses, at, columns, starts[i], columns, starts[j] + i - j, d - i, minus, 0)
    return inverses


def _elimination(typing: Any, X: Any, x: Any, A: Any, a: Any, B: Any, b: Any, count: Any, C: Any, c: Any) -> Any:
    """X[x] = (X[x] - (A[a : a + count] * B[b : b + count]).sum(axis=0)) * C[c], for arrays of the same lanes.

    It is written in LLVM's terms, since numba would keep the sum in memory and not in registers.
    """
    rows, index = types.float64[:, ::1], types.intp

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        X, A, B, C = (context.make_array(rows)(context, builder, arguments[i]) for i in (0, 2, 4, 7))
        x, a, b, count, c = (arguments[i] for i in (1, 3, 5, 6, 8))
        vector, lanes = ir.VectorType(ir.DoubleType(), LANES), builder.extract_value(X.shape, 1)

        def place(array: Any, row: Any) -> Any:
            offset = builder.add(builder.mul(row, lanes), lane)
            return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())

        def load(array: Any, row: Any) -> Any:
            return builder.load(place(array, row), align=8)

        total = cgutils.alloca_once(builder, vector)
        with cgutils.for_range_slice(builder, lanes.type(0), lanes, lanes.type(LANES)) as (lane, _):
            builder.store(load(X, x), total)
            with cgutils.for_range(builder, count) as loop:
                factors = load(A, builder.add(a, loop.index)), load(B, builder.add(b, loop.index))
                product = builder.fmul(*factors, flags=["contract"])
                builder.store(builder.fsub(builder.load(total), product, flags=["contract"]), total)
            builder.store(builder.fmul(builder.load(total), load(C, c)), place(X, x), align=8)

    return types.void(rows, index, rows, index, rows, index, index, rows, index), generate


_eliminate: Any = intrinsic(_elimination)
