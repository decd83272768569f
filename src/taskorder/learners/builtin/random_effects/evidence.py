"""What a task's rows say of its weights, as the row that `posteriors` takes."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from taskorder.core.arrays import Floats, Ints, with_bias
from taskorder.core.errors import TaskOrderError
from taskorder.core.tasks import Task
from taskorder.learners.builtin.random_effects.posteriors import SINGULAR, Posteriors, Prior, posteriors
from taskorder.numerics.cholesky import in_lanes
from taskorder.numerics.compiled import kernel

NEWTON_TOLERANCE = 1e-9
NEWTON_STEPS = 200


def of_squares(tasks: Sequence[Task]) -> Floats:
    lower, rows = np.tril_indices(tasks[0].X.shape[1] + 1), []
    for task in tasks:
        X = with_bias(task.X)
        with np.errstate(all="ignore"):
            rows.append(np.concatenate([(X.T @ X)[lower], X.T @ task.y, [task.y @ task.y, len(task)]]))
        if not np.isfinite(rows[-1]).all():
            raise TaskOrderError(f"Task '{task.name}' has values whose squares are non-finite. Scale the data.")
    return np.array(rows)


def at_modes(tasks: Sequence[Task], priors: Iterable[Prior]) -> Iterator[tuple[Floats, Posteriors]]:
    """Under each prior, the log loss expanded to second order around each task's mode (Laplace's method).

    The search starts from the modes under the prior before, which are near.
    """
    X, y = with_bias(np.concatenate([task.X for task in tasks])), np.concatenate([task.y for task in tasks])
    starts, w = np.cumsum([0, *map(len, tasks)]), np.zeros((len(tasks), X.shape[1]))
    evidence, losses = np.empty((len(tasks), (X.shape[1] + 3) * X.shape[1] // 2 + 2)), np.full(len(tasks), np.nan)
    for prior in priors:
        found = Posteriors(*_newton(X, y, starts, w, evidence, losses, *prior))
        if not np.isfinite(found.losses).all():
            raise TaskOrderError(SINGULAR)
        yield evidence, found


@kernel
def _newton(
    X: Floats,
    y: Floats,
    starts: Ints,
    w: Floats,
    evidence: Floats,
    losses: Floats,
    mean: Floats,
    precision: Floats,
    pull: Floats,
    log_det: float,
    noise: float,
) -> tuple[Floats, Floats]:
    """Move `w`, with its `evidence` and `losses` (NaN if not yet known), to the modes, by Newton's method.

    A step that overshoots is halved. It gives the fields of `Posteriors`.
    """
    modes, marginals, moving = np.empty_like(w), np.empty(len(w)), np.arange(len(w))
    for t in np.flatnonzero(np.isnan(losses)):
        losses[t] = _expand(X[starts[t] : starts[t + 1]], y[starts[t] : starts[t + 1]], w[t], evidence[t])
    for _ in range(NEWTON_STEPS):
        goals, found = posteriors(in_lanes(evidence, moving), len(moving), mean, precision, pull, log_det, noise)
        far = np.zeros(len(moving), dtype=np.bool_)
        for i, t in enumerate(moving):
            modes[t], marginals[t], step = goals[i], found[i], goals[i] - w[t]
            far[i] = np.abs(step).max() > NEWTON_TOLERANCE and np.isfinite(found[i])
            if far[i]:
                rows, labels = X[starts[t] : starts[t + 1]], y[starts[t] : starts[t + 1]]
                ceiling = (losses[t] + _penalty(w[t] - mean, precision)) * (1 + 1e-9)
                while True:
                    losses[t] = _expand(rows, labels, w[t] + step, evidence[t])
                    if not losses[t] + _penalty(w[t] + step - mean, precision) > ceiling:
                        break
                    step /= 2
                w[t] += step
        moving = moving[far]
        if not len(moving):
            break
    return modes, marginals


@kernel
def _penalty(offset: Floats, precision: Floats) -> float:
    """(w - m)' S^-1 (w - m) / 2."""
    total = 0.0
    for i in range(len(offset)):
        for j in range(i + 1):
            total += offset[i] * offset[j] * precision[i * (i + 1) // 2 + j] * (0.5 if i == j else 1.0)
    return abs(total)


@kernel
def _expand(X: Floats, y: Floats, w: Floats, evidence: Floats) -> float:
    """Write a task's evidence at w, and give its log loss there.

    H = X'WX and h = H w + X'(y - p). In the place of y'y stands twice the expansion's value at 0, and the
    rows count as none, since a class has no noise to measure.
    """
    (n, d), loss, at_zero = X.shape, 0.0, 0.0
    margins, weighted, working = np.dot(X, w), np.empty_like(X), np.empty(n)
    for r, margin in enumerate(margins):
        small = np.exp(-abs(margin))
        p, variance = (1.0 if margin > 0 else small) / (1 + small), small / (1 + small) ** 2
        loss += np.log1p(small) + max(margin * (1 - 2 * y[r]), 0.0)
        working[r] = variance * margin + y[r] - p
        at_zero += (working[r] + y[r] - p) * margin
        for i in range(d):
            weighted[r, i] = variance * X[r, i]
    H, h = np.dot(X.T, weighted), np.dot(working, X)
    for i in range(d):
        evidence[d * (d + 1) // 2 + i] = h[i]
        for j in range(i + 1):
            evidence[i * (i + 1) // 2 + j] = H[i, j]
    evidence[-2], evidence[-1] = 2 * loss + at_zero, 0.0
    return loss
