"""An engine made of any model that has `partial_fit` and `predict`. Whatever the model does wrong is named."""

import copy
import functools
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from taskorder.arrays import Floats, Ints
from taskorder.errors import TaskOrderError, describe
from taskorder.learners.engine import Batch, Engine
from taskorder.learners.fits import row_loss
from taskorder.learners.view import LearnerView
from taskorder.metrics import Metric
from taskorder.plugins import signature
from taskorder.tasks import CLASSES, Loss, Task

METHODS = ("partial_fit", "transfer", "predict", "predict_proba")


class Adapter(Engine):
    """A snapshot is the adapter itself, which is scored before it moves on."""

    def __init__(self, name: str, model: Any, loss: Loss) -> None:
        super().__init__(loss)
        self.name, self.model = name, model

    def _learn(self, task: int) -> None:
        rows = self.tasks[task]
        self._give(self.model, "partial_fit", rows[self.learned.get(task, 0) :], self.steps + 1)

    def copy(self) -> Self:
        twin = super().copy()
        twin.model = self._model_copy()
        return twin

    def snapshot(self) -> Self:
        return self

    def scores(self, snapshots: Iterable[Self], batch: Batch, metric: Metric) -> Floats:
        def score(state: Self, task: int) -> float:
            return metric.of_predictions(state.margins(state.serving(batch.tasks[task]), metric.tasks[task]), task)

        return np.array([[score(state, task) for task in batch.chosen.tolist()] for state in snapshots])

    def learned_scores(self, numbers: Ints, places: Ints, metric: Metric) -> Floats:
        return np.array([metric.of_predictions(self.margins(self.model, metric.tasks[t]), t) for t in places.tolist()])

    def losses(self, tasks: Ints) -> Floats:
        """On the second half of each task's rows, after a transfer on the first.

        A task that is learned already goes under another name, or the model would know its second half.
        """
        found = np.zeros(len(tasks))
        for i, task in enumerate(tasks.tolist()):
            rows = self.tasks[task]
            if task in self.learned:
                rows = Task(f"{rows.name} (as a new task)", rows.X, rows.y)
            if len(rows) > 1:
                half = (len(rows) + 1) // 2
                found[i] = self._mean_loss(self.serving(rows[:half]), rows[half:])
        return found

    def training_losses(self, tasks: Ints) -> Floats:
        return np.array([self._mean_loss(self.serving(self.tasks[task]), self.tasks[task]) for task in tasks.tolist()])

    def serving(self, rows: Task) -> Any:
        """The model with all of a task's rows: a copy, unless it has learned them all."""
        learned = next((count for task, count in self.learned.items() if self.tasks[task].name == rows.name), 0)
        if learned == len(rows):
            return self.model
        model = self._model_copy()
        method = "transfer" if hasattr(model, "transfer") else "partial_fit"
        returned = self._give(model, method, rows[learned:], self.steps)
        return returned if isinstance(returned, type(model)) else model

    def margins(self, model: Any, rows: Task) -> Floats:
        """Predicted targets, or the log odds of the positive class."""
        method = "predict" if self.loss == "squared" else odds_method(model)
        values = self._call(model, method, rows.name, self.steps, rows.X.copy())
        shape = (len(rows), len(CLASSES)) if method == "predict_proba" else (len(rows),)
        try:
            values = np.asarray(values, dtype=np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise self._fault(rows.name, self.steps, f"{method} gave no array of numbers ({error}).") from None
        if values.shape != shape:
            raise self._fault(rows.name, self.steps, f"{method} gave the shape {values.shape}. Return {shape}.")
        if not np.isfinite(values).all():
            raise self._fault(rows.name, self.steps, f"{method} gave NaN or infinity. Return finite numbers.")
        if method != "predict_proba":
            return values
        if values.min() < -1e-6 or np.abs(values.sum(axis=1) - 1).max() > 1e-3:
            raise self._fault(rows.name, self.steps, f"{method} gave rows that are not probabilities with a sum of 1.")
        logs = np.log(np.maximum(values, np.finfo(float).tiny))
        return logs[:, 1] - logs[:, 0]

    def _mean_loss(self, model: Any, rows: Task) -> float:
        return float(row_loss(self.margins(model, rows), rows.y, self.loss).mean())

    def _give(self, model: Any, method: str, rows: Task, step: int) -> Any:
        y = rows.y.astype(int if self.loss == "logistic" else float)
        return self._call(model, method, rows.name, step, rows.X.copy(), y)

    def _call(self, model: Any, method: str, task: str, step: int, *arrays: Any) -> Any:
        """A method gets `task` and `classes` if it names them."""
        options: dict[str, Any] = {"task": task} | ({"classes": np.array(CLASSES)} if self.loss == "logistic" else {})
        named = _named(model.__class__, method)
        try:
            return getattr(model, method)(*arrays, **{key: value for key, value in options.items() if key in named})
        except Exception as error:
            raise self._fault(task, step, f"{method} failed: {describe(error)}") from error

    def _model_copy(self) -> Any:
        return copied(self.name, self.model)

    def _fault(self, task: str, step: int, what: str) -> TaskOrderError:
        return TaskOrderError(f"Learner '{self.name}', at step {step}, on task '{task}': {what}")


class Overriding(Adapter):
    """A subclass of a built-in model. Its methods are called, and an orderer still gets the built-in view."""

    _inner: LearnerView | None = None

    def receive(self, numbers: Ints, batch: Batch) -> None:
        super().receive(numbers, batch)
        self._inner = None

    def _learn(self, task: int) -> None:
        super()._learn(task)
        self._inner = None

    def view(self, numbering: Mapping[int, int] | None = None) -> LearnerView:
        return _OverridingView(self, numbering)

    def theta(self, tasks: Ints) -> Floats:
        return self.inner().theta(tasks)

    def inner(self) -> LearnerView:
        """The view of a copy to which all waiting rows have been transferred."""
        if self._inner is None:
            model = self._model_copy()
            for task, rows in self.tasks.items():
                if len(waiting := rows[self.learned.get(task, 0) :]):
                    self._give(model, "transfer", waiting, self.steps)
            self._inner = model._view({task: rows.name for task, rows in self.tasks.items()})
        return self._inner


class _OverridingView(LearnerView):
    __slots__ = ()
    _engine: Overriding

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._engine.inner(), name)


def odds_method(model: Any) -> str:
    """The method that ranks rows by class. Empty if there is none."""
    return next((method for method in ("predict_proba", "decision_function") if hasattr(model, method)), "")


def copied(name: str, model: Any) -> Any:
    try:
        return copy.deepcopy(model)
    except Exception as error:
        raise TaskOrderError(f"Learner '{name}' must work with copy.deepcopy: {describe(error)}") from error


@functools.lru_cache(maxsize=64)
def _named(definition: Any, method: str) -> frozenset[str]:
    """With `**kwargs` alone, a wrapper is given the task. scikit-learn's own would refuse it."""
    found, owner = signature(definition, method), getattr(getattr(definition, method, None), "__module__", "")
    takes_task = found.open_ended and not owner.startswith("sklearn.")
    return frozenset([*found.defaults, "task"] if takes_task else found.defaults)
