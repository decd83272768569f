"""Linear models that stand in for a learner, so that thousands of orders can be screened in a second."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats, with_bias
from taskorder.core.problem import Problem
from taskorder.core.tasks import Task
from taskorder.data.regrouping import Regrouping
from taskorder.learners.base.prefix_tree import Order, every_order
from taskorder.orderers.search.searches import RECENT, Scores, Screen, random_orders

ROWS = 200  # of each task
TIMES = np.array([6.0, 24.0, 96.0, 384.0])
"""The rate times the steps of each model, for rows of unit length. The real learner's pace is not known."""
EVERY = 5  # with at most so many tasks, every order is screened
WORK, MOST_WORK, CALL = 1e10, 3e10, 2e5  # multiplications: a screen's usual and greatest work, and a call of NumPy
CHECKS = 1.5e10  # multiplications for the scores that trust rests on
FEW = 200  # it goes beyond the usual work for so many orders
PATIENCE = 4  # so many moves for each task or class may fail in a row, before a climb starts anew


class _Fit(NamedTuple):
    X: Floats
    y: Floats
    axes: Floats
    """The principal axes of the rows. Along each, descent moves a share of the way to the least squares."""
    shares: Floats
    goal: Floats


class LinearStandIns:
    """Least squares by gradient descent, for each of the TIMES. That has a closed form, so a training is one product.

    A state has a column of weights for each output of each model. A score is the models' mean on the training rows.
    """

    def __init__(self, rows: Callable[[int], Task], tasks: Sequence[int], problem: Problem) -> None:
        self.rows, self.problem, self.work = rows, problem, 0.0
        self.outputs = problem.classes if problem.many else 1
        self.squares = np.mean([1 + np.square(rows(task).X[:ROWS]).sum(axis=1).mean() for task in tasks])
        self._fit = functools.lru_cache(max(100, 3 * len(tasks)))(self._fitted)
        self._path: Order = ()
        self._states = [np.zeros((rows(tasks[0]).X.shape[1] + 1, len(TIMES) * self.outputs))]
        """Along the prefix that was scored last."""

    def _fitted(self, task: int) -> _Fit:
        X, y = with_bias((rows := self.rows(task)).X[:ROWS]), rows.y[:ROWS]
        targets = (2 * y - 1 if self.problem.loss == "logistic" else y)[:, None]
        if self.problem.many:
            targets = y[:, None] == np.arange(self.outputs)
        left, sizes, axes = np.linalg.svd(X, full_matrices=False)
        shares = -np.expm1(-np.outer(sizes**2 / len(X) / self.squares, TIMES))
        goal = left.T @ targets / np.maximum(sizes, 1e-9 * sizes[0])[:, None]
        self.work += 5 * X.size * len(axes)
        return _Fit(X, y, axes, shares.repeat(self.outputs, axis=1), np.tile(goal, len(TIMES)))

    def trained(self, weights: Floats, task: int) -> Floats:
        fit = self._fit(task)
        self.work += CALL + 2 * len(fit.axes) * weights.size
        return weights + fit.axes.T @ (fit.shares * (fit.goal - fit.axes @ weights))

    def _score(self, weights: Floats, task: int) -> float:
        if self.problem.heads == "task":
            weights = self.trained(self._states[0], task)
        X, y, *_ = self._fit(task)
        self.work += CALL + len(X) * weights.size
        margins = X @ weights
        if self.problem.loss == "squared":
            return -float(np.sqrt(np.square(margins - y[:, None]).mean(axis=0)).mean())
        labels = margins.reshape(len(X), len(TIMES), -1).argmax(axis=2) if self.problem.many else margins > 0
        return np.count_nonzero(labels == y[:, None]) / labels.size

    def scores(self, prefix: Order, last: int = RECENT) -> Scores:
        """Of the tasks that were learned last."""
        pairs = enumerate(zip(prefix, self._path, strict=False))
        shared = next((place for place, (one, other) in pairs if one != other), min(len(prefix), len(self._path)))
        self._path, self._states = prefix, self._states[: shared + 1]
        for task in prefix[shared:]:
            self._states.append(self.trained(self._states[-1], task))
        return {task: self._score(self._states[-1], task) for task in prefix[-last:]}


def linear_screen(
    tasks: Sequence[Task] | Regrouping,
    numbers: Order,
    problem: Problem,
    sign: int,
    rng: np.random.Generator,
    first: Order = (),
) -> Screen | None:
    """None where there are no features, or where a head for each task leaves a linear model nothing to forget."""
    groups = tasks if isinstance(tasks, Regrouping) else None
    if not problem.features or (problem.heads == "task" and not groups):
        return None
    models = LinearStandIns(tasks.task if isinstance(tasks, Regrouping) else tasks.__getitem__, numbers, problem)
    means: dict[Order, float] = {}

    def mean(order: Order) -> float:
        if order not in means:
            means[order] = round(sign * sum(models.scores(order, len(order)).values()) / len(order), 12)
        return means[order]

    if len(numbers) - len(first) <= EVERY and not groups:
        for order in every_order(rng.permutation(numbers).tolist(), first):
            mean(order)
    else:
        for tries, _ in enumerate(_climbs(mean, numbers, first, groups, rng)):
            if models.work + tries * CALL > (MOST_WORK if tries < FEW else WORK):
                break
    ranked = sorted(means, key=means.__getitem__, reverse=True)
    most = models.work + CHECKS

    def scores(prefix: Order) -> Scores | None:
        return None if models.work > most else {task: sign * own for task, own in models.scores(prefix).items()}

    return Screen(ranked, scores)


def _climbs(
    mean: Callable[[Order], float], tasks: Order, first: Order, groups: Regrouping | None, rng: np.random.Generator
) -> Iterator[None]:
    """From one random order after another, it takes each random move that helps. It yields after each try."""
    parts = sum(map(len, groups.classes.groups)) if groups else len(tasks)
    for order in groups.random_orders(rng) if groups else random_orders(tasks, rng, first):
        failed = 0
        while failed < PATIENCE * parts:
            moved = (
                groups.swapped(order, rng)
                if groups and rng.random() < 2 / 3
                else first + _moved(order[len(first) :], rng)
            )
            order, failed = (moved, 0) if mean(moved) > mean(order) else (order, failed + 1)
            yield


def _moved(order: Order, rng: np.random.Generator) -> Order:
    """A task moves to a late place or from one, since those count most."""
    late = len(order) - 1 - (int(rng.geometric(0.3)) - 1) % len(order)
    source, place = rng.permutation([late, int(rng.integers(len(order)))]).tolist()
    rest = order[:source] + order[source + 1 :]
    return (*rest[:place], order[source], *rest[place:])
