"""Penalised linear fits in the space of a task's rows, for when those are fewer than its features.

Under a penalty (w - centre)' S^-1 (w - centre) / 2, the best weights are centre + S X'a, where a has a number per row.
The margins are then offsets + K a, where K = X S X'. So each of Newton's steps solves a system of the rows' size.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
import scipy  # which loads scipy.linalg on first use, so that narrow data do not wait for it

from taskorder.core.arrays import Bools, Floats, with_bias
from taskorder.core.limits import NARROW
from taskorder.core.tasks import Task, kept_with_rows
from taskorder.numerics.ridge import eigenpairs

TOLERANCE = 1e-5
"""On the change in any margin. The error that is left after such a step is about its square."""
STEPS = 200
LEAST_VARIANCE = 1e-280


class Mode(NamedTuple):
    """Where the penalised loss is least."""

    a: Floats
    bias: float
    """Added to all margins, if it is free."""
    margins: Floats
    loss: float
    """With the penalty. It is not finite if the fit has failed."""
    log_det: float
    """Of I + W K, where W holds each row's second derivative."""


def suits(task: Task) -> bool:
    rows, features = task.X.shape
    return features > NARROW and 0 < rows < features


def factorised(matrix: Floats) -> tuple[Floats, float]:
    """Return the lower Cholesky factor, which overwrites the matrix, and the log determinant, or NaN on failure."""
    factor, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    return factor, math.nan if failed else 2 * float(np.log(factor.diagonal()).sum())


def solved(factor: Floats, values: Floats) -> Floats:
    """Return M^-1 values, from the factor of M."""
    return scipy.linalg.lapack.dpotrs(factor, values, lower=True)[0]


def half_solved(factor: Floats, rows: Floats) -> Floats:
    """Return L^-1 rows, for the lower factor L."""
    return scipy.linalg.blas.dtrsm(1.0, factor, rows.T, side=1, lower=True, trans_a=True).T


def plus_identity(matrix: Floats, times: float = 1.0) -> Floats:
    """Add to the diagonal in place."""
    matrix.flat[:: len(matrix) + 1] += times
    return matrix


def derivatives(margins: Floats, y: Floats, logistic: bool) -> tuple[Floats, Floats]:
    """Return minus the first derivative of each row's loss, and the root of the second."""
    if not logistic:
        return y - margins, np.ones(len(y))
    odds = np.exp(-np.abs(margins))
    unlikelier = odds / (1 + odds)
    residuals = np.where(margins > 0, y - 1 + unlikelier, y - unlikelier)
    return residuals, np.sqrt(np.maximum(unlikelier * (1 - unlikelier), LEAST_VARIANCE))


def summed_loss(margins: Floats, y: Floats, logistic: bool) -> float:
    """Return the log loss, or half the squared error."""
    return float(np.logaddexp(0.0, (1 - 2 * y) * margins).sum() if logistic else ((margins - y) ** 2).sum() / 2)


def mode(
    K: Floats, offsets: Floats, y: Floats, logistic: bool, has_free_bias: bool = False, near: Floats | None = None
) -> Mode:
    """Return the mode by Newton's method, which halves a step that overshoots. `near` are margins to start from."""
    a = np.zeros(len(y))
    if near is not None:  # the mode of the loss, as it is expanded to second order there
        residuals, roots = derivatives(near, y, logistic)
        a = roots * solved(_system(K, roots)[0], roots * (near - offsets) + residuals / roots)
    bias = 0.0
    margins = offsets + K @ a
    loss = summed_loss(margins, y, logistic) + float(a @ (margins - offsets)) / 2
    for _ in range(STEPS):
        residuals, roots = derivatives(margins, y, logistic)
        factor, log_det = _system(K, roots)
        if not math.isfinite(log_det + loss):
            return Mode(a, bias, margins, math.nan, math.nan)
        gap = residuals - a
        step = gap - roots * solved(factor, roots * (K @ gap))
        bias_step = 0.0
        if has_free_bias:  # which holds the sum of a at 0
            per_bias = roots * solved(factor, roots)
            bias_step = (a + step).sum() / per_bias.sum()
            step -= bias_step * per_bias
        change = K @ step + bias_step

        ceiling = loss * (1 + 1e-9)
        share = 1.0
        while True:
            moved = margins + share * change
            penalty = float((a + share * step) @ (moved - offsets - bias - share * bias_step)) / 2
            loss = summed_loss(moved, y, logistic) + penalty
            overshoots = loss > ceiling
            if not overshoots or share < TOLERANCE:  # of a smaller step, rounding is all that is left
                break
            share /= 2
        a = a + share * step
        bias += share * bias_step
        margins = moved
        if share * np.abs(change).max() < TOLERANCE * (1 if logistic else np.abs(margins).max() + 1e-300):
            break
    return Mode(a, bias, margins, loss, log_det)


def _system(K: Floats, roots: Floats) -> tuple[Floats, float]:
    """Factorise I + W^(1/2) K W^(1/2)."""
    system = K * roots
    system *= roots[:, None]
    return factorised(plus_identity(system))


def fit(task: Task, logistic: bool, penalty: Floats, centre: Floats, *out: Floats) -> float:
    """Do what `newton.fit` does. All features must have the same penalty."""
    theta, D, D_inverse = out
    ridge = penalty[0]
    bias_variance = 1 / penalty[-1] if penalty[-1] else 0.0
    with np.errstate(all="ignore"):
        offsets = task.X @ centre[:-1] + centre[-1]
        found = mode(_gram(task) / ridge + bias_variance, offsets, task.y, logistic, has_free_bias=not penalty[-1])
    if not math.isfinite(found.loss):
        return math.nan
    theta[:-1] = centre[:-1] + found.a @ task.X / ridge
    theta[-1] = centre[-1] + found.bias + bias_variance * found.a.sum()
    if not len(D):
        return 0.0
    count = 2.0 * len(task) if logistic else len(task)
    _, roots = derivatives(found.margins, task.y, logistic)
    return _curvature(with_bias(task.X) * roots[:, None] / math.sqrt(count), penalty / count, D, D_inverse)


def _curvature(R: Floats, penalty: Floats, D: Floats, D_inverse: Floats) -> float:
    """Fill the packed D = R'R + diag(penalty) and its inverse, and return log det D.

    The bias may have no penalty, so it is eliminated first. Woodbury's identity then inverts the rest.
    """
    d = len(penalty)
    ridge = penalty[0]
    lower = _lower_triangle(d)
    whole = R.T @ R
    whole.flat[:: d + 1] += penalty
    D[:] = whole[lower]

    features = R[:, :-1]
    factor, log_det = factorised(plus_identity(features @ features.T, ridge))
    reduced = half_solved(factor, R)
    # With A for the features' block and c for their column with the bias, the direction is (-A^-1 c, 1).
    direction = np.append(-reduced[:, :-1].T @ reduced[:, -1], 1.0)
    remainder = penalty[-1] + ridge * reduced[:, -1] @ reduced[:, -1]
    reduced[:, -1] = 0.0
    inverse = reduced.T @ reduced
    inverse.flat[: -1 : d + 1] -= 1.0
    inverse -= np.outer(direction * (ridge / remainder), direction)
    D_inverse[:] = inverse[lower] / -ridge
    return log_det + (d - 1 - len(R)) * math.log(ridge) + math.log(remainder)


@functools.lru_cache(1)
def _lower_triangle(size: int) -> Bools:
    return np.tri(size, dtype=bool)


@kept_with_rows
def _gram(task: Task) -> Floats:
    """Every ridge that is tried shares it."""
    return task.X @ task.X.T


@kept_with_rows
def principal_rows(task: Task) -> tuple[Floats, Floats]:
    """Return the rows on the principal axes of their span, and the axes as rows. Their product is X."""
    sizes, vectors = eigenpairs(_gram(task))
    lengths = np.sqrt(sizes)
    return vectors * lengths, (vectors / lengths).T @ task.X
