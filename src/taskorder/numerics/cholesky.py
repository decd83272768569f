"""Many small positive definite systems at once.

A matrix is packed: its lower triangle, by rows. The systems lie along the last axis, in lanes that are
padded to a multiple of LANES, so that one vector instruction serves several.
"""

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.numerics.compiled import inner, kernel
from taskorder.numerics.simd import LANES, gather, load, root, spread, store
from taskorder.numerics.tiled import eight, strips_for


@kernel
def in_lanes(matrix: Floats, rows: Ints) -> Floats:
    """These rows as lanes. The last is repeated as padding."""
    found = np.empty((matrix.shape[1], strips_for(len(rows)) * LANES))
    for t in range(0, len(rows), LANES):
        some = eight(rows, t)
        for at in range(len(found)):
            store(found, at, t, gather(matrix, some, at))
    return found


@kernel
def solve_all(S: Floats, z: Floats) -> tuple[Floats, Floats]:
    """log det S and r' S^-1 r. `z` goes from r to S^-1 r, and S to its Cholesky factor with the diagonal inverted."""
    d, n = z.shape
    found = np.zeros((3, n))
    for t in range(0, n, LANES):
        product, surprise = spread(1.0), spread(0.0)
        for j in range(d):
            row = j * (j + 1) // 2
            pivot, right = load(S, row + j, t), load(z, j, t)
            for e in range(j):
                entry = load(S, row + e, t)
                pivot, right = pivot - entry * entry, right - entry * load(z, e, t)
            scale = 1.0 / root(pivot)
            store(S, row + j, t, scale)
            store(z, j, t, right * scale)
            product, surprise = product * pivot, surprise + right * scale * (right * scale)
            for i in range(j + 1, d, 4):
                _four_rows(S, t, i, j, d - 1)
            if j % 4 == 3 or j == d - 1:  # a logarithm for every four pivots, whose product cannot overflow
                store(found, 2, t, product)
                product = spread(1.0)
                for lane in range(t, t + LANES):
                    found[0, lane] += np.log(found[2, lane])
        store(found, 1, t, surprise)
        for i in range(d - 1, -1, -1):
            row = i * (i + 1) // 2
            solved = load(z, i, t) * load(S, row + i, t)
            store(z, i, t, solved)
            for e in range(i):
                store(z, e, t, load(z, e, t) - load(S, row + e, t) * solved)
    return found[0], found[1]


@inner
def _four_rows(S: Floats, t: int, i: int, j: int, last: int) -> None:
    """The factor's column j, in four rows from i, whose sums then need not wait for one another."""
    a, b, c, d = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
    a, b, c, d, row = a * (a + 1) >> 1, b * (b + 1) >> 1, c * (c + 1) >> 1, d * (d + 1) >> 1, j * (j + 1) >> 1
    w, x, y, z = load(S, a + j, t), load(S, b + j, t), load(S, c + j, t), load(S, d + j, t)
    for e in range(j):
        entry = load(S, row + e, t)
        w, x = w - load(S, a + e, t) * entry, x - load(S, b + e, t) * entry
        y, z = y - load(S, c + e, t) * entry, z - load(S, d + e, t) * entry
    scale = load(S, row + j, t)
    store(S, a + j, t, w * scale)
    store(S, b + j, t, x * scale)
    store(S, c + j, t, y * scale)
    store(S, d + j, t, z * scale)


@kernel
def invert_all(S: Floats, d: int) -> Floats:
    """The inverses of the matrices that `solve_all` was given, from the factors that it left."""
    W, inverses = np.empty((len(S), LANES)), np.empty(S.shape)  # W is a factor's inverse
    for t in range(0, S.shape[1], LANES):
        for i in range(d):
            row = i * (i + 1) // 2
            for j in range(i + 1):
                value = spread(1.0 if i == j else 0.0)
                for e in range(j, i):
                    value -= load(S, row + e, t) * load(W, e * (e + 1) // 2 + j, 0)
                store(W, row + j, 0, value * load(S, row + i, t))
        for i in range(d):
            for j in range(i + 1):
                value = spread(0.0)
                for e in range(i, d):
                    value += load(W, e * (e + 1) // 2 + i, 0) * load(W, e * (e + 1) // 2 + j, 0)
                store(inverses, i * (i + 1) // 2 + j, t, value)
    return inverses
