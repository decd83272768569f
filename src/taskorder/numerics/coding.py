"""Sparse coding of many tasks on many bases: one matrix product, then many tiny exact lassos.

Inside the learner a basis is held as its transpose, k by d, so that flattening it gives vec(L).
"""

import numpy as np

from taskorder.core.arrays import UNWANTED, Floats, Ints
from taskorder.core.limits import NARROW
from taskorder.numerics.compiled import inner, kernel, part
from taskorder.numerics.lasso import minimise, work_rows
from taskorder.numerics.packed import packed_times
from taskorder.numerics.simd import LANES, load, store
from taskorder.numerics.tiled import aligned, as_columns, product, put, without_zeros


def best_codes(bases: Floats, D: Floats, D_theta: Floats, tasks: Ints, mu: float) -> Floats:
    """The codes that minimise mu |s|_1 + s'L'DLs - 2 s'L'D theta: (tasks, k) for a basis, or for each of several."""
    codes = np.empty((*bases.shape[:-2], len(tasks), bases.shape[-2]))
    _code_at_any_width(bases, D, D_theta, tasks, mu, codes.ravel(), UNWANTED)
    return codes


def least_losses(bases: Floats, D: Floats, D_theta: Floats, tasks: Ints, mu: float) -> Floats:
    """Those minima, as (bases, tasks)."""
    minima = np.empty((len(bases), len(tasks)))
    _code_at_any_width(bases, D, D_theta, tasks, mu, UNWANTED, minima.ravel())
    return minima


def _code_at_any_width(bases: Floats, D: Floats, D_theta: Floats, tasks: Ints, mu: float, *out: Floats) -> None:
    """Fill the codes or the minima.

    The kernel first copies the tasks' D into lanes. For few tasks of many features that is nearly all of its time, so
    it then gets each task's problem as it is on one basis, where it has only k dimensions.
    """
    k, d = bases.shape[-2:]
    if d <= NARROW + 1 or not 0 < len(tasks) <= LANES:
        _code(bases.ravel(), k, D, D_theta, tasks, mu, *out)
        return
    bases = bases.reshape(-1, k, d)
    rows, columns = np.tril_indices(k)
    for basis, *own_out in zip(bases, *(np.split(each, len(bases)) for each in out), strict=True):
        D_L = packed_times(D, tasks.repeat(k), np.tile(basis, (len(tasks), 1))).reshape(-1, k, d)
        grams = np.ascontiguousarray((D_L @ basis.T)[:, rows, columns])
        _code(np.eye(k).ravel(), k, grams, D_theta[tasks] @ basis.T, np.arange(len(tasks)), mu, *own_out)


@kernel
def _code(
    bases: Floats, k: int, D: Floats, D_theta: Floats, tasks: Ints, mu: float, codes: Floats, minima: Floats
) -> None:
    """Tasks lie in lanes. A task's signs on one basis are nearly always its signs on the next."""
    components, n, pairs = bases.reshape((-1, D_theta.shape[1])), len(tasks), k * (k + 1) // 2
    D, D_theta = as_columns(D, tasks), as_columns(D_theta, tasks)
    (places, counts), lanes, live = without_zeros(D), len(D) * LANES, np.empty(len(D), np.int64)
    held = aligned(2 * k + work_rows(k), lanes)
    signs, code, work = held[:k], held[k : 2 * k], held[2 * k :]
    for start in range(0, len(components) // k, LANES):
        some = components[start * k : (start + LANES) * k]
        grams, targets = _grams(some, k, D, places, counts), _targets(some, D_theta)
        for c in range(len(some) // k):
            minimise(grams[c * pairs :], targets[c * k :], mu / 2, start + c > 0, signs, code, work, live)
            if len(codes):
                _copy_codes(code, n, codes[(start + c) * n * k :])
            else:
                _copy_minima(code, targets[c * k :], signs, mu / 2, minima[(start + c) * n : (start + c + 1) * n])


@inner
def _copy_codes(code: Floats, n: int, out: Floats) -> None:
    for a in range(len(code)):
        for t in range(n):
            out[np.uint64(t * len(code) + a)] = code[a, t]


@inner
def _copy_minima(code: Floats, target: Floats, signs: Floats, half: float, out: Floats) -> None:
    for t in range(len(out)):
        out[t] = 0.0
    for a in range(len(code)):
        for t in range(len(out)):
            out[t] -= code[a, t] * (target[a, t] - half * signs[a, t])


@part
def _grams(components: Floats, k: int, D: Floats, places: Ints, counts: Ints) -> Floats:
    """u'Dv, with a row for each basis and each pair of its components. D comes without its zeros."""
    rows = len(components) * (k + 1) // 2
    left, right, row = np.empty(rows, np.int64), np.empty(rows, np.int64), 0
    for a in range(len(components)):
        for b in range(a - a % k, a + 1):
            left[row], right[row], row = a, b, row + 1
    U, V = as_columns(components, left), as_columns(components, right)
    grams, outer = aligned(len(U) * LANES, len(D) * LANES), aligned(D.shape[1], LANES)
    for r in range(len(U)):
        u, v = U[r], V[r]
        for i in range(len(u)):
            at, u_i, v_i = i * (i + 1) // 2, load(u, i, 0), load(v, i, 0)
            for j in range(i):
                store(outer, at + j, 0, u_i * load(v, j, 0) + v_i * load(u, j, 0))
            store(outer, at + i, 0, u_i * v_i)
        for s in range(len(D)):
            put(grams, r * LANES, s * LANES, product(outer, D[s], 0, counts[s], places[s]))
    return grams


@part
def _targets(components: Floats, D_theta: Floats) -> Floats:
    """u'D theta, with a row for each component."""
    U = as_columns(components, np.arange(len(components)))
    targets = aligned(len(U) * LANES, len(D_theta) * LANES)
    for r in range(len(U)):
        for s in range(len(D_theta)):
            put(targets, r * LANES, s * LANES, product(U[r], D_theta[s], 0, U.shape[1], None))
    return targets
