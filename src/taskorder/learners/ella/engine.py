"""ELLA's state, and the step that changes it."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.errors import TaskOrderError
from taskorder.learners.coding import code_tasks
from taskorder.learners.ella.basis import SINGULAR, Outcomes, System, Term, WhatIf
from taskorder.learners.ella.view import BasisView
from taskorder.learners.engine import Batch
from taskorder.learners.fits import Fits, fit_tasks
from taskorder.learners.weighted import WeightedEngine
from taskorder.metrics import Metric
from taskorder.problem import Problem
from taskorder.seeds import Key, stream
from taskorder.tasks import Task

DEAD_COLUMN = 1e-10


class EllaEngine(WeightedEngine):
    """All of ELLA but the update of its basis, which `key` draws. A snapshot is the basis, transposed."""

    prepared: Fits

    def __init__(self, problem: Problem, key: Key, k: int, ridge: float, mu: float, lam: float) -> None:
        super().__init__(problem)
        self.key, self.k, self.ridge, self.mu, self.lam = key, k, ridge, float(mu), lam
        self.prepares_by = ridge
        self.terms: dict[int, Term] = {}
        self.components: Floats = stream(*key, 0).standard_normal((k, self.d))

    def prepare(self, tasks: Sequence[Task]) -> Fits:
        return fit_tasks(tasks, self.loss, self.ridge)

    def snapshot(self) -> Floats:
        return self.components

    def trials(self, tasks: Ints) -> Iterable[Floats]:
        return self._revived(self.what_if(tasks).bases.swapaxes(1, 2))

    def weights(self, snapshots: Sequence[Floats], batch: Batch) -> Floats:
        components = np.array(snapshots)
        return self._coded(components, batch)[0] @ components

    def learned_scores(self, numbers: Ints, places: Ints, metric: Metric) -> Floats:
        """Each task keeps the code that it was learned with."""
        codes = np.array([self.terms[task].code for task in numbers.tolist()])
        return metric.of_weights((codes @ self.components)[None], places)[0]

    def zero_codes(self, batch: Batch) -> float:
        return float((~self._coded(self.components[None], batch)[0][0].any(axis=1)).mean())

    def view(self, numbering: Mapping[int, int] | None = None) -> BasisView:
        return BasisView(self, numbering)

    def theta(self, tasks: Ints) -> Floats:
        return self.prepared.theta[tasks]

    def losses(self, tasks: Ints) -> Floats:
        return self.best_losses(self.components[None], tasks)[0]

    def losses_after(self, candidates: Ints, tasks: Ints) -> Floats:
        bases = self.what_if(candidates).bases
        losses = self.best_losses(np.ascontiguousarray(bases.swapaxes(1, 2)), tasks)
        return self.lam * (bases**2).sum(axis=(1, 2)) + losses.mean(axis=1)

    def best_losses(self, components: Floats, tasks: Ints) -> Floats:
        """Each task's loss on each basis, with its best code."""
        return self._coded(components, self.received(tasks))[1] + self.prepared.theta_D_theta[tasks]

    def code(self, tasks: Ints) -> Floats:
        """The tasks' lasso codes on the current basis."""
        return code_tasks(self.components[None], self.prepared.D, self.prepared.D_theta, tasks, self.mu)[0][0]

    def learning_code(self, tasks: Ints) -> Floats:
        """The code that learning each task would use: a unit vector for each of the first k tasks."""
        codes = self.code(tasks)
        if len(self.terms) < self.k:
            codes[[task not in self.terms for task in tasks.tolist()]] = np.eye(self.k)[len(self.terms)]
        return codes

    def term(self, task: int, code: Floats) -> Term:
        fits = self.prepared
        constant = self.mu * sum(map(abs, code.tolist())) + fits.theta_D_theta[task]
        return Term(code, fits.D[task].copy(), fits.theta[task].copy(), fits.D_theta[task].copy(), constant)

    def what_if(self, tasks: Ints, codes: Floats | None = None) -> Outcomes:
        return self._what_if(tasks, self.learning_code(tasks) if codes is None else codes)

    @abstractmethod
    def _what_if(self, tasks: Ints, codes: Floats) -> Outcomes: ...

    def _coded(self, components: Floats, batch: Batch) -> tuple[Floats, Floats]:
        return code_tasks(components, batch.prepared.D, batch.prepared.D_theta, batch.chosen, self.mu)

    def _revived(self, components: Floats) -> Floats:
        """The next step's basis (or several), with every column that has vanished drawn again."""
        norms = np.vecdot(components, components)
        listed = norms.ravel().tolist()  # on a few numbers, Python's sum and min beat NumPy's
        if not math.isfinite(sum(listed)):
            raise TaskOrderError(SINGULAR)
        if min(listed) >= DEAD_COLUMN:
            return components
        fresh = stream(*self.key, self.steps + 1).standard_normal(self.components.shape)
        return np.where((norms < DEAD_COLUMN)[..., None], fresh, components)


class FullEngine(EllaEngine):
    """Each step solves for the whole basis."""

    def __init__(self, problem: Problem, key: Key, k: int, ridge: float, mu: float, lam: float) -> None:
        super().__init__(problem, key, k, ridge, mu, lam)
        self.system = System.of([], k * self.d)

    def _learn(self, task: int) -> None:
        """Code the task and update the basis. A task learned before gives up its old terms."""
        term = self.term(task, self.learning_code(np.array([task]))[0])
        self.system.put(term, self.terms.get(task))
        try:
            solution = self.system.solve(self.system.count * self.lam)[1]
            self.components = self._revived(solution.reshape(self.components.shape))
        except TaskOrderError:
            self.system = System.of(self.terms.values(), self.k * self.d)
            raise
        self.terms[task] = term

    def copy(self) -> Self:
        twin = super().copy()
        twin.terms, twin.system = dict(self.terms), self.system.copy()
        return twin

    def _what_if(self, tasks: Ints, codes: Floats) -> WhatIf:
        if self.terms.keys().isdisjoint(tasks.tolist()):
            return self.system.with_new(self.prepared, tasks, codes, self.mu, self.lam)
        rows = [
            self.system.with_replaced(self.term(task, code), self.terms.get(task), self.lam)
            for task, code in zip(tasks.tolist(), codes, strict=True)
        ]
        return WhatIf(*map(np.array, zip(*rows, strict=True)))
