"""The linear system of the basis, M vec(L) = b with M = A + T lambda I, and what one more task would do to it."""

import functools
import math

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.learners.builtin.ella.sums import Sums
from taskorder.numerics.cholesky import solve_all
from taskorder.numerics.compiled import inner, kernel, part
from taskorder.numerics.dense import diagonal, entry, factorise, invert, solve
from taskorder.numerics.fits import Fits
from taskorder.numerics.simd import LANES, gather, item, load, store
from taskorder.numerics.tiled import aligned, as_columns, eight, new_strips, product, put

SINGULAR = "The basis update is singular or non-finite. Scale the data, or raise lambda or ridge."


def solution(sums: Sums, lam: float) -> tuple[Floats, float, float]:
    """The basis, transposed, with the `log_det` and the `objective` of an outcome."""
    components = np.empty(sums.b.shape)
    log_det, explained = _solve(sums.blocks, sums.b, sums.tasks * lam, components)
    if not math.isfinite(log_det):
        raise TaskOrderError(SINGULAR)
    return components, log_det - components.size * math.log(sums.tasks), (sums.constant - explained) / sums.tasks


class WithNew:
    """The outcomes of adding each of some new tasks, from one factorisation for all.

    With U = s (x) I, a task adds U D U' to M. By Woodbury's identity it moves the solution by M^-1 U z,
    where (D^-1 + U' M^-1 U) z = theta - L s: a system of size d, not kd.
    """

    def __init__(self, sums: Sums, fits: Fits, tasks: Ints, codes: Floats, mu: float, lam: float) -> None:
        self.log_det, self.objective, self._base = np.empty(len(tasks)), np.empty(len(tasks)), np.empty(sums.b.shape)
        out = self._base, self.log_det, self.objective
        self._inverse, self._pushes, finite = _woodbury(
            *sums, fits.theta, fits.D_inverse, fits.log_det_D, tasks, codes, mu, lam, *out
        )
        if not finite:
            raise TaskOrderError(SINGULAR)

    @functools.cached_property
    def bases(self) -> Floats:
        return _moved(self._base, self._inverse, self._pushes, len(self.log_det)).mT

    def __len__(self) -> int:
        return 3

    def __getitem__(self, index: int) -> Floats:
        """An orderer may unpack it, as it may a `WhatIf`."""
        return (self.bases, self.log_det, self.objective)[index]


@kernel
def _solve(blocks: Floats, b: Floats, shift: float, x: Floats) -> tuple[float, float]:
    return _factorised(blocks, b, shift, x)[2:]


@part
def _factorised(blocks: Floats, b: Floats, shift: float, x: Floats) -> tuple[Floats, int, float, float]:
    """Fills x with the solution. Gives the factor of A + shift I, the side of its diagonal blocks, log det and b'x.

    Each of the first k tasks uses one component, so until then only the blocks on the diagonal are not zero.
    """
    k, d = b.shape
    M, block = diagonal(k * d, shift), d
    for j in range(k):
        for m in range(j + 1):
            pair = j * (j + 1) // 2 + m
            if m == j or not _is_zero(blocks[pair]):
                _unpack(blocks, pair, M, m * d, j * d, d)
                block = block if m == j else k * d
    log_det, explained = factorise(M, block), 0.0
    solved = solve(M, block, b.reshape(k * d))
    for j in range(k):
        for i in range(d):
            x[j, i] = solved[j * d + i]
            explained += b[j, i] * x[j, i]
    return M, block, log_det, explained


@inner
def _is_zero(values: Floats) -> bool:
    at = 0
    while at < len(values) and values[at] == 0:
        at += 1
    return at == len(values)


@inner
def _unpack(blocks: Floats, pair: int, M: Floats, top: int, left: int, d: int) -> None:
    """Put a packed block above the diagonal of M, or add it to what is on the diagonal."""
    for j in range(d):
        column, at = M[(left + j) // LANES, top:, (left + j) % LANES], j * (j + 1) // 2
        for i in range(j + 1):
            column[i] += item(blocks, pair, at + i)
        for i in range(j + 1, d if top < left else 0):
            column[i] = item(blocks, pair, i * (i + 1) // 2 + j)


@kernel
def _woodbury(
    blocks: Floats,
    b: Floats,
    constant: float,
    learned: int,
    theta: Floats,
    D_inverse: Floats,
    log_det_D: Floats,
    tasks: Ints,
    codes: Floats,
    mu: float,
    lam: float,
    base: Floats,
    log_dets: Floats,
    objectives: Floats,
) -> tuple[Floats, Floats, bool]:
    """Fills the last three: the solution before, and two outcomes. Gives M^-1, each U z, and whether all is finite.

    With S = D^-1 + U' M^-1 U and r = theta - L s, a task adds log det (D S) to log det M, and mu |s|_1 + r' S^-1 r
    to the least total objective. Tasks lie in lanes.
    """
    n, (k, d), count, finite = len(tasks), b.shape, learned + 1, True
    factor, block, log_det_M, explained = _factorised(blocks, b, count * lam, base)
    inverse = invert(factor, block)
    parts, s = _symmetric_parts(inverse, k, d), as_columns(codes, np.arange(n))
    pushes, log_det_before = new_strips(len(s), k * d), log_det_M - k * d * np.log(count)
    S, z, pairs = aligned(len(parts) * LANES, LANES), aligned(d, LANES), aligned(len(blocks), LANES)
    for g in range(len(s)):
        some, code = eight(tasks, g * LANES), s[g]
        for j in range(k):
            for m in range(j + 1):
                store(pairs, j * (j + 1) // 2 + m, 0, load(code, j, 0) * load(code, m, 0) * (0.5 if j == m else 1.0))
        for r in range(len(parts)):
            put(S, r * LANES, 0, product(parts[r], pairs, 0, len(pairs), None))
        for at in range(blocks.shape[1]):
            store(S, at, 0, load(S, at, 0) + gather(D_inverse, some, at))
        for i in range(d):
            residual = gather(theta, some, i)
            for j in range(k):
                residual -= base[j, i] * load(code, j, 0)
            store(z, i, 0, residual)
        log_det, surprise = solve_all(S, z)
        for j in range(k):
            for i in range(d):
                store(pushes[g], j * d + i, 0, load(code, j, 0) * load(z, i, 0))
        for t in range(g * LANES, min(n, (g + 1) * LANES)):
            size = 0.0
            for j in range(k):
                size += abs(codes[t, j])
            gain = log_det[t % LANES] + log_det_D[tasks[t]] if size else 0.0  # zero codes tie exactly
            log_dets[t], objective = log_det_before + gain, constant - explained + surprise[t % LANES] + mu * size
            objectives[t] = objective / count
            finite &= abs(log_dets[t] + objective) < np.inf
    return inverse, pushes, finite


@part
def _symmetric_parts(inverse: Floats, k: int, d: int) -> Floats:
    """B + B' for each block B of M^-1: a row for each pair, and its packed entries in strips."""
    parts = new_strips((d * (d + 1) // 2 + LANES - 1) // LANES, k * (k + 1) // 2)
    parts[-1] = 0.0
    for j in range(k):
        for m in range(j + 1):
            pair, at = j * (j + 1) // 2 + m, np.uint64(0)
            for i in range(d):
                for e in range(i + 1):
                    one = entry(inverse, m * d + e, j * d + i)
                    other = one if m == j else entry(inverse, m * d + i, j * d + e)
                    parts[at // np.uint64(LANES), np.uint64(pair), at % np.uint64(LANES)] = one + other
                    at += np.uint64(1)
    return parts


@kernel
def _moved(base: Floats, inverse: Floats, pushes: Floats, n: int) -> Floats:
    """Each task's basis, base + M^-1 U z. `inverse` comes as its upper triangle, and is made whole."""
    side, start = base.size, base.reshape(-1)
    for column in range(side):
        strip, lane = inverse[column // LANES], column % LANES
        for row in range(column + 1, side):
            strip[np.uint64(row), lane] = entry(inverse, column, row)
    bases, moves = np.empty((n, side)), aligned(inverse.shape[1], LANES)
    for g in range(len(pushes)):
        for s in range(len(inverse)):
            put(moves, s * LANES, 0, product(inverse[s], pushes[g], 0, side, None))
        for t in range(g * LANES, min(n, (g + 1) * LANES)):
            for i in range(side):
                bases[t, i] = start[i] + item(moves, i, t % LANES)
    return bases.reshape(n, base.shape[0], base.shape[1])
