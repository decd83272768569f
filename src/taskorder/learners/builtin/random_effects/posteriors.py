"""Posteriors of many tasks' weights under one prior, and the prior that fits them best.

Symmetric matrices are packed. A task's evidence is one row: H = X'X, h = X'y, y'y and the number of
rows. Its moments are one row too: C + w w', w, the expected squared error, the number of rows, and 1.
So one sum of moments holds all that the M step needs.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.numerics.cholesky import in_lanes, invert_all, solve_all
from taskorder.numerics.compiled import kernel
from taskorder.numerics.packed import packed_index

SINGULAR = "The weights' covariance is singular or non-finite. Scale the data, or raise nu or tau."


class Prior(NamedTuple):
    """m, S^-1, S^-1 m, log det S and v."""

    mean: Floats
    precision: Floats
    pull: Floats
    log_det: float
    noise: float

    @property
    def covariance(self) -> Floats:
        return cast(Floats, np.linalg.inv(self.precision[packed_index(len(self.mean))]))


class Posteriors(NamedTuple):
    """Each task's w, and minus its log marginal likelihood."""

    weights: Floats
    losses: Floats


def maximise(total: Floats, d: int, nu: float, tau: float, learns_noise: bool) -> Prior:
    """The M step, from the sum of the tasks' moments. With no task it gives m = 0, S = tau I and v = 1."""
    mean, precision, pull, log_det = _mean_and_precision(total, d, nu, tau)
    noise = (total.item(-3) + 1) / (total.item(-2) + 1) if learns_noise else 1.0
    if not (math.isfinite(log_det) and 0 < noise < math.inf):
        raise TaskOrderError(SINGULAR)
    return Prior(mean, precision, pull, log_det, noise)


@kernel
def posteriors(
    evidence: Floats, count: int, mean: Floats, precision: Floats, pull: Floats, log_det: float, noise: float
) -> tuple[Floats, Floats]:
    """The fields of `Posteriors` for `count` tasks, from their evidence in lanes and the fields of the prior."""
    P, w = _systems(evidence, precision, pull, noise)
    log_det_P, explained = solve_all(P, w)
    shared, per_row = log_det + np.dot(mean, pull), np.log(2 * np.pi * noise)
    losses = (shared + log_det_P - explained + evidence[-2] / noise + per_row * evidence[-1]) / 2
    return w.T[:count].copy(), losses[:count]


@kernel
def moments(evidence: Floats, tasks: Ints, precision: Floats, pull: Floats, noise: float) -> Floats:
    """The expected squared error is |y - X w|^2 + trace(H C) = y'y - 2 h'w + trace(H (C + w w'))."""
    evidence, packed, d = in_lanes(evidence, tasks), len(precision), len(pull)
    P, w = _systems(evidence, precision, pull, noise)
    solve_all(P, w)
    second, error, lanes = invert_all(P, d), evidence[-2].copy(), w.shape[1]
    for i in range(d):
        for j in range(i + 1):
            at, times = i * (i + 1) // 2 + j, 1.0 if i == j else 2.0
            for t in range(lanes):
                second[at, t] += w[i, t] * w[j, t]
                error[t] += times * evidence[at, t] * second[at, t]
        for t in range(lanes):
            error[t] -= 2 * evidence[packed + i, t] * w[i, t]
    found = np.empty((len(tasks), packed + d + 3))
    for t in range(len(tasks)):
        for at in range(packed):
            found[t, at] = second[at, t]
        for i in range(d):
            found[t, packed + i] = w[i, t]
        found[t, -3], found[t, -2], found[t, -1] = error[t], evidence[-1, t], 1.0
    return found


@kernel
def exchanged(total: Floats, old: Floats, tasks: Ints, new: Floats) -> Floats:
    """The total, with the first rows of `new` in the place of these tasks' `old` moments."""
    total = total.copy()
    for i, task in enumerate(tasks):
        for at in range(len(total)):
            total[at] += new[i, at] - old[task, at]
    return total


@kernel
def _systems(evidence: Floats, precision: Floats, pull: Floats, noise: float) -> tuple[Floats, Floats]:
    """H / v + S^-1 and h / v + S^-1 m, in lanes."""
    packed, lanes, weight = len(precision), evidence.shape[1], 1 / noise
    P, b = np.empty((packed, lanes)), np.empty((len(pull), lanes))
    for at, value in enumerate(precision):
        for t in range(lanes):
            P[at, t] = evidence[at, t] * weight + value
    for i, value in enumerate(pull):
        for t in range(lanes):
            b[i, t] = evidence[packed + i, t] * weight + value
    return P, b


@kernel
def _mean_and_precision(total: Floats, d: int, nu: float, tau: float) -> tuple[Floats, Floats, Floats, float]:
    """m, S^-1, S^-1 m and log det S, by Gauss-Jordan elimination, which needs no pivoting for such a matrix.

    Since sum w = (T + 1) m, sum ((w - m)(w - m)' + C) + m m' = sum (C + w w') - (T + 1) m m'.
    """
    packed, count = d * (d + 1) // 2, total[-1]
    mean, S = total[packed : packed + d] / (count + 1), np.empty((d, d))
    for i in range(d):
        for j in range(i + 1):
            scatter = total[i * (i + 1) // 2 + j] - (count + 1) * mean[i] * mean[j]
            S[i, j] = S[j, i] = (scatter + (nu * tau if i == j else 0.0)) / (count + nu)
    log_det, row = 0.0, np.empty(d)
    for e in range(d):
        pivot, S[e, e] = S[e, e], 1.0
        log_det += np.log(pivot)
        for j in range(d):
            row[j] = S[e, j] / pivot
        for i in range(d):
            factor, S[i, e] = S[i, e], 0.0
            for j in range(d):
                S[i, j] -= factor * row[j]
        for j in range(d):
            S[e, j] = row[j]
    precision = np.empty(packed)
    for i in range(d):
        for j in range(i + 1):
            precision[i * (i + 1) // 2 + j] = S[i, j] = S[j, i] = (S[i, j] + S[j, i]) / 2
    return mean, precision, np.dot(S, mean), log_det
