"""One pass over a task's rows. At a mistake on task i, every task j gets w_j += (A^-1)[j, i] y x.

Each row gets a bias and is scaled to length 1, y is -1 or 1, and weights start at 0. A held-out task is trained on a
copy. With no relations, a hinge loss l > 0 gives a step of C, or of min(C, l) if the step is implicit (Dekel et al.,
2007). With active labels, a row's label is asked for with probability b / (b + |w_i.x|), where b is the sum of
|A[i, j]| over j (Saha et al., 2011).
"""

from typing import NamedTuple

import numpy as np

from taskorder.core.arrays import Floats, with_bias
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key, stream
from taskorder.core.tasks import Task, kept_with_rows
from taskorder.learners.base.finetuning import FineTuningEngine
from taskorder.learners.builtin.perceptron import relations
from taskorder.learners.builtin.perceptron.relations import Related
from taskorder.learners.builtin.perceptron.settings import LEARNED, Settings
from taskorder.numerics.compiled import kernel


class Perceptrons(NamedTuple):
    names: tuple[str, ...]
    related: Related
    seen: int = 0
    asked: int = 0


class PerceptronEngine(FineTuningEngine):
    """Margins leave out the factor c."""

    model: Perceptrons

    def __init__(self, problem: Problem, key: Key, settings: Settings) -> None:
        super().__init__(problem)
        self.key, self.settings = key, settings
        matrices = [np.zeros((0, 0))] * 2 if settings.relations in LEARNED else []
        self.model = Perceptrons((), Related(np.zeros((0, problem.features + 1)), *matrices))

    def margins(self, model: Perceptrons, rows: Task) -> Floats:
        if rows.name in model.names:
            return _unit_rows(rows) @ model.related.V[model.names.index(rows.name)]
        return _unit_rows(rows) @ relations.weights_of_a_new_task(self.settings.relations, model.related.V)

    def predict(self, task: int | None, rows: Task) -> Floats | None:
        """Only fixed relations give a new task any weights."""
        return None if task is None and self.settings.relations != "fixed" else super().predict(task, rows)

    def count(self, trained: set[str]) -> int:
        """K, when these tasks have weights."""
        if self.settings.tasks is None:
            return len(trained.union(each.name for each in self.tasks.values()))
        return max(len(trained), self.settings.tasks)

    def labels_used(self) -> float | None:
        return self.model.asked / self.model.seen if self.settings.labels == "active" and self.model.seen else None

    def _learn(self, task: int) -> None:
        self.model = self._given(self.tasks[task], self.learned.get(task, 0))

    def _given(self, rows: Task, learned: int) -> Perceptrons:
        names, related, seen, asked = self.model
        if rows.name in names:
            related = related._replace(V=related.V.copy())
        else:
            names, related = (*names, rows.name), relations.with_a_new_task(self.settings.relations, related)
        related, count = self._train(related, names.index(rows.name), rows, learned)
        return Perceptrons(names, related, seen + len(rows) - learned, asked + count)

    def _train(self, related: Related, task: int, rows: Task, row: int) -> tuple[Related, int]:
        """From this row on. The kernel runs until the relations have to change."""
        rule, labels, eta, burn_in, step, C, _ = self.settings
        K = self.count({*self.model.names, rows.name})
        X, y, active, asked = _unit_rows(rows), 2 * rows.y - 1, labels == "active", 0
        draws = stream(*self.key, "labels", rows.name).random(len(y)) if active else np.zeros(len(y))
        adapts_from = row + burn_in - self.model.seen if rule in LEARNED else len(y)
        hinge = float(C) if rule == "none" else 0.0, step == "implicit"
        while row < len(y):
            moves = relations.column(rule, related, task)
            doubt = relations.doubt(rule, related, task, K) if active else 1.0
            row, count = _run(related.V, moves, task, X, y, draws, doubt, *hinge, row, adapts_from)
            asked += count
            if row < len(y):
                related = relations.adapted(rule, related, eta, K)
                related.V[:] += moves[:, None] * (y[row] * X[row])
                row += 1
        return related, asked


@kept_with_rows
def _unit_rows(rows: Task) -> Floats:
    X = with_bias(rows.X)
    return np.ascontiguousarray(X / np.linalg.norm(X, axis=1, keepdims=True))


@kernel
def _run(
    V: Floats,
    moves: Floats,
    task: int,
    X: Floats,
    y: Floats,
    draws: Floats,
    doubt: float,
    C: float,
    implicit: bool,
    start: int,
    adapts_from: int,
) -> tuple[int, int]:
    """Stops before the update of the first mistake from `adapts_from` on. Gives that row, and the labels asked for.

    A label is asked for with probability doubt / (doubt + |margin|). With C above 0, any hinge loss is a mistake.
    """
    asked = 0
    for row in range(start, len(y)):
        margin = 0.0
        for j in range(X.shape[1]):
            margin += V[task, j] * X[row, j]
        if draws[row] * (doubt + abs(margin)) >= doubt:
            continue
        asked += 1
        loss = 1 - y[row] * margin
        if loss > 0 if C else y[row] * margin <= 0:
            if row >= adapts_from:
                return row, asked
            size = 1.0 if not C else min(C, loss) if implicit else C
            for other in range(len(V)):
                for j in range(X.shape[1]):
                    V[other, j] += moves[other] * size * y[row] * X[row, j]
    return len(y), asked
