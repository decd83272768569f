"""A small model of the scores seen so far: what a task's age does to it, and what each task does to the others.

The score of task i, learned a steps ago, is A[a] + B[i] + the sum over k of DECAY^k (C[j] + D[i, j]), where j is the
task learned k steps ago. The sum leaves out i itself, and is 0 just after i is learned. It is fitted as a ridge.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr
from scipy.special import ndtr

from taskorder.core.arrays import Floats, Ints
from taskorder.learners.base.prefix_tree import Order
from taskorder.orderers.search.searches import Scores

DECAY, DEPTH = 0.5, 5  # the sum has so many terms, and ages from DEPTH - 1 on count as one
AGE, COMMON, NOISE = 3.0, 0.5, 0.55  # the prior standard deviations of A, of C and of a score. Those of B and D are 1


class ScoreModel:
    """Tasks are numbered below `size`. It does not depend on the scores' unit or origin."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._seen: list[tuple[int, ...]] = []
        self._scores: list[float] = []

    def add(self, prefix: Order, scores: Scores) -> None:
        latest = (*prefix[::-1], *[-1] * DEPTH)[:DEPTH]
        for age, task in enumerate(prefix[::-1]):
            if math.isfinite(score := scores.get(task, math.nan)):
                self._seen.append((task, age, *latest))
                self._scores.append(score)

    def fit(self) -> None:
        size, seen = self.size, np.array(self._seen, dtype=np.int64).reshape(-1, 2 + DEPTH)
        task, age, latest = seen[:, :1], seen[:, 1:2], seen[:, 2:]
        weights = DECAY ** np.arange(DEPTH) * ((age > 0) & (latest >= 0) & (latest != task))
        later = np.maximum(latest, 0)
        columns = np.hstack([task, size + later, (2 + task) * size + later, (2 + size) * size + age.clip(0, DEPTH - 1)])
        values = np.hstack([np.ones(task.shape), COMMON * weights, weights, np.full(age.shape, AGE)])
        rows = np.arange(len(seen)).repeat(columns.shape[1])
        X = csr_array((values.ravel(), (rows, columns.ravel())), shape=(len(seen), (2 + size) * size + DEPTH))
        y = np.array(self._scores) - np.mean(self._scores or 0)
        y /= np.abs(y).max(initial=0) or 1
        fitted = lsqr(X, y, damp=NOISE, atol=1e-10, btol=1e-10)[0].round(6)  # so that ties are the same on any machine
        self.noise = math.sqrt(abs(y @ (y - X @ fitted)) / max(1, len(y)))
        self.effects = fitted[2 * size : -DEPTH].reshape(size, size) + COMMON * fitted[size : 2 * size]
        np.fill_diagonal(self.effects, 0)

    def best_last(self, tasks: Sequence[int]) -> list[int]:
        """The tasks, by what they do for the others when they come late."""
        return sorted(tasks, key=self.effects.sum(axis=0).round(6).__getitem__)

    def improvements(self, orders: Ints, best: Order) -> Floats:
        """The expected gain of the better of each order and `best`. The doubt grows as their late tasks differ."""
        every = np.vstack([orders, best])
        weights = np.zeros((len(every), self.size))
        np.put_along_axis(weights, every, DECAY ** np.arange(len(best))[None, ::-1], axis=1)
        means = (weights * (self.effects.sum(axis=0) - self.effects[every[:, -1]])).sum(axis=1) / len(best)
        doubt = (self.noise or 1) * np.linalg.norm(weights[:-1] - weights[-1], axis=1) / math.sqrt(len(best)) + 1e-12
        z = (means[:-1] - means[-1]) / doubt
        return doubt * (z * ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi))
