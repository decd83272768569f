"""Engines whose model depends only on sums over rows, and so is the same after any order of the tasks.

They are learners, and under retention they are also the reference lines.
"""

import functools
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from taskorder.core.arrays import Floats, with_bias
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key, stream
from taskorder.core.tasks import Task
from taskorder.learners.base.finetuning import HeadedEngine
from taskorder.numerics.ridge import Affine, Sums, ridge_of_few_rows, ridge_of_sums

# The random layer has so many units for each feature, within these bounds.
UNITS = 8
"""The random layer has so many units for each feature, within the next two bounds."""
FEWEST_UNITS = 128
MOST_UNITS = 2_048
BLOCK = 2_048
"""So many rows pass through the layer at once."""
MAX_FITS_KEPT = 64
"""All orders of six tasks have so many different sets of tasks learned."""


class Learned(NamedTuple):
    """What one head has learned. Nothing is fitted until it is asked to predict."""

    tasks: frozenset[Task] = frozenset()
    earlier: Sums | None = None
    """Those of the rows that were dropped for a pickle."""

    def with_task(self, rows: Task) -> "Learned":
        """A task that is learned again comes with all its rows."""
        return Learned(frozenset({rows, *(task for task in self.tasks if task.name != rows.name)}), self.earlier)


Heads = Mapping[str, Learned]


class OrderFreeEngine(HeadedEngine):
    model: Heads
    needs_squares = True

    def __init__(self, problem: Problem, key: Key) -> None:
        super().__init__(problem)
        self.key = key
        self.model = {}
        self._fits: dict[Learned, Affine] = {}
        """The latest. All copies share them."""

    @abstractmethod
    def _fitted(self, learned: Learned) -> Affine: ...

    def features(self, X: Floats) -> Floats:
        """Return the rows as the fit sees them."""
        return X

    def trained(self, models: Sequence[Heads], rows: Task) -> list[Heads]:
        head = self.head(rows)
        return [{**model, head: model.get(head, Learned()).with_task(rows)} for model in models]

    def outputs(self, model: Heads, rows: Task) -> Floats:
        """A fitted value estimates a probability. Near 1 / classes, its logarithm changes `classes` times as fast."""
        head = self.head(rows)
        if head not in model or not len(rows):
            return np.zeros((self.width, len(rows)))
        fit = self._fit_of(model[head])
        blocks = (self.features(rows.X[start : start + BLOCK]) for start in range(0, len(rows), BLOCK))
        return self.width * np.concatenate([self._applied(fit, X) for X in blocks]).T

    def _applied(self, fit: Affine, X: Floats) -> Floats:
        return fit(X)

    def _fit_of(self, learned: Learned) -> Affine:
        if learned not in self._fits:
            if len(self._fits) >= MAX_FITS_KEPT:
                del self._fits[next(iter(self._fits))]
            self._fits[learned] = self._fitted(learned)
        return self._fits[learned]

    def _blocks(self, learned: Learned) -> Iterator[tuple[Floats, Floats]]:
        """Yield features and targets. The tasks go by name, so that not even rounding depends on their order."""
        tasks = sorted(learned.tasks, key=lambda task: task.name)
        X = np.concatenate([task.X for task in tasks])
        Y = np.concatenate([self.targets(task).T for task in tasks])
        for start in range(0, len(X), BLOCK):
            yield self.features(X[start : start + BLOCK]), Y[start : start + BLOCK]

    def _sums(self, learned: Learned) -> Sums:
        sums = learned.earlier.widened(self.width) if learned.earlier else None
        for X, Y in self._blocks(learned) if learned.tasks else ():
            block = Sums.of(X, Y, self.needs_squares)
            sums = sums.joined(block) if sums else block
        assert sums  # a head is made by its first task
        return sums

    def _widened(self) -> Heads:
        self._fits = {}
        return self.model

    def without_rows(self) -> Self:
        def summed(model: Heads) -> Heads:
            return {head: Learned(earlier=self._sums(learned)) for head, learned in model.items()}

        clone = super().without_rows()
        clone.model = summed(clone.model)
        clone.served = {task: summed(model) for task, model in clone.served.items()}
        clone._fits = {}
        return clone


class NearestMeanEngine(OrderFreeEngine):
    """The class whose mean is closest, by cosine."""

    needs_squares = False

    def _fitted(self, learned: Learned) -> Affine:
        """Its `level` holds each class's share of the rows."""
        sums = self._sums(learned)
        totals = sums.XY + sums.rows * np.outer(sums.mean_X, sums.mean_Y)
        directions = totals / np.maximum(np.linalg.norm(totals, axis=0), 1e-300)
        return Affine(np.zeros(len(totals)), directions, sums.mean_Y)

    def _applied(self, fit: Affine, X: Floats) -> Floats:
        """A class that has no rows gets less than any cosine."""
        lengths = np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-300)
        return np.where(fit.level > 0, X @ fit.weights / lengths, -2.0)


class RidgeEngine(OrderFreeEngine):
    """Ridge regression on the target, or on a 1 for the row's class."""

    @property
    def units(self) -> int:
        return self.problem.features

    def _fitted(self, learned: Learned) -> Affine:
        if not learned.earlier and sum(map(len, learned.tasks)) < self.units:
            return ridge_of_few_rows(self._blocks(learned))
        return ridge_of_sums(self._sums(learned))


class RandomRidgeEngine(RidgeEngine):
    """The same after a layer of fixed random ReLU units (McDonnell et al., 2023)."""

    @property
    def units(self) -> int:
        return int(np.clip(UNITS * self.problem.features, FEWEST_UNITS, MOST_UNITS))

    def features(self, X: Floats) -> Floats:
        return np.maximum(with_bias(X) @ self._layer, 0)

    @functools.cached_property
    def _layer(self) -> Floats:
        return stream(*self.key, "random layer").standard_normal((self.problem.features + 1, self.units))

    def copy(self) -> Self:
        _ = self._layer  # so that the copies share it
        return super().copy()
