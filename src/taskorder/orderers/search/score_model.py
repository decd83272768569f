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

DECAY = 0.5
DEPTH = 5
"""The sum has so many terms, and ages from DEPTH - 1 on count as one."""
# The prior standard deviations of A, of C and of a score. Those of B and D are 1.
AGE_PRIOR = 3.0
COMMON_PRIOR = 0.5
NOISE_PRIOR = 0.55
DECIMALS = 6
"""Effects are rounded, so that ties are the same on any machine."""
NO_TASK = -1


class ScoreModel:
    """Predicts which orders are promising. No unit or origin of scores matters.

    `weights` has each task's weight in the objective, by its number. The tasks that are `only_scored` are never in
    an order, and count as old ones.
    """

    def __init__(self, weights: Sequence[float], only_scored: Sequence[int] = ()) -> None:
        self.size = len(weights)
        self.weights = np.array(weights) / np.mean(weights)
        self.only_scored = only_scored
        self._observations: list[tuple[int, ...]] = []
        """For each score: the task, its age, and the DEPTH tasks learned last."""
        self._scores: list[float] = []

    def add(self, prefix: Order, scores: Scores) -> None:
        """Take the tasks' scores after a prefix."""
        newest_first = prefix[::-1]
        latest = (newest_first + (NO_TASK,) * DEPTH)[:DEPTH]
        ages = {task: age for age, task in enumerate(newest_first)} | dict.fromkeys(self.only_scored, DEPTH)
        for task, age in ages.items():
            score = scores.get(task, math.nan)
            if math.isfinite(score):
                self._observations.append((task, age, *latest))
                self._scores.append(score)

    def fit(self) -> None:
        """Estimate `noise`, and `effects[i, j]`, which is C[j] + D[i, j] times the weight of task i."""
        size = self.size
        X = self._design()
        y = np.array(self._scores) - np.mean(self._scores or 0)
        y /= np.abs(y).max(initial=0) or 1
        fitted = lsqr(X, y, damp=NOISE_PRIOR, atol=1e-10, btol=1e-10)[0].round(DECIMALS)
        self.noise = math.sqrt(abs(y @ (y - X @ fitted)) / max(1, len(y)))
        common = COMMON_PRIOR * fitted[size : 2 * size]
        self.effects = self.weights[:, None] * (fitted[2 * size : -DEPTH].reshape(size, size) + common)
        np.fill_diagonal(self.effects, 0)

    def _design(self) -> csr_array:
        """Return a row for each score. The columns are those of B, C, D and A, each times its prior."""
        size = self.size
        observations = np.array(self._observations, dtype=np.int64).reshape(-1, 2 + DEPTH)
        task, age, latest = np.split(observations, [1, 2], axis=1)
        weights = DECAY ** np.arange(DEPTH) * ((age > 0) & (latest != NO_TASK) & (latest != task))
        later = np.maximum(latest, 0)
        first_age_column = (2 + size) * size
        columns = np.hstack([task, size + later, (2 + task) * size + later, first_age_column + age.clip(0, DEPTH - 1)])
        values = np.hstack([np.ones(task.shape), COMMON_PRIOR * weights, weights, np.full(age.shape, AGE_PRIOR)])
        rows = np.arange(len(observations)).repeat(columns.shape[1])
        shape = (len(observations), first_age_column + DEPTH)
        return csr_array((values.ravel(), (rows, columns.ravel())), shape=shape)

    def best_last(self, tasks: Sequence[int]) -> list[int]:
        """Return the tasks, sorted by what they do for the others when they come late."""
        benefits = self.effects.sum(axis=0).round(DECIMALS)
        return sorted(tasks, key=benefits.__getitem__)

    def improvements(self, orders: Ints, best: Order) -> Floats:
        """Return each order's expected improvement over `best`. The doubt grows as their late tasks differ."""
        every = np.vstack([orders, best])
        weights = np.zeros((len(every), self.size))
        np.put_along_axis(weights, every, DECAY ** np.arange(len(best))[None, ::-1], axis=1)
        on_earlier_tasks = self.effects.sum(axis=0) - self.effects[every[:, -1]]
        means = (weights * on_earlier_tasks).sum(axis=1) / len(best)
        distances = np.linalg.norm(weights[:-1] - weights[-1], axis=1)
        doubt = (self.noise or 1) * distances / math.sqrt(len(best)) + 1e-12
        z = (means[:-1] - means[-1]) / doubt
        density = np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        return doubt * (z * ndtr(z) + density)
