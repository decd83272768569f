"""ELLA's state, and the step that changes it."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.compiled import kernel
from taskorder.errors import TaskOrderError
from taskorder.learners.coding import best_codes, least_losses
from taskorder.learners.ella.basis import SINGULAR, WithNew, solution
from taskorder.learners.ella.outcomes import Outcomes, WhatIf
from taskorder.learners.ella.sums import Sums, Term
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
        self.key, self.k, self.ridge, self.mu, self.lam = key, k, ridge, float(mu), float(lam)
        self.prepares_by = ridge
        self.terms: dict[int, Term] = {}
        self.sums = Sums.empty(k, self.d)
        self.components: Floats = stream(*key, 0).standard_normal((k, self.d))

    def prepare(self, tasks: Sequence[Task]) -> Fits:
        return fit_tasks(tasks, self.loss, self.ridge)

    def snapshot(self) -> Floats:
        return self.components

    def trials(self, tasks: Ints) -> Iterable[Floats]:
        return self._revived(self.what_if(tasks).bases.swapaxes(1, 2))

    def weights(self, snapshots: Sequence[Floats], batch: Batch) -> Floats:
        components = np.array(snapshots)
        return self._coded(components, batch) @ components

    def learned_scores(self, numbers: Ints, places: Ints, metric: Metric) -> Floats:
        """Each task keeps the code that it was learned with."""
        codes = np.array([self.terms[task].code for task in numbers.tolist()])
        return metric.of_weights((codes @ self.components)[None], places)[0]

    def zero_codes(self, batch: Batch) -> float:
        return float((~self._coded(self.components, batch).any(axis=1)).mean())

    def view(self, numbering: Mapping[int, int] | None = None) -> BasisView:
        return BasisView(self, numbering)

    def theta(self, tasks: Ints) -> Floats:
        return self.prepared.theta[tasks]

    def losses(self, tasks: Ints) -> Floats:
        return self.best_losses(self.components[None], tasks)[0]

    def losses_after(self, candidates: Ints, tasks: Ints) -> Floats:
        fits, components = self.prepared, self.what_if(candidates).bases.mT.reshape(-1, self.k * self.d)
        minima = least_losses(components.reshape(-1, self.k, self.d), fits.D, fits.D_theta, tasks, self.mu)
        totals = minima.sum(axis=1) + fits.theta_D_theta.take(tasks).sum()
        return self.lam * np.vecdot(components, components) + totals / len(tasks)

    def best_losses(self, components: Floats, tasks: Ints) -> Floats:
        """Each task's loss on each basis, with its best code."""
        fits = self.prepared
        return least_losses(components, fits.D, fits.D_theta, tasks, self.mu) + fits.theta_D_theta[tasks]

    def code(self, tasks: Ints) -> Floats:
        """The tasks' lasso codes on the current basis."""
        return best_codes(self.components, self.prepared.D, self.prepared.D_theta, tasks, self.mu)

    def learning_code(self, tasks: Ints) -> Floats:
        """The code that learning each task would use: a unit vector for each of the first k tasks."""
        codes = self.code(tasks)
        if len(self.terms) < self.k:
            codes[[task not in self.terms for task in tasks.tolist()]] = np.eye(self.k)[len(self.terms)]
        return codes

    def term(self, task: int, code: Floats) -> Term:
        fits = self.prepared
        constant = self.mu * sum(map(abs, code.tolist())) + fits.theta_D_theta.item(task)
        return Term(code, fits.D[task].copy(), fits.theta[task].copy(), fits.D_theta[task].copy(), constant)

    def what_if(self, tasks: Ints, codes: Floats | None = None) -> Outcomes:
        return self._what_if(tasks, self.learning_code(tasks) if codes is None else codes)

    @abstractmethod
    def _what_if(self, tasks: Ints, codes: Floats) -> Outcomes: ...

    def _coded(self, components: Floats, batch: Batch) -> Floats:
        return best_codes(components, batch.prepared.D, batch.prepared.D_theta, batch.chosen, self.mu)

    def _revived(self, components: Floats) -> Floats:
        """The next step's basis (or several), with every column that has vanished drawn again."""
        least = _least_norm(components.reshape(-1, self.d))
        if least >= DEAD_COLUMN:
            return components
        if math.isnan(least):
            raise TaskOrderError(SINGULAR)
        norms = np.vecdot(components, components)
        fresh = stream(*self.key, self.steps + 1).standard_normal(self.components.shape)
        return np.where((norms < DEAD_COLUMN)[..., None], fresh, components)


class FullEngine(EllaEngine):
    """Each step solves for the whole basis."""

    def _learn(self, task: int) -> None:
        term = self.term(task, self.learning_code(np.array([task]))[0])
        sums = self.sums.plus(term, self.terms.get(task))
        self.components = self._revived(solution(sums, self.lam)[0])
        self.sums, self.terms[task] = sums, term

    def copy(self) -> Self:
        twin = super().copy()
        twin.terms = dict(self.terms)
        return twin

    def _what_if(self, tasks: Ints, codes: Floats) -> Outcomes:
        """A task that is learned again changes A by more than rank d, so its system is solved anew."""
        if self.terms.keys().isdisjoint(tasks.tolist()):
            return WithNew(self.sums, self.prepared, tasks, codes, self.mu, self.lam)
        rows = [
            solution(self.sums.plus(self.term(task, code), self.terms.get(task)), self.lam)
            for task, code in zip(tasks.tolist(), codes, strict=True)
        ]
        components, log_det, objective = map(np.array, zip(*rows, strict=True))
        return WhatIf(components.swapaxes(1, 2), log_det, objective)


@kernel
def _least_norm(vectors: Floats) -> float:
    """Squared. It is NaN if any is not finite."""
    least = np.inf
    for vector in vectors:
        norm = 0.0
        for value in vector:
            norm += value * value
        if not norm < np.inf:
            return np.nan
        least = min(least, norm)
    return least
