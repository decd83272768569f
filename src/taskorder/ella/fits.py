"""Single-task fits: theta, the curvature D around it, and what the kernels need of both."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dpotri

from taskorder.arrays import Floats, Ints
from taskorder.errors import TaskOrderError
from taskorder.tasks import Loss, Task

NEWTON_TOLERANCE = 1e-12
NEWTON_STEPS = 200


class Fits(NamedTuple):
    """The fits of many tasks, a row each. Symmetric matrices are packed: the lower triangle, by rows."""

    theta: Floats
    D: Floats
    D_inverse: Floats
    D_theta: Floats
    theta_D_theta: Floats
    log_det_D: Floats

    @classmethod
    def zeros(cls, tasks: int, d: int) -> "Fits":
        packed = d * (d + 1) // 2
        return cls(*(np.zeros((tasks, *shape)) for shape in [(d,), (packed,), (packed,), (d,), (), ()]))

    def take(self, tasks: Ints) -> "Fits":
        return Fits(*(field[tasks] for field in self))


@functools.cache
def packed_index(d: int) -> Ints:
    """Where each entry of a symmetric matrix lies when packed: `packed[packed_index(d)]` unpacks."""
    i, j = np.indices((d, d))
    high = np.maximum(i, j)
    return high * (high + 1) // 2 + np.minimum(i, j)


def with_bias(X: Floats) -> Floats:
    return np.column_stack([X, np.ones(len(X))])


def sigmoid(margins: Floats) -> Floats:
    return np.exp(-np.logaddexp(0.0, -margins))


def row_loss(margins: Floats, y: Floats, loss: Loss) -> Floats:
    """The squared error or the log loss of each prediction."""
    return (margins - y) ** 2 if loss == "squared" else np.logaddexp(0.0, (1 - 2 * y) * margins)


def fit_tasks(tasks: Sequence[Task], loss: Loss, ridge: float) -> Fits:
    """Fit each task alone. `ridge` weighs against the summed loss, and spares the bias."""
    d = tasks[0].X.shape[1] + 1
    fits, lower = Fits.zeros(len(tasks), d), np.tril_indices(d)
    fit = _fit_squared if loss == "squared" else _fit_logistic
    for i, task in enumerate(tasks):
        with np.errstate(all="ignore"):
            theta, D = fit(with_bias(task.X), task.y, np.append(np.full(d - 1, float(ridge)), 0.0))
            factor, failed = dpotrf(D, lower=1)
            size = theta @ D @ theta
        if failed or not np.isfinite(size):
            raise TaskOrderError(
                f"Task '{task.name}' has a singular or non-finite fit. Scale the data, or raise ridge."
            )
        inverse, log_det = dpotri(factor, lower=1)[0], 2 * np.log(factor.diagonal()).sum()
        for field, value in zip(fits, (theta, D[lower], inverse[lower], D @ theta, size, log_det), strict=True):
            field[i] = value
    return fits


def _solve(matrix: Floats, vector: Floats) -> Floats:
    _, solution, failed = dposv(matrix, vector)
    return np.full_like(vector, np.nan) if failed else solution


def _fit_squared(X: Floats, y: Floats, penalty: Floats) -> tuple[Floats, Floats]:
    hessian = X.T @ X + np.diag(penalty)
    return _solve(hessian, X.T @ y), hessian / len(y)


def _fit_logistic(X: Floats, y: Floats, penalty: Floats) -> tuple[Floats, Floats]:
    """Newton's method, with steps halved where they overshoot."""
    if y.min() == y.max():  # with one class, a free bias has no optimum
        penalty[-1] = penalty[0]

    def objective(theta: Floats) -> float:
        return row_loss(X @ theta, y, "logistic").sum() + penalty @ theta**2 / 2

    theta, previous = np.zeros(X.shape[1]), np.full(len(y), np.inf)
    for _ in range(NEWTON_STEPS):
        p = sigmoid(X @ theta)
        hessian = (X.T * (p * (1 - p))) @ X + np.diag(penalty)
        if not np.abs(p - previous).max() > NEWTON_TOLERANCE:
            break
        step, ceiling = _solve(hessian, X.T @ (p - y) + penalty * theta), objective(theta) * (1 + 1e-9)
        while objective(theta - step) > ceiling:
            step /= 2
        theta, previous = theta - step, p
    return theta, hessian / (2 * len(y))
