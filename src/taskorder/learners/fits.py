"""Linear fits of one task alone: theta, and the curvature D around it."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dpotri

from taskorder.arrays import Floats, Ints, with_bias
from taskorder.errors import TaskOrderError
from taskorder.problem import Problem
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


@functools.cache
def packed_index(d: int) -> Ints:
    """Where each entry of a symmetric matrix lies when packed: `packed[packed_index(d)]` unpacks."""
    i, j = np.indices((d, d))
    high = np.maximum(i, j)
    return high * (high + 1) // 2 + np.minimum(i, j)


def sigmoid(margins: Floats) -> Floats:
    return np.exp(-np.logaddexp(0.0, -margins))


def log_softmax(margins: Floats) -> Floats:
    """Of margins (..., classes, rows)."""
    shifted = margins - margins.max(axis=-2, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-2, keepdims=True))


def row_loss(margins: Floats, y: Floats, loss: Loss, classes: int = 2) -> Floats:
    """The squared error or the log loss of each row. Margins are (..., rows), or (..., classes, rows) for over two."""
    if classes > 2:
        return -log_softmax(margins)[..., y.astype(int), np.arange(len(y))]
    return (margins - y) ** 2 if loss == "squared" else np.logaddexp(0.0, (1 - 2 * y) * margins)


def fit_tasks(tasks: Sequence[Task], loss: Loss, ridge: float) -> Fits:
    """Fit each task alone, with all that kernels need of a fit."""
    d = tasks[0].X.shape[1] + 1
    lower = np.tril_indices(d)
    fits = Fits(*(np.zeros((len(tasks), *shape)) for shape in [(d,), lower[0].shape, lower[0].shape, (d,), (), ()]))
    for i, task in enumerate(tasks):
        theta, D = fit(task, loss, ridge)
        with np.errstate(all="ignore"):
            factor, failed = dpotrf(D, lower=1)
            size = theta @ D @ theta
        if failed or not np.isfinite(size):
            raise _singular(task)
        inverse, log_det = dpotri(factor, lower=1)[0], 2 * np.log(factor.diagonal()).sum()
        for field, value in zip(fits, (theta, D[lower], inverse[lower], D @ theta, size, log_det), strict=True):
            field[i] = value
    return fits


def fit(
    task: Task, loss: Loss, ridge: float, bias_ridge: float = 0.0, centre: Floats | None = None
) -> tuple[Floats, Floats]:
    """theta and D. The ridges weigh against the summed loss, and pull toward `centre`, which is 0 by default."""
    X = with_bias(task.X)
    penalty = np.full(X.shape[1], float(ridge))
    penalty[-1] = bias_ridge
    with np.errstate(all="ignore"):
        solver = _fit_squared if loss == "squared" else _fit_logistic
        theta, D = solver(X, task.y, penalty, np.zeros(X.shape[1]) if centre is None else centre)
    if not np.isfinite(theta).all():
        raise _singular(task)
    return theta, D


def weights_of(
    task: Task, problem: Problem, ridge: float, bias_ridge: float = 0.0, centre: Floats | None = None
) -> Floats:
    """The theta of `fit`. With more than two classes, it has a row for each."""
    if not problem.many:
        return fit(task, problem.loss, ridge, bias_ridge, centre)[0]
    X, targets = with_bias(task.X), np.eye(problem.classes)[:, task.y.astype(int)]
    penalty = np.full(X.shape[1], float(ridge))
    if bias_ridge or targets.any(axis=1).all():  # with a class missing, a free bias has no optimum
        penalty[-1] = bias_ridge
    return _fit_softmax(X, targets, penalty, np.zeros((len(targets), X.shape[1])) if centre is None else centre)


def _singular(task: Task) -> TaskOrderError:
    return TaskOrderError(f"Task '{task.name}' has a singular or non-finite fit. Scale the data, or raise ridge.")


def _solve(matrix: Floats, vector: Floats) -> Floats:
    _, solution, failed = dposv(matrix, vector)
    return np.full_like(vector, np.nan) if failed else solution


def _fit_squared(X: Floats, y: Floats, penalty: Floats, centre: Floats) -> tuple[Floats, Floats]:
    hessian = X.T @ X + np.diag(penalty)
    return _solve(hessian, X.T @ y + penalty * centre), hessian / len(y)


def _fit_logistic(X: Floats, y: Floats, penalty: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """Newton's method, with steps halved where they overshoot."""
    if y.min() == y.max() and not penalty[-1]:  # with one class, a free bias has no optimum
        penalty[-1] = penalty[0]

    def objective(theta: Floats) -> float:
        return row_loss(X @ theta, y, "logistic").sum() + penalty @ (theta - centre) ** 2 / 2

    theta, previous, value = centre, np.full(len(y), np.inf), objective(centre)
    for _ in range(NEWTON_STEPS):
        p = sigmoid(X @ theta)
        hessian = (X.T * (p * (1 - p))) @ X + np.diag(penalty)
        if not np.abs(p - previous).max() > NEWTON_TOLERANCE:
            break
        step = _solve(hessian, X.T @ (p - y) + penalty * (theta - centre))
        ceiling = value * (1 + 1e-9)
        while (value := objective(theta - step)) > ceiling:
            step /= 2
        theta, previous = theta - step, p
    return theta, hessian / (2 * len(y))


def _fit_softmax(X: Floats, targets: Floats, penalty: Floats, centre: Floats) -> Floats:
    """L-BFGS, on weights that are scaled so that the objective curves alike along each."""
    from scipy.optimize import minimize  # slow to import, and seldom needed

    scale = 1 / np.sqrt((X * X).sum(axis=0) / len(targets) + penalty)

    def objective(flat: Floats) -> tuple[float, Floats]:
        offset = flat.reshape(centre.shape) * scale
        logs = log_softmax((centre + offset) @ X.T)
        gradient = (np.exp(logs) - targets) @ X + penalty * offset
        return (penalty * offset**2).sum() / 2 - (targets * logs).sum(), (gradient * scale).ravel()

    found = minimize(objective, np.zeros(centre.size), jac=True, method="L-BFGS-B", options={"ftol": 1e-11})
    return centre + found.x.reshape(centre.shape) * scale
