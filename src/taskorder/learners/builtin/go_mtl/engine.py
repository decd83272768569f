"""Nothing is fitted until a score is asked for, and then all the tasks learned are fitted at once."""

from collections.abc import Sequence

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.problem import Problem
from taskorder.core.tasks import Task
from taskorder.learners.base.linear import LinearEngine
from taskorder.learners.base.roles import Batch
from taskorder.learners.builtin.go_mtl.turns import Pool


class BatchEngine(LinearEngine):
    """A snapshot is the basis, transposed."""

    def __init__(self, problem: Problem, k: int, mu: float, lam: float) -> None:
        super().__init__(problem)
        self.k, self.mu, self.lam = k, mu, lam
        self.pool: dict[int, Task] = {}
        self.components: Floats | None = np.zeros((k, self.d))

    def _learn(self, task: int) -> None:
        self.pool, self.components = self.pool | {task: self.tasks[task]}, None

    def snapshot(self) -> Floats:
        if self.components is None:
            pool = Pool(sorted(self.pool.values(), key=lambda task: task.name), self.loss, self.mu)
            *_, (self.components, _) = pool.turns(self.k, self.lam)
        return self.components

    def weights(self, snapshots: Sequence[Floats], batch: Batch) -> Floats:
        served = self._served(batch)
        return np.array([served.coded(components) @ components for components in snapshots])

    def zero_codes(self, batch: Batch) -> float:
        return float((~self._served(batch).coded(self.snapshot()).any(axis=1)).mean())

    def _served(self, batch: Batch) -> Pool:
        return Pool([batch.tasks[task] for task in batch.chosen.tolist()], self.loss, self.mu)
