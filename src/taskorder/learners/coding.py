"""Sparse coding of many tasks on many bases: one matrix product, then many tiny exact lassos.

Inside the learner a basis is held as its transpose, k by d, so that flattening it gives vec(L).
"""

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.compiled import kernel

JITTER = 1e-10  # on the Gram matrix's diagonal, as in the ELLA authors' release
WORKSPACE = 2**21  # numbers held at once: more bases than fit are taken in turns


@kernel
def code_tasks(bases: Floats, D: Floats, D_theta: Floats, tasks: Ints, mu: float) -> tuple[Floats, Floats]:
    """Codes (bases, tasks, k) that minimise mu |s|_1 + s'L'DLs - 2 s'L'D theta, and those minima."""
    n_bases, k, d = bases.shape
    codes, minima = np.zeros((n_bases, len(tasks), k)), np.zeros((n_bases, len(tasks)))
    D, D_theta = _rows(D, tasks), _rows(D_theta, tasks)
    turn = max(1, WORKSPACE // (k * k * max(D.shape[1], len(tasks))))
    for start in range(0, n_bases, turn):
        part = bases[start : start + turn]
        grams = np.dot(_outer_products(part), D.T)
        targets = np.dot(part.reshape(-1, d), D_theta.T)
        _lassos(grams, targets, mu, start, codes, minima)
    return codes, minima


@kernel
def quadratic_forms(D: Floats, tasks: Ints, vectors: Floats) -> Floats:
    """v' D v for each task and its vector."""
    products, forms = _outer_products(vectors.reshape(len(tasks), 1, vectors.shape[1])), np.empty(len(tasks))
    for i, task in enumerate(tasks):
        forms[i] = np.dot(products[i], D[task])
    return forms


@kernel
def total_losses(
    bases: Floats, codes: Floats, D: Floats, D_theta: Floats, theta_D_theta: Floats, tasks: Ints, mu: float
) -> Floats:
    """For each basis, the tasks' summed loss at fixed codes. The tasks are summed first, once for all bases."""
    n_bases, k, _ = bases.shape
    pairs = _outer_products(codes.reshape(len(tasks), 1, k))
    summed, b = np.dot(pairs.T, _rows(D, tasks)).ravel(), np.dot(codes.T, _rows(D_theta, tasks)).ravel()
    totals = mu * np.abs(codes).sum() + theta_D_theta[tasks].sum() - 2 * np.dot(bases.reshape(n_bases, -1), b)
    for c in range(n_bases):
        totals[c] += np.dot(_outer_products(bases[c : c + 1]).ravel(), summed)
    return totals


@kernel
def _rows(matrix: Floats, rows: Ints) -> Floats:
    """matrix[rows], several times faster than numba's own indexing."""
    taken = np.empty((len(rows), matrix.shape[1]))
    for i, row in enumerate(rows):
        for j in range(matrix.shape[1]):
            taken[i, j] = matrix[row, j]
    return taken


@kernel
def _outer_products(bases: Floats) -> Floats:
    """For each basis and pair of components u, v: the row whose product with a packed D is u'Dv."""
    n_bases, k, d = bases.shape
    products = np.empty((n_bases * k * (k + 1) // 2, d * (d + 1) // 2))
    row = 0
    for c in range(n_bases):
        for a in range(k):
            for b in range(a + 1):
                at = np.uint64(0)  # unsigned, so that the inner loop needs no check for a negative index
                for i in range(d):
                    u, v = bases[c, a, i], bases[c, b, i]
                    for j in range(i):
                        products[row, at + np.uint64(j)] = u * bases[c, b, j] + v * bases[c, a, j]
                    products[row, at + np.uint64(i)] = u * v
                    at += np.uint64(i + 1)
                row += 1
    return products


@kernel
def _lassos(grams: Floats, targets: Floats, mu: float, start: int, codes: Floats, minima: Floats) -> None:
    """Solve every lasso. A task's signs on one basis are nearly always its signs on the next."""
    _, n, k = codes.shape
    packed = k * (k + 1) // 2
    signs, code, factor, settled = np.zeros((k, n)), np.zeros((k, n)), np.empty((packed, n)), np.zeros(n)
    gram, work, active = np.empty((k, k)), np.empty((k + 4, k)), np.empty(k, np.int64)
    for c in range(len(targets) // k):
        gram_c, target_c = grams[c * packed : (c + 1) * packed], targets[c * k : (c + 1) * k]
        if c == 0:  # no earlier basis: guess the signs of the unpenalised solution
            _try_signs(gram_c, target_c, 0.0, np.ones((k, n)), factor, code, settled)
            signs = np.sign(code)
        _try_signs(gram_c, target_c, mu / 2, signs, factor, code, settled)
        _finish(gram_c, target_c, mu / 2, signs, code, settled, gram, work, active)
        for a in range(k):
            for t in range(n):
                codes[start + c, t, a] = code[a, t]
            for t in range(n):
                minima[start + c, t] -= code[a, t] * (target_c[a, t] - mu / 2 * signs[a, t])


@kernel
def _try_signs(
    gram: Floats, target: Floats, half: float, signs: Floats, factor: Floats, code: Floats, settled: Floats
) -> None:
    """Solve for all tasks at once as if the signs were right; `settled` is 1 where that is the optimum.

    Tasks lie along the last axis, so that every inner loop is vectorised. `factor` is LDL', with
    1 / D on its diagonal, and 0 there for a component that is left out.
    """
    k, n = signs.shape
    for a in range(k):
        row = a * (a + 1) // 2
        for b in range(a + 1):
            other = b * (b + 1) // 2
            for t in range(n):
                code[0, t] = gram[row + b, t]
            for e in range(b):
                pivot = e * (e + 3) // 2
                for t in range(n):
                    code[0, t] -= factor[row + e, t] * factor[other + e, t] * factor[pivot, t]
            if b < a:
                for t in range(n):
                    factor[row + b, t] = code[0, t]
            else:
                for t in range(n):
                    factor[row + a, t] = abs(signs[a, t]) / (max(code[0, t], 0.0) + JITTER)
    for a in range(k):
        row = a * (a + 1) // 2
        for t in range(n):
            settled[t] = target[a, t] - half * signs[a, t]
        for e in range(a):
            for t in range(n):
                settled[t] -= factor[row + e, t] * code[e, t]
        for t in range(n):
            code[a, t] = settled[t] * factor[row + a, t]
    for a in range(k - 1, 0, -1):
        for e in range(a):
            entry, pivot = a * (a + 1) // 2 + e, e * (e + 3) // 2
            for t in range(n):
                code[e, t] -= factor[entry, t] * factor[pivot, t] * code[a, t]
    for t in range(n):
        settled[t] = 1.0
    for a in range(k):
        for t in range(n):
            factor[0, t] = target[a, t]
        for b in range(k):
            entry = max(a, b) * (max(a, b) + 1) // 2 + min(a, b)
            for t in range(n):
                factor[0, t] -= gram[entry, t] * code[b, t]
        for t in range(n):
            holds = (code[a, t] * signs[a, t] > 0) | ((signs[a, t] == 0) & (abs(factor[0, t]) <= half))
            settled[t] *= holds


@kernel
def _finish(
    grams: Floats,
    targets: Floats,
    half: float,
    signs: Floats,
    codes: Floats,
    settled: Floats,
    gram: Floats,
    work: Floats,
    active: Ints,
) -> None:
    """The exact active-set method, for each task that is not settled.

    Solve on the active components; if a sign would flip, stop at that zero and drop the component;
    otherwise admit the component that most breaks the optimality condition. Every move lowers the
    objective, so only rounding can make it circle, and the limit on moves ends that at the optimum.
    """
    k, n = signs.shape
    code, sign, goal, pivot = k, k + 1, k + 2, k + 3  # rows of `work`, below the k rows of the factor
    for t in range(n):
        if settled[t]:
            continue
        for a in range(k):
            for b in range(a + 1):
                gram[a, b] = gram[b, a] = grams[a * (a + 1) // 2 + b, t]
            kept = codes[a, t] * signs[a, t] > 0
            work[code, a], work[sign, a] = (codes[a, t], signs[a, t]) if kept else (0.0, 0.0)
        for _ in range(20 * k + 20):
            size = 0
            for a in range(k):
                active[size] = a
                size += work[sign, a] != 0
            for i in range(size):
                a = active[i]
                diagonal, right = gram[a, a], targets[a, t] - half * work[sign, a]
                for j in range(i):
                    value = gram[a, active[j]]
                    for e in range(j):
                        value -= work[i, e] * work[j, e] * work[pivot, e]
                    work[i, j] = value
                    diagonal -= value * value * work[pivot, j]
                    right -= value * work[goal, j]
                work[pivot, i] = 1 / (max(diagonal, 0.0) + JITTER)
                work[goal, i] = right * work[pivot, i]
            for i in range(size - 1, 0, -1):
                for j in range(i):
                    work[goal, j] -= work[i, j] * work[pivot, j] * work[goal, i]

            reach, dropped = 1.0, -1
            for i in range(size):
                a = active[i]
                if work[goal, i] * work[sign, a] < 0:
                    zero_at = work[code, a] / (work[code, a] - work[goal, i])
                    if zero_at <= reach:
                        reach, dropped = zero_at, a
            for i in range(size):
                work[code, active[i]] = (1 - reach) * work[code, active[i]] + reach * work[goal, i]
            if dropped >= 0:
                work[code, dropped] = work[sign, dropped] = 0.0
                continue

            strongest, admitted = half, -1
            for a in range(k):
                if work[sign, a] == 0:
                    pull = targets[a, t]
                    for b in range(k):
                        pull -= gram[a, b] * work[code, b]
                    if abs(pull) > abs(strongest):
                        strongest, admitted = pull, a
            if admitted < 0:
                break
            work[sign, admitted] = np.sign(strongest)
        for a in range(k):
            codes[a, t], signs[a, t] = work[code, a], work[sign, a]
