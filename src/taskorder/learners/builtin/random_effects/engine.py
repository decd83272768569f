"""Learning a task adds it, and then makes one EM step over the tasks learned.

A task's weights are drawn from N(m, S), and its rows have noise of variance v. With H = X'X and h = X'y, its posterior
is C = (H / v + S^-1)^-1 and w = C (h / v + S^-1 m). The prior starts from m = 0, S = tau I and v = 1. Over T tasks with
N rows in all, the M step is

    m = sum w / (T + 1)
    S = (sum ((w - m)(w - m)' + C) + m m' + nu tau I) / (T + nu)
    v = (sum (|y - X w|^2 + trace(H C)) + 1) / (N + 1)

For two classes, v is 1, and at the task's mode w, H = X'WX and h = H w + X'(y - p). The EM steps keep those from when
the task was learned, and a prediction takes the mode under the present prior. A task's loss is minus its log marginal
likelihood, by Laplace's method for classes.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from taskorder.core.arrays import Floats, Ints, linear_margins
from taskorder.core.problem import Problem
from taskorder.core.tasks import Task
from taskorder.learners.base.linear import LinearEngine, with_row
from taskorder.learners.base.roles import Batch
from taskorder.learners.builtin.random_effects.evidence import at_modes, of_squares
from taskorder.learners.builtin.random_effects.posteriors import (
    Posteriors,
    Prior,
    exchanged,
    maximise,
    moments,
    posteriors,
)
from taskorder.numerics.cholesky import in_lanes

REFRESH = 31  # how many old posteriors one step works out again, the stalest first


class Prepared(NamedTuple):
    evidence: Floats


class RandomEffectsEngine(LinearEngine):
    """A snapshot is the prior."""

    def __init__(self, problem: Problem, nu: float, tau: float) -> None:
        super().__init__(problem)
        self.nu, self.tau = float(nu), float(tau)
        packed = self.d * (self.d + 1) // 2
        self.evidence = np.zeros((0, packed + self.d + 2))
        """What each task was learned with, by its number."""
        self.moments = np.zeros((0, packed + self.d + 3))
        """Those of each learned task's latest posterior."""
        self.total = np.zeros(packed + self.d + 3)
        self.queue: list[int] = []
        """The learned tasks, from the one whose posterior is stalest."""
        self.prior = self._maximise(self.total)
        self.rowless: dict[int, Floats] = {}
        """For classes: the evidence that stands for a task's rows, once they are gone."""

    def prepare(self, tasks: Sequence[Task]) -> Prepared | None:
        """For classes, the evidence depends on the prior."""
        return Prepared(of_squares(tasks)) if self.loss == "squared" else None

    def _learn(self, task: int) -> None:
        """A task's evidence stays as it is now, whatever becomes of the prior."""
        stale, evidence = self.queue[:REFRESH], self._evidence(np.array([task]))
        self.evidence, self.moments = with_row(self.evidence, task + 1), with_row(self.moments, task)
        self.evidence[-1] = evidence  # a spare row: its own may still hold the rows of an earlier round
        fresh = self._moments(self.evidence, [*stale, len(self.evidence) - 1])
        total = self._refreshed(fresh) + fresh[-1] - self._latest(task, fresh)
        self.prior, self.total = self._maximise(total), total
        self.moments[stale] = fresh[:-1]
        self.evidence[task], self.moments[task] = evidence, fresh[-1]
        self.queue = [other for other in self.queue[REFRESH:] + stale if other != task] + [task]

    def copy(self) -> Self:
        clone = super().copy()
        clone.evidence, clone.moments = self.evidence.copy(), self.moments.copy()
        return clone

    def without_rows(self) -> Self:
        clone = super().without_rows()
        if self.loss == "logistic" and (held := [task for task, rows in self.tasks.items() if len(rows)]):
            clone.rowless = self.rowless | dict(zip(held, self._evidence(np.array(held)), strict=True))
            clone.tasks = {task: rows[:0] for task, rows in self.tasks.items()}
        return clone

    def predict(self, task: int | None, rows: Task) -> Floats | None:
        if task is None or task not in self.rowless:
            return super().predict(task, rows)
        weights = posteriors(in_lanes(self.rowless[task][None], np.array([0])), 1, *self.prior)[0]
        return linear_margins(weights[0], rows.X)

    def snapshot(self) -> Prior:
        return self.prior

    def trials(self, tasks: Ints) -> list[Prior]:
        """The old tasks' posteriors are the same whichever task comes next."""
        evidence = np.concatenate([self.evidence[self.queue[:REFRESH]], self._evidence(tasks)])
        fresh = self._moments(evidence, range(len(evidence)))
        rest, pairs = self._refreshed(fresh), zip(tasks.tolist(), fresh[-len(tasks) :], strict=True)
        return [self._maximise(rest + own - self._latest(task, fresh)) for task, own in pairs]

    def weights(self, snapshots: Sequence[Prior], batch: Batch) -> Floats:
        return np.array([found.weights for found in self._posteriors(snapshots, batch)])

    def weights_without_rows(self) -> Floats:
        return self.prior.mean

    def losses(self, tasks: Ints) -> Floats:
        return next(self._posteriors([self.prior], self.received(tasks))).losses

    def losses_after(self, candidates: Ints, tasks: Ints) -> Floats:
        priors = self.trials(candidates)
        return np.array([each.losses.mean() for each in self._posteriors(priors, self.received(tasks))])

    def _evidence(self, tasks: Ints) -> Floats:
        if self.loss == "squared":
            return self.prepared.evidence[tasks]
        return next(at_modes([self.tasks[task] for task in tasks.tolist()], [self.prior]))[0]

    def _moments(self, evidence: Floats, rows: Iterable[int]) -> Floats:
        """The E step."""
        return moments(evidence, np.array(rows), self.prior.precision, self.prior.pull, self.prior.noise)

    def _refreshed(self, fresh: Floats) -> Floats:
        """The total, when the first rows of `fresh` are the stalest tasks' new moments."""
        return exchanged(self.total, self.moments, np.array(self.queue[:REFRESH], dtype=np.int64), fresh)

    def _latest(self, task: int, fresh: Floats) -> Floats | float:
        """What a task that is learned again takes out of the total."""
        if task not in self.learned:
            return 0.0
        place = self.queue.index(task)
        return fresh[place] if place < REFRESH else self.moments[task]

    def _maximise(self, total: Floats) -> Prior:
        return maximise(total, self.d, self.nu, self.tau, self.loss == "squared")

    def _posteriors(self, priors: Iterable[Prior], batch: Batch) -> Iterator[Posteriors]:
        if self.loss == "logistic":
            return (found for _, found in at_modes([batch.tasks[task] for task in batch.chosen.tolist()], priors))
        evidence = in_lanes(batch.prepared.evidence, batch.chosen)
        return (Posteriors(*posteriors(evidence, len(batch.chosen), *prior)) for prior in priors)
