"""One positive definite matrix M, in strips: its Cholesky factor, a solution, and its inverse.

M is padded with the identity to whole strips, and only its upper triangle is read. It must be zero outside diagonal
blocks of the side `block`, which may be its own: the work on those zeros is left out.
"""

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.numerics.compiled import inner, part
from taskorder.numerics.simd import LANES, Lanes, item, load, spread, store, total
from taskorder.numerics.tiled import aligned, new_strips, product, put, strips_for


@part
def diagonal(side: int, value: float) -> Floats:
    """value * I, to which the rest of a matrix can be added."""
    strips = strips_for(side)
    M = new_strips(strips, strips * LANES)
    for s in range(strips):
        strip = M[s]
        for row in range((s + 1) * LANES):
            store(strip, row, 0, 0.0)
        for lane in range(LANES):
            strip[s * LANES + lane, lane] = value if s * LANES + lane < side else 1.0
    return M


@inner
def entry(M: Floats, row: int, column: int) -> float:
    at, lanes = np.uint64(column), np.uint64(LANES)  # unsigned numbers need no test for a negative index
    return M[at // lanes, np.uint64(row), at % lanes]


@part
def factorise(M: Floats, block: int) -> float:
    """M becomes U, where U'U = M, with its diagonal inverted. Gives log det M, which is not finite if that fails."""
    tile, log_det = aligned(LANES, LANES), 0.0
    for s in range(len(M)):
        strip, top = M[s], s * LANES
        first = top // block * block
        for earlier in range(first // LANES, s):
            _substitute(M[earlier], earlier * LANES, strip, first)
        put(tile, 0, 0, product(strip, strip, first, top, None))
        for lane in range(LANES):
            row = load(strip, top + lane, 0) - load(tile, lane, 0)
            for e in range(top, top + lane):
                row -= item(strip, e, lane) * load(strip, e, 0)
            store(tile, lane, 0, row)
            scale = 1 / np.sqrt(tile[lane, lane])
            store(strip, top + lane, 0, row * scale)
            strip[top + lane, lane] = scale
            log_det -= 2 * np.log(scale)
    return log_det


@part
def solve(U: Floats, block: int, b: Floats) -> Floats:
    """M^-1 b."""
    y, x = aligned(U.shape[1], LANES), np.zeros((len(U), LANES))
    for row in range(len(y)):
        store(y, row, 0, b[row] if row < len(b) else 0.0)
    for s in range(len(U)):
        _substitute(U[s], s * LANES, y, s * LANES // block * block)
    for row in range(len(b) - 1, -1, -1):
        own, known = row // LANES, spread(0.0)
        for s in range(_end(U, block, row) - 1, own - 1, -1):
            known += load(U[s], row, 0) * load(x, s, 0)
        x[own, row % LANES] = (y[row, 0] - total(known)) * U[own, row, row % LANES]
    return x.reshape(-1)[: len(b)]


@part
def invert(U: Floats, block: int) -> Floats:
    """The upper triangle of M^-1 = W'W, where W = U'^-1. It takes the place of U."""
    W = new_strips(len(U), U.shape[1])
    for s in range(len(U)):
        strip, top, end = W[s], s * LANES, _end(U, block, (s + 1) * LANES - 1)
        for row in range(top, end * LANES):
            store(strip, row, 0, 0.0)
        for lane in range(LANES):
            strip[top + lane, lane] = 1.0
        for later in range(s, end):
            _substitute(U[later], later * LANES, strip, top)
    for s in range(len(U)):
        for earlier in range(s + 1):
            end = _end(U, block, (earlier + 1) * LANES - 1)
            put(U[s], earlier * LANES, 0, product(W[earlier], W[s], s * LANES, end * LANES, None))
    return U


@inner
def _end(U: Floats, block: int, column: int) -> int:
    """How many strips it takes to hold the diagonal block of this column."""
    return min(len(U), strips_for((column // block + 1) * block))


@inner
def _substitute(factor: Floats, top: int, strip: Floats, first: int) -> None:
    """LANES rows of the solution of U'X = B, in the place of B's. `factor` is U's strip from the column `top`.

    `known` is what the rows found so far give to each of these. It stays in registers once the loops are unrolled.
    """
    known = product(factor, strip, first, top, None)
    for i in range(LANES):
        row = (load(strip, top + i, 0) - known[0]) * item(factor, top + i, i)
        store(strip, top + i, 0, row)
        known = _shifted(known, factor, top + i, i, row)


@inner
def _shifted(known: tuple[Lanes, ...], factor: Floats, at: int, i: int, row: Lanes) -> tuple[Lanes, ...]:
    """Without the first, and with the part of one more row."""
    _, b, c, d, e, f, g, h = known
    b, c = b + item(factor, at, min(i + 1, 7)) * row, c + item(factor, at, min(i + 2, 7)) * row
    d, e = d + item(factor, at, min(i + 3, 7)) * row, e + item(factor, at, min(i + 4, 7)) * row
    f, g = f + item(factor, at, min(i + 5, 7)) * row, g + item(factor, at, min(i + 6, 7)) * row
    return b, c, d, e, f, g, h + item(factor, at, 7) * row, h
