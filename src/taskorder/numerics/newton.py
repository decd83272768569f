"""One task's penalised least squares or logistic regression, by Newton's method. The bias is the last weight."""

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.numerics.compiled import inner, kernel, part
from taskorder.numerics.dense import diagonal, entry, factorise, invert, solve
from taskorder.numerics.simd import LANES, load, spread, store, total
from taskorder.numerics.tiled import aligned, new_strips, product, strips_for

TOLERANCE = 1e-12  # on the change in any row's probability
STEPS = 200
ROWS = 256  # that are multiplied at once, so that they stay in the cache


@kernel
def fit(
    X: Floats, y: Floats, logistic: bool, penalty: Floats, centre: Floats, theta: Floats, D: Floats, D_inverse: Floats
) -> float:
    """Fills theta, and the packed D and its inverse unless they are empty. Gives log det D, if so, or else 0.

    A fit that fails gives a number that is not finite.
    """
    (n, d), rows = (len(y), len(theta)), _with_bias(X)
    at, trial = np.zeros(len(rows) * LANES), np.zeros(len(rows) * LANES)
    p, previous, gradient = np.zeros(n), np.full(n, np.inf), np.empty(len(at))
    for j in range(d if logistic else 0):
        at[j] = centre[j]
    value = _log_loss(rows, y, at, penalty, centre, p) if logistic else 0.0
    for _ in range(STEPS if logistic else 1):
        if not _has_moved(p, previous):
            break
        H = _hessian(rows, p, logistic, penalty)
        if not abs(factorise(H, d)) < np.inf:
            return np.nan
        _gradient(rows, p, y, at, penalty, centre, gradient)
        step, ceiling, share = solve(H, d, gradient[:d]), value * (1 + 1e-9), 1.0
        while share == 1.0 or value > ceiling:  # a step that overshoots is halved
            for j in range(d):
                trial[j] = at[j] - share * step[j]
            value, share = _log_loss(rows, y, trial, penalty, centre, p) if logistic else 0.0, share / 2
        at, trial = trial, at
    for j in range(d):
        theta[j] = at[j]
        if not abs(at[j]) < np.inf:
            return np.nan
    if not len(D):
        return 0.0
    H, count = _hessian(rows, p, logistic, penalty), 2.0 * n if logistic else 1.0 * n
    _pack(H, d, 1 / count, D)
    log_det = factorise(H, d) - d * np.log(count)
    _pack(invert(H, d), d, count, D_inverse)
    return log_det


@part
def _with_bias(X: Floats) -> Floats:
    """In strips."""
    n, features = X.shape
    rows = new_strips(strips_for(features + 1), n)
    for r in range(n):
        for s in range(features // LANES):
            store(rows[s], r, 0, load(X, r, s * LANES))
        for lane in range(LANES):
            j = features // LANES * LANES + lane
            rows[-1, r, lane] = X[r, j] if j < features else 1.0 * (j == features)
    return rows


@inner
def _has_moved(p: Floats, previous: Floats) -> bool:
    """`previous` becomes p."""
    moved = False
    for r in range(len(p)):
        moved |= abs(p[r] - previous[r]) > TOLERANCE
        previous[r] = p[r]
    return moved


@part
def _log_loss(rows: Floats, y: Floats, theta: Floats, penalty: Floats, centre: Floats, p: Floats) -> float:
    """With the penalty. Fills each row's probability."""
    value, weights = 0.0, theta.reshape((-1, LANES))
    for r in range(len(y)):
        parts = spread(0.0)
        for s in range(len(rows)):
            parts += load(rows[s], r, 0) * load(weights, s, 0)
        margin = total(parts)
        odds = np.exp(-abs(margin))
        p[r] = (1.0 if margin >= 0 else odds) / (1 + odds)
        value += max((1 - 2 * y[r]) * margin, 0.0) + np.log1p(odds)
    for j in range(len(penalty)):
        value += penalty[j] * (theta[j] - centre[j]) ** 2 / 2
    return value


@part
def _gradient(rows: Floats, p: Floats, y: Floats, theta: Floats, penalty: Floats, centre: Floats, out: Floats) -> None:
    for s in range(len(rows)):
        strip, summed = rows[s], spread(0.0)
        for r in range(len(y)):
            summed += (p[r] - y[r]) * load(strip, r, 0)
        store(out.reshape((-1, LANES)), s, 0, summed)
    for j in range(len(penalty)):
        out[j] += penalty[j] * (theta[j] - centre[j])


@part
def _hessian(rows: Floats, p: Floats, logistic: bool, penalty: Floats) -> Floats:
    H, weighted = diagonal(len(penalty), 0.0), aligned(ROWS, LANES)
    for start in range(0, len(p), ROWS):
        count = min(ROWS, len(p) - start)
        for s in range(len(rows)):
            strip, sums = rows[s][start:], H[s]
            for r in range(count):
                store(weighted, r, 0, load(strip, r, 0) * (p[start + r] * (1 - p[start + r]) if logistic else 1.0))
            for earlier in range(s + 1):
                for i, row in enumerate(product(rows[earlier][start:], weighted, 0, count, None)):
                    store(sums, earlier * LANES + i, 0, load(sums, earlier * LANES + i, 0) + row)
    for j in range(len(penalty)):
        H[j // LANES, j, j % LANES] += penalty[j]
    return H


@inner
def _pack(M: Floats, d: int, factor: float, out: Floats) -> None:
    for i in range(d):
        for j in range(i + 1):
            out[i * (i + 1) // 2 + j] = factor * entry(M, j, i)
