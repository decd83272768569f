"""Linear models that stand in for a learner, so that thousands of orders can be screened in a second.

The manual calls them proxy models. Each is least squares on one-hot labels, or on the target, and each task moves its
weights as gradient descent would in very small steps. Along an eigenvector of X'X / n with the eigenvalue e, they go
the share 1 - exp(-t e / m) of the way to that task's fit. Here m is the rows' mean squared length with the bias, and t
is one of PACES. An order's value is the mean score over the models and the tasks, on the same rows.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats, with_bias
from taskorder.core.objective import Objective
from taskorder.core.problem import Problem
from taskorder.core.tasks import Task
from taskorder.data.regrouping import Regrouping
from taskorder.learners.base.prefix_tree import Order, every_order
from taskorder.orderers.search.searches import RECENT_TASKS, Scores, Screen, random_orders

MAX_ROWS = 200
"""Of each task."""
PACES = np.array([6.0, 24.0, 96.0, 384.0])
"""Each model's learning rate times its steps, for rows of unit length. The real learner's pace is not known."""
MAX_TASKS_FOR_EVERY_ORDER = 5
PATIENCE = 4
"""So many moves for each task or class may fail in a row, before a climb starts anew."""
SWAP_SHARE = 2 / 3
"""Where classes move, this share of the moves swaps two of them."""
DECIMALS = 12
"""An order's value is rounded, so that ties are the same on any machine."""

# Work is counted in multiplications, so that a screen ends at the same point on any machine.
CALL_WORK = 2e5
"""What one call of NumPy counts as."""
USUAL_WORK = 1e10
MAX_WORK = 3e10
FEWEST_TRIES = 200
"""A screen goes beyond its usual work until it has tried so many orders."""
CHECKING_WORK = 1.5e10
"""For the scores that trust rests on."""


class _Fit(NamedTuple):
    """What training on one task does. Along each principal axis, descent goes a share of the way to least squares."""

    X: Floats
    y: Floats
    axes: Floats
    shares: Floats
    least_squares: Floats


class LinearStandIns:
    """Least squares by gradient descent, at each of the PACES. That has a closed form, so a training is one product.

    A state has a column of weights for each output of each model. A score is the models' mean on the training rows.
    """

    def __init__(self, rows_of: Callable[[int], Task], tasks: Sequence[int], problem: Problem) -> None:
        self.rows_of = rows_of
        self.problem = problem
        self.work = 0.0
        self.outputs = problem.classes if problem.many else 1
        squared_lengths = [1 + np.square(rows_of(task).X[:MAX_ROWS]).sum(axis=1).mean() for task in tasks]
        self._squared_length = np.mean(squared_lengths)
        self._fit = functools.lru_cache(max(100, 3 * len(tasks)))(self._fitted)
        self._untrained = np.zeros((rows_of(tasks[0]).X.shape[1] + 1, len(PACES) * self.outputs))
        self._last_prefix: Order = ()
        self._states = [self._untrained]
        """Along the prefix that was scored last."""

    def _fitted(self, task: int) -> _Fit:
        rows = self.rows_of(task)
        X = with_bias(rows.X[:MAX_ROWS])
        y = rows.y[:MAX_ROWS]
        left, sizes, axes = np.linalg.svd(X, full_matrices=False)
        shares = -np.expm1(-np.outer(sizes**2 / len(X) / self._squared_length, PACES))
        least_squares = left.T @ self._targets(y) / np.maximum(sizes, 1e-9 * sizes[0])[:, None]
        self.work += 5 * X.size * len(axes)
        return _Fit(X, y, axes, shares.repeat(self.outputs, axis=1), np.tile(least_squares, len(PACES)))

    def _targets(self, y: Floats) -> Floats:
        """Return a column for each output."""
        if self.problem.many:
            return y[:, None] == np.arange(self.outputs)
        if self.problem.loss == "logistic":
            return 2 * y[:, None] - 1
        return y[:, None]

    def _trained(self, weights: Floats, task: int) -> Floats:
        fit = self._fit(task)
        self.work += CALL_WORK + 2 * len(fit.axes) * weights.size
        return weights + fit.axes.T @ (fit.shares * (fit.least_squares - fit.axes @ weights))

    def _score(self, weights: Floats, task: int) -> float:
        if self.problem.heads == "task":
            weights = self._trained(self._untrained, task)
        fit = self._fit(task)
        self.work += CALL_WORK + len(fit.X) * weights.size
        margins = fit.X @ weights
        if self.problem.loss == "squared":
            return -float(np.sqrt(np.square(margins - fit.y[:, None]).mean(axis=0)).mean())
        labels = margins.reshape(len(fit.X), len(PACES), -1).argmax(axis=2) if self.problem.many else margins > 0
        return np.count_nonzero(labels == fit.y[:, None]) / labels.size

    def scores(self, prefix: Order, last: int = RECENT_TASKS) -> Scores:
        """Return the scores, after a prefix, of the tasks that were learned `last`."""
        shared = 0
        for task, earlier in zip(prefix, self._last_prefix, strict=False):
            if task != earlier:
                break
            shared += 1
        self._last_prefix = prefix
        del self._states[shared + 1 :]
        for task in prefix[shared:]:
            self._states.append(self._trained(self._states[-1], task))
        return {task: self._score(self._states[-1], task) for task in prefix[-last:]}


def linear_screen(
    tasks: Sequence[Task] | Regrouping,
    numbers: Order,
    problem: Problem,
    objective: Objective,
    rng: np.random.Generator,
    pinned: Order = (),
) -> Screen | None:
    """Screen orders on the linear stand-ins.

    Return None where there are no features, or where a head for each task leaves a linear model nothing to forget.
    """
    groups = tasks if isinstance(tasks, Regrouping) else None
    if not problem.features or (problem.heads == "task" and not groups):
        return None
    models = LinearStandIns(tasks.task if isinstance(tasks, Regrouping) else tasks.__getitem__, numbers, problem)
    values: dict[Order, float] = {}

    def value_of(order: Order) -> float:
        if order not in values:
            values[order] = round(objective.value(models.scores(order, len(order))), DECIMALS)
        return values[order]

    if len(numbers) - len(pinned) <= MAX_TASKS_FOR_EVERY_ORDER and not groups:
        for order in every_order(rng.permutation(numbers).tolist(), pinned):
            value_of(order)
    else:
        for tries, _ in enumerate(_climbs(value_of, numbers, pinned, groups, rng)):
            allowed = MAX_WORK if tries < FEWEST_TRIES else USUAL_WORK
            if models.work + tries * CALL_WORK > allowed:
                break
    work_limit = models.work + CHECKING_WORK

    def utilities(prefix: Order) -> Scores | None:
        return None if models.work > work_limit else objective.utilities(models.scores(prefix))

    return Screen(sorted(values, key=values.__getitem__, reverse=True), utilities)


def _climbs(
    value_of: Callable[[Order], float], tasks: Order, pinned: Order, groups: Regrouping | None, rng: np.random.Generator
) -> Iterator[None]:
    """Climb from one random order after another, by each random move that helps. Yield after each try."""
    movable = sum(map(len, groups.classes.groups)) if groups else len(tasks)
    for order in groups.random_orders(rng) if groups else random_orders(tasks, rng, pinned):
        failures = 0
        while failures < PATIENCE * movable:
            if groups and rng.random() < SWAP_SHARE:
                moved = groups.swapped(order, rng)
            else:
                moved = pinned + _moved(order[len(pinned) :], rng)
            if value_of(moved) > value_of(order):
                order = moved
                failures = 0
            else:
                failures += 1
            yield


def _moved(order: Order, rng: np.random.Generator) -> Order:
    """Move one task to a late place or from one, since those count most."""
    from_the_end = (int(rng.geometric(0.3)) - 1) % len(order)
    late = len(order) - 1 - from_the_end
    anywhere = int(rng.integers(len(order)))
    source, place = rng.permutation([late, anywhere]).tolist()
    rest = order[:source] + order[source + 1 :]
    return (*rest[:place], order[source], *rest[place:])
