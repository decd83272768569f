"""The same learner on many features. It keeps S in place of its inverse, and solves in the space of the rows."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from taskorder.core.arrays import Floats, Ints, linear_margins
from taskorder.core.problem import Problem
from taskorder.core.tasks import Task
from taskorder.learners.base.linear import LinearEngine
from taskorder.learners.base.moments import Moments
from taskorder.learners.base.roles import Batch
from taskorder.learners.builtin.random_effects.engine import REFRESH
from taskorder.learners.builtin.random_effects.wide_posteriors import (
    Evidence,
    Fit,
    Posterior,
    Prior,
    Total,
    evidence_of,
    fit_of,
    posterior_of,
)


class WideEngine(LinearEngine):
    """A snapshot is the prior. All that it holds is replaced and never changed, so copies share it."""

    def __init__(self, problem: Problem, nu: float, tau: float) -> None:
        super().__init__(problem)
        self.nu = float(nu)
        self.tau = float(tau)
        self.logistic = self.loss == "logistic"
        self.posteriors: dict[int, Posterior] = {}
        """Each learned task's latest, from the stalest. It holds the evidence that the task was learned with."""
        self.total = Total.empty(self.d)
        self.prior = self._maximise(self.total)
        self.rowless: dict[int, Evidence] = {}
        """The evidence that stands for a task's rows, once they are gone."""

    def _learn(self, task: int) -> None:
        posteriors, total = self._refreshed()
        own = posterior_of(self._evidence(task), self.prior)
        total = self._with_task(total, own, posteriors.pop(task, None))
        self.prior = self._maximise(total)
        self.total = total
        self.posteriors = posteriors | {task: own}

    def _refreshed(self) -> tuple[dict[int, Posterior], Total]:
        """Return the posteriors and their total, once the stalest have been worked out under the present prior."""
        stale = list(self.posteriors)[:REFRESH]
        others = {task: self.posteriors[task] for task in list(self.posteriors)[REFRESH:]}
        fresh = {task: posterior_of(self.posteriors[task].evidence, self.prior) for task in stale}
        of_others = self.total.plus([self.posteriors[task] for task in stale], -1) if others else Total.empty(self.d)
        return others | fresh, of_others.plus(fresh.values())

    def _with_task(self, total: Total, own: Posterior, earlier: Posterior | None) -> Total:
        """A task that is learned again gives up its earlier posterior."""
        return total.plus([own]).plus([earlier] if earlier else [], -1)

    def _maximise(self, total: Total) -> Prior:
        return total.best_prior(self.nu, self.tau, learns_noise=not self.logistic)

    def _evidence(self, task: int) -> Evidence:
        return evidence_of(self.tasks[task], self.prior, self.logistic)

    def snapshot(self) -> Prior:
        return self.prior

    def trials(self, tasks: Ints) -> Iterable[Prior]:
        """The old tasks' posteriors are the same whichever task comes next."""
        posteriors, total = self._refreshed()
        for task in tasks.tolist():
            own = posterior_of(self._evidence(task), self.prior)
            yield self._maximise(self._with_task(total, own, posteriors.get(task)))

    def _fits(self, priors: Iterable[Prior], tasks: Sequence[Task]) -> Iterable[list[Fit]]:
        """Yield the tasks' fits under each prior. They start from those under the prior before, which are near."""
        fits: Sequence[Fit | None] = [None] * len(tasks)
        for prior in priors:
            fits = found = [fit_of(rows, prior, self.logistic, near) for rows, near in zip(tasks, fits, strict=True)]
            yield found

    def weights(self, snapshots: Sequence[Prior], batch: Batch) -> Floats:
        tasks = [batch.tasks[task] for task in batch.chosen.tolist()]
        return np.array([[fit.weights for fit in fits] for fits in self._fits(snapshots, tasks)])

    def weights_without_rows(self) -> Floats:
        return self.prior.mean

    def losses(self, tasks: Ints) -> Floats:
        return np.array([fit_of(self.tasks[task], self.prior, self.logistic).loss for task in tasks.tolist()])

    def losses_after(self, candidates: Ints, tasks: Ints) -> Floats:
        rows = [self.tasks[task] for task in tasks.tolist()]
        return np.array([np.mean([fit.loss for fit in fits]) for fits in self._fits(self.trials(candidates), rows)])

    def predict(self, task: int | None, rows: Task) -> Floats | None:
        if task is None or task not in self.rowless:
            return super().predict(task, rows)
        return linear_margins(posterior_of(self.rowless[task], self.prior).mean, rows.X)

    def without_rows(self) -> Self:
        """A regression keeps each task's moments, so that rows can be added. Evidence keeps only its sums."""
        clone = self.copy()
        clone.posteriors = {task: posterior.without_rows() for task, posterior in self.posteriors.items()}
        if not self.logistic:
            clone.tasks = {task: Moments.of(rows) for task, rows in self.tasks.items()}
            return clone
        held = [task for task, rows in self.tasks.items() if len(rows)]
        clone.rowless = self.rowless | {task: self._evidence(task).without_rows() for task in held}
        clone.tasks = {task: rows[:0] for task, rows in self.tasks.items()}
        return clone
