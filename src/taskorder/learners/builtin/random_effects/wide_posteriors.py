"""A task's weights under the prior N(m, S), on many features, and the prior that fits many tasks best."""

import functools
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import daxpy, dgemm

from taskorder.core.arrays import Floats, with_bias
from taskorder.core.errors import TaskOrderError
from taskorder.core.tasks import Task, kept_with_rows
from taskorder.learners.builtin.random_effects.posteriors import SINGULAR
from taskorder.numerics import row_space
from taskorder.numerics.row_space import derivatives, factorised, half_solved, plus_identity, solved, summed_loss


@dataclass(frozen=True, eq=False)
class Prior:
    mean: Floats
    covariance: Floats
    noise: float

    @functools.cached_property
    def precision(self) -> tuple[Floats, float]:
        """S^-1, and log det S. Only a task with more rows than features needs them."""
        factor, log_det = factorised(self.covariance.copy())
        return solved(factor, np.eye(len(factor))), _finite(log_det)


class Evidence(NamedTuple):
    """What a task's rows say of its weights w: that R w is the `targets`, up to noise.

    For classes, that is the log loss expanded to second order around the task's mode (Laplace's method).
    """

    R: Floats
    targets: Floats
    rows: int
    """How many there were. Classes count as none, since they have no noise to measure."""

    def without_rows(self) -> "Evidence":
        """Return evidence with the same sums of squares and products. It has at most a row more than features."""
        both = np.asarray(np.linalg.qr(np.column_stack([self.R, self.targets]), mode="r"))
        return Evidence(np.ascontiguousarray(both[:, :-1]), both[:, -1].copy(), self.rows)


class Posterior(NamedTuple):
    """N(mean, S - explained' explained), where S is the prior's."""

    evidence: Evidence
    prior: Prior
    mean: Floats
    explained: Floats
    error: float
    """The expected squared error of the task's rows."""

    def without_rows(self) -> "Posterior":
        return posterior_of(self.evidence.without_rows(), self.prior)


class Fit(NamedTuple):
    """A task's likeliest weights, and minus its log marginal likelihood."""

    weights: Floats
    loss: float
    margins: Floats


def evidence_of(task: Task, prior: Prior, logistic: bool) -> Evidence:
    if not logistic:
        return _of_squares(task)
    margins = fit_of(task, prior, logistic).margins
    residuals, roots = derivatives(margins, task.y, logistic)
    return _compact(Evidence(_rows(task) * roots[:, None], roots * margins + residuals / roots, 0))


@kept_with_rows
def _of_squares(task: Task) -> Evidence:
    with np.errstate(all="ignore"):
        if not np.isfinite((task.X**2).sum() + task.y @ task.y):
            raise TaskOrderError(f"Task '{task.name}' has values whose squares are non-finite. Scale the data.")
    return _compact(Evidence(_rows(task), task.y, len(task)))


def _compact(evidence: Evidence) -> Evidence:
    rows, d = evidence.R.shape
    return evidence.without_rows() if rows > d + 1 else evidence


@kept_with_rows
def _rows(task: Task) -> Floats:
    return with_bias(task.X)


def _conditioned(evidence: Evidence, prior: Prior) -> tuple[Floats, Floats, Floats, float]:
    """Return R S, the factor of R S R' + v I, the a that gives the mean m + S R'a, and a regression's loss."""
    R = evidence.R
    RS = R @ prior.covariance
    factor, log_det = factorised(plus_identity(RS @ R.T, prior.noise))
    surprise = evidence.targets - R @ prior.mean
    a = solved(factor, surprise)
    constant = evidence.rows * math.log(2 * math.pi * prior.noise) - len(R) * math.log(prior.noise)
    return RS, factor, a, _finite(float(surprise @ a) + log_det + constant) / 2


def posterior_of(evidence: Evidence, prior: Prior) -> Posterior:
    RS, factor, a, _ = _conditioned(evidence, prior)
    error = 0.0
    if evidence.rows:  # the residuals are v a, and R C R' = v I - v^2 (R S R' + v I)^-1
        inverse_trace = (half_solved(factor, np.eye(len(a))) ** 2).sum()
        error = prior.noise * (len(a) + prior.noise * (a @ a - inverse_trace))
    return Posterior(evidence, prior, prior.mean + a @ RS, half_solved(factor, RS), error)


def fit_of(task: Task, prior: Prior, logistic: bool, near: Fit | None = None) -> Fit:
    """Return a task's fit. `near` is its fit under a similar prior."""
    X = _rows(task)
    if not logistic:
        RS, _, a, loss = _conditioned(_of_squares(task), prior)
        weights = prior.mean + a @ RS
        return Fit(weights, loss, X @ weights)
    if len(X) > X.shape[1]:
        return _in_feature_space(X, task.y, prior, near.weights if near else prior.mean)
    XS = X @ prior.covariance
    found = row_space.mode(XS @ X.T, X @ prior.mean, task.y, logistic, near=near.margins if near else None)
    return Fit(prior.mean + found.a @ XS, _finite(found.loss + found.log_det / 2), found.margins)


def _in_feature_space(X: Floats, y: Floats, prior: Prior, weights: Floats) -> Fit:
    """Return the fit to two classes by Newton's method, from these weights. A step that overshoots is halved."""
    precision, log_det_S = prior.precision

    def loss_at(weights: Floats) -> float:
        offset = weights - prior.mean
        return summed_loss(X @ weights, y, True) + float(offset @ precision @ offset) / 2

    loss = loss_at(weights)
    for _ in range(row_space.STEPS):
        residuals, roots = derivatives(X @ weights, y, True)
        R = X * roots[:, None]
        factor, log_det = factorised(R.T @ R + precision)
        _finite(log_det + loss)
        step = solved(factor, residuals @ X - precision @ (weights - prior.mean))
        ceiling = loss * (1 + 1e-9)
        while (loss := loss_at(weights + step)) > ceiling:
            step /= 2
        weights = weights + step
        if np.abs(X @ step).max() < row_space.TOLERANCE:
            break
    return Fit(weights, loss + (log_det + log_det_S) / 2, X @ weights)


class Total(NamedTuple):
    """The sums over tasks that the M step needs."""

    second: Floats
    """Of C + w w'."""
    first: Floats
    error: float
    rows: float
    tasks: float

    @classmethod
    def empty(cls, d: int) -> "Total":
        return cls(np.zeros((d, d)), np.zeros(d), 0.0, 0, 0)

    def plus(self, posteriors: Collection[Posterior], sign: int = 1) -> "Total":
        """Return the total with these posteriors added, or with a `sign` of -1 taken out."""
        if not posteriors:
            return self
        means = np.array([each.mean for each in posteriors])
        explained = np.concatenate([each.explained for each in posteriors])
        second = self.second.copy()
        for prior, count in Counter(each.prior for each in posteriors).items():
            daxpy(prior.covariance.ravel(), second.ravel(), a=sign * count)
        _add_product(second, sign, np.vstack([means, explained]), np.vstack([means, -explained]))
        return Total(
            second,
            self.first + sign * means.sum(axis=0),
            self.error + sign * sum(each.error for each in posteriors),
            self.rows + sign * sum(each.evidence.rows for each in posteriors),
            self.tasks + sign * len(posteriors),
        )

    def best_prior(self, nu: float, tau: float, learns_noise: bool) -> Prior:
        """Return the prior of the M step. With no task it has m = 0, S = tau I and v = 1."""
        mean = self.first / (self.tasks + 1)
        share = 1 / (self.tasks + nu)
        covariance = plus_identity(share * self.second, share * nu * tau)
        _add_product(covariance, -share * (self.tasks + 1), mean[None], mean[None])
        noise = (self.error + 1) / (self.rows + 1) if learns_noise else 1.0
        if not 0 < noise < math.inf:
            raise TaskOrderError(SINGULAR)
        return Prior(mean, covariance, noise)


def _add_product(matrix: Floats, times: float, left: Floats, right: Floats) -> None:
    """Add a multiple of left' right in place, since making a matrix of this size takes longer than the product."""
    dgemm(times, right.T, left.T, beta=1.0, c=matrix.T, trans_b=True, overwrite_c=True)


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise TaskOrderError(SINGULAR)
    return value
