"""ELLA's state, and the step that changes it."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key, stream
from taskorder.core.tasks import Task
from taskorder.learners.base.linear import LinearEngine
from taskorder.learners.base.roles import Batch
from taskorder.learners.builtin.ella.basis import SINGULAR
from taskorder.learners.builtin.ella.outcomes import Outcomes
from taskorder.learners.builtin.ella.sums import Sums, Term
from taskorder.numerics.coding import best_codes, least_losses
from taskorder.numerics.compiled import kernel
from taskorder.numerics.evaluators import Evaluator
from taskorder.numerics.fits import Fits, fit_tasks

DEAD_COLUMN = 1e-10  # a column of the basis whose squared norm is less is drawn again, as in the authors' code


class EllaEngine(LinearEngine):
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

    def learned_scores(self, numbers: Ints, places: Ints, evaluator: Evaluator) -> Floats:
        """Each task keeps the code that it was learned with."""
        codes = np.array([self.terms[task].code for task in numbers.tolist()])
        return evaluator.of_weights((codes @ self.components)[None], places)[0]

    def zero_codes(self, batch: Batch) -> float:
        return float((~self._coded(self.components, batch).any(axis=1)).mean())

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
