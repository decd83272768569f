"""ELLA as an estimator."""

import secrets
from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from taskorder.arrays import Floats, Ints
from taskorder.ella.cell import Cell
from taskorder.ella.fits import Fits, fit_tasks, sigmoid
from taskorder.ella.learner import Learner
from taskorder.errors import TaskOrderError, unknown
from taskorder.limits import check_size
from taskorder.tasks import LOSSES, Loss, Task, check_task


class ELLA(BaseEstimator):
    """The Efficient Lifelong Learning Algorithm (Ruvolo and Eaton, 2013).

    Each task's weights are a sparse combination of `k` shared components. `mu` penalises the codes,
    `lam` the basis and `ridge` the single-task fits. Give X without a bias column: one is appended.
    With the logistic loss, any two labels will do, and the greater is the positive class.

    >>> X = np.arange(8.0).reshape(-1, 1)
    >>> model = ELLA(k=1, mu=1e-6, lam=1e-6, ridge=1e-6, random_state=0).partial_fit(X, 2 * X[:, 0] + 1, task="a")
    >>> model.transfer(X, 4 * X[:, 0] + 2, task="b").predict([[10.0]], task="b").round(2)
    array([42.])
    """

    def __init__(
        self,
        k: int = 3,
        mu: float = 0.007,
        lam: float = 0.007,
        ridge: float = 1.0,
        loss: Loss = "squared",
        random_state: int | None = None,
    ) -> None:
        self.k, self.mu, self.lam, self.ridge = k, mu, lam, ridge
        self.loss, self.random_state = loss, random_state

    @property
    def basis_(self) -> Floats:
        """The shared components, (features + 1) by k."""
        if not hasattr(self, "_learner"):
            raise AttributeError("There is no basis yet. Call partial_fit first.")
        return self._learner.components.T.copy()

    def partial_fit(self, X: ArrayLike, y: ArrayLike, task: Hashable) -> Self:
        """Learn a task. If it has rows already, these are added, and it is learned again on all."""
        number = self._receive(X, y, task)
        learner = self._learner
        kept = learner.system.copy(), dict(learner.terms)
        try:
            learner.learn(number)
        except TaskOrderError:
            learner.system, learner.terms = kept
            raise
        return self

    def transfer(self, X: ArrayLike, y: ArrayLike, task: Hashable) -> Self:
        """Take in a task's rows, so that it can be predicted, and leave the basis as it is."""
        self._receive(X, y, task)
        return self

    def predict(self, X: ArrayLike, task: Hashable) -> Any:
        """Values or labels, from the task's code on the current basis."""
        margins = self._margins(X, task)
        return margins if self.loss == "squared" else self.classes_[(margins > 0).astype(int)]

    def predict_proba(self, X: ArrayLike, task: Hashable) -> Floats:
        """A column for each class, the positive one last."""
        if self.loss != "logistic":
            raise TaskOrderError("predict_proba needs loss='logistic'. Use predict for a regression.")
        margins = self._margins(X, task)
        return sigmoid(np.column_stack([-margins, margins]))

    def _margins(self, X: ArrayLike, task: Hashable) -> Floats:
        if task not in getattr(self, "_numbers", {}):
            raise unknown("task", task, getattr(self, "_numbers", {}))
        rows = Task(str(task), X, np.zeros(np.shape(X)[:1]))
        check_task(rows, self.n_features_in_, "squared")
        weights = self._learner.code(np.array([self._numbers[task]]))[0] @ self._learner.components
        return rows.X @ weights[:-1] + weights[-1]

    def _receive(self, X: ArrayLike, y: ArrayLike, task: Hashable) -> int:
        seen, classes = self._classes_with(y) if self.loss == "logistic" else (None, None)
        if classes is not None:
            y = np.isin(y, classes[1:])
        numbers, rows, fits = self._arrival([task], [Task(str(task), X, y)])
        self._learner.receive(numbers, rows, fits)
        if classes is not None:
            self._labels, self.classes_ = seen, classes
        return int(numbers[0])

    def _classes_with(self, y: ArrayLike) -> tuple[Any, Any]:
        """The labels seen, and the two classes. If only one is seen, the pair is 0/1 or -1/1."""
        seen = np.union1d(getattr(self, "_labels", np.ravel(y)[:0]), y)
        classes = seen
        if len(seen) == 1 and seen[0] in (0, 1, -1):
            classes = np.array([min(seen[0], 0), 1], dtype=seen.dtype)
        was = getattr(self, "classes_", classes)
        if len(classes) != 2 or classes[1] != was[1]:
            raise TaskOrderError(
                f"The logistic loss needs two classes, and the labels so far are {seen[:5].tolist()}. "
                "Code them as 0 and 1."
            )
        return seen, classes

    def _arrival(self, names: Sequence[Hashable], tasks: Sequence[Task]) -> tuple[Ints, list[Task], Fits]:
        """Number the tasks, join their rows to those held, and fit them. Bad input changes nothing."""
        if self.loss not in LOSSES:
            raise unknown("loss", self.loss, LOSSES)
        if not isinstance(self.random_state, Integral | None):
            raise TaskOrderError("random_state must be a whole number, or None.")
        cell, features = Cell(self.k, self.ridge, self.mu, self.lam), tasks[0].X.shape[1]
        started = hasattr(self, "_learner")
        if started and (cell, self.loss) != (self._learner.cell, self._learner.loss):
            raise TaskOrderError("The settings changed after learning began. Start again with a new ELLA.")
        check_size(len(tasks), features, cell.k)
        joined = []
        for name, task in zip(names, tasks, strict=True):
            check_task(task, self.n_features_in_ if started else features, self.loss)
            old = self._learner.tasks[self._numbers[name]] if started and name in self._numbers else task[:0]
            joined.append(Task(task.name, np.concatenate([old.X, task.X]), np.concatenate([old.y, task.y])))
        fits = fit_tasks(joined, self.loss, cell.ridge)
        if not started:
            seed = secrets.randbits(64) if self.random_state is None else self.random_state
            self._learner: Learner = Learner(cell, self.loss, features + 1, (seed, "basis"))
            self._numbers: dict[Hashable, int] = {}
            self.n_features_in_: int = features
        return np.array([self._numbers.setdefault(name, len(self._numbers)) for name in names]), joined, fits
