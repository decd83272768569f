"""Linear fits of one task alone: theta, and the curvature D around it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import UNWANTED, Floats, linear_margins, read_only, with_bias
from taskorder.core.errors import TaskOrderError
from taskorder.core.problem import Problem
from taskorder.core.tasks import Loss, Task
from taskorder.numerics import newton, row_space
from taskorder.numerics.packed import packed_times

SEPARABLE_FLATNESS = 30
"""Few rows of many features can all be fitted, so near its least their loss curves about so many times less than at 0.
It changes only the number of steps.
"""


class Fits(NamedTuple):
    """The fits of many tasks, a row each. Symmetric matrices are packed: the lower triangle, by rows."""

    theta: Floats
    D: Floats
    D_inverse: Floats
    D_theta: Floats
    theta_D_theta: Floats
    log_det_D: Floats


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
    theta, (D, D_inverse) = np.empty((len(tasks), d)), np.empty((2, len(tasks), d * (d + 1) // 2))
    log_det = [_fit(task, loss, ridge, 0.0, None, theta[i], D[i], D_inverse[i]) for i, task in enumerate(tasks)]
    D_theta = packed_times(D, np.arange(len(tasks)), theta)
    with np.errstate(all="ignore"):
        sizes = np.vecdot(theta, D_theta)
    if not np.isfinite(sizes).all():
        raise _singular(tasks[int(np.isfinite(sizes).argmin())])
    return Fits(theta, D, D_inverse, D_theta, sizes, np.array(log_det))


def weights_of(
    task: Task, problem: Problem, ridge: float, bias_ridge: float = 0.0, centre: Floats | None = None
) -> Floats:
    """theta. The ridges weigh against the summed loss, and pull toward `centre`, which is 0 by default.

    With more than two classes, it has a row for each.
    """
    if not problem.many:
        theta = np.empty(task.X.shape[1] + 1)
        _fit(task, problem.loss, ridge, bias_ridge, centre, theta, UNWANTED, UNWANTED)
        return theta
    targets = np.eye(problem.classes)[:, task.y.astype(int)]
    if not (bias_ridge or targets.any(axis=1).all()):  # with a class missing, a free bias has no optimum
        bias_ridge = ridge
    if centre is None:
        centre = np.zeros((problem.classes, task.X.shape[1] + 1))
    tolerance = 1e-11 if centre.size <= 2_000 else 1e-4  # on embeddings, the last digits take most of the time
    offsets = linear_margins(centre, task.X)
    if not row_space.suits(task):
        return centre + _fit_softmax(task.X, targets, offsets, (ridge, bias_ridge), tolerance)
    rows, axes = row_space.principal_rows(task)
    change = _fit_softmax(rows, targets, offsets, (ridge, bias_ridge), tolerance, flatness=SEPARABLE_FLATNESS)
    return centre + np.column_stack([change[:, :-1] @ axes, change[:, -1]])


def _singular(task: Task) -> TaskOrderError:
    return TaskOrderError(f"Task '{task.name}' has a singular or non-finite fit. Scale the data, or raise ridge.")


def _fit(task: Task, loss: Loss, ridge: float, bias_ridge: float, centre: Floats | None, *out: Floats) -> float:
    """`out` and the result are those of `newton.fit`."""
    penalty, logistic = np.full(len(out[0]), float(ridge)), loss == "logistic"
    if bias_ridge or not logistic or 0 < np.count_nonzero(task.y) < len(task):  # one class: a free bias has no optimum
        penalty[-1] = bias_ridge
    centre = np.zeros(len(penalty)) if centre is None else centre
    fit = row_space.fit if row_space.suits(task) else _by_kernel
    log_det = fit(task, logistic, penalty, centre, *out)
    if not math.isfinite(log_det):
        raise _singular(task)
    return log_det


def _by_kernel(task: Task, logistic: bool, penalty: Floats, centre: Floats, *out: Floats) -> float:
    return newton.fit(read_only(task.X), read_only(task.y), logistic, penalty, centre, *out)


def _fit_softmax(
    rows: Floats, targets: Floats, offsets: Floats, ridges: tuple[float, float], tolerance: float, flatness: float = 1
) -> Floats:
    """Return the weights whose margins are to be added to the `offsets`. `ridges` are the features' and the bias's.

    It runs L-BFGS, on weights that are scaled so that the objective curves alike along each.
    """
    from scipy.optimize import minimize  # slow to import, and seldom needed

    X = with_bias(rows)
    penalty = np.repeat(np.array(ridges, dtype=float), [rows.shape[1], 1])
    shape = (len(targets), X.shape[1])
    scale = 1 / np.sqrt((X * X).sum(axis=0) / (flatness * len(targets)) + penalty)

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape) * scale
        logs = log_softmax(offsets + weights @ X.T)
        pull = penalty * weights
        gradient = (np.exp(logs) - targets) @ X + pull
        return np.vdot(pull, weights) / 2 - np.vdot(targets, logs), (gradient * scale).ravel()

    found = minimize(objective, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"ftol": tolerance})
    return found.x.reshape(shape) * scale
